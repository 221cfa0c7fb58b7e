"""Planes and transforms. A transform is a 4 x 4 matrix that acts on column vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


def unit(vectors: ArrayLike) -> Array:
    vectors = np.asarray(vectors, dtype=float)
    return vectors / np.sqrt(np.vecdot(vectors, vectors))[..., None]


def transform(linear: ArrayLike, translation: ArrayLike = 0.0) -> Array:
    matrix = np.eye(4)
    matrix[:3, :3] = linear
    matrix[:3, 3] = translation
    return matrix


def apply(matrix: Array, points: ArrayLike) -> Array:
    return np.asarray(points) @ matrix[:3, :3].T + matrix[:3, 3]


def scale_of(matrix: Array) -> float:
    return float(np.cbrt(abs(np.linalg.det(matrix[:3, :3]))))


def rotation_of(matrix: Array) -> Array:
    """The proper rotation nearest to a matrix's linear part."""
    u, _, vt = np.linalg.svd(matrix[:3, :3])
    return u @ np.diag([1.0, 1.0, np.sign(np.linalg.det(u @ vt))]) @ vt


def rotation_between_deg(first: Array, second: Array) -> float:
    cosine = (np.trace(rotation_of(first).T @ rotation_of(second)) - 1) / 2
    return float(np.degrees(np.arccos(np.clip(cosine, -1, 1))))


def mean_similarity(matrices: Sequence[Array]) -> Array:
    mean = np.mean(matrices, axis=0)
    return transform(rotation_of(mean) * np.mean([scale_of(m) for m in matrices]), mean[:3, 3])


def fit_similarity(
    source: Array, target: Array, weights: Array | None = None, pull: Array | None = None
) -> Array:
    """The rotation, scale and translation that take points onto others. Never a reflection.

    `pull` is a sum of outer products (target direction, source direction), in mm², which adds
    directions to the evidence for the rotation.
    """
    weights = np.ones(len(source)) if weights is None else weights
    source_mean, target_mean = (np.average(p, axis=0, weights=weights) for p in (source, target))
    source, target = source - source_mean, target - target_mean
    covariance = (target * weights[:, None]).T @ source
    rotation = rotation_of(covariance if pull is None else covariance + pull)
    scale = np.sqrt(weights @ (target**2).sum(axis=1) / (weights @ (source**2).sum(axis=1)))
    return transform(scale * rotation, target_mean - scale * rotation @ source_mean)


def centred_grid(shape: Sequence[int], step: ArrayLike) -> Array:
    """Index to position, for a grid whose middle is the origin."""
    steps = np.broadcast_to(np.asarray(step, dtype=float), 3)
    return transform(np.diag(steps), -steps * (np.array(shape) - 1) / 2)


def grid_points(grid: Array, shape: Sequence[int]) -> Array:
    """The position of every cell of a grid, with shape (3, *shape)."""
    i, j, k = np.indices(shape, dtype=np.float32, sparse=True)
    return np.stack([a * i + b * j + d + c * k for a, b, c, d in grid[:3].astype(np.float32)])


@dataclass(frozen=True, eq=False)
class Plane:
    """A plane and the way up of its picture: `x_axis` points right and `y_axis` up."""

    center: Array
    normal: Array
    x_axis: Array

    @classmethod
    def through(cls, center: ArrayLike, normal: ArrayLike, towards: ArrayLike) -> "Plane":
        """The plane whose x axis is as near to `towards` as it can be."""
        n, x = unit(normal), np.asarray(towards, dtype=float)
        return cls(np.asarray(center, dtype=float), n, unit(x - (x @ n) * n))

    @property
    def y_axis(self) -> Array:
        return np.cross(self.normal, self.x_axis)

    @property
    def matrix(self) -> Array:
        """Picture coordinates (right, up, out of the screen) to the plane's space."""
        return transform(np.column_stack([self.x_axis, self.y_axis, self.normal]), self.center)

    def height_mm(self, point: ArrayLike) -> float:
        """The signed distance of a point from the plane."""
        return float((np.asarray(point) - self.center) @ self.normal)

    def angle_deg(self, other: "Plane") -> float:
        """The dihedral angle, from 0 to 90."""
        return float(np.degrees(np.arccos(np.clip(abs(self.normal @ other.normal), 0, 1))))

    def coincides(self, other: "Plane") -> bool:
        """Whether two planes are the same up to the rounding of files, however they are shown."""
        return self.angle_deg(other) < 0.02 and abs(self.height_mm(other.center)) < 0.005

    def centred_on(self, point: ArrayLike) -> "Plane":
        center = np.asarray(point) - self.height_mm(point) * self.normal
        return Plane(center, self.normal, self.x_axis)

    def facing(self, direction: Array) -> "Plane":
        """The same plane with its normal towards `direction`. Turning it flips up and down."""
        if self.normal @ direction >= 0:
            return self
        return Plane(self.center, -self.normal, self.x_axis)

    def shown_like(self, other: "Plane") -> "Plane":
        """The same plane, centred and turned so that its picture compares with another's."""
        turned = Plane.through(self.center, self.normal, other.x_axis)
        return turned.facing(other.normal).centred_on(other.center)

    def moved(self, matrix: Array) -> "Plane":
        linear = matrix[:3, :3]
        normal = np.linalg.solve(linear.T, self.normal)
        return Plane.through(apply(matrix, self.center), normal, linear @ self.x_axis)

    def to_json(self) -> dict[str, Any]:
        return {name: vector.tolist() for name, vector in vars(self).items()}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Plane":
        return cls.through(fields["center"], fields["normal"], fields["x_axis"])


def fit_plane(points: Array, towards: ArrayLike) -> Plane:
    """The least-squares plane of points, with its x axis near `towards`."""
    center = points.mean(axis=0)
    return Plane.through(center, np.linalg.svd(points - center, full_matrices=False)[2][2], towards)


def mean_plane(planes: Sequence[Plane]) -> Plane:
    return Plane.through(
        np.mean([plane.center for plane in planes], axis=0),
        np.sum([plane.facing(planes[0].normal).normal for plane in planes], axis=0),
        np.sum([plane.x_axis for plane in planes], axis=0),
    )
