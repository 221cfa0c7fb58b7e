"""Gives a map of tissues a random look, with no physics. It is domain randomization that costs a
hundredth of a simulated scan, so no sample's look is met twice."""

import numpy as np
from numpy.typing import ArrayLike

from PlaneLocalizerLib.geometry.transforms import Array
from PlaneLocalizerLib.simulation.physics.noise import smooth_noise, soft_step
from PlaneLocalizerLib.simulation.uterus.shape import PHASES
from PlaneLocalizerLib.simulation.uterus.tissues import (
    LINING,
    MUSCLE,
    ORGAN,
    Pelvis,
    draw_pelvic_tissues,
)

_TUBES = (Pelvis.TUBE, Pelvis.TUBE_LINE)
_NEIGHBOURS = [tissue for tissue in Pelvis if tissue not in (*ORGAN, *_TUBES)]


def repainted(rng: np.random.Generator, tissues: Array) -> Array:
    """Grey values from 0 to about 1."""
    shape, index = tissues.shape, tissues.astype(np.intp)
    plainness = rng.random()
    levels_db, mottles_db = _draw_levels(rng, plainness)
    level_db = levels_db[index] + mottles_db[index] * _blotches(rng, shape)

    # Echoes add in some power of their amplitude, which sets how far a bright edge spreads.
    exponent = np.float32(rng.uniform(0.04, 0.2))
    widths = rng.uniform(0, 0.33, 3) * rng.uniform(0.3, 1)
    echoes = _blurred(np.exp(level_db * exponent), widths)
    if rng.random() < 0.25:
        echoes = _blurred(echoes, rng.uniform(0, 0.33, 3))
    level_db = np.log(echoes) / exponent
    speckle = _blurred(rng.random(shape, dtype=np.float32) - 0.5, widths * rng.uniform(0, 1))
    level_db += speckle * np.float32(rng.uniform(0.3, 5) / speckle[::4].std())
    level_db += _field(rng, shape, 4) * np.float32(rng.uniform(0, 2.5))
    if rng.random() > plainness:
        level_db -= _shadows_db(rng, shape)
    floor_db = rng.uniform(10, 40)
    grey = ((level_db + floor_db) / (floor_db + rng.uniform(9, 22))).clip(1e-4, 1)
    return np.exp(np.log(grey) * np.float32(np.exp(rng.uniform(-0.4, 0.7))))


def _draw_levels(rng: np.random.Generator, plainness: float) -> tuple[Array, Array]:
    """Each tissue's echo against the wall's, and its unevenness. `plainness` is the chance that a
    detail is missing."""
    table = np.array(draw_pelvic_tissues(rng, str(rng.choice(list(PHASES))), True), np.float32)
    levels = (table[:, 0] - table[Pelvis.WALL, 0]) * np.float32(rng.uniform(0.8, 1.3))
    mottles = table[:, 3] * rng.uniform(0, 0.8)
    levels[Pelvis.SURROUNDINGS] = rng.uniform(1.5, 9) * (1 if rng.random() < 0.8 else -1)
    mottles[Pelvis.SURROUNDINGS] = rng.uniform(0.3, 5)
    alike = [
        ([*MUSCLE, Pelvis.TUBE], Pelvis.WALL),
        (LINING, Pelvis.BASAL_LAYER),
        ([Pelvis.CANAL, Pelvis.TUBE_LINE], Pelvis.BASAL_LAYER),
        ([Pelvis.FAT], Pelvis.SURROUNDINGS),
        (_NEIGHBOURS, Pelvis.SURROUNDINGS),
    ]
    for group, model in alike:
        if rng.random() < plainness:
            levels[list(group)], mottles[list(group)] = levels[model], mottles[model]
    return levels, mottles


def _field(rng: np.random.Generator, shape: tuple[int, ...], cells: ArrayLike) -> Array:
    """As coarse along a slab's short axis as along the others."""
    return smooth_noise(rng, shape, np.minimum(np.array(shape) / 64, 1) * cells)


def _blotches(rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    return _field(rng, shape, np.exp(rng.uniform(1.8, 3.4)) * rng.uniform(0.6, 1.2, 3))


def _blurred(image: Array, widths: Array) -> Array:
    for axis, width in enumerate(widths.tolist()):
        rows = np.moveaxis(image, axis, 0)
        rows[1:-1] += width * (rows[2:] + rows[:-2] - 2 * rows[1:-1])
    return image


def _shadows_db(rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    """Streaks along one axis."""
    cells = np.where(np.arange(3) == rng.integers(3), 2, rng.uniform(5, 16))
    streaks = _field(rng, shape, cells)
    return soft_step((streaks - rng.uniform(0.8, 2)) * 1.5) * np.float32(rng.uniform(2, 12))
