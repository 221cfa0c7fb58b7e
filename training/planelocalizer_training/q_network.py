"""The agents' network: a shared trunk, a branch an agent, and the collaborative module."""

import math

import torch
from torch import Tensor, nn

from PlaneLocalizerLib.actions import ACTIONS, HISTORY

from .cells import CellStack, Features, RecurrentCell
from .genotype import Genotype
from .layers import fast_precision, standardized
from .operations import convolution
from .recipe import AgentSettings


class Collaboration(nn.Module):
    """Calibrates each agent's Q-values by the others' (equation 3): it runs across the agents."""

    def __init__(self, genotype: Genotype, hidden: int) -> None:
        super().__init__()
        self.forwards = RecurrentCell(genotype.recurrent, len(ACTIONS), hidden)
        self.backwards = RecurrentCell(genotype.recurrent, len(ACTIONS), hidden)
        self.correction = nn.Linear(2 * hidden, len(ACTIONS))

    def forward(self, q_values: list[Tensor]) -> Tensor:
        passes = self.forwards(q_values), self.backwards(q_values[::-1])[::-1]
        states = torch.cat([torch.stack(states, dim=1) for states in passes], dim=2)
        return torch.stack(q_values, dim=1) + self.correction(states)


class QNetwork(nn.Module):
    def __init__(self, genotype: Genotype, settings: AgentSettings, agents: int) -> None:
        super().__init__()
        channels = [agents * HISTORY] + [2 * settings.width] * settings.stem_reductions
        self.stem = nn.Sequential(*(convolution(c, channels[-1], 4, 2) for c in channels[:-1]))
        inputs = Features(channels[-1], channels[-1], settings.width, reduced=False)
        self.trunk = CellStack(genotype.shared, settings.shared_cells, inputs)
        designs = genotype.branches * agents if len(genotype.branches) == 1 else genotype.branches
        stacks = [CellStack(d, settings.branch_cells, self.trunk.outputs) for d in designs]
        self.branches = nn.ModuleList(stacks)
        layout = settings.shared_cells + settings.branch_cells
        stride = 2 ** (settings.stem_reductions + layout.count("R"))
        places = math.prod(math.ceil(length / stride) for length in settings.shape)
        self.summaries = nn.ModuleList(
            nn.Sequential(
                convolution(s.outputs.last, 32, 1), nn.Flatten(), nn.Linear(32 * places, 128)
            )
            for s in stacks
        )
        self.bearings = nn.ModuleList(nn.Linear(4 * agents * HISTORY + 1, 128) for _ in stacks)
        self.heads = nn.ModuleList(
            nn.Sequential(nn.ReLU(), nn.Linear(128, 64), nn.ReLU(), nn.Linear(64, len(ACTIONS)))
            for _ in stacks
        )
        self.collaboration = Collaboration(genotype, settings.hidden)

    def forward(self, slices: Tensor, bearings: Tensor) -> Tensor:
        """Calibrated Q-values, with shape (batch, agents, actions)."""
        with fast_precision(slices, self.training):
            stem = self.stem(standardized(slices))
            shared = self.trunk(stem, stem)
            pairs = zip(self.branches, self.summaries, strict=True)
            seen = [summarize(branch(*shared)[1]) for branch, summarize in pairs]
        parts = zip(seen, self.bearings, self.heads, strict=True)
        return self.collaboration([head(s.float() + place(bearings)) for s, place, head in parts])
