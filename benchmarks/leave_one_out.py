"""Measures a fetal brain recipe on real heads that a model never saw.

python benchmarks/leave_one_out.py heads --run RUN [--recipe NAME] [--sononet SonoNet16.npz]

RUN is the folder in which the recipe was trained on all heads. Each fold repeats the recipe's short
second part without one head, from the model of the first part, which saw no real scan.
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from artefacts import with_artefacts
from sononet import SonoNet

from planelocalizer_training.engine.workers import Workers
from planelocalizer_training.evaluation.errors import ERRORS, measure, reoriented
from planelocalizer_training.evaluation.summary import Row, by_group, report, summarize
from planelocalizer_training.pipeline.plan import Plan
from planelocalizer_training.pipeline.training import train
from PlaneLocalizerLib import load_model
from PlaneLocalizerLib.datasets.case import read_case
from PlaneLocalizerLib.datasets.index import case_folders

ORIENTATIONS = 20
CONDITIONS = {
    "automatic": (False, None),
    "moved landmarks": (False, 2.5),
    "artefacts": (True, None),
}
"""Whether artefacts are added, and the SD in millimetres of landmarks that are given."""


def measure_fold(model_folder: Path, head: Path, weights: Path | None) -> list[Row]:
    model, judge, rows = load_model(model_folder), weights and SonoNet(weights), []
    case = read_case(head, model.anatomy)
    # In these scans the probe lies at the first slice.
    case = replace(case, beam=case.volume.affine[:3, 0])
    rng = np.random.default_rng(list(head.name.encode()))
    for number, turn in enumerate(rng.integers(2**62, size=ORIENTATIONS)):
        plain, with_added = (
            reoriented(np.random.default_rng(turn), scan, mirrored=number % 2 == 1)
            for scan in (case, with_artefacts(rng, case))
        )
        crown = plain.labels.landmarks["splenium"] - plain.labels.landmarks["vermis"]
        for condition, (has_artefacts, noise_mm) in CONDITIONS.items():
            turned = with_added if has_artefacts else plain
            assert turned.beam is not None
            result, row = measure(model, turned, rng, noise_mm)
            if result.planes:
                probe_up = all(
                    result.planes[n].y_axis @ turned.beam < 0 for n in model.anatomy.agents
                )
                row["right_way_up"] = bool(probe_up and result.planes["MSP"].y_axis @ crown > 0)
                row["sononet"] = judge.verdicts(turned.volume, result) if judge else {}
            rows.append({"group": head.name, "condition": condition, **row})
    return rows


def picture_figures(rows: list[Row]) -> dict[str, Any]:
    found = [row for row in rows if row["status"] != "not_found"]
    turns = [e["turn_deg"] for row in rows for e in row["errors"].values() if "turn_deg" in e]
    return {
        "largest_turn_deg": round(max(turns), 1),
        "right_way_up": sum(row["right_way_up"] for row in found),
        "sononet_right": {
            name: sum(row["sononet"][name]["right"] for row in found)
            for name in found[0]["sononet"]
        },
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("heads", type=Path)
    parser.add_argument("--run", type=Path, required=True)
    parser.add_argument("--recipe", default="fetal-brain")
    parser.add_argument("--sononet", type=Path, help="its weights, for its verdicts")
    options = parser.parse_args()
    heads, start = case_folders(options.heads), options.run / "pretraining" / "model"
    jobs = []
    for head in heads:
        out, others = options.run / f"without-{head.name}", [h for h in heads if h != head]
        if not (out / "model" / "model.json").exists():
            cache = options.run / "cache"
            fold = Plan.from_recipe(options.recipe, out, start=start, cache=cache)
            train(replace(fold, cases=others))
        jobs.append(partial(measure_fold, out / "model", head, options.sononet))
    rows = [row for fold in Workers().run(jobs) for row in fold]

    anatomy, summaries = load_model(start).anatomy, {}
    for name in CONDITIONS:
        chosen = [row for row in rows if row["condition"] == name]
        summaries[name] = (
            summarize(chosen, anatomy)
            | {"groups": by_group(chosen, anatomy)}
            | picture_figures(chosen)
        )
        print(f"\n{name}: {picture_figures(chosen)}\n{report(summaries[name])}")
    ERRORS.write(options.run / "leave-one-out.json", {"summaries": summaries, "runs": rows})


if __name__ == "__main__":
    main()
