"""A measurement, and what an anatomy's measurer returns."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from ..anatomy.protocol import UNITS, Definition
from ..geometry.calipers import Kind, are_valid, value_of
from ..geometry.labels import Labels
from ..geometry.plane import Plane
from ..geometry.transforms import Array
from ..support.json_files import Fields
from ..support.reasons import Reason


@dataclass(frozen=True, eq=False)
class Measurement:
    name: str
    kind: Kind
    plane: str
    """The name of the plane or further view that it lies on."""
    points: Array
    """The calipers, in millimetres. There are none if it was not measured."""
    reason: str = ""
    """Why it was not measured."""
    uncertainty: float | None = None
    """In its unit. It covers 90% of the errors of automatic calipers."""
    edited: bool = False
    note: str = ""
    """What a reader of the value must know."""

    @classmethod
    def of(
        cls, definition: Definition, points: ArrayLike, uncertainty: float | None = None
    ) -> "Measurement":
        points = np.array(points, dtype=float)
        if not are_valid(definition.kind, points):
            raise ValueError(f"{definition.name} needs {definition.point_count} finite points.")
        spread = None if uncertainty is None else float(uncertainty)
        return cls(definition.name, definition.kind, definition.view, points, "", spread)

    @classmethod
    def missing(cls, definition: Definition, reason: str) -> "Measurement":
        return cls(definition.name, definition.kind, definition.view, np.empty((0, 3)), reason)

    @property
    def value(self) -> float | None:
        return value_of(self.kind, self.points) if len(self.points) else None

    @property
    def unit(self) -> str:
        return UNITS[self.kind]

    @property
    def text(self) -> str:
        """Such as "55.2 mm"."""
        return "not measured" if (value := self.value) is None else self._written(value)

    @property
    def text_with_uncertainty(self) -> str:
        """Such as "55.2 ± 1.4 mm"."""
        value = self.value
        if value is None or self.uncertainty is None:
            return self.text
        return self._written(value, self.uncertainty)

    def _written(self, *numbers: float) -> str:
        digits, unit = (0, "°") if self.kind == "angle" else (1, " mm")
        return " ± ".join(f"{number:.{digits}f}" for number in numbers) + unit

    def to_json(self) -> Fields:
        """Without what only a worksheet adds: `edited` and `note`."""
        return {
            "value": self.value,
            "unit": self.unit,
            "uncertainty": self.uncertainty,
            "reason": self.reason,
            "plane": self.plane,
            "kind": self.kind,
            "points": self.points.tolist(),
        }

    @classmethod
    def from_json(cls, name: str, fields: Fields) -> "Measurement":
        points = np.array(fields["points"], dtype=float).reshape(-1, 3)
        return cls(
            name, fields["kind"], fields["plane"], points, fields["reason"], fields["uncertainty"]
        )


class Findings(NamedTuple):
    measurements: dict[str, Measurement]
    reasons: Sequence[Reason] = ()
    """What speaks against the planes. It makes a result uncertain."""
    centre_line: Array | None = None


class Measurer(Protocol):
    """Measures one scan. It is made from the image pyramid, the predicted landmarks and planes,
    and the field of view in millimetres."""

    def adjusted_planes(self) -> dict[str, Plane]:
        """Those of the predicted planes that a measured structure places more exactly."""

    def measure(self, current: Labels, views: Collection[str]) -> Findings:
        """All measurements of these views. `current` has a centre line only if a person drew it."""
