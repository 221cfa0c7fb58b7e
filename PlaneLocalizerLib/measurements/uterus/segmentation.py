"""Runs the network that finds the uterus's wall, its cavity and its points."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from ...geometry.labels import Labels
from ...geometry.transforms import Array, apply
from ...image.pyramid import ImagePyramid
from ...image.volume import Volume
from ...model.sessions import Session
from ...support.resources import RESOURCES
from ...support.threads import each
from . import grid

SHIPPED = RESOURCES / "Measuring" / "uterus"
NETWORK = "segmenter.onnx"
WALL, CAVITY = 1, 2
SEGMENTS = {WALL: "Uterine wall", CAVITY: "Cavity"}


@dataclass(frozen=True, eq=False)
class Segmentation:
    """Masks run from 0 to 1: how much of a voxel the network expects a tissue to fill."""

    frame: Array
    masks: dict[str, Volume]
    """The "cavity" with all that it holds, and those of `grid.CELL_MASKS`."""
    points: Array
    """In the order that `grid` gives."""
    expected_error_mm: Array
    """Of each point, before calibration."""

    def holds(self, contents: str) -> bool:
        """Whether there is a "sac", "fluid" or a "device" in the cavity."""
        return bool(self.masks[contents].voxels.max() > 0.5)

    def reaches(self, points: Array) -> bool:
        """Whether points lie within the network's grid, and off its border."""
        index = apply(np.linalg.inv(self.frame @ grid.CELLS), points)
        return bool(((index > 0.5) & (index < np.array(grid.CELL_SHAPE) - 1.5)).all())

    def labelled(self) -> Volume:
        """0 outside, and else one of `SEGMENTS`."""
        cavity = self.masks["cavity"]
        is_organ = self.masks["organ"].resample(cavity.affine, grid.SHAPE) > 0.5
        voxels = np.where(cavity.voxels > 0.5, CAVITY, WALL * is_organ)
        return Volume(voxels.astype(np.uint8), cavity.affine)


def segment(pyramid: ImagePyramid, found: Labels, folder: Path = SHIPPED) -> Segmentation:
    """The mean of two answers: for the aligned scan, and for it turned half about its length."""
    frame = grid.frame_of(found)
    image = pyramid.level(min(grid.STEP_MM)).resample(frame @ grid.VOXELS, grid.SHAPE)
    image, session = grid.standardized(image), session_of(folder / NETWORK)
    first, second = each(lambda is_turned: _answers(session, image, is_turned), [False, True])
    cells, cavity, points, expected_mm = ((a + b) / 2 for a, b in zip(first, second, strict=True))
    masks = {n: Volume(m, frame @ grid.CELLS) for n, m in zip(grid.CELL_MASKS, cells, strict=True)}
    masks["cavity"] = Volume(cavity, frame @ grid.VOXELS)
    apart_mm = np.linalg.norm(first[2] - second[2], axis=1)
    return Segmentation(frame, masks, apply(frame, points), np.hypot(expected_mm, apart_mm / 2))


def _answers(session: Session, image: Array, is_turned: bool) -> tuple[Array, Array, Array, Array]:
    axes = (-2, -1) if is_turned else ()
    outputs = session(np.flip(image, axes)[None, None].copy())
    masks, points, expected_mm = (output[0] for output in outputs)
    cells, cavity = np.split(masks, [len(grid.CELL_MASKS)])
    if is_turned:
        order = grid.HORNS_SWAPPED
        points, expected_mm = points[order] * [1, -1, -1], expected_mm[order]
    return np.flip(cells, axes), np.flip(grid.to_voxels(cavity), axes), points, expected_mm


@cache
def session_of(path: Path) -> Session:
    return Session(path)
