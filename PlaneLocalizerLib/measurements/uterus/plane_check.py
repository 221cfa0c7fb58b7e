"""A second opinion on the uterus's planes, by the horns that the measuring networks find."""

from ...confidence.uncertainty import WRONG_MM
from ...geometry.labels import Labels
from ...support.reasons import Reason
from ..measurement import Measurement

T_BELOW_TIPS_MM = 3.0
"""By the definition of T."""


def plane_faults(found: Labels, interostial: Measurement) -> list[Reason]:
    if interostial.value is None:
        text = f"T and C cannot be checked against the horns. {interostial.reason}"
        return [Reason("plane_check", text)]
    transverse = found.planes["T"].facing(found.planes["T"].center - found.center)
    gap_mm = transverse.height_mm(interostial.points.mean(axis=0)) - T_BELOW_TIPS_MM
    # Half of the interostial distance's uncertainty is that of the middle between its ends.
    if abs(gap_mm) + (interostial.uncertainty or 0) / 2 > WRONG_MM:
        text = f"T may lie too {'low' if gap_mm > 0 else 'high'} for the horns. Check it against C."
        return [Reason("plane_check", text)]
    return []
