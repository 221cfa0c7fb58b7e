"""A whole run, from a recipe and its data to a calibrated network's folder."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from PlaneLocalizerLib.anatomy.protocol import protocol_of
from PlaneLocalizerLib.measurements.fetal_brain.network import (
    CALIBRATION,
    CALIBRATION_FILE,
    GRAPH_FILE,
    SHIPPED,
    load_network,
)
from PlaneLocalizerLib.measurements.fetal_brain.windows import HEIGHT, WIDTH
from PlaneLocalizerLib.model.sessions import Session
from PlaneLocalizerLib.support.errors import InputError

from ...engine.checkpoints import load_checkpoint
from ...engine.distributed import choose_device
from ...engine.onnx_files import export, load_weights
from ...engine.optimization import Optimization, Run
from ..runs import claim, read_settings
from .calibration import errors_on, uncertainty_factors
from .cases import read_cases
from .examples import Example
from .learning import learn, outline_skulls, runner
from .network import HeadNetwork
from .settings import HeadRecipe
from .simulated import simulated_examples
from .stills import read_stills

BUILT_IN = "built-in"


def train(
    recipe_path: Path,
    out: Path,
    images: Sequence[Path] = (),
    calipers: Sequence[Path] = (),
    data: Path | None = None,
    encoder: Path | None = None,
    start: str | None = None,
    device: str | None = None,
) -> Path:
    """Train, or go on from the checkpoints in `out`. Returns the network's folder."""
    recipe = read_settings(recipe_path, HeadRecipe)
    device = choose_device(device)
    torch.manual_seed(recipe.seed)
    network = HeadNetwork(recipe.width)
    first = None if start is None else SHIPPED if start == BUILT_IN else Path(start)
    factors = {} if first is None else load_network(first).factors
    if first is not None:
        load_weights(network, first / GRAPH_FILE)
    elif encoder is not None:
        network.load_encoder(encoder)

    examples = read_stills(images, calipers, recipe.held_out_fraction)
    if data is not None:
        examples += read_cases(data, recipe.slices, recipe.held_out_fraction, recipe.seed)
    claim(out, {"recipe": recipe.model_dump(), "data": _digest(examples), "start": start})
    examples += simulated_examples(recipe, out / "simulated")

    _run_stages(
        network, recipe, [e for e in examples if not e.is_held_out], out, device, bool(first)
    )
    (folder := out / "network").mkdir(exist_ok=True)
    export(network, {"image": torch.ones(2, 1, HEIGHT, WIDTH)}, folder / GRAPH_FILE)
    calibrate(folder, recipe, examples, factors)
    return folder


def calibrate(
    folder: Path, recipe: HeadRecipe, examples: Sequence[Example], earlier: dict[str, float]
) -> None:
    """A measurement with too few held-out examples keeps its `earlier` factor."""
    errors = errors_on(Session(folder / GRAPH_FILE), (e for e in examples if e.is_held_out))
    factors = earlier | uncertainty_factors(errors)
    if lacking := [n for n in protocol_of("fetal-brain").measurements if n not in factors]:
        raise InputError(
            f"The network in {folder} cannot be used: it measured too few held-out examples of "
            f"{', '.join(lacking)} to state an uncertainty. Train longer, or hold out more."
        )
    fields = {
        "factors": factors,
        "calibrated_on": dict(Counter(f"{each.name} in {each.source}" for each in errors)),
        "trained_on": dict(Counter(e.source for e in examples if not e.is_held_out)),
        "recipe": recipe.model_dump(),
    }
    CALIBRATION.write(folder / CALIBRATION_FILE, fields)


def _run_stages(
    network: HeadNetwork,
    recipe: HeadRecipe,
    examples: Sequence[Example],
    out: Path,
    device: str,
    is_trained: bool,
) -> None:
    checkpoints = [out / f"stage-{number + 1}.pt" for number in range(len(recipe.stages))]
    for number, (stage, checkpoint) in enumerate(zip(recipe.stages, checkpoints, strict=True)):
        if checkpoint.exists() and torch.load(checkpoint, "cpu")["done"] == stage.steps:
            load_checkpoint(checkpoint, network)
            continue
        if is_trained or number:
            outline_skulls(runner(network.to(device), device), examples)
        run = Run(checkpoint, stage.steps, stage.learning_rate, recipe.seed + number, device)
        learn(Optimization(network, run), examples, stage, recipe.batch)


def _digest(examples: Sequence[Example]) -> str:
    digest = hashlib.sha256()
    for each in examples:
        digest.update(
            repr((each.name, each.group, each.is_held_out, sorted(each.classes))).encode()
        )
        digest.update(np.round([*each.calipers.values()], 2).tobytes())
    return digest.hexdigest()
