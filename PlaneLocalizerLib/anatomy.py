"""What is to be found in an organ, and how to show it. An anatomy is data."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from .errors import InputError
from .json_files import read_versioned, reading
from .resources import RESOURCES, shipped_anatomies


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

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Anatomy":
        planes = {name: PlaneDescription(**plane) for name, plane in fields["planes"].items()}
        return cls(**{**fields, "planes": planes})


def load_anatomy(name_or_file: str | Path) -> Anatomy:
    path = Path(name_or_file)
    if name_or_file in shipped_anatomies():
        path = RESOURCES / "Anatomies" / f"{name_or_file}.json"
    elif not path.is_file():
        raise InputError(
            f"Unknown anatomy '{name_or_file}'. "
            f"Give {', '.join(shipped_anatomies())} or a description file."
        )
    with reading(path, "an anatomy description"):
        return Anatomy.from_json(read_versioned(path))
