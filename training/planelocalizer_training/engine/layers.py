"""Pieces that the detectors and the agents share."""

import torch
from torch import Tensor, nn


def conv_norm(
    inputs: int,
    outputs: int,
    size: int = 3,
    stride: int = 1,
    dilation: int = 1,
    groups: int = 1,
    axes: int = 2,
    relu: bool = True,
) -> nn.Sequential:
    """A convolution in 2D or 3D, a batch norm, and unless told otherwise a ReLU."""
    convolve, normalize = (nn.Conv2d, nn.BatchNorm2d) if axes == 2 else (nn.Conv3d, nn.BatchNorm3d)
    padding = dilation * ((size - 1) // 2)
    # With AVX2, oneDNN corrupts the heap in the gradient of a narrow, strided 1 x 1 convolution.
    step = stride if size == 1 and inputs % 8 else 1
    convolution = convolve(inputs, outputs, size, stride // step, padding, dilation, groups, False)
    if step > 1:
        vars(convolution).update(subsampling=step)
        convolution.register_forward_pre_hook(_subsampled)
    return nn.Sequential(convolution, normalize(outputs), *[nn.ReLU(inplace=True)] * relu)


def _subsampled(convolution: nn.Module, inputs: tuple[Tensor]) -> Tensor:
    (maps,) = inputs
    return maps[:, :, *[slice(None, None, convolution.subsampling)] * (maps.dim() - 2)]


def standardized(images: Tensor) -> Tensor:
    """Divide each sample by its brightness-weighted mean grey, which empty space leaves alone."""
    axes = list(range(1, images.dim()))
    squares = torch.linalg.vector_norm(images, dim=axes, keepdim=True).square()
    return (images * (images.sum(axes, keepdim=True) / (squares + 1e-30))).sub_(0.7)


def fast_precision(images: Tensor, training: bool) -> torch.autocast:
    """Train large convolutions in bfloat16 on hardware that is faster so."""
    if images.is_cuda:
        supported = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        supported = training and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast(images.device.type, torch.bfloat16, enabled=training and supported)
