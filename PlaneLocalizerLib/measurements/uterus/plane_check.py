"""A second opinion on the uterus's planes, by the horns that the measuring networks find."""

from ...confidence.uncertainty import WRONG_MM
from ...geometry.labels import Labels
from ...geometry.plane import Plane
from ...geometry.transforms import Array
from ...support.reasons import Reason
from ..measurement import Measurement

T_BELOW_TIPS_MM = 3.0
"""By the definition of T."""


def transverse_at(found: Labels, tips: Array) -> Plane:
    """T at the level that the horns' tips give it."""
    plane = found.planes["T"]
    up = plane.facing(plane.center - found.center).normal
    return Plane(plane.center + _gap_mm(found, tips) * up, plane.normal, plane.x_axis)


def plane_faults(found: Labels, interostial: Measurement) -> list[Reason]:
    if interostial.value is None:
        text = f"T and C cannot be checked against the horns. {interostial.reason}"
        return [Reason("plane_check", text)]
    gap_mm = _gap_mm(found, interostial.points)
    # Half of the interostial distance's uncertainty is that of the middle between its ends.
    if abs(gap_mm) + (interostial.uncertainty or 0) / 2 > WRONG_MM:
        text = f"T may lie too {'low' if gap_mm > 0 else 'high'} for the horns. Check it against C."
        return [Reason("plane_check", text)]
    return []


def _gap_mm(found: Labels, tips: Array) -> float:
    """How far T lies below its level."""
    plane = found.planes["T"]
    return plane.facing(plane.center - found.center).height_mm(tips.mean(axis=0)) - T_BELOW_TIPS_MM
