"""How far a result can be trusted, and what to tell the sonographer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from .atlas import Atlas
from .geometry import Array, Plane, apply, scale_of
from .pose import Pose
from .scan import Scan, Window

PLAUSIBLE_SCALES = (0.55, 1.5)
"""Of an organ against the atlas."""
CLEAR_LEAD = 1.1
"""A pose is beyond dispute when every other one is doubted this many times more."""


@dataclass(frozen=True)
class Thresholds:
    """`planelocalizer calibrate` sets them for a model."""

    found_doubt: float = 0.2
    """A pose that is doubted more is not the organ's."""
    ok_unrest: float = 7.0
    """A plane with more unrest is uncertain."""
    angle_deg: float = 7.5
    offset_mm: float = 2.0
    """The uncertainty of a plane whose unrest is at that limit, in an organ of the atlas's size."""
    angle_power: float = 1.0
    offset_power: float = 1.0
    """The powers of the unrest with which the uncertainty grows."""


class Uncertainty(NamedTuple):
    """In calibration, 9 errors in 10 were smaller."""

    angle_deg: float
    offset_mm: float

    @classmethod
    def of(cls, unrest: float, frame: Array, thresholds: Thresholds) -> "Uncertainty":
        share = unrest / thresholds.ok_unrest
        angle_deg = min(90.0, thresholds.angle_deg * share**thresholds.angle_power)
        return cls(
            angle_deg, thresholds.offset_mm * share**thresholds.offset_power * scale_of(frame)
        )

    def __str__(self) -> str:
        return f"±{self.angle_deg:.0f}°, ±{self.offset_mm:.1f} mm"


def unrest(
    doubt: float, slack_deg: float, plane: Plane, teams: Sequence[Plane], posed: Plane
) -> float:
    """Roughly in degrees: the doubt of the pose and the slack in its tilt, the teams' spread round
    their mean `plane`, and its departure from the plane that the pose alone gives."""
    spread_deg = np.sqrt(np.mean([team.angle_deg(plane) ** 2 for team in teams]))
    # Some slack does no harm, as the pose is refined until it settles. Much means that it cannot.
    parts = 70 * min(doubt, 1), (slack_deg / 22) ** 3, spread_deg, plane.angle_deg(posed) / 6
    return float(np.linalg.norm(parts))


def size_is_plausible(frame: Array) -> bool:
    return PLAUSIBLE_SCALES[0] < scale_of(frame) < PLAUSIBLE_SCALES[1]


def pose_reasons(scan: Scan, atlas: Atlas, pose: Pose) -> list[str]:
    """What speaks against the planes before the agents have moved."""
    anatomy, reasons = atlas.anatomy, []
    if not size_is_plausible(pose.frame):
        reasons.append(
            f"The size is implausible: {scale_of(pose.frame):.1f} times a typical "
            f"{anatomy.title.lower()}. The voxel spacing is probably wrong, so do not measure."
        )
    if scan.has_sector or not all(map(scan.volume.contains, pose.landmarks.values())):
        missing = {
            anatomy.structures.get(n, f"the landmark {n}") for n in _unseen(scan, atlas, pose)
        }
        reasons += [
            f"{name[0].upper()}{name[1:]} lies outside the sweep, or in a full shadow. "
            "Scan again with it in view."
            for name in sorted(missing)
        ]
    if pose.rival_doubt < CLEAR_LEAD * pose.doubt:
        reasons.append(
            f"The {anatomy.title.lower()} could also lie another way. "
            "Check the landmarks, or place them by hand."
        )
    return reasons


def unrest_reason(names: Sequence[str]) -> str:
    return (
        f"{', '.join(names)} may be off: the structures that mark {'them' if names[1:] else 'it'} "
        "are unclear. Check against the checklist, or scan again with less shadow."
    )


def _unseen(scan: Scan, atlas: Atlas, pose: Pose) -> list[str]:
    """The landmarks at or past the echoes' edge. Fluid that echoes enclose counts as seen."""
    window = Window([24] * 3, atlas.anatomy.size_mm / 8)
    seen = ndimage.binary_fill_holes(scan.look(window, pose.frame) > 0)
    cells = apply(np.linalg.inv(pose.frame @ window.grid), list(pose.landmarks.values()))
    shares = ndimage.map_coordinates(seen.astype(float), cells.T, order=1)
    return [name for name, share in zip(pose.landmarks, shares, strict=True) if share < 0.8]
