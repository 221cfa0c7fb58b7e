"""Convolutional and recurrent cells, built from a genotype."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from .genotype import CellPair, Edge, Wiring
from .operations import ACTIVATIONS, OPERATIONS, convolution


class Features(NamedTuple):
    """What the next cell is handed: the channels of the last two outputs, and the last cell."""

    before: int
    last: int
    width: int
    reduced: bool


class Cell(nn.Module):
    def __init__(self, wiring: Wiring, inputs: Features, width: int, reduces: bool) -> None:
        super().__init__()
        self.wiring = wiring
        used = {source for edges in wiring for _, source in edges}
        stride = 2 if inputs.reduced else 1
        self.before = convolution(inputs.before, width, 1, stride) if 0 in used else nn.Identity()
        self.last = convolution(inputs.last, width, 1) if 1 in used else nn.Identity()
        self.operations = nn.ModuleList(
            OPERATIONS[name](width, 2 if reduces and source < 2 else 1)
            for edges in wiring
            for name, source in edges
        )

    def forward(self, before: Tensor, last: Tensor) -> Tensor:
        nodes, operations = [self.before(before), self.last(last)], iter(self.operations)
        for edges in self.wiring:
            first, *rest = (next(operations)(nodes[source]) for _, source in edges)
            nodes.append(sum(rest, first))
        return torch.cat(nodes[2:], dim=1)


class CellStack(nn.Module):
    """Cells in the order of `layout`: N is normal, and R a reduction that doubles the width."""

    def __init__(self, design: CellPair, layout: str, inputs: Features) -> None:
        super().__init__()
        self.cells = nn.ModuleList()
        for kind in layout:
            reduces = kind == "R"
            wiring = design.reduction if reduces else design.normal
            width = inputs.width * (2 if reduces else 1)
            self.cells.append(Cell(wiring, inputs, width, reduces))
            inputs = Features(inputs.last, width * len(wiring), width, reduces)
        self.outputs = inputs

    def forward(self, before: Tensor, last: Tensor) -> tuple[Tensor, Tensor]:
        for cell in self.cells:
            before, last = last, cell(before, last)
        return before, last


class RecurrentCell(nn.Module):
    """The gated cell of DARTS. Its state is the mean of all nodes but the first."""

    def __init__(self, edges: list[Edge], inputs: int, hidden: int) -> None:
        super().__init__()
        self.sources, self.hidden = [source for _, source in edges], hidden
        self.first = nn.Linear(inputs + hidden, 2 * hidden)
        self.linears = nn.ModuleList(nn.Linear(hidden, 2 * hidden, bias=False) for _ in edges)
        self.activations = nn.ModuleList(ACTIVATIONS[name]() for name, _ in edges)

    def forward(self, sequence: list[Tensor]) -> list[Tensor]:
        states = [sequence[0].new_zeros(sequence[0].shape[0], self.hidden)]
        for values in sequence:
            gate, new = self.first(torch.cat([values, states[-1]], dim=1)).chunk(2, dim=1)
            nodes = [torch.lerp(states[-1], new.tanh(), gate.sigmoid())]
            for source, linear, activate in zip(
                self.sources, self.linears, self.activations, strict=True
            ):
                gate, new = linear(nodes[source]).chunk(2, dim=1)
                nodes.append(torch.lerp(nodes[source], activate(new), gate.sigmoid()))
            states.append(torch.stack(nodes[1:]).mean(dim=0))
        return states[1:]
