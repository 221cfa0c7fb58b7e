"""The update of a network's weights: Muon with a schedule, or plain Adam as in the paper."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn


class WeightOptimizer:
    def __init__(self, weights: Sequence[Tensor], kind: str, learning_rate: float) -> None:
        self._weights, self._is_muon, self._learning_rate = weights, kind == "muon", learning_rate
        self._kernels: list[Tensor] = []
        others: list[Tensor] = []
        for parameter in weights:
            if parameter.dim() >= 4:
                layout = torch.channels_last if parameter.dim() == 4 else torch.channels_last_3d
                parameter.data = parameter.data.to(memory_format=layout)
            is_hidden = parameter.dim() >= 4 and parameter.shape[1] > 1 and self._is_muon
            (self._kernels if is_hidden else others).append(parameter)
        # Muon takes only matrices, so it is handed views of the kernels.
        self._matrices = [_as_matrix(kernel.data) for kernel in self._kernels]
        self.parts: list[torch.optim.Optimizer] = [torch.optim.Adam(others, fused=True)]
        if self._kernels:
            self.parts = [
                Muon(self._matrices, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
                torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.01, fused=True),
            ]

    def step(self, progress: float) -> None:
        """Follow the gradients. `progress` is the fraction of the run that is done."""
        nn.utils.clip_grad_norm_(self._weights, 2.0, error_if_nonfinite=True, foreach=True)
        for matrix, kernel in zip(self._matrices, self._kernels, strict=True):
            matrix.grad = None if kernel.grad is None else _as_matrix(kernel.grad)
        factor = min(progress / 0.02, 1, 0.01 + (1 - progress) / 0.7) if self._is_muon else 1
        for optimizer in self.parts:
            optimizer.param_groups[0]["lr"] = self._learning_rate * factor
            optimizer.step()


class Muon(torch.optim.Muon):
    """In 32 bits, and for all matrices of one shape at once. torch's own step takes them one by
    one in bfloat16, which on a small network takes as long as the network does."""

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        rate, momentum = group["lr"], group["momentum"]
        alike = defaultdict(list)
        for matrix in (each for each in group["params"] if each.grad is not None):
            mean = self.state[matrix].setdefault("momentum_buffer", torch.zeros_like(matrix))
            update = matrix.grad.lerp(mean.lerp_(matrix.grad, 1 - momentum), momentum)
            alike[matrix.shape].append((matrix, update))
        for shape, pairs in alike.items():
            updates = self._orthogonalized(torch.stack([update for _, update in pairs]))
            for (matrix, _), update in zip(pairs, updates, strict=True):
                matrix.mul_(1 - rate * group["weight_decay"])
                matrix.sub_(update, alpha=rate * 0.2 * max(shape) ** 0.5)

    def _orthogonalized(self, stack: Tensor) -> Tensor:
        """By the Newton-Schulz iteration."""
        if stack.shape[1] > stack.shape[2]:
            return self._orthogonalized(stack.mT).mT
        (group,) = self.param_groups
        a, b, c = group["ns_coefficients"]
        stack = stack / stack.norm(dim=(1, 2), keepdim=True).clamp(min=group["eps"])
        for _ in range(group["ns_steps"]):
            gram = stack @ stack.mT
            stack = stack.baddbmm(gram.baddbmm(gram, gram, beta=b, alpha=c), stack, beta=a)
        return stack


def _as_matrix(kernel: Tensor) -> Tensor:
    return kernel.movedim(1, -1).view(len(kernel), -1)
