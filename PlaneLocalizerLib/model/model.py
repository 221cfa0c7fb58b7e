"""A trained model: a folder with model.json and three ONNX graphs."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..agents.actions import Schedule
from ..anatomy.atlas import Atlas
from ..anatomy.description import Anatomy
from ..geometry.labels import Labels
from ..image.grid import SamplingGrid
from ..support.json_files import Fields, Format
from .migrations import to_version_2
from .networks import NETWORKS, Networks
from .thresholds import Thresholds

MODEL = Format("a model", [to_version_2])
_KEYS = {
    SamplingGrid: {"shape": "shape", "step_mm": "step_mm"},
    Schedule: {
        key: key for key in ("steps", "first_deg", "last_deg", "degrees_per_mm", "teams", "stops")
    },
}
"""For each kind of settings: its keys in model.json, and the attributes that they hold."""


@dataclass(frozen=True, eq=False)
class Model:
    folder: Path
    atlas: Atlas
    grids: dict[str, SamplingGrid]
    schedule: Schedule
    thresholds: Thresholds
    caveat: str
    provenance: Fields
    """How it was made and how well it does: genotype, search, recipe, seed, data and errors."""
    adjusts_planes: bool = False
    """Whether the measuring networks may move a plane onto the structure that defines it."""
    settings_in_version_1: str = ""
    """What a model that is stored in that version was named by."""

    @property
    def anatomy(self) -> Anatomy:
        return self.atlas.anatomy

    @cached_property
    def networks(self) -> Networks:
        return Networks(self.folder)

    @cached_property
    def name(self) -> str:
        """The anatomy, and a hash of all that decides a result."""
        # Rounding keeps the last bits of another machine's arithmetic out of the name.
        rounded = json.loads(
            json.dumps(self._settings()), parse_float=lambda x: f"{round(float(x), 9) + 0.0:.6g}"
        )
        return self._named(json.dumps(rounded).encode())

    def is_named(self, name: str) -> bool:
        """Whether a stored result or run means this model, by today's name or by version 1's."""
        return name in (self.name, self._name_in_version_1)

    def save(self) -> None:
        fields = self._settings() | {"caveat": self.caveat} | self.provenance
        MODEL.write(self.folder / "model.json", fields)

    @classmethod
    def read(cls, folder: Path) -> "Model":
        with MODEL.reading(folder / "model.json") as fields:
            anatomy = Anatomy.from_json(fields.pop("anatomy"))
            return cls(
                folder=folder,
                atlas=Atlas(anatomy, Labels.from_json(fields.pop("atlas"))),
                grids={n: _read(SamplingGrid, grid) for n, grid in fields.pop("windows").items()},
                schedule=_read(Schedule, fields.pop("schedule")),
                thresholds=Thresholds.from_json(fields.pop("thresholds")),
                caveat=fields.pop("caveat"),
                adjusts_planes=fields.pop("adjusts_planes", False),
                settings_in_version_1=fields.pop("settings_in_version_1", ""),
                provenance=fields,
            )

    def _settings(self) -> Fields:
        return {
            "anatomy": self.anatomy.to_json(),
            "atlas": self.atlas.labels.to_json(),
            "windows": {name: _written(grid) for name, grid in self.grids.items()},
            "schedule": _written(self.schedule),
            "thresholds": self.thresholds.to_json(),
        } | ({"adjusts_planes": True} if self.adjusts_planes else {})

    @cached_property
    def _name_in_version_1(self) -> str:
        points = self.atlas.labels.points.tobytes()
        return self._named(self.settings_in_version_1.encode() + points)

    def _named(self, settings: bytes) -> str:
        digest = hashlib.sha256(b"".join([*map(self.networks.graph, NETWORKS), settings]))
        return f"{self.anatomy.name}-{digest.hexdigest()[:12]}"


def _read(kind: type, fields: Fields) -> Any:
    return kind(**{attribute: fields[key] for key, attribute in _KEYS[kind].items()})


def _written(settings: Any) -> Fields:
    return {key: getattr(settings, name) for key, name in _KEYS[type(settings)].items()}
