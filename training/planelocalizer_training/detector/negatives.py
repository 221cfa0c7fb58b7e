"""Views that the fine detector learns to reject: misaligned ones, and ones of other things."""

from collections import deque
from functools import cache
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from PlaneLocalizerLib.alignment.pose_search import confusable_turns
from PlaneLocalizerLib.anatomy.atlas import Atlas
from PlaneLocalizerLib.geometry.transforms import Array, transform, unit
from PlaneLocalizerLib.image.pyramid import ImagePyramid

from ..augmentation.corruption import clutter
from ..data.cache import load
from ..data.pool import Example, Pool, jitter

Negative = tuple[ImagePyramid, Array]
"""A volume, and a view of it."""


def misaligned(rng: np.random.Generator, example: Example, view: Array, atlas: Atlas) -> Array:
    """A view that a failed coarse search could end in: most often back to front or upside down."""
    size = atlas.anatomy.size_mm
    while True:
        kind, axis = rng.random(), np.eye(3)[rng.integers(3)]
        if kind < 0.15:
            return view @ transform(
                Rotation.random(rng=rng).as_matrix(),
                unit(rng.normal(size=3)) * size * rng.uniform(0.8, 1.5),
            )
        turn_deg = axis * (180 if kind < 0.7 else rng.uniform(60, 300))
        turn = transform(Rotation.from_rotvec(turn_deg, degrees=True).as_matrix())
        if (confusable := confusable_turns(atlas.anatomy)) and rng.random() < 0.4:
            turn = confusable[rng.integers(len(confusable))]
        if atlas.turn_deg(example.atlas_to_world, view @ turn) > 55:
            return view @ turn


class OutOfDistribution:
    def __init__(self, pool: Pool, rng: np.random.Generator) -> None:
        self._cases, self._load = pool.other_anatomies, cache(_pyramid_and_center)
        self._size_mm, self._rng = pool.atlas.anatomy.size_mm, rng
        self.false_positives: deque[Negative] = deque(maxlen=200)
        """The latest ones that the detector took for the organ."""

    def other_anatomy(self) -> Negative:
        return self._viewed(*self._load(self._cases[int(self._rng.integers(len(self._cases)))]))

    def hard(self) -> Negative:
        """Detection tries many views and keeps the most organ-like, which chance seldom draws.
        So most of these are steps from an earlier mistake."""
        rng = self._rng
        if self.false_positives and rng.random() < 0.6:
            pyramid, view = self.false_positives[int(rng.integers(len(self.false_positives)))]
            return pyramid, view @ jitter(rng, 10, 0.08 * self._size_mm, 0.06)
        if self._cases and rng.random() < 0.75:
            return self.other_anatomy()
        volume = clutter(rng, rng.random() < 0.5, rng.random() < 0.5, rng.integers(50, 90, 3))
        return self._viewed(ImagePyramid(volume), volume.center)

    def _viewed(self, pyramid: ImagePyramid, center: Array) -> Negative:
        rng, size = self._rng, self._size_mm
        zoom = pyramid.echo_spread[1] * rng.uniform(0.4, 1.1) / size
        view = transform(Rotation.random(rng=rng).as_matrix() * zoom, center)
        return pyramid, view @ jitter(rng, 0, size * rng.uniform(0, 0.4), 0)


def _pyramid_and_center(path: Path) -> tuple[ImagePyramid, Array]:
    case = load(path)
    return ImagePyramid(case.volume), case.labels.center
