"""Blanks what lies outside a scan's sector, where scanners burn in the patient's name.

Echo is told from drawing by its speckle, which varies along all three axes. Text, banners and
scales do not: they are either the same from slice to slice, or no thicker than a slice.
"""

from dataclasses import replace
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from ..geometry.transforms import Array
from .masks import Cells, between, grown, packed_where, set_voxels, spread, unpacked
from .volume import Volume

CELLS = 56
"""At most, along each axis. The sector is found in cells of a few voxels."""
MIN_SPECKLE = 9
"""Of the 27 cells around one. A slice of text, however dense, has fewer."""
MIN_SOLID = 24
"""Likewise."""
STROKE = 4
"""In voxels. A letter's stroke is longer than this, and no wider."""
LETTER = 20
"""About as many voxels as make a small letter."""


class Sector(NamedTuple):
    volume: Volume
    """The very volume that was given, if there was nothing to blank."""
    may_show_text: bool
    """The scan has no sector, or something is drawn in it or up to its edge."""


def within_sector(volume: Volume) -> Sector:
    voxels, cells = volume.voxels, Cells(volume.voxels.shape, CELLS)
    sample = cells.sample(voxels)
    background = _background(sample)
    echo = _echo(sample, _is_blank(sample, background))
    # Between its echoes a sector has black fluid and shadows, and its rim is thin.
    hull = grown(between(between(echo, np.logical_or), np.logical_or), 2)
    if not hull.any() or not _is_blank(sample[~hull], background).any():
        return Sector(volume, True)
    body = between(echo, np.logical_and)
    core = ~grown(~body, 2)

    greys = sample[echo & np.isfinite(sample) & (sample != background)]
    dark, white = np.percentile(greys.astype(float), [0, 99.9])
    blank = packed_where(partial(_is_blank, background=background), voxels)
    visible, bright = (
        packed_where(partial(np.less, voxels.dtype.type(grey)), voxels) & ~blank
        for grey in dark + (white - dark) * np.array([1 / 8, 1 / 2])
    )
    even, thick = _even(voxels) & visible, ~spread(blank, STROKE // 2)
    in_core, beyond = cells.mask(core), cells.mask(~hull)
    # Within the hull, in the hollow of the probe's face or at the rim, letters are what is thin.
    apart = beyond | ~spread(thick, STROKE + 1) & ~in_core

    def near(marks: Array) -> Array:
        return grown(grown(cells.counts(marks), combine=np.add) >= LETTER / 2, 3)

    is_drawn_on = _count_sharp(voxels, even & in_core, (white - dark) / 2) >= LETTER
    if not (suspect := near(apart & (even | bright))).any():
        return Sector(volume, is_drawn_on)
    # A bright sliver of tissue beyond black fluid is not even, nor as thin as a slice.
    sheer = ~spread(~spread(blank, 1), STROKE)
    if (drawn := near(apart & (even | bright & sheer))).any():
        solid = spread(thick & cells.mask(body), STROKE // 2)
        outside = unpacked(beyond | cells.mask(drawn & ~core) & ~solid, voxels.shape)
        volume = replace(volume, voxels=np.where(outside, background, voxels))
    return Sector(volume, is_drawn_on or bool((suspect & body).any()))


def _background(sample: Array) -> np.generic:
    """The commonest grey on the volume's faces."""
    faces = np.concatenate([sample.take([0, -1], axis).ravel() for axis in range(3)])
    greys, counts = np.unique(faces, return_counts=True)
    return greys[counts.argmax()]


def _is_blank(voxels: Array, background: np.generic) -> Array:
    return np.isnan(voxels) if np.isnan(background.item()) else voxels == background


def _echo(sample: Array, blank: Array) -> Array:
    """Speckle, and all solid matter that adjoins it, since saturated or smoothed tissue has none.

    What is the same on every slice is a banner or a letter, however solid.
    """
    fixed = reduce(
        np.logical_or, ((sample == sample.take([0], a)).all(a, keepdims=True) for a in range(3))
    )
    echo = _neighbours(_speckle(sample)) >= MIN_SPECKLE
    solid = grown(_neighbours(~blank & ~fixed) >= MIN_SOLID) & ~blank & ~fixed
    while (adjoining := grown(echo) & solid & ~echo).any():
        echo |= adjoining
    return echo


def _neighbours(cells: Array) -> Array:
    return grown(cells.view(np.uint8), combine=np.add)


def _speckle(sample: Array) -> Array:
    """Where the grey differs from the next along every axis."""
    padded = np.pad(np.nan_to_num(sample), (0, 1), "reflect")
    here = padded[:-1, :-1, :-1]
    along = (padded[1:, :-1, :-1], padded[:-1, 1:, :-1], padded[:-1, :-1, 1:])
    return reduce(np.logical_and, (here != other for other in along), np.isfinite(sample))


def _even(voxels: Array) -> Array:
    """The middles of strokes of one grey. Any slice runs along one of the first two axes."""
    even = packed_where(partial(np.zeros_like, dtype=bool), voxels)
    for rows, middles in ((voxels, even), (voxels.swapaxes(0, 1), even.swapaxes(0, 1))):
        same = packed_where(np.equal, rows[1:], rows[:-1])
        runs = (same[first : len(rows) - STROKE + first] for first in range(STROKE))
        middles[STROKE // 2 : -STROKE // 2] |= reduce(np.bitwise_and, runs)
    return even


def _count_sharp(voxels: Array, marks: Array, contrast: float) -> int:
    """How many neighbours of marked voxels are much darker. Even echo has no sharp edge."""
    index = np.array(set_voxels(marks))
    steps = np.concatenate([np.eye(3, dtype=int), -np.eye(3, dtype=int)])
    beside = (np.ravel_multi_index(index + s[:, None], voxels.shape, "clip") for s in steps)
    limits = voxels[*index].astype(float) - contrast
    return sum(int(np.count_nonzero(voxels.flat[others] < limits)) for others in beside)
