"""Runs a model's three ONNX graphs."""

from pathlib import Path
from typing import NamedTuple

from ..geometry.transforms import Array
from .sessions import Session, read_graph

NETWORKS = ("coarse", "fine", "agents")


class DetectorOutput(NamedTuple):
    """For one image. A cell is a block of its voxels, and positions are those of its grid."""

    coordinates: Array
    """Where in the atlas each cell lies, with shape (3, cells)."""
    organ_logits: Array
    """Whether each cell belongs to the organ."""
    expected_error_mm: Array
    """The detector's own estimate of the error of each cell's coordinates."""
    landmarks: Array
    beam: Array
    """The beam's direction, which only the coarse detector learns."""


class Networks:
    def __init__(self, folder: Path) -> None:
        self._paths = {name: folder / f"{name}.onnx" for name in NETWORKS}
        self._sessions = {name: Session(path) for name, path in self._paths.items()}

    def detect(self, network: str, image: Array) -> DetectorOutput:
        return DetectorOutput(*(output[0] for output in self.run(network, image[None, None])))

    def q_values(self, slices: Array, pose_features: Array) -> Array:
        """With shape (batch, agents, actions)."""
        return self.run("agents", slices, pose_features)[0]

    def run(self, network: str, *inputs: Array) -> list[Array]:
        return self._sessions[network](*inputs)

    def graph(self, network: str) -> bytes:
        return read_graph(self._paths[network])
