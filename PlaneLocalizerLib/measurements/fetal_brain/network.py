"""The folder with the head's measuring network and its calibration."""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ...model.sessions import Session
from ...support.json_files import Format
from ...support.resources import RESOURCES
from .search import Network

CALIBRATION = Format("a calibration of measurements")
GRAPH_FILE, CALIBRATION_FILE = "network.onnx", "calibration.json"
SHIPPED = RESOURCES / "Measuring" / "fetal-brain"
VARIABLE = "PLANELOCALIZER_HEAD_NETWORK"
"""Names a site's own folder, to be used in place of the shipped one."""


@dataclass(frozen=True)
class CalibratedNetwork:
    run: Network
    factors: dict[str, float]
    """By measurement: what turns the spread in the network's maps into the uncertainty."""


def head_network() -> CalibratedNetwork:
    return load_network(Path(os.environ.get(VARIABLE) or SHIPPED))


@cache
def load_network(folder: Path) -> CalibratedNetwork:
    with CALIBRATION.reading(folder / CALIBRATION_FILE) as fields:
        factors = {name: float(factor) for name, factor in fields["factors"].items()}
    return CalibratedNetwork(Session(folder / GRAPH_FILE), factors)
