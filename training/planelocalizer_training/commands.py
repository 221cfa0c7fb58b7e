"""The commands that need the extra "train". Each returns its exit status."""

from pathlib import Path

import numpy as np
from tqdm import tqdm

from PlaneLocalizerLib.case import case_folders, read_groups
from PlaneLocalizerLib.errors import InputError
from PlaneLocalizerLib.json_files import write_versioned
from PlaneLocalizerLib.model import choose_model

from .evaluation import by_group, measure, report, summarize, trials


def run_evaluate(
    data: Path,
    anatomy: str | None,
    model: Path | None,
    out: Path | None,
    orientations: int,
    landmark_noise: float | None,
    seed: int,
) -> int:
    if landmark_noise is not None and not landmark_noise >= 0:
        raise InputError("--landmark-noise must be 0 or more.")
    chosen, folders = choose_model(anatomy, model), case_folders(data)
    groups = read_groups(data)
    turns, noise = np.random.default_rng(seed).spawn(2)
    runs = trials(folders, chosen.anatomy, orientations, turns)
    rows = [
        {
            "case": name,
            "group": groups.get(name, ""),
            **measure(chosen, case, noise, landmark_noise)[1],
        }
        for name, case in tqdm(runs, "runs", len(folders) * (orientations or 1), disable=None)
    ]
    summary = summarize(rows, chosen.anatomy) | {"groups": by_group(rows, chosen.anatomy)}
    print(report(summary))
    if out is not None:
        out.parent.mkdir(parents=True, exist_ok=True)
        write_versioned(out, {"model": chosen.name, "summary": summary, "runs": rows})
    return 0


def run_train(
    recipe: str,
    out: Path,
    data: Path | None,
    genotype: Path | None,
    start: Path | None,
    cache: Path | None,
    device: str | None,
    textures: list[Path],
) -> int:
    # Importing torch takes seconds, and `evaluate` does without it.
    from .training import Training

    cases = [] if data is None else case_folders(data)
    training = Training.from_recipe(recipe, out, cases, genotype, start, cache, device, textures)
    print(f"\nThe model is in {training.run()}")
    return 0
