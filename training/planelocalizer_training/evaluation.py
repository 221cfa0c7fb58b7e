"""Runs a model on labelled cases and sums up its errors."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from PlaneLocalizerLib import Result, localize
from PlaneLocalizerLib.anatomy import Anatomy
from PlaneLocalizerLib.case import Case, read_case
from PlaneLocalizerLib.geometry import apply, transform
from PlaneLocalizerLib.model import Model
from PlaneLocalizerLib.volume import Volume

from .metrics import case_errors

SCALES = (0.8, 1.35)
Row = dict[str, Any]


def reoriented(rng: np.random.Generator, case: Case, mirrored: bool) -> Case:
    """The case turned and scaled at random, and resampled on an upright grid of its own spacing."""
    linear = Rotation.random(rng=rng).as_matrix() * rng.uniform(*SCALES) * (-1 if mirrored else 1)
    moved = case.moved(transform(linear, rng.normal(0, 20, 3)))
    corners = apply(moved.volume.affine, list(product(*((0, n) for n in case.volume.voxels.shape))))
    spacing_mm = case.volume.spacing_mm.min()
    grid = transform(np.eye(3) * spacing_mm, corners.min(axis=0))
    shape = (np.ptp(corners, axis=0) / spacing_mm).astype(int).tolist()
    voxels = moved.volume.resample(grid, shape, outside=float(np.nanmin(case.volume.voxels)))
    return Case(Volume(voxels, grid), moved.labels, moved.beam)


def trials(
    folders: Iterable[Path], anatomy: Anatomy, orientations: int, rng: np.random.Generator
) -> Iterator[tuple[str, Case]]:
    """Each case as it is, or in random orientations, of which every second is mirrored."""
    for folder in folders:
        case = read_case(folder, anatomy)
        if not orientations:
            yield folder.name, case
        for number in range(orientations):
            yield folder.name, reoriented(rng, case, bool(anatomy.mirrors) and number % 2 == 1)


def measure(
    model: Model, case: Case, rng: np.random.Generator, landmark_noise_mm: float | None = None
) -> tuple[Result, Row]:
    """One run and its errors. With a noise, it starts from the true landmarks, moved by it."""
    landmarks = None
    if landmark_noise_mm is not None:
        landmarks = {}
        for name, point in case.labels.landmarks.items():
            moved = point + rng.normal(0, landmark_noise_mm, 3)
            landmarks[name] = moved if case.volume.contains(moved) else point
    result = localize(case.volume, landmarks=landmarks, model=model)
    errors = case_errors(result, case, model.anatomy) if result.planes else None
    return result, {"status": result.status, "errors": errors}


def summarize(rows: Sequence[Row], anatomy: Anatomy) -> dict[str, Any]:
    """Statistics for each plane, for each run's mean over the agents' planes, and for landmarks."""
    statuses = [row["status"] for row in rows]
    summary: dict[str, Any] = {
        "runs": len(rows),
        "statuses": {status: statuses.count(status) for status in sorted(set(statuses))},
    }
    found = [row["errors"] for row in rows if row["errors"]]
    if found:
        groups = {"mean": anatomy.agents} | {name: [name] for name in anatomy.planes}
        summary["planes"] = {
            group: {
                metric: _statistics([np.mean([run[n][metric] for n in names]) for run in found])
                for metric in found[0][names[0]]
            }
            for group, names in groups.items()
        }
        summary["landmarks_mm"] = {
            name: _statistics([run["landmarks"][name] for run in found])
            for name in anatomy.landmarks
        }
    return summary


def by_group(rows: Sequence[Row], anatomy: Anatomy) -> dict[str, Any]:
    names = sorted({row["group"] for row in rows} - {""})
    return {name: summarize([r for r in rows if r["group"] == name], anatomy) for name in names}


def report(summary: dict[str, Any]) -> str:
    counts = ", ".join(f"{count} {status}" for status, count in summary["statuses"].items())
    lines = [f"{summary['runs']} runs: {counts}. Errors are of the runs that found planes."]
    if "planes" in summary:
        lines.append(f"{'':30}{'mean':>8}{'median':>8}{'95%':>8}{'max':>8}")
        for group, metrics in (
            summary["planes"] | {"landmark_mm": summary["landmarks_mm"]}
        ).items():
            for metric, values in metrics.items():
                lines.append(
                    f"{group:12}{metric:18}" + "".join(f"{v:8.2f}" for v in values.values())
                )
    for name, group in summary.get("groups", {}).items():
        line = f"{name:12}{group['runs']:4} runs"
        if "planes" in group:
            errors = group["planes"]["mean"]
            line += f"{errors['angle_deg']['mean']:7.2f} deg{errors['distance_mm']['mean']:6.2f} mm"
        lines.append(line)
    return "\n".join(lines)


def _statistics(values: Sequence[float]) -> dict[str, float]:
    figures = np.mean(values), np.median(values), np.percentile(values, 95), np.max(values)
    names = ("mean", "median", "p95", "max")
    return {name: round(float(figure), 3) for name, figure in zip(names, figures, strict=True)}
