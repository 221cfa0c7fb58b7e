"""The cases that a network draws its samples from."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from PlaneLocalizerLib.anatomy.atlas import Atlas
from PlaneLocalizerLib.geometry.labels import Labels
from PlaneLocalizerLib.geometry.transforms import Array, transform
from PlaneLocalizerLib.image.pyramid import ImagePyramid

from .cache import load


@dataclass(frozen=True, eq=False)
class Example:
    pyramid: ImagePyramid
    labels: Labels
    atlas_to_world: Array
    beam: Array | None


class Pool:
    def __init__(
        self,
        atlas: Atlas,
        groups: Sequence[tuple[Sequence[Path], float]],
        other_anatomies: Sequence[Path] = (),
    ) -> None:
        """Each group is some cached cases and their fraction of the samples."""
        self.atlas, self.other_anatomies = atlas, other_anatomies
        self._groups = [(paths, fraction) for paths, fraction in groups if paths and fraction > 0]
        self._examples: dict[Path, Example] = {}

    def draw(self, rng: np.random.Generator) -> Example:
        fractions = np.array([fraction for _, fraction in self._groups])
        paths = self._groups[rng.choice(len(fractions), p=fractions / fractions.sum())][0]
        path = paths[int(rng.integers(len(paths)))]
        if path not in self._examples:
            case = load(path)
            atlas_to_world = self.atlas.fit_labels(case.labels)
            self._examples[path] = Example(
                ImagePyramid(case.volume), case.labels, atlas_to_world, case.beam
            )
        return self._examples[path]


def jitter(rng: np.random.Generator, angle_deg: float, shift_mm: float, scale: float) -> Array:
    """A random error of a pose, given by its deviation along each axis, and a slight stretch."""
    rotation = Rotation.from_rotvec(rng.normal(0, angle_deg, 3), degrees=True).as_matrix()
    strain = rng.normal(0, 0.015, (3, 3))
    linear = rotation @ (np.eye(3) + (strain + strain.T) / 2 + np.diag(strain.diagonal()))
    return transform(linear * np.exp(rng.normal(0, scale)), rng.normal(0, shift_mm, 3))
