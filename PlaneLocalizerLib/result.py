"""A prediction, and result.json, which holds it."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from .confidence import Uncertainty
from .geometry import Array, Plane
from .json_files import read_versioned, reading
from .labels import Labels
from .volume import Volume

Status = Literal["ok", "uncertain", "not_found"]


@dataclass(frozen=True, eq=False)
class Result:
    """Positions are LPS millimetres. With the status "not_found" there are no planes."""

    anatomy: str
    model: str
    input_path: Path | None
    input_hash: str
    status: Status
    reasons: list[str]
    """Why the status is not "ok"."""
    notes: list[str]
    """What was assumed about the input."""
    caveat: str
    landmarks: dict[str, Array]
    landmarks_given: bool
    start_planes: dict[str, Plane]
    """The atlas's planes after the fit to the landmarks, before the agents moved."""
    planes: dict[str, Plane]
    uncertainties: dict[str, Uncertainty]
    field_of_view_mm: float
    size_is_plausible: bool
    """If not, the millimetres are probably not real ones."""
    trajectory: list[dict[str, Plane]]

    @property
    def labels(self) -> Labels:
        return Labels(self.landmarks, self.planes)

    @property
    def identity(self) -> tuple[str, str]:
        """Two results with the same identity are the same prediction."""
        return self.input_hash, self.model

    def edited(self, planes: dict[str, Plane]) -> list[str]:
        """The names of those of the current planes that differ from the prediction."""
        return [name for name, plane in planes.items() if not plane.coincides(self.planes[name])]

    def to_json(self, folder: Path | None = None) -> dict[str, Any]:
        """The input's path is relative to `folder`, or else absolute."""
        planes = _to_json(self.planes)
        for name, plane in planes.items():
            plane["uncertainty"] = self.uncertainties[name]._asdict()
        source = self.input_path and _relative(self.input_path, folder)
        return {
            "anatomy": self.anatomy,
            "model": self.model,
            "input": {"path": source, "hash": self.input_hash},
            "status": self.status,
            "reasons": self.reasons,
            "notes": self.notes,
            "caveat": self.caveat,
            "landmarks": {name: point.tolist() for name, point in self.landmarks.items()},
            "landmarks_given": self.landmarks_given,
            "start_planes": _to_json(self.start_planes),
            "planes": planes,
            "field_of_view_mm": self.field_of_view_mm,
            "size_is_plausible": self.size_is_plausible,
            "trajectory": [_to_json(step) for step in self.trajectory],
        }

    @classmethod
    def from_json(cls, fields: dict[str, Any], folder: Path = Path()) -> "Result":
        fields = dict(fields)
        source, labels = fields.pop("input"), Labels.from_json(fields)
        spreads = {name: plane["uncertainty"] for name, plane in fields["planes"].items()}
        fields.update(
            input_path=source["path"] and (folder / source["path"]).resolve(),
            input_hash=source["hash"],
            landmarks=labels.landmarks,
            start_planes=_from_json(fields["start_planes"]),
            planes=labels.planes,
            uncertainties={name: Uncertainty(**spread) for name, spread in spreads.items()},
            trajectory=[_from_json(step) for step in fields["trajectory"]],
        )
        return cls(**fields)


def read_result(folder: str | Path) -> Result:
    path = Path(folder) / "result.json"
    with reading(path, "a result"):
        return Result.from_json(read_versioned(path), path.parent)


def input_hash(volume: Volume, landmarks: dict[str, Array] | None) -> str:
    """SHA-256 of the voxels, the geometry and the given landmarks."""
    digest = hashlib.sha256(np.ascontiguousarray(volume.voxels).data)
    for part in (np.array(volume.voxels.shape), volume.affine, *(landmarks or {}).values()):
        digest.update((np.round(part, 6) + 0.0).tobytes())
    return digest.hexdigest()


def _relative(path: Path, folder: Path | None) -> str:
    path = path.resolve()
    # Windows has no relative path from one drive to another.
    if folder is not None and folder.resolve().drive == path.drive:
        path = Path(os.path.relpath(path, folder.resolve()))
    return path.as_posix()


def _to_json(planes: dict[str, Plane]) -> dict[str, dict[str, Any]]:
    return {name: plane.to_json() for name, plane in planes.items()}


def _from_json(planes: dict[str, Any]) -> dict[str, Plane]:
    return {name: Plane.from_json(plane) for name, plane in planes.items()}
