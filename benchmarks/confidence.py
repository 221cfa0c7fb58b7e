"""Measures the errors, statuses and uncertainties on whole, partial and shadowed simulated scans.

python benchmarks/confidence.py ANATOMY [--model DIR] [-n 500] [--seed 80000] [--kind KIND]

The seeds are those of `planelocalizer simulate`, which no training or calibration uses. Each case
is run as it is, and once more with one of the flaws in turn. A scan not found counts as 90°.
A simulated probe does not always show the whole organ, so the true labels decide what is whole.
"""

import argparse
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from planelocalizer_training.augmentation.corruption import out_of_distribution, shadowed
from PlaneLocalizerLib import load_model, localize
from PlaneLocalizerLib.alignment.pose import Pose
from PlaneLocalizerLib.alignment.visibility import hidden_structures
from PlaneLocalizerLib.anatomy.atlas import Atlas
from PlaneLocalizerLib.confidence.uncertainty import WRONG_DEG, WRONG_MM
from PlaneLocalizerLib.datasets.case import Case
from PlaneLocalizerLib.geometry.transforms import transform
from PlaneLocalizerLib.image.pyramid import ImagePyramid
from PlaneLocalizerLib.model.store import choose_model
from PlaneLocalizerLib.simulation import SIMULATORS, simulate
from PlaneLocalizerLib.simulation.partial import cut_at, cut_short
from PlaneLocalizerLib.support.processes import side_by_side, usable_cores
from PlaneLocalizerLib.support.threads import limit_threads

Row = dict[str, Any]
Flaw = Callable[[np.random.Generator, Case, Atlas], Case]


def missing_a_side(rng: np.random.Generator, case: Case, atlas: Atlas) -> Case:
    organ = atlas.fit_labels(case.labels) @ transform(np.diag(atlas.anatomy.radii_mm))
    return cut_short(case, organ, rng.normal(size=3), rng.uniform(0.2, 0.3))


def missing_the_cervix(rng: np.random.Generator, case: Case, _: Atlas) -> Case:
    """The sweep ends in the lower third of the body, whose middle is the organ's centre."""
    transverse = case.labels.planes["T"]
    half_body = case.labels.center - transverse.center
    return cut_at(case, case.labels.center + half_body * rng.uniform(1 / 3, 1), half_body)


def flaws(anatomy: str) -> dict[str, Flaw]:
    cervix = {"Without the cervix": missing_the_cervix} if anatomy == "uterus" else {}
    return {"20% to 30% missing": missing_a_side, **cervix, "In heavy shadow": shadowed}


def kind_of(case: Case, atlas: Atlas) -> str:
    truth = Pose(atlas.fit_labels(case.labels), 0, case.labels.landmarks)
    if hidden_structures(ImagePyramid.of(case.volume), atlas, truth):
        return "A structure out of view by chance"
    is_abnormal = case.group in SIMULATORS[atlas.anatomy.name].abnormal
    return "Whole, abnormal" if is_abnormal else "Whole, normal"


def run_case(folder: Path, seed: int, group: str | None) -> list[Row]:
    model, rng = load_model(folder), np.random.default_rng([17, seed])
    case = simulate(model.anatomy.name, seed, 0.7, kind=group)
    all_flaws, rows = flaws(model.anatomy.name), []
    flaw = list(all_flaws)[seed % len(all_flaws)]
    flawed = all_flaws[flaw](rng, case, model.atlas)
    for kind, shown in ((kind_of(case, model.atlas), case), (flaw, flawed)):
        result, truth = localize(shown.volume, model=model), case.labels.planes
        planes = {name: result.planes[name] for name in model.anatomy.agents if result.planes}
        errors = [plane.errors(truth[name]) for name, plane in planes.items()]
        bounds = [result.uncertainties[name] for name in planes]
        row = {"kind": kind, "group": case.group, "seed": seed, "status": result.status}
        rows.append(row | {"reasons": result.reason_codes, "errors": errors, "bounds": bounds})
    return rows


def run_other(folder: Path, number: int) -> str:
    model, rng = load_model(folder), np.random.default_rng([18, number])
    return localize(out_of_distribution(rng, model.anatomy.name, number), model=model).status


def is_wrong(row: Row) -> bool:
    return bool((np.array(row["errors"]) > [WRONG_DEG, WRONG_MM]).any())


def line(title: str, rows: list[Row]) -> str:
    found = [row for row in rows if row["errors"]]
    errors, bounds = (np.array([row[key] for row in found]) for key in ("errors", "bounds"))
    is_right = np.array([not is_wrong(row) for row in found])
    is_ok = np.array([row["status"] == "ok" for row in found])
    failures = np.tile([90, np.inf], (len(rows) - len(found), 1))
    angles, distances = np.vstack([errors.mean(axis=1), failures]).T
    cells = [title, len(rows), is_ok.sum(), len(failures), is_right.sum(), sum(is_ok & ~is_right)]
    cells += [f"{angles.mean():.1f}°", f"{np.median(angles):.1f}°"]
    cells += [f"{median:.1f} mm" if np.isfinite(median := np.median(distances)) else "-"]
    cells += [", ".join(f"{each:.0%}" for each in (errors < bounds).mean(axis=(0, 1)))]
    return f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("anatomy")
    parser.add_argument("--model", type=Path)
    parser.add_argument("-n", "--count", type=int, default=500)
    parser.add_argument("--seed", type=int, default=80000)
    parser.add_argument("--kind", help="one of the simulator's, in place of a mix")
    options = parser.parse_args()
    folder, cores = choose_model(options.anatomy, options.model).folder, usable_cores()
    seeds = range(options.seed, options.seed + options.count)
    jobs = [partial(run_case, folder, seed, options.kind) for seed in seeds]
    rows = [row for lot in side_by_side(jobs, cores, limit_threads) for row in lot]
    print(
        "| Scans | Count | `ok` | Not found | Right | `ok` and wrong | Mean angle | Median "
        "| Median distance | Angles and distances within the uncertainty |"
    )
    print("|---" * 10 + "|")
    for kind in sorted({row["kind"] for row in rows}, reverse=True):
        print(line(kind, [row for row in rows if row["kind"] == kind]))
    whole = [row for row in rows if row["kind"].startswith("Whole")]
    print(line("All whole ones", whole), line("All without an added flaw", rows[::2]), sep="\n")
    print("Reasons in whole ones:", dict(Counter(c for row in whole for c in set(row["reasons"]))))
    for row in (row for row in rows if row["status"] == "ok" and is_wrong(row)):
        worst = np.max(row["errors"], axis=0).round(1)
        print("Ok and wrong:", row["seed"], row["group"], row["kind"], worst)
    others = [partial(run_other, folder, number) for number in range(options.count // 4)]
    print("Other things:", dict(Counter(side_by_side(others, cores, limit_threads))))


if __name__ == "__main__":
    main()
