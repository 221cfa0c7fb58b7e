"""Simulated scans with known planes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ..datasets.case import Case
from ..geometry.transforms import Array, transform
from ..image.volume import Volume
from ..support.errors import InputError
from .head import biometry
from .head.label_map import head_from_label_map
from .head.phantom import TYPICAL_HEAD_SCANNER, draw_head, draw_head_probe, draw_head_scanner
from .partial import cut_short
from .physics.echo import Scanner, draw_scanner, scan
from .physics.phantom import Phantom
from .physics.probe import Probe, tilted
from .uterus import shape as uterus_shape
from .uterus.phantom import draw_uterus, draw_uterus_probe


class Simulator(NamedTuple):
    draw_phantom: Callable[[np.random.Generator, bool, str | None], Phantom]
    """Takes whether to use domain randomization, and a kind, or None for a random one."""
    draw_probe: Callable[[np.random.Generator, Array, Array], Probe]
    """Takes the organ's centre and radii, in a space with the atlas's axes."""
    draw_scanner: Callable[[np.random.Generator, bool], Scanner]
    typical_scanner: Scanner
    normal: Sequence[str]
    abnormal: Sequence[str]
    sample_seed: int
    """A case that lies whole in its sector."""
    from_label_map: Callable[[np.random.Generator, Volume], Phantom] | None = None
    often_missed: Sequence[float] | None = None
    """The side, along the atlas's axes, on which half of the partial sweeps end early."""
    is_mirrored: bool = False
    """Whether its probe always lies at +z, so that every second scan is mirrored."""

    @property
    def kinds(self) -> tuple[str, ...]:
        return (*self.normal, *self.abnormal)


SIMULATORS = {
    "fetal-brain": Simulator(
        draw_head,
        draw_head_probe,
        draw_head_scanner,
        TYPICAL_HEAD_SCANNER,
        normal=("normal",),
        abnormal=biometry.ABNORMAL,
        sample_seed=0,
        from_label_map=head_from_label_map,
        is_mirrored=True,
    ),
    "uterus": Simulator(
        draw_uterus,
        draw_uterus_probe,
        draw_scanner,
        Scanner(),
        normal=("normal", "sac", "device"),
        abnormal=uterus_shape.ABNORMAL,
        sample_seed=0,
        often_missed=(1, 0, 0),
    ),
}


def simulate(
    anatomy: str,
    seed: int | np.random.Generator = 0,
    spacing_mm: float | Callable[[Phantom], float] = 0.5,
    label_map: Volume | None = None,
    scanner: Scanner | None = None,
    randomized: bool = False,
    missing: float = 0.0,
    kind: str | None = None,
) -> Case:
    """One scan of a random organ, or of the one in a tissue label map, in a random orientation.

    `randomized` is domain randomization: the scan may look like no real one, which keeps a
    network from relying on any one appearance. `missing` is the fraction of the organ that the
    sweep ends before, on a random side. `kind` is one of the simulator's `kinds`, and the case's
    `group` names it.
    """
    if anatomy not in SIMULATORS:
        raise InputError(
            f"There is no simulator for '{anatomy}', only for {', '.join(SIMULATORS)}."
        )
    simulator, rng = SIMULATORS[anatomy], np.random.default_rng(seed)
    if kind is not None and kind not in simulator.kinds:
        raise InputError(
            f"The simulator for '{anatomy}' has no kind '{kind}', "
            f"only {', '.join(simulator.kinds)}."
        )
    if label_map is None:
        phantom = simulator.draw_phantom(rng, randomized, kind)
    elif kind is not None:
        raise InputError("A label map fixes the anatomy, so no kind can be chosen with it.")
    elif simulator.from_label_map is None:
        raise InputError(f"The simulator for '{anatomy}' takes no label map.")
    else:
        phantom = simulator.from_label_map(rng, label_map)
    probe = simulator.draw_probe(rng, phantom.labels.center, phantom.radii_mm)
    placement = transform(Rotation.random(rng=rng).as_matrix(), rng.normal(0, 20, 3))
    spacing_mm = spacing_mm(phantom) if callable(spacing_mm) else spacing_mm
    scanner = scanner or simulator.draw_scanner(rng, randomized)
    volume = scan(rng, phantom, probe, scanner, spacing_mm)
    case = Case(volume, phantom.labels, probe.pose[:3, 0], phantom.group, phantom.weeks)
    if missing:
        organ = transform(np.diag(phantom.radii_mm), phantom.labels.center)
        case = cut_short(case, organ, draw_missed_side(rng, anatomy), missing)
    if simulator.is_mirrored and rng.random() < 0.5:
        case = _mirrored(case)
    return case.moved(placement)


def _mirrored(case: Case) -> Case:
    """In z = 0. The voxels keep their handedness, and the planes their way up."""
    mirrored = case.moved(transform(np.diag([1, 1, -1])))
    planes = {
        name: plane.facing(case.labels.planes[name].normal)
        for name, plane in mirrored.labels.planes.items()
    }
    labels = replace(mirrored.labels, planes=planes)
    return replace(mirrored, volume=mirrored.volume.flipped(), labels=labels)


def draw_missed_side(rng: np.random.Generator, anatomy: str) -> Array:
    """A side, along the atlas's axes, on which a sweep of any anatomy may end early."""
    side, often = rng.normal(size=3), anatomy in SIMULATORS and SIMULATORS[anatomy].often_missed
    return tilted(rng, np.array(often, float), 15) if often and rng.random() < 0.5 else side


def sample(anatomy: str, seed: int | None = None, spacing_mm: float = 0.5) -> Case:
    """A scan in a typical appearance, for the demo and Slicer's sample data."""
    seed = SIMULATORS[anatomy].sample_seed if seed is None else seed
    return simulate(anatomy, seed, spacing_mm, scanner=SIMULATORS[anatomy].typical_scanner)
