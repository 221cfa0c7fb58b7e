"""What is to be found in an organ, and how to show it. An anatomy is data."""

import hashlib
import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..support.errors import InputError
from ..support.json_files import Fields, Format
from ..support.resources import RESOURCES, shipped_anatomies

_PLANE_KEYS = ("title", "has_agent", "probe_up", "checklist")
_KEYS = (
    *("name", "title", "landmarks", "planes", "reference_plane", "radii_mm", "mirror_axes"),
    *("pairs", "landmark_weights", "structures", "open_axis", "confusable_turns_deg", "roll_axis"),
    *("plane_structures", "plausible_scales", "implausible_size", "confusable_pivot_mm"),
)
_SHIPPED_IN_VERSION_1 = ("88ddd9e46ffabd0a", "3b87ccafb4b39b00")
"""Digests of the two descriptions, as models and scenes of that version hold them."""


@dataclass(frozen=True)
class PlaneDescription:
    title: str
    has_agent: bool = True
    """Without an agent, the plane follows the organ's pose."""
    probe_up: bool = False
    """Flip the picture vertically if that puts the probe's side up."""
    checklist: Sequence[str] = ()


@dataclass(frozen=True)
class Anatomy:
    name: str
    title: str
    landmarks: dict[str, str]
    """Each landmark's name, and where to place it."""
    planes: dict[str, PlaneDescription]
    reference_plane: str
    """The atlas takes its x and y from this plane's picture, and its z from the normal."""
    radii_mm: Sequence[float]
    """The half-extents of a typical organ along the atlas axes."""
    mirror_axes: Sequence[str] = ()
    """The atlas axes whose two directions cannot be told apart: "z", or "y" and "z"."""
    pairs: Sequence[Sequence[str]] = ()
    """Landmarks that are each other's mirror image across the reference plane."""
    landmark_weights: dict[str, float] = field(default_factory=dict)
    """A landmark's weight in the fit to the atlas, where it is not 1."""
    structures: dict[str, str] = field(default_factory=dict)
    """What to call the part that a landmark lies in, when it is missing from a scan."""
    open_axis: str | None = None
    """An atlas axis along which the landmarks nearly lie. The image gives the tilt about it."""

    confusable_turns_deg: Sequence[Sequence[float]] = ()
    """Rotation vectors of turns after which the organ looks much the same. The search for the
    pose tries them, as it does the half turns that any outline allows."""
    confusable_pivot_mm: Sequence[float] | None = None
    """The place in the atlas that those turns are about, if it is not the organ's centre."""
    roll_axis: str | None = None
    """An atlas axis about which the organ may be nearly round. How little the image shows of the
    roll about it enters the uncertainty."""
    plane_structures: dict[str, Sequence[float]] = field(default_factory=dict)
    """Parts that define a plane and hold no landmark, each with its usual place in the atlas.
    A scan must show that place, or one of its mirror images."""
    plausible_scales: Sequence[float] = field(default_factory=lambda: [0.55, 1.5])
    """The smallest and the largest size of the organ, against the atlas's."""
    implausible_size: str = "The organ is unusually small or large"
    """What another size means, if the voxel spacing is right."""

    def __post_init__(self) -> None:
        names, radii, turns = set(self.landmarks), self.radii_mm, self.confusable_turns_deg
        pivot = self.confusable_pivot_mm
        rules = {
            "'radii_mm' must be three positive numbers": _are_numbers(radii, 3) and min(radii) > 0,
            "'landmarks' must name three or more": len(names) >= 3,
            "'reference_plane' must be one of the planes": self.reference_plane in self.planes,
            "a plane's name must do as a file's": not re.search(r"[/\\]", "".join(self.planes)),
            "an axis must be x, y or z": {self.open_axis, self.roll_axis} <= {None, *"xyz"},
            "'mirror_axes' may hold only y and z": set(self.mirror_axes) <= set("yz"),
            "'pairs' must pair landmarks": all(len(names & {*p}) == 2 for p in self.pairs),
            "a turn must be three numbers": all(_are_numbers(turn, 3) for turn in turns),
            "'confusable_pivot_mm' must be three numbers": pivot is None or _are_numbers(pivot, 3),
            "a structure's place must be three numbers": all(
                _are_numbers(place, 3) for place in self.plane_structures.values()
            ),
            "'plausible_scales' must be two numbers": _are_numbers(self.plausible_scales, 2),
            "'landmark_weights' must be numbers from 0 up": all(
                _are_numbers([weight], 1) and weight >= 0
                for weight in self.landmark_weights.values()
            ),
        }
        if broken := [rule for rule, holds in rules.items() if not holds]:
            raise ValueError(f"{broken[0]}.")

    @property
    def agents(self) -> list[str]:
        return [name for name, plane in self.planes.items() if plane.has_agent]

    @property
    def rated_planes(self) -> list[str]:
        return [name for name, plane in self.planes.items() if plane.checklist]

    @property
    def mirrors(self) -> list[int]:
        return ["xyz".index(axis) for axis in self.mirror_axes]

    @property
    def size_mm(self) -> float:
        return max(self.radii_mm)

    @property
    def field_of_view_mm(self) -> float:
        """The side of a square picture that holds a typical organ."""
        return 2.6 * self.size_mm

    def to_json(self) -> Fields:
        """With its own format version, since models and scenes hold a description too."""
        planes = {n: {k: getattr(p, k) for k in _PLANE_KEYS} for n, p in self.planes.items()}
        fields = {key: getattr(self, key) for key in _KEYS} | {"planes": planes}
        if self.confusable_pivot_mm is None:  # A model that has none keeps its name.
            del fields["confusable_pivot_mm"]
        return ANATOMY.stamped(fields)

    @classmethod
    def from_json(cls, stored: Fields) -> "Anatomy":
        return _anatomy(ANATOMY.upgraded({"format_version": 1, **stored}, "The anatomy"))


def load_anatomy(name_or_file: str | Path) -> Anatomy:
    """A shipped description, or a user's. Where there is a model or result, its own copy holds."""
    path = Path(name_or_file)
    if name_or_file in shipped_anatomies():
        path = RESOURCES / "Anatomies" / f"{name_or_file}.json"
    elif not path.is_file():
        raise InputError(
            f"Unknown anatomy '{name_or_file}'. "
            f"Give {', '.join(shipped_anatomies())} or a description file."
        )
    with ANATOMY.reading(path) as fields:
        return _anatomy(fields)


def _anatomy(fields: Fields) -> Anatomy:
    planes = {n: PlaneDescription(**_known(p, _PLANE_KEYS)) for n, p in fields["planes"].items()}
    return Anatomy(**_known(fields | {"planes": planes}, _KEYS))


def _known(fields: Fields, keys: Sequence[str]) -> Fields:
    """People write these files, so a key that means nothing is a slip."""
    if unknown := [key for key in fields if key not in keys]:
        raise ValueError(f"the key '{unknown[0]}' is not one of {', '.join(keys)}.")
    return fields


def _are_numbers(values: Any, count: int) -> bool:
    is_list = isinstance(values, Sequence) and len(values) == count
    return is_list and all(isinstance(v, int | float) and math.isfinite(v) for v in values)


def _to_version_2(fields: Fields) -> Fields:
    """A copy of a shipped description becomes today's. In any other, two mirror axes implied
    the uterus's confusable turns and roll axis, which version 2 names."""
    digest = hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()
    if digest.startswith(_SHIPPED_IN_VERSION_1):
        return ANATOMY.upgraded(load_anatomy(fields["name"]).to_json(), fields["name"])
    implied = {"confusable_turns_deg": [[0, 120, 0], [0, -120, 0]], "roll_axis": "x"}
    return implied | fields if len(fields.get("mirror_axes", ())) > 1 else fields


ANATOMY = Format("an anatomy description", [_to_version_2])
