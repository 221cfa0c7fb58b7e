"""One volume of a one-shot run, posed by the model that the run starts from."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from PlaneLocalizerLib.confidence import pose_reasons
from PlaneLocalizerLib.detection import detect
from PlaneLocalizerLib.errors import InputError
from PlaneLocalizerLib.geometry import Array, apply, grid_points, scale_of
from PlaneLocalizerLib.model import Model
from PlaneLocalizerLib.scan import Scan, Window
from PlaneLocalizerLib.volume import Volume

LANDMARK_REACH = 0.45
"""How far a detected landmark pulls its surroundings along, as a share of the organ's radius."""


@dataclass(frozen=True, eq=False)
class Subject:
    scan: Scan
    """As coarse as the fine detector allows, with grey values up to 255."""
    frame: Array
    detected: Array
    """That model's own landmarks, in the atlas."""
    is_found: bool
    reasons: list[str]

    @classmethod
    def of(cls, volume: Volume, model: Model) -> "Subject":
        if (scan := Scan.of(volume)).is_blank:
            raise InputError(f"{volume.path} is blank.")
        pose, atlas = detect(scan, model), model.atlas
        is_found = pose.doubt < model.thresholds.found_doubt
        reasons = pose_reasons(scan, atlas, pose) if is_found else ["The organ was not recognized."]
        level = scan.level(model.windows["fine"].step_mm * scale_of(pose.frame))
        grey = np.rint(level.voxels * (255 / level.voxels.max())).astype(np.uint8)
        detected = np.array([*atlas.landmarks_from(pose.landmarks, pose.frame).values()])
        return cls(Scan(Volume(grey, level.affine)), pose.frame, detected, is_found, reasons)

    def place(self, points: Array, exemplar: "Subject", size_mm: float) -> Array:
        """Where points of the exemplar's atlas lie in this one's world, before any learning: by
        the pose, bent so that the landmarks detected in both meet."""

        def nearness(others: Array) -> Array:
            squares = ((others[:, None] - exemplar.detected) ** 2).sum(axis=2)
            return np.exp(-squares / (2 * (LANDMARK_REACH * size_mm) ** 2))

        system = nearness(exemplar.detected) + 0.03 * np.eye(len(self.detected))
        pulls = np.linalg.solve(system, self.detected - exemplar.detected)
        return apply(self.frame, points + nearness(points) @ pulls)

    def image(self, window: Window, exemplar: "Subject", size_mm: float) -> Array:
        points = grid_points(window.grid, window.shape).reshape(3, -1).T
        volume = self.scan.volume
        index = apply(np.linalg.inv(volume.affine), self.place(points, exemplar, size_mm))
        return ndimage.map_coordinates(volume.voxels, index.T, np.float32, 1).reshape(window.shape)
