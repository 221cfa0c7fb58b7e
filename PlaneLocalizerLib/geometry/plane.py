"""A plane, with the way up of its picture."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .transforms import Array, apply, transform, unit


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

    @cached_property
    def y_axis(self) -> Array:
        return np.cross(self.normal, self.x_axis)

    @cached_property
    def matrix(self) -> Array:
        """Picture coordinates (right, up, out of the screen) to the plane's space."""
        return transform(np.column_stack([self.x_axis, self.y_axis, self.normal]), self.center)

    def height_mm(self, point: ArrayLike) -> float:
        """The signed distance of a point from the plane."""
        return float((np.asarray(point) - self.center) @ self.normal)

    def angle_deg(self, other: "Plane") -> float:
        """The dihedral angle, from 0 to 90."""
        return float(np.degrees(np.arccos(np.clip(abs(self.normal @ other.normal), 0, 1))))

    def errors(self, truth: "Plane") -> tuple[float, float]:
        """The angle to a true plane in degrees, and the distance from its centre in millimetres."""
        return self.angle_deg(truth), abs(self.height_mm(truth.center))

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

    def warped(self, warp: Callable[[Array], Array], width_mm: float) -> "Plane":
        """The plane that best fits a square of this one, after `warp` has moved its points."""
        square = (np.indices((5, 5, 1)).reshape(3, -1).T - [2, 2, 0]) * width_mm / 4
        points = warp(apply(self.matrix, square))
        right, up = square[:, :2].T @ points
        return fit_plane(points, right).facing(np.cross(right, up))

    def to_json(self) -> dict[str, Any]:
        return {key: getattr(self, key).tolist() for key in ("center", "normal", "x_axis")}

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


def planes_to_json(planes: dict[str, Plane]) -> dict[str, dict[str, Any]]:
    return {name: plane.to_json() for name, plane in planes.items()}


def planes_from_json(planes: dict[str, Any]) -> dict[str, Plane]:
    return {name: Plane.from_json(plane) for name, plane in planes.items()}
