"""One network's optimizer, progress bar and checkpoint."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from tqdm import tqdm

CHECKPOINT_EVERY_S = 60


@dataclass(frozen=True)
class Run:
    checkpoint: Path
    steps: int
    learning_rate: float
    seed: int
    device: str
    line: int = 0
    """The terminal line of its progress bar."""


class Optimization:
    """Muon for the hidden kernels and AdamW for the rest. It resumes from the run's checkpoint."""

    def __init__(self, network: nn.Module, run: Run) -> None:
        self.network, self.run, self.done = network.to(run.device).train(), run, 0
        self._kernels: list[Tensor] = []
        others: list[Tensor] = []
        for parameter in network.parameters():
            if parameter.dim() >= 4:
                layout = torch.channels_last if parameter.dim() == 4 else torch.channels_last_3d
                parameter.data = parameter.data.to(memory_format=layout)
            is_hidden = parameter.dim() >= 4 and parameter.shape[1] > 1
            (self._kernels if is_hidden else others).append(parameter)
        # Muon takes only matrices, so it is handed views of the kernels.
        self._matrices = [_as_matrix(kernel.data) for kernel in self._kernels]
        self._optimizers = [
            torch.optim.Muon(self._matrices, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.01, fused=True),
        ]
        self._recent: dict[str, float] = {}
        if run.checkpoint.exists():
            saved = torch.load(run.checkpoint, map_location=run.device)
            network.load_state_dict(saved["network"])
            for optimizer, state in zip(self._optimizers, saved["optimizers"], strict=True):
                optimizer.load_state_dict(state)
            self.done = saved["done"]
        torch.manual_seed(run.seed + self.done)

    def steps(self) -> Iterator[int]:
        run, saved_at = self.run, time.monotonic()
        name = f"{run.checkpoint.parent.name} {run.checkpoint.stem}"
        with tqdm(
            None, name, run.steps, initial=self.done, position=run.line, mininterval=5
        ) as bar:
            while self.done < run.steps:
                yield self.done
                self.done += 1
                bar.set_postfix(self._recent, refresh=False)
                bar.update()
                if time.monotonic() - saved_at > CHECKPOINT_EVERY_S:
                    self._save()
                    saved_at = time.monotonic()
        self._save()

    def descend(self, loss: Tensor, **shown: Tensor) -> None:
        self.network.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.network.parameters(), 2.0, error_if_nonfinite=True, foreach=True)
        for matrix, kernel in zip(self._matrices, self._kernels, strict=True):
            matrix.grad = None if kernel.grad is None else _as_matrix(kernel.grad)
        share = (self.done + 0.5) / self.run.steps
        rate = self.run.learning_rate * min(share / 0.02, 1, 0.01 + (1 - share) / 0.7)
        for optimizer in self._optimizers:
            optimizer.param_groups[0]["lr"] = rate
            optimizer.step()
        for name, tensor in shown.items():
            if math.isfinite(value := tensor.item()):
                self._recent[name] = 0.98 * self._recent.get(name, value) + 0.02 * value

    def _save(self) -> None:
        optimizers = [optimizer.state_dict() for optimizer in self._optimizers]
        state = {"network": self.network.state_dict(), "optimizers": optimizers, "done": self.done}
        partial = self.run.checkpoint.with_suffix(".partial")
        partial.parent.mkdir(parents=True, exist_ok=True)
        torch.save(state, partial)
        partial.replace(self.run.checkpoint)


def _as_matrix(kernel: Tensor) -> Tensor:
    return kernel.movedim(1, -1).view(len(kernel), -1)
