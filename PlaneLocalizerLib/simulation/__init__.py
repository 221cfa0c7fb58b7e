"""Simulated scans with known planes."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ..case import Case
from ..errors import InputError
from ..geometry import Array, transform
from ..volume import Volume
from .echo import Scanner, draw_scanner, scan
from .fetal_head import draw_head, draw_head_probe
from .head_label_map import head_from_label_map
from .phantom import Phantom
from .probe import Probe


class Simulator(NamedTuple):
    draw_phantom: Callable[[np.random.Generator], Phantom]
    draw_probe: Callable[[np.random.Generator, Array, Array], Probe]
    """Takes the organ's centre and radii, in a space with the atlas's axes."""
    from_label_map: Callable[[np.random.Generator, Volume], Phantom]


SIMULATORS = {"fetal-brain": Simulator(draw_head, draw_head_probe, head_from_label_map)}


def simulate(
    anatomy: str,
    seed: int | np.random.Generator = 0,
    spacing_mm: float | Callable[[Phantom], float] = 0.5,
    label_map: Volume | None = None,
    scanner: Scanner | None = None,
) -> Case:
    """One scan of a random organ, or of the one in a tissue label map, in a random orientation."""
    if anatomy not in SIMULATORS:
        raise InputError(
            f"There is no simulator for '{anatomy}', only for {', '.join(SIMULATORS)}."
        )
    simulator, rng = SIMULATORS[anatomy], np.random.default_rng(seed)
    if label_map is None:
        phantom = simulator.draw_phantom(rng)
    else:
        phantom = simulator.from_label_map(rng, label_map)
    probe = simulator.draw_probe(rng, phantom.labels.center, phantom.radii_mm)
    placement = transform(Rotation.random(rng=rng).as_matrix(), rng.normal(0, 20, 3))
    spacing_mm = spacing_mm(phantom) if callable(spacing_mm) else spacing_mm
    volume = scan(rng, phantom, probe, scanner or draw_scanner(rng), spacing_mm)
    return Case(volume, phantom.labels, probe.pose[:3, 0]).moved(placement)
