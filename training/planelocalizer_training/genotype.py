"""The wiring of the agents' cells, as an architecture search would write it."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from PlaneLocalizerLib.json_files import read_versioned, reading

from .operations import ACTIVATIONS, OPERATIONS

Edge = tuple[str, int]
"""An operation and its input: 0 and 1 are a cell's inputs, 2 is its first node, and so on."""
Wiring = list[list[Edge]]
"""For each node of a cell, the edges whose outputs it adds."""


@dataclass(frozen=True)
class CellPair:
    normal: Wiring
    reduction: Wiring


@dataclass(frozen=True)
class Genotype:
    shared: CellPair
    branches: list[CellPair]
    """A design for each agent. A single design serves all agents."""
    recurrent: list[Edge]
    """An activation and an earlier node for each node after the first, which is node 0."""

    def __post_init__(self) -> None:
        for pair in (self.shared, *self.branches):
            for wiring in (pair.normal, pair.reduction):
                for node, edges in enumerate(wiring):
                    _check(edges, OPERATIONS, inputs=node + 2)
        for node, edge in enumerate(self.recurrent):
            _check([edge], ACTIVATIONS, inputs=node + 1)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Genotype":
        branches = [CellPair(**branch) for branch in fields["branches"]]
        return cls(CellPair(**fields["shared"]), branches, fields["recurrent"])


def read_genotype(path: Path) -> Genotype:
    with reading(path, "a genotype"):
        return Genotype.from_json(read_versioned(path))


def _check(edges: list[Edge], known: dict[str, Any], inputs: int) -> None:
    for name, source in edges:
        if name not in known:
            raise ValueError(f"'{name}' is not one of {', '.join(known)}.")
        if not 0 <= source < inputs:
            raise ValueError(f"'{name}' reads node {source}, which does not come before it.")
