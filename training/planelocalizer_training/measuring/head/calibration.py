"""The network's errors on examples, and the uncertainties that follow from them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from PlaneLocalizerLib.anatomy.protocol import protocol_of
from PlaneLocalizerLib.geometry.calipers import value_of
from PlaneLocalizerLib.geometry.transforms import Array
from PlaneLocalizerLib.measurements.fetal_brain.calipers import NO_SKULL, place
from PlaneLocalizerLib.measurements.fetal_brain.search import Network
from PlaneLocalizerLib.measurements.fetal_brain.stills import find_head

from ..conformal import conformal_factor
from .examples import Example

FEWEST_ERRORS = 9
"""With fewer, no factor covers nine errors in ten."""


class Error(NamedTuple):
    """In pixels."""

    name: str
    source: str
    error: float
    spread: float


def true_calipers_of(example: Example) -> dict[str, Array]:
    """A measured ellipse's axes stand for OFD and BPD."""
    if example.skull is None or not example.skull_is_measured or not example.classes & {"TT"}:
        return example.calipers
    ends = example.skull.calipers
    return {"BPD": ends[2:], "OFD": ends[:2], "HC": ends} | example.calipers


def errors_on(network: Network, examples: Iterable[Example]) -> list[Error]:
    definitions, errors = protocol_of("fetal-brain").measurements, []
    for example in examples:
        truths = true_calipers_of(example)
        found = find_head(network, example.image, np.ones(2)) if truths else None
        for name, truth in truths.items():
            placed = NO_SKULL if found is None else place(name, found)
            if not isinstance(placed, str):
                kind = definitions[name].kind
                error = value_of(kind, placed.points) - value_of(kind, truth)
                errors.append(Error(name, example.source, error, placed.spread))
    return errors


def uncertainty_factors(errors: Sequence[Error]) -> dict[str, float]:
    """For each measurement, the largest factor that any source of examples needs."""
    groups, factors = defaultdict(list), dict[str, float]()
    for each in errors:
        groups[each.name, each.source].append((each.error, each.spread))
    for (name, _), pairs in groups.items():
        if len(pairs) >= FEWEST_ERRORS:
            factors[name] = max(factors.get(name, 0), conformal_factor(*np.array(pairs).T))
    return factors
