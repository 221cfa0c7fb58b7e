"""Finds standard planes in 3D ultrasound. Research software, not a medical device."""

from .errors import InputError
from .geometry import Plane
from .localization import Localization, localize
from .model import load_model
from .result import Result, read_result
from .volume import Volume
from .volume_files import read_volume

__all__ = [
    "InputError",
    "Localization",
    "Plane",
    "Result",
    "Volume",
    "load_model",
    "localize",
    "read_result",
    "read_volume",
]
