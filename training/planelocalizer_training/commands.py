"""The commands that need the extra "train". Each returns its exit status."""

from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from PlaneLocalizerLib.case import Listing, case_folders, read_listings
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
    listings = read_listings(data)
    turns, noise = np.random.default_rng(seed).spawn(2)
    runs = trials(folders, chosen.anatomy, orientations, turns)
    rows = [
        {
            "case": name,
            "group": listings.get(name, Listing()).group,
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


# The commands below import torch late: it takes seconds, and `evaluate` does without it.


def run_train(**options: Any) -> int:
    from .distributed import joined
    from .training import Training

    with joined():
        folder = Training.from_recipe(**options).run()
    print(f"\nThe model is in {folder}")
    return 0


def run_search(**options: Any) -> int:
    from .distributed import joined
    from .training import Training

    with joined():
        Training.from_recipe(**options, set_aside=(0.1, 0)).search()
    print(f"\nThe genotype is in {options['out'] / 'genotype.json'}, and drawn in genotype.png")
    return 0


def run_study(methods: list[str], **options: Any) -> int:
    from .distributed import joined
    from .study import study
    from .training import Training

    with joined():
        study(Training.from_recipe(**options, set_aside=(0.1, 0.2)), methods)
    print(f"\nThe tables and figures are in {options['out'] / 'report'}")
    return 0
