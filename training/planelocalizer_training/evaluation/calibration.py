"""Sets a model's thresholds of confidence, from cases that it or its folds never saw."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

from PlaneLocalizerLib import Localization, load_model, localize
from PlaneLocalizerLib.alignment.align import Alignment
from PlaneLocalizerLib.datasets.case import Case, read_case
from PlaneLocalizerLib.geometry.transforms import scale_of
from PlaneLocalizerLib.model.model import Model
from PlaneLocalizerLib.model.thresholds import Thresholds
from PlaneLocalizerLib.simulation import SIMULATORS, simulate
from PlaneLocalizerLib.support.errors import InputError
from PlaneLocalizerLib.support.processes import side_by_side, usable_cores
from PlaneLocalizerLib.support.threads import limit_threads

from ..augmentation.corruption import out_of_distribution, partial_sweep, shadowed
from ..recipe import stored_recipe
from .errors import reoriented
from .held_out import held_out
from .quantiles import FOLDS, Observation, fit_thresholds
from .truth import label_kinds

SEED_WORD = 6
"""It keeps these cases apart from those of training and of `simulate --seed`."""


def calibrate(
    model: Model, real: Sequence[Path], folds: Sequence[Path], count: int, all_cases: bool = False
) -> Model:
    """Each real case is shown to the model, or else to the `folds`, unless it trained on it.
    `count` is the number of simulated cases, and sets the number of the other runs."""
    pairs = []
    for tested in [load_model(fold / "model") for fold in folds] or [model]:
        cases, notes = (real, []) if all_cases or not real else held_out(tested, real)
        pairs += [(tested.folder, case) for case in cases]
        for note in notes:
            print(f"{tested.folder}: {note}")
    simulated = count if model.anatomy.name in SIMULATORS else 0
    if not pairs and (real or not simulated):
        raise InputError(
            "Nothing to calibrate on: give --data with cases that were not trained on."
        )
    _check_count(len(pairs) + simulated)

    turns = max(1, count // 4 // max(len(pairs), 1))
    jobs = [partial(_real, *pair, turns) for pair in pairs]
    jobs += [partial(_simulated, model.folder, number) for number in range(simulated)]
    runs = [run for lot in _all(jobs, "cases") for run in lot]
    _check_count(len({run.case for run in runs}))
    others = [partial(_other, model.folder, number) for number in range(max(4, count // 4))]
    thresholds = fit_thresholds(runs, _all(others, "other things"))

    kinds = Counter(
        ("real" if run.is_real else "simulated") if run.is_ordinary else "corrupted" for run in runs
    )
    record = {"runs": {**kinds, "other": len(others)}, "folds": len(folds)}
    return replace(
        model, thresholds=thresholds, provenance=model.provenance | {"calibration": record}
    )


def _check_count(cases: int) -> None:
    if cases < FOLDS:
        raise InputError(
            f"A calibration needs {FOLDS} cases, real or simulated, that the model did not train "
            f"on and whose planes were placed or confirmed by a person. There are {cases}."
        )


def _all[T](jobs: Sequence[Callable[[], T]], title: str) -> list[T]:
    return list(tqdm(side_by_side(jobs, usable_cores(), limit_threads), title, len(jobs)))


def _lenient(folder: Path) -> Model:
    return replace(load_model(folder), thresholds=Thresholds(max_fit_residual=np.inf))


def _real(folder: Path, path: Path, turns: int) -> list[Observation]:
    """None for a case whose planes are unreviewed predictions, which would seem to be exact."""
    model, rng = _lenient(folder), np.random.default_rng([SEED_WORD, *path.name.encode()])
    case = read_case(path, model.anatomy)
    labels = label_kinds(path, case, [model], [localize(case.volume, model=model)])
    if set(labels["unreviewed"]) & set(model.anatomy.agents):
        return []
    mirrors = bool(model.anatomy.mirrors)
    turned = (reoriented(rng, case, mirrors and turn % 2 == 1) for turn in range(turns))
    return [run for each in turned for run in _observe(rng, model, each, str(path), is_real=True)]


def _simulated(folder: Path, number: int) -> list[Observation]:
    model, rng = _lenient(folder), np.random.default_rng([0, SEED_WORD, number])
    kind = stored_recipe(model.provenance["recipe"]).data.draw_kind(rng)
    case = simulate(model.anatomy.name, rng, 0.8, kind=kind)
    return _observe(rng, model, case, str(number), is_real=False)


def _other(folder: Path, number: int) -> float:
    model, rng = _lenient(folder), np.random.default_rng([1, SEED_WORD, number])
    volume = out_of_distribution(rng, model.anatomy.name, number)
    found = Localization(volume, model=model).alignment
    return found.pose.fit_residual if isinstance(found, Alignment) else np.inf


def _observe(
    rng: np.random.Generator, model: Model, case: Case, name: str, is_real: bool
) -> list[Observation]:
    """The case as it is, and as a partial sweep or in a shadow."""
    if rng.random() < 0.75:
        corrupted = partial_sweep(rng, case, model.atlas, rng.uniform(0.1, 0.5))
    else:
        corrupted = shadowed(rng, case, model.atlas)
    runs = []
    for shown in (case, corrupted):
        run = Localization(shown.volume, model=model)
        if isinstance(found := run.alignment, Alignment):
            result, features = run.result_and_features()
            errors = {n: result.planes[n].errors(true) for n, true in case.labels.planes.items()}
            scale, has_reasons = scale_of(found.atlas_to_world), bool(found.reasons)
            runs.append(
                Observation(name, is_real, shown is case, has_reasons, scale, features, errors)
            )
    return runs
