"""Transforms and grids. A transform is a 4 x 4 matrix that acts on column vectors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


def unit(vectors: ArrayLike) -> Array:
    vectors = np.asarray(vectors, dtype=float)
    return vectors / np.sqrt(np.vecdot(vectors, vectors))[..., None]


def transform(linear: ArrayLike, translation: ArrayLike = 0.0) -> Array:
    matrix = np.eye(4)
    matrix[:3, :3] = linear
    matrix[:3, 3] = translation
    return matrix


def apply(matrix: Array, points: ArrayLike) -> Array:
    return np.asarray(points) @ matrix[:3, :3].T + matrix[:3, 3]


def scale_of(matrix: Array) -> float:
    return float(np.cbrt(abs(np.linalg.det(matrix[:3, :3]))))


def rotation_of(matrix: Array) -> Array:
    """The proper rotation nearest to the linear part of a matrix, or of each in a stack."""
    u, _, vt = np.linalg.svd(matrix[..., :3, :3])
    u[..., 2] *= np.sign(np.linalg.det(u @ vt))[..., None]
    return u @ vt


def rotation_between_deg(first: Array, second: Array) -> Array:
    """Stacks broadcast."""
    cosine = ((rotation_of(first) * rotation_of(second)).sum(axis=(-2, -1)) - 1) / 2
    return np.degrees(np.arccos(np.clip(cosine, -1, 1)))


def mean_similarity(matrices: Sequence[Array]) -> Array:
    mean = np.mean(matrices, axis=0)
    return transform(rotation_of(mean) * np.mean([scale_of(m) for m in matrices]), mean[:3, 3])


def fit_similarity(
    source: Array, target: Array, weights: Array | None = None, pull: Array | None = None
) -> Array:
    """The rotation, scale and translation that take points onto others. Never a reflection.

    `pull` is a sum of outer products (target direction, source direction), in mm², which adds
    directions to the evidence for the rotation.
    """
    weights = np.ones(len(source)) if weights is None else weights
    source_mean, target_mean = (np.average(p, axis=0, weights=weights) for p in (source, target))
    source, target = source - source_mean, target - target_mean
    covariance = (target * weights[:, None]).T @ source
    rotation = rotation_of(covariance if pull is None else covariance + pull)
    scale = np.sqrt(weights @ (target**2).sum(axis=1) / (weights @ (source**2).sum(axis=1)))
    return transform(scale * rotation, target_mean - scale * rotation @ source_mean)


def centred_grid(shape: Sequence[int], step: ArrayLike) -> Array:
    """Index to position, for a grid whose middle is the origin."""
    steps = np.broadcast_to(np.asarray(step, dtype=float), 3)
    return transform(np.diag(steps), -steps * (np.array(shape) - 1) / 2)


def grid_points(grid: Array, shape: Sequence[int]) -> Array:
    """The position of every cell of a grid, with shape (3, *shape)."""
    i, j, k = np.indices(shape, dtype=np.float32, sparse=True)
    return np.stack([a * i + b * j + d + c * k for a, b, c, d in grid[:3].astype(np.float32)])
