"""Measures the head on the planes of a volume, and checks each plane."""

from collections.abc import Collection
from functools import partial

import numpy as np

from ...anatomy.protocol import protocol_of
from ...geometry.labels import Labels
from ...geometry.plane import Plane
from ...geometry.transforms import Array, transform, unit
from ...image.pyramid import ImagePyramid
from ...support.reasons import Reason
from ...support.threads import each
from ..measurement import Findings
from .calipers import measurement_of, place
from .network import CalibratedNetwork, head_network
from .plane_check import fault_of
from .reading import Reading
from .search import settle
from .windows import HEIGHT, WIDTH, close_window

RADIUS_IN_FIELD = 0.34
"""The usual radius of the skull in an axial plane, as a fraction of the field of view."""


class Measurer:
    def __init__(
        self,
        pyramid: ImagePyramid,
        found: Labels,
        field_of_view_mm: float,
        network: CalibratedNetwork | None = None,
    ) -> None:
        self._pyramid, self._network = pyramid, network
        self._center, self._radius_mm = found.center, RADIUS_IN_FIELD * field_of_view_mm

    def adjusted_planes(self) -> dict[str, Plane]:
        """None: the network names a slice's plane, which does not say where the plane lies."""
        return {}

    def measure(self, current: Labels, views: Collection[str]) -> Findings:
        protocol, network = protocol_of("fetal-brain"), self._network or head_network()
        names = [name for name in protocol.measured_views if name in views]
        backwards = current.landmarks["splenium"] - current.landmarks["genu"]

        def read(name: str) -> tuple[Reading | None, str]:
            plane = current.planes[name]
            direction = to_picture(plane, plane.center + backwards)
            midline = unit(direction) if direction.any() else np.array([1.0, 0.0])
            window = close_window(to_picture(plane, self._center), self._radius_mm, midline)
            found = settle(network.run, partial(slice_in, self._pyramid, plane), window, midline)
            return found, fault_of(name, found)

        readings = dict(zip(names, each(read, names), strict=True))
        measurements = {}
        for name, definition in protocol.measurements.items():
            if definition.view in readings:
                found, fault = readings[definition.view]
                placed = fault if fault or found is None else place(name, found)
                to_plane = partial(to_world, current.planes[definition.view])
                measurements[name] = measurement_of(definition, placed, network.factors, to_plane)
        reasons = [Reason("plane_check", fault) for _, fault in readings.values() if fault]
        return Findings(measurements, reasons)


def to_picture(plane: Plane, points: Array) -> Array:
    """Millimetres to the right of the plane's centre, and down from it."""
    return (points - plane.center) @ _axes(plane).T


def to_world(plane: Plane, points: Array) -> Array:
    return plane.center + points @ _axes(plane)


def slice_in(pyramid: ImagePyramid, plane: Plane, window: Array) -> Array:
    across, down = window[:2, :2].T @ _axes(plane)
    grid = transform(np.column_stack([plane.normal, down, across]), to_world(plane, window[:2, 2]))
    return pyramid.level(float(np.linalg.norm(across))).resample(grid, (1, HEIGHT, WIDTH))[0]


def _axes(plane: Plane) -> Array:
    return np.array([plane.x_axis, -plane.y_axis])
