"""Training samples of the second network: a slab about the curved view or about S or T."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from PlaneLocalizerLib.anatomy.protocol import CURVED
from PlaneLocalizerLib.geometry.transforms import Array, apply, transform
from PlaneLocalizerLib.measurements.uterus import grid
from PlaneLocalizerLib.measurements.uterus.curved_view import CurvedView
from PlaneLocalizerLib.simulation.physics.phantom import among
from PlaneLocalizerLib.simulation.uterus.tissues import MASKS

from ...data.pool import jitter
from .samples import Sample, corrupted, horns_sorted, true_points, two_looks
from .scans import Scan
from .warp import Warp

_X, _Y, _Z = grid.places_of(grid.SLAB, grid.SLAB_SHAPE)
_MIDDLE = slice(grid.SLAB_SHAPE[1] // 2 - 1, grid.SLAB_SHAPE[1] // 2 + 1)
_TABLE_STEP_MM = 0.125
_DOWNS_MM = np.arange(-70, 100, _TABLE_STEP_MM)


def draw_slabs(rng: np.random.Generator, scan: Scan, textures: Sequence[Path]) -> list[Sample]:
    """Two curved slabs and two flat ones, each in two looks and two reflections."""
    labels, samples = scan.case.labels, []
    view = CurvedView.of(labels)
    origin = view.to_view([grid.frame_of(labels)[:3, 3]])[0]
    rights, ups = (view.to_view(true_points(labels)[: grid.SLAB_POINTS]) - origin).T
    points = np.column_stack([-ups, 0 * ups, rights])
    for name in (CURVED, CURVED, "S", "T"):
        is_curved = name == CURVED
        warp = Warp(rng, _misplacement(rng))
        places = np.stack(warp.forward(_X, _Y, _Z, np.eye(4)), axis=-1)
        if is_curved:
            world = _curved(view, origin, places)
        else:
            world = apply(grid.flat_frame(labels, name), places)
        volume, flat = scan.case.volume, world.reshape(-1, 3)
        index = apply(np.linalg.inv(volume.affine), flat).T
        simulated = ndimage.map_coordinates(volume.voxels, index, np.float32, order=1)
        tissues = scan.tissues.nearest(list(apply(np.linalg.inv(scan.tissues.affine), flat).T))
        simulated, tissues = (each.reshape(grid.SLAB_SHAPE) for each in (simulated, tissues))
        masks, targets = _masks(tissues, is_curved), warp.inverse(points)[:, ::2]
        for look in two_looks(rng, simulated, tissues):
            image = corrupted(rng, look, grid.SLAB, textures)
            mirrored = image[:, :: rng.choice([-1, 1]), ::-1], masks[:, ::-1], targets * [1, -1]
            samples += [
                Sample(grid.with_view(each, name), its_masks, horns_sorted(its_points))
                for each, its_masks, its_points in ((image, masks, targets), mirrored)
            ]
    return samples


def _misplacement(rng: np.random.Generator) -> Array:
    """A view is further off within itself than out of itself."""
    turn = Rotation.from_euler("y", -rng.normal(0, 0.1)).as_matrix()
    within = transform(turn, rng.normal(0, [3.5, 0, 2.5]))
    return within @ jitter(rng, 2, 0.7, 0.09) @ transform(np.diag([1, *rng.choice([-1, 1], 2)]))


def _curved(view: CurvedView, origin: Array, places: Array) -> Array:
    ups = origin[1] - _DOWNS_MM
    profile = view.to_world(np.column_stack([np.full(len(ups), origin[0]), ups]))
    rows = np.rint((places[..., 0] - _DOWNS_MM[0]) / _TABLE_STEP_MM).astype(np.intp)
    starts, normals = (t.take(rows, 0, mode="clip") for t in (profile, view.normals_at(ups)))
    return starts + places[..., 1:2] * normals + places[..., 2:] * view.right


def _masks(tissues: Array, is_curved: bool) -> Array:
    """In eighths. What is thin counts wherever it is in a curved slab, which may just miss it."""
    masks = []
    for name in grid.SLAB_MASKS:
        is_projected = is_curved and name != "organ"
        if is_projected:
            masks.append(among(tissues, MASKS[name]).any(axis=1) * np.uint8(8))
        else:
            masks.append(among(tissues[:, _MIDDLE], MASKS[name]).sum(1, np.uint8) * np.uint8(4))
    return np.stack(masks, axis=-1)
