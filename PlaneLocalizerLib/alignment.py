"""Settles the organ's pose, from the image and from any landmarks that the user gives."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .anatomy import Anatomy
from .atlas import Atlas
from .confidence import pose_reasons, size_is_plausible
from .detection import CLOSE_RACE, detect, refine
from .errors import InputError
from .geometry import Array, apply
from .landmarks import Points, are_unnamed, match_landmarks
from .markups import read_points
from .model import Model, choose_model
from .pose import Pose
from .resources import shipped_anatomies
from .scan import Scan
from .volume import Volume

GivenLandmarks = Mapping[str, ArrayLike] | str | Path

LANDMARKS_AGREE = 0.25
"""The mean distance of given from detected landmarks, as a share of the organ's longest radius."""
IMPOSSIBLE_MISFIT = 0.45
"""The landmarks' distance from the atlas's after the best fit, as a share of their own spread."""
WEAK_FIND = 0.75
"""From this share of the highest doubt allowed, the shipped models of other anatomies are asked."""


class Alignment(NamedTuple):
    pose: Pose | None
    """None if the organ is not there. Its landmarks are the given ones, if there are any."""
    reasons: list[str]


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


def align(scan: Scan, model: Model, given: dict[str, Array] | None) -> Alignment:
    """Given landmarks are never overruled, and refused only if two are clearly swapped."""
    atlas, found_doubt = model.atlas, model.thresholds.found_doubt
    pose = None if scan.is_blank else detect(scan, model)
    if given is None and pose is not None and (other := _likelier_anatomy(scan, model, pose)):
        reason = (
            f"This looks like a {other.title.lower()}, not a {model.anatomy.title.lower()}. "
            "Choose that anatomy, or place the landmarks by hand."
        )
        return Alignment(None, [reason])
    if pose is not None and pose.doubt > found_doubt:
        pose = None
    if given is None:
        if pose is not None:
            return Alignment(pose, pose_reasons(scan, atlas, pose))
        organ = model.anatomy.title.lower()
        reason = (
            f"No {organ} was found in this volume. If it is there, place the landmarks by hand."
        )
        return Alignment(None, [reason])

    ordered = dict(given)
    for pair in model.anatomy.pairs:  # So that swapping a pair changes nothing.
        ordered.update(zip(pair, sorted((ordered[n] for n in pair), key=tuple), strict=True))
    if pose is not None and pose.doubt < min(found_doubt / 1.5, pose.rival_doubt / CLOSE_RACE):
        _refuse_swap(atlas, ordered, pose)
    if pose is None or _gaps(atlas, ordered, pose).mean() > LANDMARKS_AGREE:
        _refuse_shape(atlas, ordered)
        fitted = atlas.fit_landmarks(ordered)
        near = refine(scan, model, fitted)
        if near.doubt > found_doubt or _gaps(atlas, ordered, near).mean() > LANDMARKS_AGREE:
            worst = list(given)[_gaps(atlas, ordered, pose or near).argmax()]
            reason = (
                f"The image does not match the landmarks. Check their places, above all {worst}."
            )
            return Alignment(Pose(fitted, max(near.doubt, found_doubt), given), [reason])
        pose = near
    pose = replace(pose, landmarks=given, rival_doubt=np.inf)
    return Alignment(pose, pose_reasons(scan, atlas, pose))


def _likelier_anatomy(scan: Scan, model: Model, pose: Pose) -> Anatomy | None:
    if (share := pose.doubt / model.thresholds.found_doubt) > WEAK_FIND:
        for other in (choose_model(n) for n in shipped_anatomies() if n != model.anatomy.name):
            rival = detect(scan, other, insist=False)
            is_sure = rival.doubt / other.thresholds.found_doubt < WEAK_FIND * min(share, 1)
            if is_sure and size_is_plausible(rival.frame):
                return other.anatomy
    return None


def _gaps(atlas: Atlas, points: dict[str, Array], pose: Pose) -> Array:
    given, found = (
        np.array([*atlas.landmarks_from(each, pose.frame).values()])
        for each in (points, pose.landmarks)
    )
    return np.linalg.norm(given - found, axis=1) / atlas.anatomy.size_mm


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
