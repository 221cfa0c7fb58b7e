"""Finds standard planes in 3D ultrasound. Research software, not a medical device."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .errors import InputError as InputError
    from .geometry import Plane as Plane
    from .localization import Localization as Localization
    from .localization import localize as localize
    from .model import load_model as load_model
    from .reading import read_volume as read_volume
    from .result import Result as Result
    from .result import read_result as read_result
    from .volume import Volume as Volume

_HOMES = {
    "InputError": "errors",
    "Localization": "localization",
    "Plane": "geometry",
    "Result": "result",
    "Volume": "volume",
    "load_model": "model",
    "localize": "localization",
    "read_result": "result",
    "read_volume": "reading",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    """Import on first use, since Slicer imports this package at every start."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
