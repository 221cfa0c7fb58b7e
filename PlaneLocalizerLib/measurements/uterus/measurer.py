"""Measures a uterus, and leaves out what the scan does not show well enough."""

from collections.abc import Collection
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from ...alignment.visibility import Visibility
from ...anatomy.description import load_anatomy
from ...anatomy.protocol import CURVED, Definition, protocol_of
from ...geometry.labels import Labels
from ...geometry.plane import Plane
from ...geometry.transforms import Array, transform
from ...image.pyramid import ImagePyramid
from ...image.volume import Volume
from ...support.json_files import Format
from ...support.threads import each
from ..measurement import Findings, Measurement
from . import grid
from .calipers import Calipers, Placed, on_curved, on_sagittal, on_transverse
from .curved_view import CurvedView
from .plane_check import plane_faults, transverse_at
from .refinement import on_curved_slab, on_flat_slab
from .segmentation import SHIPPED, Segmentation, segment

CALIBRATION, CALIBRATION_FILE = Format("a calibration of measurements"), "calibration.json"
WIDEST = {
    "endometrium": 4.5,
    "length": 12.0,
    "depth": 6.0,
    "width": 8.0,
    "interostial": 6.0,
    "fundal_wall": 5.0,
    "indentation": 4.0,
    "indentation_angle": 45.0,
    "outer_cleft": 8.0,
}
"""The largest uncertainty with which a value is still given, in its unit."""
_SURROUNDINGS_MM = 4.5


class Measurer:
    def __init__(
        self, pyramid: ImagePyramid, found: Labels, field_of_view_mm: float, folder: Path = SHIPPED
    ) -> None:
        """The network sees true millimetres, so the field of view does not matter to it."""
        self._pyramid, self._found, self._folder = pyramid, found, folder
        self._curved: tuple[bytes, Segmentation] | None = None

    @cached_property
    def segmented(self) -> Segmentation:
        return segment(self._pyramid, self._found, self._folder)

    @property
    def centre_line(self) -> Array:
        return self.segmented.points[grid.LINE]

    def segmentation(self) -> Volume:
        """The wall and the cavity, as the labels of `SEGMENTS`."""
        return self.segmented.labelled()

    def adjusted_planes(self) -> dict[str, Plane]:
        """A slab shows the horns' thin tips, which the agents' single slices often miss."""
        tips = self.measure(self._found, [CURVED]).measurements["interostial"].points
        return {"T": transverse_at(self._found, tips)} if len(tips) else {}

    def measure(self, current: Labels, views: Collection[str]) -> Findings:
        if current.centre_line is None:
            current = replace(current, centre_line=self.centre_line)
        definitions, factors = protocol_of("uterus").measurements, _factors(self._folder)
        measurements = {
            name: _judged(definitions[name], calipers, factors[name])
            for name, calipers in self.place(current, views).items()
        }
        reasons = plane_faults(current, measurements["interostial"]) if CURVED in views else []
        return Findings(measurements, reasons, current.centre_line)

    def place(self, current: Labels, views: Collection[str]) -> Placed:
        """The calipers whose structures the scan shows, however uncertain they are."""
        line = current.centre_line
        assert line is not None
        found, pyramid, folder = self.segmented, self._pyramid, self._folder
        view = CurvedView.of(current)

        def refined(name: str) -> Segmentation:
            if name == CURVED:
                return self._on_curved_slab(view)
            return on_flat_slab(found, pyramid, current, name, folder)

        # A sac or a device may lie beside S, and shows best in the curved view.
        names = list({*views, CURVED} if "S" in views else views)
        slabs, placed = dict(zip(names, each(refined, names), strict=True)), Placed()
        if "S" in views:
            curved = slabs[CURVED]
            held = {name: curved.masks[name] for name in ("sac", "device") if curved.holds(name)}
            sagittal = replace(slabs["S"], masks=slabs["S"].masks | held)
            placed |= on_sagittal(sagittal, current.planes["S"], line)
        if "T" in views:
            placed |= on_transverse(slabs["T"], current.planes["T"])
        if CURVED in views:
            placed |= on_curved(slabs[CURVED], view)
        return {name: self._if_shown(calipers) for name, calipers in placed.items()}

    def _on_curved_slab(self, view: CurvedView) -> Segmentation:
        """The last one is kept, since moving T leaves the view as it is."""
        key = view.profile.tobytes() + view.right.tobytes()
        if self._curved is None or self._curved[0] != key:
            self._curved = key, on_curved_slab(self.segmented, self._pyramid, view, self._folder)
        return self._curved[1]

    def _if_shown(self, calipers: Calipers | str) -> Calipers | str:
        if isinstance(calipers, str):
            return calipers
        for structure, points in calipers.needed.items():
            if not all(self._shows(point) for point in points):
                return f"{structure.capitalize()} lies outside the sweep or in a shadow."
            if not self.segmented.reaches(points):
                return f"{structure.capitalize()} lies beyond the region that is segmented."
        return calipers

    def _shows(self, point: Array) -> bool:
        return self._visibility.shows(point, _SURROUNDINGS_MM)

    @cached_property
    def _visibility(self) -> Visibility:
        middle = transform(np.eye(3) * 1.1, [24, 0, 0])
        return Visibility(self._pyramid, load_anatomy("uterus"), self.segmented.frame @ middle)


def _judged(definition: Definition, calipers: Calipers | str, factor: float) -> Measurement:
    if isinstance(calipers, str):
        return Measurement.missing(definition, calipers)
    if (uncertainty := factor * calipers.spread) > WIDEST[definition.name]:
        unclear = " or ".join(calipers.needed)
        return Measurement.missing(definition, f"The scan does not show {unclear} clearly enough.")
    return Measurement.of(definition, calipers.points, uncertainty)


@cache
def _factors(folder: Path) -> dict[str, float]:
    with CALIBRATION.reading(folder / CALIBRATION_FILE) as fields:
        return {name: float(fields["factors"][name]) for name in WIDEST}
