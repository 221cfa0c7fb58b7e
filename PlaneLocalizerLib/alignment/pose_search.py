"""Finds the organ's pose: propose views, drop duplicates, score the rest, and refine the best."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter

import numpy as np
from scipy.spatial.transform import Rotation

from ..anatomy.description import Anatomy
from ..geometry.transforms import Array, scale_of, transform
from ..image.pyramid import ImagePyramid
from ..model.model import Model
from ..support.threads import each
from .pose import Pose
from .prediction import coarse_pose, fine_pose, refined_pose

_residual = attrgetter("fit_residual")


@dataclass(frozen=True)
class PoseSearchSettings:
    """Residuals are fit residuals, and a ratio is of one to the lowest so far."""

    first_turns: Sequence[Sequence[float]] = (
        (0, 0, 0),
        (1.2, 0.5, 0),
        (0, 2, 1.3),
        (-1.6, 0.9, 1.9),
    )
    first_zooms: Sequence[float] = (1.0, 0.8, 1.15, 0.62)
    """The coarse detector's views of all echoes: rotation vectors in radians, and their scales."""
    outline_turns_deg: Sequence[Sequence[float]] = (
        (180, 0, 0),
        (0, 180, 0),
        (0, 0, 180),
        (90, 0, 0),
    )
    """Turns that leave any organ's outline much the same. Its inside tells them apart."""
    top_k: int = 2
    """How many of a round's best proposals are iterated to convergence."""

    exhaustive_above: float = 0.07
    """A larger residual sets off the exhaustive search: 60 turns, one within 45° of any pose.
    A model whose residuals are usually larger has its own limit."""
    hopeless_above: float = 1.0
    """It is spared if even the best coarse pose has this residual, since it turns about that."""
    exhaustive_top_k: int = 6
    diverse: int = 3
    diverse_deg: float = 100.0
    """The top-k may all make one mistake, so the exhaustive search also iterates this many
    diverse hypotheses, which are turned at least this far from the best pose."""

    duplicate_deg: float = 25.0
    duplicate_shift: float = 0.25
    """Poses within this angle, and this fraction of the organ's size, are duplicates."""

    iterations: int = 3
    converged_deg: float = 7.0
    abandon_ratio: float = 6.0
    """A hypothesis is iterated until it turns less than that angle, or exceeds this ratio."""

    candidates: int = 3
    candidate_ratio: float = 1.4
    """One view's residual is too noisy to settle a close race. So this many hypotheses within
    this ratio are scored again over several views."""


SETTINGS = PoseSearchSettings()


def search_pose(
    pyramid: ImagePyramid, model: Model, settings: PoseSearchSettings = SETTINGS
) -> Pose:
    """The pose that explains the scan best."""
    search = _Search(pyramid, model, settings)
    for views, top_k, diverse in search.proposals():
        search.scored += each(partial(fine_pose, pyramid, model), search.untried(views))
        search.hypotheses += each(search.converged, search.take_best(top_k, diverse))
    return search.winner()


def look_alike_turns(anatomy: Anatomy, settings: PoseSearchSettings = SETTINGS) -> list[Array]:
    """Transforms of the atlas after which the organ looks much the same."""
    outline = Rotation.from_rotvec(settings.outline_turns_deg, degrees=True).as_matrix()
    return [*map(transform, outline), *confusable_turns(anatomy)]


def confusable_turns(anatomy: Anatomy) -> list[Array]:
    pivot, vectors = anatomy.confusable_pivot_mm or np.zeros(3), anatomy.confusable_turns_deg
    turns = (Rotation.from_rotvec(vector, degrees=True).as_matrix() for vector in vectors)
    return [transform(turn, pivot - turn @ pivot) for turn in turns]


class _Search:
    def __init__(self, pyramid: ImagePyramid, model: Model, settings: PoseSearchSettings) -> None:
        self._pyramid, self._model, self._settings = pyramid, model, settings
        self._tried: list[Array] = []
        self._followed: list[Array] = []
        self.scored: list[Pose] = []
        """What one pass has made of each view. These poses compete again in every round."""
        self.hypotheses: list[Pose] = []

    @property
    def _best(self) -> Pose:
        return min(self.hypotheses, key=_residual)

    def proposals(self) -> Iterator[tuple[list[Array], int, int]]:
        """Round by round: views, and how many top and diverse ones of them to follow up."""
        settings, anatomy = self._settings, self._model.anatomy
        rotations = Rotation.from_rotvec(settings.first_turns).as_matrix()
        views = [
            self._pyramid.overview(anatomy.size_mm, zoom * rotation)
            for rotation, zoom in zip(rotations, settings.first_zooms, strict=True)
        ]
        second = self._coarse([pose.atlas_to_world for pose in self._coarse(views)])
        coarse = [pose.atlas_to_world for pose in second]
        yield coarse, settings.top_k, 0

        turns = look_alike_turns(anatomy, settings)
        yield [self._best.atlas_to_world @ turn for turn in turns], settings.top_k, 0

        has_hope = second[0].fit_residual < settings.hopeless_above
        usual = max(settings.exhaustive_above, self._model.thresholds.usual_fit_residual)
        if has_hope and self._best.fit_residual > usual:
            scale = scale_of(self._best.atlas_to_world)
            alike = min(coarse[: settings.top_k], key=lambda c: abs(np.log(scale_of(c) / scale)))
            all_round = [alike @ transform(turn) for turn in Rotation.create_group("I").as_matrix()]
            yield all_round, settings.exhaustive_top_k, settings.diverse

    def untried(self, views: Sequence[Array]) -> list[Array]:
        count = len(self._tried)
        for view in views:
            if not self._is_among(view, self._tried):
                self._tried.append(view)
        return self._tried[count:]

    def take_best(self, top_k: int, diverse: int) -> list[Pose]:
        """Of the scored poses that differ from each other, and from all that were followed up."""
        seen = [*self._followed, *(pose.atlas_to_world for pose in self.hypotheses)]
        poses: list[Pose] = []
        for pose in sorted(self.scored, key=_residual):
            if len(poses) == top_k + diverse:
                break
            view = pose.atlas_to_world
            is_wanted = len(poses) < top_k or self._is_diverse(view)
            if is_wanted and not self._is_among(view, seen):
                seen.append(view)
                poses.append(pose)
        self._followed += [pose.atlas_to_world for pose in poses]
        return poses

    def converged(self, pose: Pose) -> Pose:
        settings = self._settings
        limit = settings.abandon_ratio * min(map(_residual, self.scored + self.hypotheses))
        for _ in range(settings.iterations):
            if pose.fit_residual > limit:
                break
            view = pose.atlas_to_world
            pose = fine_pose(self._pyramid, self._model, view)
            if self._model.atlas.turn_deg(view, pose.atlas_to_world) < settings.converged_deg:
                break
        return pose

    def winner(self) -> Pose:
        limit = self._settings.candidate_ratio * self._best.fit_residual
        candidates: list[Pose] = []
        for pose in sorted(self.hypotheses, key=_residual):
            if pose.fit_residual >= limit or len(candidates) == self._settings.candidates:
                break
            view = pose.atlas_to_world
            if not self._is_among(view, [other.atlas_to_world for other in candidates]):
                candidates.append(refined_pose(self._pyramid, self._model, view))
        best = min(candidates, key=_residual)
        others = [
            c for c in candidates if not self._is_among(c.atlas_to_world, [best.atlas_to_world])
        ]
        return replace(best, runner_up_residual=min(map(_residual, others), default=np.inf))

    def _coarse(self, views: Sequence[Array]) -> list[Pose]:
        """The coarse detector's poses, the best first."""
        poses = each(partial(coarse_pose, self._pyramid, self._model), views)
        return sorted(poses, key=_residual)

    def _is_diverse(self, view: Array) -> bool:
        turn_deg = self._model.atlas.turn_deg(view, self._best.atlas_to_world)
        return bool(turn_deg > self._settings.diverse_deg)

    def _is_among(self, view: Array, others: Sequence[Array]) -> bool:
        """Whether it is a duplicate of one of them."""
        settings, atlas, stack = self._settings, self._model.atlas, np.reshape(others, (-1, 4, 4))
        apart_mm = np.linalg.norm(stack[:, :3, 3] - view[:3, 3], axis=1) / scale_of(view)
        is_near = apart_mm < settings.duplicate_shift * atlas.anatomy.size_mm
        return bool(np.any(is_near & (atlas.turn_deg(view, stack) < settings.duplicate_deg)))
