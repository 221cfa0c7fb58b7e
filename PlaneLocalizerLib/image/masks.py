"""Quick morphology for whole volumes, on coarse cells or on voxels packed eight to a byte.

SciPy's filters take many times as long as the localization itself on masks of this size.
"""

from collections.abc import Callable
from functools import reduce
from math import prod

import numpy as np

from ..geometry.transforms import Array


class Cells:
    """A volume's voxels in blocks, with at most `count` blocks along each axis."""

    def __init__(self, shape: tuple[int, ...], count: int) -> None:
        self._steps = [-(-length // count) for length in shape]
        self._of_index = [np.arange(n) // step for n, step in zip(shape, self._steps, strict=True)]
        self._shape = tuple(int(cells[-1]) + 1 for cells in self._of_index)

    def sample(self, voxels: Array) -> Array:
        """Each cell's first voxel."""
        return np.ascontiguousarray(voxels[*(slice(None, None, step) for step in self._steps)])

    def mask(self, cells: Array) -> Array:
        """A mask of cells as a packed mask of voxels."""
        slices, rows, columns = self._of_index
        return packed(cells.take(columns, 2)).take(rows, 1).take(slices, 0)

    def counts(self, bits: Array) -> Array:
        """How many voxels of a sparse packed mask lie in each cell."""
        cells = [of[index] for of, index in zip(self._of_index, set_voxels(bits), strict=True)]
        flat = np.ravel_multi_index(cells, self._shape)
        return np.bincount(flat, minlength=prod(self._shape)).astype(np.int32).reshape(self._shape)


def grown(cells: Array, times: int = 1, combine: np.ufunc = np.logical_or) -> Array:
    """Each cell combined with the 26 around it."""
    cells = np.pad(cells, times, "edge")
    for _ in range(3 * times):
        cells = np.moveaxis(combine(combine(cells[:-2], cells[1:-1]), cells[2:]), 0, 2)
    return cells


def between(cells: Array, combine: np.ufunc) -> Array:
    """What has such cells on both sides, along any axis (`logical_or`) or all (`logical_and`)."""
    passed = np.logical_or.accumulate
    spans = (passed(cells, a) & np.flip(passed(np.flip(cells, a), a), a) for a in range(3))
    return reduce(combine, spans)


def packed(mask: Array) -> Array:
    return np.packbits(mask, axis=-1)


def packed_where(test: Callable[..., Array], *volumes: Array) -> Array:
    """Slice by slice, since a whole mask would take as much memory as the scan."""
    slices = zip(*volumes, strict=True)
    return np.stack([packed(test(*each)) for each in slices])


def unpacked(bits: Array, shape: tuple[int, ...]) -> Array:
    return np.unpackbits(bits, axis=2, count=shape[2]).view(bool)


def set_voxels(bits: Array) -> tuple[Array, Array, Array]:
    """The indices of a sparse packed mask."""
    filled = np.flatnonzero(bits != 0)
    byte, bit = np.nonzero(np.unpackbits(bits.ravel()[filled, None], axis=1))
    slices, rows, columns = np.unravel_index(filled[byte], bits.shape)
    return slices, rows, 8 * columns + bit


def spread(bits: Array, reach: int) -> Array:
    """What lies within `reach` voxels of a packed mask along every axis."""
    bits = bits.copy()
    for _ in range(reach):
        for rows in (bits, bits.swapaxes(0, 1)):
            rows[1:] |= rows[:-1]
            rows[:-1] |= rows[1:]
        first, last = bits >> 7, bits * 128  # A product is quicker than a shift to the left.
        first[..., 0] = last[..., -1] = 0
        bits |= bits >> 1 | bits * 2 | np.roll(first, -1) | np.roll(last, 1)
    return bits
