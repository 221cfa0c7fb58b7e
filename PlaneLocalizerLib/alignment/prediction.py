"""What one pass of a detector says about the pose, and the mean of several."""

from functools import partial

import numpy as np
from scipy.spatial.transform import Rotation
from scipy.special import expit

from ..geometry.transforms import Array, apply, mean_similarity, scale_of, transform
from ..image.pyramid import ImagePyramid
from ..model.model import Model
from ..support.threads import each
from .pose import CELL, Pose, cell_points, fit_cells, unfold

FULL_COVERAGE = 0.8
"""If a detector claims less than this fraction of the organ, the residual grows in proportion."""
_NUDGES = Rotation.from_rotvec(0.07 * np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]]))


def coarse_pose(pyramid: ImagePyramid, model: Model, view: Array) -> Pose:
    """From a view in any orientation. A view is a transform from a network's grid to the world."""
    cells = _Cells(pyramid, model, "coarse", view)
    fit, residual = cells.fit(folded_axes=model.anatomy.mirrors)
    # Unsure cells answer near 0, which inflates the fit. Their number is still right.
    zoom = np.clip(cells.size, 0.6, 1.6) / scale_of(fit)
    fit = transform(np.eye(3) * zoom, cells.center * (1 - zoom)) @ fit
    return _pose(model, view @ fit, residual, apply(view, cells.output.landmarks))


def fine_pose(
    pyramid: ImagePyramid, model: Model, view: Array, reflection: Array | None = None
) -> Pose:
    """From a view in which the organ is nearly aligned. The detector sees it in `reflection`."""
    reflection = np.eye(4) if reflection is None else reflection
    mirrored = view @ reflection
    cells = _Cells(pyramid, model, "fine", mirrored)
    fit, residual = cells.fit(folded_axes=[])
    landmarks = apply(mirrored, cells.output.landmarks)
    return _pose(model, mirrored @ fit @ reflection, residual, landmarks)


def refined_pose(pyramid: ImagePyramid, model: Model, view: Array) -> Pose:
    """The pose near a view, averaged over mirrored and slightly turned views."""
    settled, reflections = fine_pose(pyramid, model, view).atlas_to_world, model.atlas.reflections()
    views = [settled @ transform(nudge) for nudge in _NUDGES.as_matrix()]
    poses = each(partial(fine_pose, pyramid, model), views, reflections * len(views))
    members = [pose.atlas_to_world for pose in poses]
    mean = mean_similarity(members)
    landmarks = {
        name: np.mean([pose.landmarks[name] for pose in poses], axis=0) + mean[:3, :3] @ aside
        for name, aside in model.atlas.asymmetry.items()
    }
    return Pose(
        mean, float(np.mean([pose.fit_residual for pose in poses])), landmarks, members=members
    )


class _Cells:
    """A detector's answers for the cells of one view."""

    def __init__(self, pyramid: ImagePyramid, model: Model, network: str, view: Array) -> None:
        self._anatomy, self._grid = model.anatomy, model.grids[network]
        self.output = model.networks.detect(network, pyramid.resample(self._grid, view))
        self._points = cell_points(self._grid).reshape(3, -1).T
        self._in_organ = expit(self.output.organ_logits) + 1e-6

    @property
    def center(self) -> Array:
        return np.average(self._points, axis=0, weights=self._in_organ**2)

    @property
    def size(self) -> float:
        """The organ's scale against the atlas, by the number of its cells."""
        organ_mm3 = 4 / 3 * np.pi * np.prod(self._anatomy.radii_mm) * 1.1**3
        return np.cbrt(self._in_organ.sum() * (CELL * self._grid.step_mm) ** 3 / organ_mm3)

    def fit(self, folded_axes: list[int]) -> tuple[Array, float]:
        """The transform from the atlas to the grid, and its fit residual."""
        points, coordinates = self._points, self.output.coordinates.T
        weights = (self._in_organ / self.output.expected_error_mm) ** 2
        if folded_axes:
            surest = np.argsort(weights)[-200:]
            points, weights = points[surest], weights[surest]
            coordinates = unfold(points, coordinates[surest], weights, folded_axes)
        fit, residual_mm = fit_cells(points, coordinates, weights)
        expected_mm = np.average(self.output.expected_error_mm, weights=self._in_organ)
        coverage = min((self.size / scale_of(fit)) ** 3 / FULL_COVERAGE, 1)
        return fit, float(np.hypot(residual_mm, expected_mm) / self._anatomy.size_mm / coverage)


def _pose(model: Model, atlas_to_world: Array, fit_residual: float, points: Array) -> Pose:
    """With the two landmarks of each pair in the atlas's order."""
    named = dict(zip(model.anatomy.landmarks, points, strict=True))
    local = model.atlas.landmarks_from(named, atlas_to_world)
    return Pose(
        atlas_to_world, fit_residual, {n: apply(atlas_to_world, p) for n, p in local.items()}
    )
