"""A 3D image that knows where it is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod
from pathlib import Path

import numpy as np

from ..geometry.transforms import Array, apply, transform
from ..support.errors import InputError
from ..support.threads import each
from .interpolation import interpolate

MIN_VOXELS_ACROSS = 16
MAX_VOXELS = 640**3


def check_size(size: Sequence[int], name: str) -> None:
    shown = " x ".join(map(str, size))
    if len(size) != 3 or min(size) < MIN_VOXELS_ACROSS:
        raise InputError(
            f"{name} is not a volume: it has {shown} pixels, "
            f"and a 3D scan has at least {MIN_VOXELS_ACROSS} along each of three axes."
        )
    if prod(size) > MAX_VOXELS:
        raise InputError(
            f"{name} is too large: it has {shown} voxels, and the limit is 640³ in all."
        )


def reverse_axes(affine: Array) -> Array:
    """Between an affine of a NumPy index (k, j, i) and one of ITK's or VTK's (i, j, k)."""
    return affine[:, [2, 1, 0, 3]]


@dataclass(frozen=True, eq=False)
class Volume:
    """Voxels, and the transform from their array index to LPS millimetres."""

    voxels: Array
    affine: Array
    path: Path | None = None
    notes: tuple[str, ...] = ()
    """What was assumed in reading the file, in sentences for the user."""

    @classmethod
    def from_image(
        cls, voxels: Array, affine: Array, name: str, path: Path | None = None
    ) -> "Volume":
        """From ITK's and VTK's order: `voxels[k, j, i, colour]`, and an affine of (i, j, k)."""
        check_size(voxels.shape[2::-1], name)
        if not np.isfinite(affine).all() or np.linalg.cond(affine[:3, :3]) > 1e3:
            raise InputError(f"{name} has an impossible spacing or impossible axes.")
        if voxels.ndim == 4:
            voxels = voxels[..., :3].mean(axis=-1, dtype=np.float32)
        return cls(voxels, reverse_axes(affine), path)

    @property
    def spacing_mm(self) -> Array:
        return np.linalg.norm(self.affine[:3, :3], axis=0)

    @property
    def center(self) -> Array:
        return apply(self.affine, (np.array(self.voxels.shape) - 1) / 2)

    def flipped(self) -> "Volume":
        """The same image, with its slices stored in the opposite order."""
        backwards = transform(np.diag([-1, 1, 1]), [len(self.voxels) - 1, 0, 0])
        return replace(self, voxels=self.voxels[::-1], affine=self.affine @ backwards)

    def right_handed(self) -> "Volume":
        """The slices in the order that Slicer gives them when it reads a file."""
        return self.flipped() if np.linalg.det(reverse_axes(self.affine)) < 0 else self

    def contains(self, point: Array) -> bool:
        index = apply(np.linalg.inv(self.affine), point)
        return bool(np.all((index >= -0.5) & (index <= np.array(self.voxels.shape) - 0.5)))

    def resample(self, grid: Array, shape: Sequence[int], outside: float = 0.0) -> Array:
        """Interpolate linearly on a grid, or on a stack of them, from index to world."""
        to_index = np.linalg.solve(self.affine, grid).reshape(-1, 4, 4)
        return interpolate(self.voxels, to_index, shape, outside).reshape(*grid.shape[:-2], *shape)

    def nearest(self, index: Sequence[Array]) -> Array:
        """The voxels nearest to three arrays of indices, and 0 outside."""
        padded = np.pad(self.voxels, 1)
        cells = tuple((along + 1.5).astype(np.intp) for along in index)
        return padded.ravel()[np.ravel_multi_index(cells, padded.shape, mode="clip")]

    def shrunk(self, factors: Sequence[int]) -> "Volume":
        """Average blocks of voxels."""
        shape = [
            length // factor for length, factor in zip(self.voxels.shape, factors, strict=True)
        ]
        voxels, depth = np.empty(shape, np.float32), factors[0]
        # A few slices at a time stay in the processor's cache.
        count = max(1, 2**16 // (shape[1] * shape[2]))

        def average(first: int) -> None:
            slab = self.voxels[first * depth : (first + count) * depth]
            voxels[first : first + count] = _block_sums(slab, factors) / np.float32(prod(factors))

        each(average, range(0, shape[0], count))
        blocks = transform(np.diag(factors), (np.array(factors) - 1) / 2)
        return Volume(voxels, self.affine @ blocks)


def _block_sums(voxels: Array, factors: Sequence[int]) -> Array:
    # Bytes are summed several times as fast in the smallest integers that hold the sum.
    kind = np.min_scalar_type(255 * prod(factors)) if voxels.dtype == np.uint8 else np.float32
    for axis, factor in enumerate(factors):
        rows = voxels.swapaxes(0, axis)
        end = len(rows) // factor * factor
        total = rows[0:end:factor].astype(kind)
        for first in range(1, factor):
            total += rows[first:end:factor]
        voxels = total.swapaxes(0, axis)
    return voxels
