"""Runs the second network, which looks more finely at a thin slab about one view."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ...anatomy.protocol import CURVED
from ...geometry.labels import Labels
from ...geometry.transforms import Array, transform, unit
from ...image.pyramid import ImagePyramid
from ...image.volume import Volume
from . import grid
from .curved_view import CurvedView
from .segmentation import Segmentation, session_of

NETWORK = "slab.onnx"
_SWAPPED = grid.HORNS_SWAPPED[: grid.SLAB_POINTS]


def on_flat_slab(
    found: Segmentation, pyramid: ImagePyramid, current: Labels, view: str, folder: Path
) -> Segmentation:
    """Its masks hold only near that view, which is S or T."""
    frame = grid.flat_frame(current, view)
    image = pyramid.level(grid.SLAB_STEP_MM[0]).resample(frame @ grid.SLAB, grid.SLAB_SHAPE)
    masks = _answers(image, view, folder)[0]
    # The outer wall is often faint in one view, and then the first network knows more of it.
    middle = frame @ grid.SLAB @ transform(np.eye(3), [0, (grid.SLAB_SHAPE[1] - 1) / 2, 0])
    organ = masks[grid.SLAB_MASKS.index("organ")]
    organ += found.masks["organ"].resample(middle, (len(organ), 1, organ.shape[1]))[:, 0]
    organ /= 2
    return replace(found, masks=_in_world(masks, frame))


def on_curved_slab(
    found: Segmentation, pyramid: ImagePyramid, view: CurvedView, folder: Path
) -> Segmentation:
    """Its masks hold only near the view and above the horns, where the view is flat."""
    origin = view.to_view([found.frame[:3, 3]])[0]
    downs, _, rights = (each.ravel() for each in grid.places_of(grid.SLAB, grid.SLAB_SHAPE))
    level, layers = pyramid.level(grid.SLAB_STEP_MM[0]), (grid.SLAB_SHAPE[1], grid.SLAB_STEP_MM[1])
    image = view.slab(level, origin[1] - downs, origin[0] + rights, *layers)
    masks, places, fine_mm = _answers(image, CURVED, folder)

    # The view's layers are too few to tell how far a point lies out of it, so that is kept.
    corners = found.points[: grid.SLAB_POINTS]
    coarse, fine = view.to_view(corners), origin + places[:, ::-1] * [1, -1]
    if coarse[0, 0] > coarse[1, 0]:
        fine, fine_mm = fine[_SWAPPED], fine_mm[_SWAPPED]
    points, errors_mm = found.points.copy(), found.expected_error_mm.copy()
    points[: grid.SLAB_POINTS] += view.to_world(fine) - view.to_world(coarse)
    errors_mm[: grid.SLAB_POINTS] = np.hypot(fine_mm, np.linalg.norm(fine - coarse, axis=1) / 4)

    middle, above = view.to_world([origin, origin + [0, 10]])
    down = unit(middle - above)
    frame = transform(np.column_stack([down, np.cross(down, view.right), view.right]), middle)
    return replace(found, masks=_in_world(masks, frame), points=points, expected_error_mm=errors_mm)


def _answers(image: Array, view: str, folder: Path) -> tuple[Array, Array, Array]:
    """The mean of two: for the slab, and for it turned half about its length."""
    image = grid.with_view(grid.standardized(image), view).astype(np.float32)
    turned = np.concatenate([image[:, -2::-1], image[:, -1:]], axis=1)[..., ::-1]
    outputs = session_of(folder / NETWORK)(np.stack([image, turned]))
    (masks, turned_masks), (places, turned_places), (errors_mm, turned_mm) = outputs
    return (
        (masks + turned_masks[..., ::-1]) / 2,
        (places + turned_places[_SWAPPED] * [1, -1]) / 2,
        (errors_mm + turned_mm[_SWAPPED]) / 2,
    )


def _in_world(masks: Array, frame: Array) -> dict[str, Volume]:
    """Each is the same throughout the slab's thickness."""
    affine = frame @ grid.SLAB @ transform(np.diag([1, grid.SLAB_SHAPE[1] - 1, 1]))
    pairs = zip(grid.SLAB_MASKS, masks, strict=True)
    return {name: Volume(np.stack([mask, mask], axis=1), affine) for name, mask in pairs}
