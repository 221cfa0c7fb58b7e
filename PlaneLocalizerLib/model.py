"""A trained model: a folder with model.json and three ONNX graphs."""

import hashlib
from dataclasses import asdict, dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from .actions import Schedule
from .anatomy import Anatomy, load_anatomy
from .atlas import Atlas
from .confidence import Thresholds
from .errors import InputError
from .geometry import Array
from .json_files import read_versioned, reading, write_versioned
from .labels import Labels
from .resources import RESOURCES, shipped_anatomies
from .scan import Window

NETWORKS = ("coarse", "fine", "agents")


@dataclass(frozen=True, eq=False)
class Model:
    folder: Path
    atlas: Atlas
    windows: dict[str, Window]
    schedule: Schedule
    thresholds: Thresholds
    caveat: str
    provenance: dict[str, Any]
    """How it was made and how well it does: genotype, search, recipe, seed, data and errors."""

    @property
    def anatomy(self) -> Anatomy:
        return self.atlas.anatomy

    @cached_property
    def name(self) -> str:
        """The anatomy, and a hash of all that decides a result."""
        digest = hashlib.sha256(b"".join(self._graph(name) for name in NETWORKS))
        digest.update(repr((self.schedule, self.thresholds, self.windows)).encode())
        digest.update(self.atlas.labels.points.tobytes())
        return f"{self.anatomy.name}-{digest.hexdigest()[:12]}"

    def run(self, network: str, **inputs: Array) -> list[Array]:
        feed = {name: np.asarray(values, dtype=np.float32) for name, values in inputs.items()}
        return list(self._sessions[network].run(None, feed))

    def save(self) -> None:
        fields = {
            "anatomy": self.anatomy.to_json(),
            "atlas": self.atlas.labels.to_json(),
            "windows": {name: asdict(window) for name, window in self.windows.items()},
            "schedule": asdict(self.schedule),
            "thresholds": asdict(self.thresholds),
            "caveat": self.caveat,
        }
        write_versioned(self.folder / "model.json", fields | self.provenance)

    def _graph(self, network: str) -> bytes:
        path = self.folder / f"{network}.onnx"
        with reading(path, "a network"):
            return path.read_bytes()

    @cached_property
    def _sessions(self) -> dict[str, Any]:
        # Slicer installs it at the first click, so importing the library must not need it.
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.intra_op_num_threads = 1
        graphs = {name: self._graph(name) for name in NETWORKS}
        try:
            return {
                name: onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
                for name, graph in graphs.items()
            }
        except Exception as error:  # Its errors share no narrower base class.
            raise InputError(f"The model in {self.folder} is damaged: {error}") from error


def load_model(folder: str | Path) -> Model:
    """The model in a folder. It is loaded once, and again only when it has changed."""
    path = Path(folder).resolve() / "model.json"
    with reading(path, "a model"):
        return _load(path, path.stat().st_mtime_ns)


def choose_model(anatomy: str | Path | None, model: Model | str | Path | None = None) -> Model:
    """The given model, or else the shipped one for an anatomy."""
    name = None if anatomy is None else load_anatomy(anatomy).name
    if model is None:
        if name is None:
            raise InputError("Name an anatomy or a model.")
        model = RESOURCES / "Models" / name
        if not model.is_dir():
            raise InputError(f"No model is shipped for '{name}'. Train one, and name its folder.")
    chosen = model if isinstance(model, Model) else load_model(model)
    if name not in (None, chosen.anatomy.name):
        raise InputError(f"The model is for '{chosen.anatomy.name}', not for '{name}'.")
    return chosen


def model_named(name_or_folder: str | Path) -> Model:
    """A shipped anatomy's model, or the one in a folder."""
    is_shipped = name_or_folder in shipped_anatomies()
    return choose_model(name_or_folder) if is_shipped else load_model(name_or_folder)


@lru_cache(maxsize=4)
def _load(path: Path, _modified_ns: int) -> Model:
    fields = read_versioned(path)
    return Model(
        folder=path.parent,
        atlas=Atlas(
            Anatomy.from_json(fields.pop("anatomy")), Labels.from_json(fields.pop("atlas"))
        ),
        windows={name: Window(**window) for name, window in fields.pop("windows").items()},
        schedule=Schedule(**fields.pop("schedule")),
        thresholds=Thresholds(**fields.pop("thresholds")),
        caveat=fields.pop("caveat"),
        provenance=fields,
    )
