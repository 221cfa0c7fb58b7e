"""Trilinear interpolation on grids. SciPy's general routine takes two to four times as long."""

from collections.abc import Sequence

import numpy as np

from ..geometry.transforms import Array

POINTS_AT_ONCE = 2**15
"""So that the intermediate arrays stay in the processor's cache."""
_SLACK = 1e-3
"""In voxels. Rounding must not push a point on the border out of the volume."""


def interpolate(voxels: Array, grids: Array, shape: Sequence[int], outside: float) -> Array:
    """Each of a stack of grids is a transform from its own index to that of the voxels."""
    order = np.argsort(voxels.strides)[::-1].tolist()
    voxels = np.ascontiguousarray(voxels.transpose(order))
    steps = np.moveaxis(grids[:, order], 0, 2)[..., None, None]
    sheets = steps[:, 0] * np.arange(shape[0])[:, None] + steps[:, 3]
    starts = (sheets + steps[:, 1] * np.arange(shape[1])).astype(np.float32)
    along = np.broadcast_to(steps[:, 2], sheets.shape) * np.arange(shape[2])
    starts, along = (
        starts.reshape(3, -1, shape[1], 1),
        along.astype(np.float32).reshape(3, -1, 1, shape[2]),
    )
    values = np.empty((starts.shape[1], *shape[1:]), np.float32)
    count = max(1, POINTS_AT_ONCE // (shape[1] * shape[2]))
    for first in range(0, len(values), count):
        lot = slice(first, first + count)
        values[lot] = _at(voxels, starts[:, lot] + along[:, lot], outside)
    return values


def _at(voxels: Array, index: Array, outside: float) -> Array:
    cells, is_outside = np.int32(0), np.False_
    fractions, strides = [], []
    for along, length, stride in zip(index, voxels.shape, voxels.strides, strict=True):
        is_outside = is_outside | (along < -_SLACK) | (along > length - 1 + _SLACK)
        along.clip(0, length - 1, out=along)
        low = np.floor(along).clip(max=max(length - 2, 0))
        cells = cells * length + low.astype(np.int32)
        fractions.append(np.subtract(along, low, out=along))
        strides.append(stride // voxels.itemsize * (length > 1))
    values = _blend(voxels.ravel(), np.asarray(cells, np.intp), fractions, strides)
    values[is_outside] = outside
    return values


def _blend(flat: Array, cells: Array, fractions: list[Array], strides: list[int]) -> Array:
    """Along the first of the remaining axes."""
    if not strides:
        return flat.take(cells, mode="wrap").astype(np.float32, copy=False)
    near = _blend(flat, cells, fractions[1:], strides[1:])
    far = _blend(flat[strides[0] :], cells, fractions[1:], strides[1:])
    far -= near
    far *= fractions[0]
    far += near
    return far
