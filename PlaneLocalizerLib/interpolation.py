"""Trilinear interpolation on grids. SciPy's general routine takes two to four times as long."""

from collections.abc import Sequence

import numpy as np

from .geometry import Array

POINTS_AT_ONCE = 2**15
"""So that the intermediate arrays stay in the processor's cache."""
_SLACK = 1e-3
"""In voxels. Rounding must not push a point on the border out of the volume."""


def interpolate(voxels: Array, grids: Array, shape: Sequence[int], outside: float) -> Array:
    """Each of a stack of grids is a transform from its own index to that of the voxels."""
    order = np.argsort(voxels.strides)[::-1]
    voxels = np.ascontiguousarray(voxels.transpose(order))
    steps = np.moveaxis(grids[:, order], 0, 2)[..., None]
    planes = (steps[:, 0] * np.arange(shape[0]) + steps[:, 3]).astype(np.float32)
    rows = steps[:, 1, ..., None] * np.arange(shape[1])[:, None]
    within = (rows + steps[:, 2, ..., None] * np.arange(shape[2])).astype(np.float32)
    values = np.empty((len(grids), *shape), np.float32)
    count = max(1, POINTS_AT_ONCE // (shape[1] * shape[2]))
    lot = max(1, count // shape[0])
    for g in range(0, len(grids), lot):
        for i in range(0, shape[0], count):
            index = planes[:, g : g + lot, i : i + count, None, None] + within[:, g : g + lot, None]
            values[g : g + lot, i : i + count] = _at(voxels, index, outside)
    return values


def _at(voxels: Array, index: Array, outside: float) -> Array:
    last = np.array(voxels.shape, np.float32).reshape(3, 1, 1, 1, 1) - 1
    inside = index.clip(0, last)
    is_outside = (abs(index - inside) > _SLACK).any(axis=0)
    low = np.minimum(np.floor(inside), np.maximum(last - 1, 0))
    shares, (i, j, k) = inside - low, low.astype(np.int32)
    flat, (_, rows, columns) = voxels.ravel(), voxels.shape
    first = ((i * rows + j) * columns + k).astype(np.intp)
    strides = np.array([rows * columns, columns, 1]) * (last.ravel() > 0)

    def blend(axis: int, offset: int) -> Array:
        if axis == 3:
            return flat[offset:].take(first, mode="wrap").astype(np.float32, copy=False)
        near, far = blend(axis + 1, offset), blend(axis + 1, offset + strides[axis])
        far -= near
        far *= shares[axis]
        far += near
        return far

    values = blend(0, 0)
    values[is_outside] = outside
    return values
