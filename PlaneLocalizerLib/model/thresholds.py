"""What a model's calibration has found: how large its errors may be, and when to trust it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..support.json_files import Fields


class Term(NamedTuple):
    feature: str
    """One of the uncertainty features, each of which grows with the risk of an error."""
    exponent: float
    weight: float


class Quantile(NamedTuple):
    """A model of the error that 9 in 10 stay under."""

    terms: Sequence[Term]
    power: float = 1.0
    """Of the terms' sum. Only the calibrations of format version 1 have one."""

    def at(self, features: Mapping[str, float]) -> float:
        return sum(t.weight * features[t.feature] ** t.exponent for t in self.terms) ** self.power


class PlaneQuantiles(NamedTuple):
    angle_deg: Quantile
    offset_mm: Quantile
    """In an organ of the atlas's size."""


@dataclass(frozen=True)
class Thresholds:
    max_fit_residual: float = 0.2
    """A pose with a larger fit residual is not the organ's."""
    quantiles: dict[str, PlaneQuantiles] = field(default_factory=dict)
    max_ok_score: float | None = None
    """A plane with a larger uncertainty score is uncertain. None: the model is not calibrated."""
    usual_fit_residual: float = 0.0
    """A pose that fits this well needs no exhaustive search."""

    def to_json(self) -> Fields:
        quantiles = {
            name: {"angle_deg": _written(angle), "offset_mm": _written(offset)}
            for name, (angle, offset) in self.quantiles.items()
        }
        limits = {"found_doubt": self.max_fit_residual, "max_ok_score": self.max_ok_score}
        if self.usual_fit_residual:  # A model that has none keeps its name.
            limits["usual_fit_residual"] = self.usual_fit_residual
        return limits | {"quantiles": quantiles}

    @classmethod
    def from_json(cls, fields: Fields) -> "Thresholds":
        quantiles = {
            name: PlaneQuantiles(_read(plane["angle_deg"]), _read(plane["offset_mm"]))
            for name, plane in fields["quantiles"].items()
        }
        usual = fields.get("usual_fit_residual", 0.0)
        return cls(fields["found_doubt"], quantiles, fields["max_ok_score"], usual)


def _written(quantile: Quantile) -> Fields:
    return {
        "terms": [[t.feature, t.exponent, t.weight] for t in quantile.terms],
        "power": quantile.power,
    }


def _read(fields: dict[str, Any]) -> Quantile:
    return Quantile([Term(*term) for term in fields["terms"]], fields["power"])
