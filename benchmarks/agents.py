"""Measures what a model's agents add to the alignment, and whether that comes from the image.

python benchmarks/agents.py ANATOMY [--model DIR] [-n 60] [--seed 70000]

The control shows the agents the previous scan, whose labels place it where this organ was found.
All rows share one alignment, so scans that it does not find are counted apart.
"""

import argparse
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np

from planelocalizer_training.study.trials import in_place_of
from PlaneLocalizerLib import Localization
from PlaneLocalizerLib.agents.ensemble import Ensemble
from PlaneLocalizerLib.alignment.align import Alignment
from PlaneLocalizerLib.datasets.case import Case
from PlaneLocalizerLib.geometry.plane import Plane
from PlaneLocalizerLib.model.model import Model
from PlaneLocalizerLib.model.store import choose_model
from PlaneLocalizerLib.simulation import simulate


def planes_by_method(model: Model, case: Case, other: Case) -> dict[str, dict[str, Plane]]:
    run = Localization(case.volume, model=model)
    if not isinstance(found := run.alignment, Alignment):
        return {}
    misled = Ensemble(
        in_place_of(other, found),
        model.atlas,
        model.grids["agents"],
        model.schedule,
        model.networks.q_values,
        found.atlas_to_world,
        found.start_planes,
    )
    return {
        "The detector's pose": found.pose_planes,
        "The fit to the landmarks": found.start_planes,
        "The agents": [*run.steps()][-1],
        "The agents, with swapped slices": [*misled.steps(at_once=True)][-1],
        "The result, with any adjusted plane": run.result(measure=False).planes,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("anatomy")
    parser.add_argument("--model", type=Path)
    parser.add_argument("-n", "--count", type=int, default=60)
    parser.add_argument("--seed", type=int, default=70000)
    options = parser.parse_args()
    model, errors = choose_model(options.anatomy, options.model), defaultdict(list)
    seeds = range(options.seed - 1, options.seed + options.count)
    for other, case in pairwise(simulate(options.anatomy, seed, 0.7) for seed in seeds):
        truth = {name: case.labels.planes[name] for name in model.anatomy.agents}
        for method, planes in planes_by_method(model, case, other).items():
            errors[method].append([planes[name].errors(true) for name, true in truth.items()])
    print("| Planes by | Found | Mean angle | Median | Mean distance |", "|---" * 5 + "|", sep="\n")
    for method, rows in errors.items():
        angles, distances = np.mean(rows, axis=1).T
        figures = f"{angles.mean():.2f}° | {np.median(angles):.2f}° | {distances.mean():.2f} mm"
        print(f"| {method} | {len(rows)} of {options.count} | {figures} |")


if __name__ == "__main__":
    main()
