"""Adds a clinic's artefacts to a real scan: reverberation clutter, shadows and motion.

They are made apart from the simulator's and the remixes', so no model has trained on them.
"""

from dataclasses import replace

import numpy as np
from scipy import ndimage
from scipy.special import expit

from PlaneLocalizerLib.datasets.case import Case
from PlaneLocalizerLib.image.volume import Volume

CLUTTER = 0.6
"""At the probe, as a fraction of the scan's mean grey. It fades to nothing at the far end."""
SHADOWS, SHADOW_RADII_MM, SHADOW_KEEPS = 3, (4, 8), 0.25
MOTION_MM = 1.0
"""The SD of each frame's shift along each of its axes."""


def with_artefacts(rng: np.random.Generator, case: Case) -> Case:
    """The scan's axes must be the beam, the frames' width and the sweep, in this order."""
    volume, voxels = case.volume, case.volume.voxels.astype(np.float32)
    sector = ndimage.binary_closing(voxels > 0, iterations=2)
    depth, across, along = np.meshgrid(
        *(np.arange(n) * mm for n, mm in zip(voxels.shape, volume.spacing_mm, strict=True)),
        indexing="ij",
        sparse=True,
    )
    typical = voxels[sector].mean()

    for _ in range(SHADOWS):
        source = (
            rng.uniform([0.1, 0.25, 0.25], [0.3, 0.75, 0.75]) * voxels.shape * volume.spacing_mm
        )
        inside = rng.uniform(*SHADOW_RADII_MM) - np.hypot(across - source[1], along - source[2])
        voxels *= 1 - (1 - SHADOW_KEEPS) * expit(inside) * expit(depth - source[0])

    speckle = ndimage.gaussian_filter(rng.standard_normal(voxels.shape, np.float32), (1, 4, 4))
    bands = 1 + 0.5 * np.sin(2 * np.pi * depth / rng.uniform(5, 10))
    clutter = abs(speckle) / abs(speckle).mean() * bands * (1 - depth / depth.max())
    voxels += CLUTTER * typical * clutter * sector

    shifts = ndimage.gaussian_filter1d(rng.standard_normal((voxels.shape[2], 2)), 12, axis=0)
    shifts = (shifts - shifts.mean(axis=0)) / shifts.std(axis=0) * MOTION_MM / volume.spacing_mm[:2]
    frames = [ndimage.shift(voxels[..., n], shift, order=1) for n, shift in enumerate(shifts)]
    return replace(case, volume=Volume(np.stack(frames, axis=-1) * sector, volume.affine))
