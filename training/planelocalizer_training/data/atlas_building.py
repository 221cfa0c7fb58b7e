"""Builds an atlas from labelled cases."""

from collections.abc import Sequence

import numpy as np

from PlaneLocalizerLib.anatomy.atlas import Atlas, mean_labels
from PlaneLocalizerLib.anatomy.description import Anatomy
from PlaneLocalizerLib.geometry.labels import Labels
from PlaneLocalizerLib.geometry.plane import Plane
from PlaneLocalizerLib.geometry.transforms import scale_of, transform


def build_atlas(anatomy: Anatomy, cases: Sequence[Labels], previous: Atlas | None = None) -> Atlas:
    """The mean of the cases and their mirror images, at their mean size or the previous atlas's."""
    atlas = previous or Atlas(anatomy, _upright(cases[0], anatomy))
    for _ in range(3):
        poses = [atlas.fit_labels(case) for case in cases]
        aligned = [
            atlas.seen_from(case, atlas_to_world @ reflection)
            for case, atlas_to_world in zip(cases, poses, strict=True)
            for reflection in atlas.reflections()
        ]
        # A mean of unlike shapes is smaller than each, so its size has to be set anew.
        mean = mean_labels(aligned)
        if previous:
            scale = 1 / scale_of(previous.fit_labels(mean))
        else:
            scale = float(np.mean([scale_of(atlas_to_world) for atlas_to_world in poses]))
        mean = mean.moved(transform(np.eye(3) * scale))
        atlas = Atlas(anatomy, _upright(mean, anatomy))
    return atlas


def _upright(labels: Labels, anatomy: Anatomy) -> Labels:
    reference = labels.planes[anatomy.reference_plane]
    axes = Plane(labels.center, reference.normal, reference.x_axis)
    moved = labels.moved(np.linalg.inv(axes.matrix))
    planes = {name: plane.centred_on(np.zeros(3)) for name, plane in moved.planes.items()}
    return Labels(moved.landmarks, planes)
