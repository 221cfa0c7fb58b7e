"""The pose by the landmarks that a user gives. The image checks them, but never overrules them."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ..anatomy.atlas import Atlas
from ..anatomy.description import Anatomy
from ..anatomy.landmarks import Points, are_unnamed, match_landmarks
from ..geometry.transforms import Array, apply, scale_of
from ..image.pyramid import ImagePyramid
from ..image.volume import Volume
from ..io.markups import read_points
from ..model.model import Model
from ..support.errors import InputError
from ..support.reasons import Reason
from .checks import pose_reasons
from .pose import Pose
from .pose_search import SETTINGS, search_pose
from .prediction import refined_pose

GivenLandmarks = Mapping[str, ArrayLike] | str | Path

LANDMARKS_AGREE = 0.25
"""The mean distance of given from detected landmarks, as a fraction of the organ's size."""
CONTRADICTED = 0.2
"""The image contradicts one landmark that lies this fraction of a typical organ's size from the
detected one. That is 8 mm in the brain: more than a person's slip and the detector's error."""
IMPOSSIBLE_MISFIT = 0.45
"""The landmarks' distance from the atlas's after the best fit, as a fraction of their spread."""


def given_landmarks(
    landmarks: GivenLandmarks | None, volume: Volume, anatomy: Anatomy
) -> tuple[dict[str, Array] | None, list[str]]:
    """The checked points, and a note if their names had to be assumed."""
    if landmarks is None:
        return None, []
    is_file = isinstance(landmarks, str | Path)
    points: Points = read_points(Path(landmarks)) if is_file else [*landmarks.items()]  # type: ignore[arg-type, union-attr]
    matched = match_landmarks(points, anatomy)
    for name, point in matched.items():
        if not volume.contains(point):
            raise InputError(f"The landmark '{name}' lies outside the volume.")
    note = f"The points have default names, and were taken in the order {', '.join(matched)}."
    return matched, [note] if are_unnamed(points, anatomy) else []


def pose_from_landmarks(
    pyramid: ImagePyramid, model: Model, given: dict[str, Array]
) -> tuple[Pose, list[Reason]]:
    """The pose holds the given landmarks. They are refused only if two are clearly swapped."""
    atlas, limit, points = model.atlas, model.thresholds.max_fit_residual, dict(given)
    for pair in model.anatomy.pairs:  # So that swapping a pair changes nothing.
        points.update(zip(pair, sorted((points[n] for n in pair), key=tuple), strict=True))

    def agrees(pose: Pose) -> bool:
        return pose.fit_residual <= limit and _gaps(atlas, points, pose).mean() <= LANDMARKS_AGREE

    found = None if pyramid.is_blank else search_pose(pyramid, model)
    if found is not None and found.fit_residual > limit:
        found = None
    if found is not None and _is_sure(found, limit):
        _refuse_swap(atlas, points, found)
    if found is None or not agrees(found):
        _refuse_shape(atlas, points)
        fitted = atlas.fit_landmarks(points)
        if not agrees(near := refined_pose(pyramid, model, fitted)):
            worst = list(given)[_gaps(atlas, given, found or near).argmax()]
            pose = Pose(fitted, max(near.fit_residual, limit), given)
            return pose, [_mismatch([worst])]
        found = near
    pose = replace(found, landmarks=given, runner_up_residual=np.inf)
    gaps = _gaps(atlas, given, found) * scale_of(found.atlas_to_world)
    far = [name for name, gap in zip(given, gaps, strict=True) if gap > CONTRADICTED]
    return pose, [_mismatch(far)] * bool(far) + pose_reasons(pyramid, atlas, pose)


def _mismatch(names: list[str]) -> Reason:
    above_all = " and ".join(names)
    text = f"The image does not match the landmarks. Check their places, above all {above_all}."
    return Reason("landmark_mismatch", text)


def _is_sure(pose: Pose, limit: float) -> bool:
    return pose.fit_residual < min(limit / 1.5, pose.runner_up_residual / SETTINGS.candidate_ratio)


def _gaps(atlas: Atlas, points: dict[str, Array], pose: Pose) -> Array:
    """Each point's distance from the detected one on its side, over the organ's size."""
    to_atlas = np.linalg.inv(pose.atlas_to_world)
    given = {name: apply(to_atlas, point) for name, point in points.items()}
    found = atlas.landmarks_from(pose.landmarks, pose.atlas_to_world)
    for first, second in atlas.anatomy.pairs:
        if given[first][2] > given[second][2]:
            found[first], found[second] = found[second], found[first]
    return (
        np.linalg.norm([given[name] - found[name] for name in given], axis=1)
        / atlas.anatomy.size_mm
    )


def _swaps(points: dict[str, Array]) -> dict[tuple[str, str], dict[str, Array]]:
    return {(a, b): points | {a: points[b], b: points[a]} for a, b in combinations(points, 2)}


def _swapped(pair: tuple[str, str]) -> InputError:
    return InputError(f"The landmarks '{pair[0]}' and '{pair[1]}' seem to be swapped.")


def _refuse_swap(atlas: Atlas, points: dict[str, Array], pose: Pose) -> None:
    gaps = _gaps(atlas, points, pose)
    for pair, swapped in _swaps(points).items():
        is_far = gaps.max() > LANDMARKS_AGREE
        if is_far and _gaps(atlas, swapped, pose).sum() < 0.35 * gaps.sum():
            raise _swapped(pair)


def _refuse_shape(atlas: Atlas, points: dict[str, Array]) -> None:
    if misfit(atlas, points) > IMPOSSIBLE_MISFIT:
        swaps = {pair: misfit(atlas, swapped) for pair, swapped in _swaps(points).items()}
        if swaps[pair := min(swaps, key=swaps.__getitem__)] < IMPOSSIBLE_MISFIT / 2:
            raise _swapped(pair)


def misfit(atlas: Atlas, points: dict[str, Array]) -> float:
    local = apply(
        np.linalg.inv(atlas.fit_landmarks(points)), [points[n] for n in atlas.labels.landmarks]
    )
    typical = atlas.labels.points
    gaps, spread = (((typical - other) ** 2).sum(axis=1) for other in (local, typical.mean(axis=0)))
    return float(np.sqrt(atlas.weights @ gaps / (atlas.weights @ spread)))
