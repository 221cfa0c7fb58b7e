import pytest
import torch

from planelocalizer_training.engine.optimizer import Muon


@pytest.mark.parametrize("shape", [(8, 40), (24, 6)])
def test_muon_takes_the_steps_of_torchs_own(shape):
    def moved(kind):
        torch.manual_seed(0)
        matrices = list((start := torch.randn(2, *shape)).clone())
        optimizer = kind(matrices, lr=0.02, weight_decay=0.5, adjust_lr_fn="match_rms_adamw")
        for _ in range(4):
            for scale, matrix in zip((1, 100), matrices, strict=True):
                matrix.grad = scale * torch.randn(shape)
            optimizer.step()
        return torch.stack(matrices) - start

    ours, theirs = moved(Muon), moved(torch.optim.Muon)
    assert (ours - theirs).norm() < 0.03 * theirs.norm()
