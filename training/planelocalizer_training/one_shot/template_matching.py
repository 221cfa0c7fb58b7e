"""Finds the organ without a model, by where the exemplar's image correlates best with a volume."""

from itertools import product
from typing import NamedTuple

import numpy as np
import torch
from scipy import ndimage
from scipy.spatial.transform import Rotation
from torch import Tensor

from PlaneLocalizerLib.alignment.pose_search import look_alike_turns
from PlaneLocalizerLib.anatomy.description import Anatomy
from PlaneLocalizerLib.geometry.transforms import Array, grid_points, transform
from PlaneLocalizerLib.image.grid import SamplingGrid
from PlaneLocalizerLib.image.pyramid import ImagePyramid

from .images import local_contrast, values_at

MAX_TURN_DEG, TURN_STEP_DEG = 36, 16
SCALES = 1.11 ** np.arange(-4, 5)
REFINEMENT_STEPS = 30


class Match(NamedTuple):
    correlation: float
    atlas_to_world: Array


class Template:
    """The organ's image in the exemplar."""

    def __init__(self, pyramid: ImagePyramid, atlas_to_world: Array, anatomy: Anatomy) -> None:
        self._anatomy = anatomy
        self._symmetry = np.diag([-1 if axis in anatomy.mirrors else 1 for axis in range(3)])
        self._from_echoes = transform(np.eye(3), -pyramid.echo_spread[0]) @ atlas_to_world
        self._coarse = SamplingGrid([40] * 3, anatomy.size_mm / 8)
        self._fine = SamplingGrid([48] * 3, anatomy.size_mm / 16)

        turns = TURN_STEP_DEG * np.array([*product(range(-2, 3), repeat=3)])
        turns = turns[np.linalg.norm(turns, axis=1) <= MAX_TURN_DEG]
        self._turns = Rotation.from_rotvec(turns, degrees=True).as_matrix()
        coarse = _contrast(pyramid, self._coarse, atlas_to_world)
        self._spectra = [[self._spectrum(coarse, s * turn) for turn in self._turns] for s in SCALES]

        points = _points(self._fine)
        # Neighbouring voxels say much the same, so those of one colour of a chessboard will do.
        is_white = torch.tensor(np.indices(self._fine.shape).sum(axis=0).ravel() % 2 == 0)
        is_used = is_white & (self._in_organ(points) > 0)
        self._points, self._weights = points[is_used], self._in_organ(points[is_used])
        self._values = _contrast(pyramid, self._fine, atlas_to_world).flatten()[is_used]

    def match(self, pyramid: ImagePyramid) -> Match:
        """Try every shift of every turn and scale, and refine the best of each scale."""
        view = transform(np.eye(3), pyramid.echo_spread[0]) @ self._from_echoes
        spectrum = torch.fft.rfftn(_contrast(pyramid, self._coarse, view))
        shifts, matches = _points(self._coarse).numpy(), []
        for scale, spectra in zip(SCALES, self._spectra, strict=True):
            scores = np.array([torch.fft.irfftn(spectrum * s).numpy().ravel() for s in spectra])
            turn, cell = np.unravel_index(scores.argmax(), scores.shape)
            # The grid's centre lies between its cells, half a step before the FFT's origin.
            trial = transform(scale * self._turns[turn], shifts[cell] - self._coarse.step_mm / 2)
            matches.append(self._refined(pyramid, view @ trial))
        best = max(matches, key=lambda match: match.correlation)
        return self._refined(pyramid, best.atlas_to_world)

    def runner_up(self, pyramid: ImagePyramid, atlas_to_world: Array) -> float:
        """The best correlation after a turn that leaves the organ's outline much the same."""
        return max(
            self._refined(pyramid, atlas_to_world @ turn).correlation
            for turn in look_alike_turns(self._anatomy)
            if not np.allclose(turn[:3, :3], self._symmetry)
        )

    def _refined(self, pyramid: ImagePyramid, view: Array) -> Match:
        """The similarity transform near `view` at which the correlation peaks."""
        image, weights = _contrast(pyramid, self._fine, view), self._weights
        change = torch.zeros(7, requires_grad=True)
        optimizer = torch.optim.Adam([change], betas=(0.7, 0.9))
        for step in range(REFINEMENT_STEPS):
            x, y, z, zoom = change[:4]
            generator = torch.stack([zoom, -z, y, z, zoom, -x, -y, x, zoom]).view(3, 3)
            linear, shift = torch.linalg.matrix_exp(generator), change[4:] * self._anatomy.size_mm
            values = values_at(image, (self._points @ linear.T + shift) / self._fine.step_mm)
            energies = (weights @ values**2) * (weights @ self._values**2)
            correlation = weights @ (values * self._values) / (energies + 1e-9).sqrt()
            optimizer.param_groups[0]["lr"] = 0.03 * (1 - step / REFINEMENT_STEPS)
            optimizer.zero_grad()
            (-correlation).backward()
            optimizer.step()
        found = transform(linear.detach().numpy(), shift.detach().numpy())
        return Match(correlation.item(), view @ found)

    def _spectrum(self, image: Tensor, linear: Array) -> Tensor:
        """Of the organ turned and scaled, ready to be multiplied with a volume's spectrum."""
        points = _points(self._coarse) @ torch.tensor(np.linalg.inv(linear).T, dtype=torch.float32)
        template = self._in_organ(points)
        inside = template > 0
        template[inside] *= values_at(image, points[inside] / self._coarse.step_mm)
        centred = torch.fft.ifftshift(template.view(image.shape))
        return torch.fft.rfftn(centred).conj_physical()

    def _in_organ(self, points: Tensor) -> Tensor:
        level = (points / points.new_tensor(self._anatomy.radii_mm)).norm(dim=-1)
        return ((1.2 - level) / 0.2).clamp(0, 1)


def _contrast(pyramid: ImagePyramid, grid: SamplingGrid, view: Array) -> Tensor:
    contrast = local_contrast(pyramid.resample(grid, view), sigma=2)
    return torch.tensor(ndimage.gaussian_filter(contrast, 0.5))


def _points(grid: SamplingGrid) -> Tensor:
    return torch.tensor(grid_points(grid.affine, grid.shape).reshape(3, -1).T)
