"""What an agent can do and see, for training and inference alike.

An agent's plane is four numbers in atlas coordinates: a unit normal, and the offset of the plane
from the origin along it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .geometry import Array, Plane, scale_of, unit
from .scan import Scan, Window

ACTIONS = np.concatenate([np.eye(4), -np.eye(4)])
"""Raise or lower one of the normal's three direction angles, or the offset."""
HISTORY = 3
"""A state holds each agent's last three slices."""
DEGREES_PER_MM = 3.5
"""The turn that counts as much as a shift of one millimetre."""


@dataclass(frozen=True)
class Schedule:
    """A fixed number of steps that shrink geometrically."""

    steps: int = 36
    first_deg: float = 6.0
    last_deg: float = 0.4
    degrees_per_mm: float = DEGREES_PER_MM
    """An angle's step over the offset's."""
    teams: int = 4
    """Teams walk side by side, in mirrored and slightly different views. Their mean counts."""

    def step_deg(self, step: Array | int) -> Array:
        share = np.minimum(np.asarray(step) / max(self.steps - 1, 1), 1)
        return self.first_deg * (self.last_deg / self.first_deg) ** share

    def act(self, parameters: Array, actions: Array, step: Array | int) -> Array:
        """The planes after one action each. All three arguments broadcast."""
        change = ACTIONS[actions] * self.step_deg(step)[..., None]
        angles = np.arccos(np.clip(parameters[..., :3], -1, 1)) + np.radians(change[..., :3])
        offsets = parameters[..., 3:] + change[..., 3:] / self.degrees_per_mm
        return np.concatenate([unit(np.cos(angles)), offsets], axis=-1)


def parameters_of(planes: Sequence[Plane]) -> Array:
    return np.array([[*plane.normal, plane.normal @ plane.center] for plane in planes])


def planes_of(parameters: Array, atlas_planes: Sequence[Plane]) -> list[Plane]:
    return [
        Plane.through(row[:3] * row[3], row[:3], plane.x_axis)
        for row, plane in zip(parameters, atlas_planes, strict=True)
    ]


class Walker:
    """A team of agents in one scan, which it sees through a frame.

    With a stack of frames and starts it is as many teams, and every array gains that first axis.
    """

    views: Array
    """For each current plane, the transform from its slice (out, up, right) to the world."""

    def __init__(
        self, scan: Scan, frame: Array, window: Window, atlas_planes: Sequence[Plane], start: Array
    ) -> None:
        self.frame, self._window = frame, window
        self._volume = scan.level(window.step_mm * scale_of(frame.reshape(-1, 4, 4)[0]))
        self._typical = parameters_of(atlas_planes)
        self._x_axes = np.array([plane.x_axis for plane in atlas_planes])
        self._poses = [start] * HISTORY
        self._slices = [self._reslice(start)] * HISTORY

    @property
    def parameters(self) -> Array:
        return self._poses[-1]

    def move_to(self, parameters: Array) -> None:
        self._poses = [*self._poses[1:], parameters]
        self._slices = [*self._slices[1:], self._reslice(parameters)]

    def state(self, step_deg: float) -> tuple[Array, Array]:
        """The last slices, oldest first; then their deviations from the atlas, and the step."""
        teams = self.frame.shape[:-2]
        deviations = (np.stack(self._poses, axis=-3) - self._typical) * [5, 5, 5, 0.3]
        parts = deviations.reshape(*teams, -1), np.full((*teams, 1), step_deg / 3)
        return np.concatenate(self._slices, -3), np.concatenate(parts, -1, dtype=np.float32)

    def _reslice(self, parameters: Array) -> Array:
        normals = parameters[..., :3]
        right = unit(self._x_axes - normals * (self._x_axes * normals).sum(axis=-1, keepdims=True))
        views = np.zeros((*parameters.shape[:-1], 4, 4))
        columns = [normals, np.cross(normals, right), right, normals * parameters[..., 3:]]
        views[..., :3, :], views[..., 3, 3] = np.stack(columns, axis=-1), 1
        self.views = self.frame[..., None, :, :] @ views
        slices = self._volume.resample(self.views @ self._window.grid, self._window.shape)
        return slices[..., 0, :, :]
