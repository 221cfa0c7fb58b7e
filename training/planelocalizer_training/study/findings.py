"""All that a study has measured."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from PlaneLocalizerLib.geometry.transforms import Array

from ..pipeline.plan import Plan
from .trials import Trial

AGENT_METHODS = (
    *("SARL-WA", "SARL", "MARL", "MARL-R"),
    *("D-MARL", "D-MARL-R", "G-MARL", "G-MARL-R", "Full"),
)
"""The columns of the paper's Tables 4 and 5."""
CONTROLS = ("Pose", "Registration", "Recipe", "Recipe, swapped slices")
LEARNING_METHODS = (
    *("Recipe", "Reward regression alone", "Reward regression, longer"),
    *("Q-learning, longer", "Q-learning alone"),
)
GENOTYPE_SOURCES = (
    *("REINFORCE search", "Latency-aware search", "Random search", "Full"),
    *("Random genotype", "Compact genotype"),
)
"""The rows whose names begin with the same one of these differ only in their seeds."""


@dataclass(frozen=True)
class Findings:
    plan: Plan
    trials: list[Trial]
    sizes: dict[str, dict[str, int]]
    latencies_ms: dict[str, float]
    """Of one pass, for the rows that compare genotypes."""
    rewards: dict[str, list[dict[str, Any]]]
    searches: dict[str, dict[str, Any]]

    @property
    def methods(self) -> list[str]:
        return list(self.trials[0].errors)

    @property
    def planes(self) -> list[str]:
        return list(self.trials[0].pictures["Truth"])

    def among(self, *names: str) -> list[str]:
        """Those of some methods that were run."""
        return [name for name in names if name in self.methods]

    def errors(self, method: str, metric: str, plane: str | None = None) -> Array:
        """For each case: one plane's error, or the mean of all."""
        planes = self.planes if plane is None else [plane]
        return np.mean([[t.errors[method][p][metric] for p in planes] for t in self.trials], axis=1)
