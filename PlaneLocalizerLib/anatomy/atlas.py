"""The mean organ, and fits of it to a case."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry.labels import Labels
from ..geometry.plane import Plane, mean_plane
from ..geometry.transforms import (
    Array,
    apply,
    fit_similarity,
    rotation_between_deg,
    rotation_of,
    scale_of,
    transform,
)
from .description import Anatomy


@dataclass(frozen=True, eq=False)
class Atlas:
    anatomy: Anatomy
    labels: Labels
    """Mean landmarks and planes, with the organ's centre at the origin."""

    @cached_property
    def agent_planes(self) -> list[Plane]:
        return [self.labels.planes[name] for name in self.anatomy.agents]

    @cached_property
    def weights(self) -> Array:
        return np.array([self.anatomy.landmark_weights.get(n, 1.0) for n in self.labels.landmarks])

    @cached_property
    def asymmetry(self) -> dict[str, Array]:
        """How far each landmark lies off the mirror planes. No image shows it, as the sides look
        alike, and only an atlas that follows one exemplar has any."""
        images = [self.landmarks_from(self.labels.landmarks, r) for r in self.reflections()]
        return {
            name: point - np.mean([image[name] for image in images], axis=0)
            for name, point in self.labels.landmarks.items()
        }

    def fit_landmarks(self, landmarks: dict[str, Array], seen: Array | None = None) -> Array:
        """Atlas to world, by landmarks. A pose `seen` in the image settles what is left open."""
        if seen is not None:
            landmarks = {n: apply(seen, p) for n, p in self.landmarks_from(landmarks, seen).items()}
        points = np.array([landmarks[name] for name in self.labels.landmarks])
        atlas_to_world = fit_similarity(self.labels.points, points, self.weights)
        if seen is None or self.anatomy.open_axis is None:
            return atlas_to_world
        axis = np.eye(3)["xyz".index(self.anatomy.open_axis)]
        pull = 1e3 * np.outer(rotation_of(atlas_to_world) @ axis, axis) + rotation_of(seen)
        return fit_similarity(self.labels.points, points, self.weights, pull * 1e9)

    def fit_labels(self, labels: Labels) -> Array:
        """Atlas to world, for a labelled case. Its planes count for more than its landmarks do."""
        source = np.vstack([self.labels.points, np.zeros(3)])
        target = np.array([*(labels.landmarks[n] for n in self.labels.landmarks), labels.center])
        weights = np.append(self.weights, 1)
        atlas_to_world = fit_similarity(source, target, weights)
        ours = np.array([plane.normal for plane in self.labels.planes.values()])
        planes = [labels.planes[name] for name in self.labels.planes]
        for _ in range(2):
            pairs = zip(planes, ours @ atlas_to_world[:3, :3].T, strict=True)
            normals = np.array([plane.facing(expected).normal for plane, expected in pairs])
            pull = scale_of(atlas_to_world) * self.anatomy.size_mm**2 * normals.T @ ours
            atlas_to_world = fit_similarity(source, target, weights, pull)
        centers = apply(atlas_to_world, [plane.center for plane in self.labels.planes.values()])
        gaps = np.array([-p.height_mm(c) * p.normal for p, c in zip(planes, centers, strict=True)])
        shift = np.linalg.solve(
            normals.T @ normals + np.eye(3) * weights.sum() / 4, gaps.sum(axis=0)
        )
        return transform(np.eye(3), shift) @ atlas_to_world

    def seen_from(self, labels: Labels, atlas_to_world: Array) -> Labels:
        """A case's labels in atlas coordinates, with the atlas's order, sides and signs."""
        local = labels.moved(np.linalg.inv(atlas_to_world))
        planes = {}
        for name, ours in self.labels.planes.items():
            plane = local.planes[name].facing(ours.normal)
            x_axis = plane.x_axis * np.copysign(1, plane.x_axis @ ours.x_axis)
            planes[name] = Plane(plane.center, plane.normal, x_axis)
        return Labels(self.landmarks_from(labels.landmarks, atlas_to_world), planes)

    def landmarks_from(
        self, landmarks: dict[str, Array], atlas_to_world: Array
    ) -> dict[str, Array]:
        """Landmarks in atlas coordinates and order, with the first of each pair at the lower z."""
        to_atlas = np.linalg.inv(atlas_to_world)
        local = {name: apply(to_atlas, landmarks[name]) for name in self.anatomy.landmarks}
        for first, second in self.anatomy.pairs:
            if local[first][2] > local[second][2]:
                local[first], local[second] = local[second], local[first]
        return local

    def reflections(self) -> list[Array]:
        """The identity, and every combination of the anatomy's mirrors."""
        matrices = [np.eye(4)]
        for axis in self.anatomy.mirrors:
            matrices += [m @ np.diag(np.where(np.arange(4) == axis, -1.0, 1.0)) for m in matrices]
        return matrices

    def half_turns(self) -> list[Array]:
        """The identity, and any half turn that leaves the anatomy looking the same."""
        return [matrix for matrix in self.reflections() if np.linalg.det(matrix) > 0]

    def turn_deg(self, pose: Array, others: Array) -> Array:
        """How far a pose is turned against another, or against each in a stack, as far as the
        anatomy can show it."""
        return rotation_between_deg(pose @ self.half_turns(), others[..., None, :, :]).min(axis=-1)


def mean_labels(cases: Sequence[Labels]) -> Labels:
    return Labels(
        {n: np.mean([case.landmarks[n] for case in cases], axis=0) for n in cases[0].landmarks},
        {n: mean_plane([case.planes[n] for case in cases]) for n in cases[0].planes},
    )
