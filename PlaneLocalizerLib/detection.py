"""Finds the organ's pose and landmarks: a coarse search from any orientation, then a fine fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np
from scipy.spatial.transform import Rotation
from scipy.special import expit

from .geometry import Array, apply, mean_similarity, rotation_of, scale_of, transform
from .model import Model
from .pose import CELL, Pose, cell_points, fit_cells, unfold
from .scan import Scan
from .threads import each

_FIRST_TURNS = Rotation.from_rotvec([[0, 0, 0], [1.2, 0.5, 0], [0, 2.0, 1.3], [-1.6, 0.9, 1.9]])
_FIRST_ZOOMS = (1.0, 0.8, 1.15, 0.62)
_NUDGES = Rotation.from_rotvec(0.07 * np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]]))
_CONFUSIONS = Rotation.from_rotvec([*np.eye(3) * 180, [90, 0, 0]], degrees=True)
_THIRDS = Rotation.from_rotvec([[0, 120, 0], [0, -120, 0]], degrees=True)
"""In an organ whose front and back look alike, a flat triangle may be taken by any corner."""
_ALL_ROUND = Rotation.create_group("I")
"""60 turns, of which one is within 45° of any orientation."""
SAME_POSE_DEG, OPPOSITE_DEG = 25.0, 100.0
SURE_DOUBT = 0.07
"""A pose that is doubted more sets off a search of all orientations."""
CLOSE_RACE = 1.4
ROLL_DEG = 25.0
FULL_COVERAGE = 0.8
"""A detector that claims less than this share of the organ is doubted in proportion."""


def detect(scan: Scan, model: Model, insist: bool = True) -> Pose:
    """The pose that explains the scan best. To `insist` is to try every turn if in doubt."""
    search = _Search(scan, model, [], [])
    views = [
        scan.overview(model.anatomy.size_mm, zoom * turn)
        for turn, zoom in zip(_FIRST_TURNS.as_matrix(), _FIRST_ZOOMS, strict=True)
    ]
    rough = sorted(each(search.roughly, views), key=_doubt)
    search.try_out([pose.frame for pose in rough], hopefuls=2)
    # An organ's outline says little about which end is which. Its inside does.
    turns = [*_CONFUSIONS, *_THIRDS] if len(model.anatomy.mirrors) > 1 else _CONFUSIONS
    search.try_out([search.best.frame @ transform(t.as_matrix()) for t in turns], hopefuls=2)
    if insist and search.best.doubt > SURE_DOUBT:
        middle = min(rough[:2], key=lambda pose: abs(np.log(scale_of(pose.frame) / search.scale)))
        frames = [middle.frame @ transform(turn) for turn in _ALL_ROUND.as_matrix()]
        search.try_out(frames, hopefuls=6, dissenters=3)
    # One view's doubt is too noisy to settle a close race.
    finalists: list[Pose] = []
    for pose in sorted(search.settled, key=_doubt):
        is_new = not any(search.same(pose.frame, other.frame) for other in finalists)
        if is_new and pose.doubt < CLOSE_RACE * search.best.doubt and len(finalists) < 3:
            finalists.append(refine(scan, model, pose.frame))
    best = min(finalists, key=_doubt)
    rivals = [pose.doubt for pose in finalists if not search.same(pose.frame, best.frame)]
    return replace(best, rival_doubt=min(rivals, default=np.inf))


@dataclass(frozen=True)
class _Search:
    scan: Scan
    model: Model
    tried: list[Array]
    settled: list[Pose]

    @property
    def best(self) -> Pose:
        return min(self.settled, key=_doubt)

    @property
    def scale(self) -> float:
        return scale_of(self.best.frame)

    def roughly(self, view: Array) -> Pose:
        first = _look(self.scan, self.model, "coarse", view)
        return _look(self.scan, self.model, "coarse", first.frame)

    def try_out(self, frames: Sequence[Array], hopefuls: int, dissenters: int = 0) -> None:
        """Show the fine detector each new frame once, and follow up its favourites.

        They may all share one mistake, so `dissenters` more come from the opposite orientations.
        """
        count = len(self.tried)
        for frame in frames:
            if not any(self.same(frame, other) for other in self.tried):
                self.tried.append(frame)
        poses = each(partial(_look, self.scan, self.model, "fine"), self.tried[count:])
        poses.sort(key=_doubt)
        opposite = (
            pose
            for pose in poses[hopefuls:]
            if self.model.atlas.turn_deg(pose.frame, self.best.frame) > OPPOSITE_DEG
        )
        self.settled.extend(each(self._follow, [*poses[:hopefuls], *islice(opposite, dissenters)]))

    def same(self, first: Array, second: Array) -> bool:
        apart_mm = np.linalg.norm(first[:3, 3] - second[:3, 3]) / scale_of(first)
        is_near = apart_mm < self.model.anatomy.size_mm / 4
        return bool(is_near and self.model.atlas.turn_deg(first, second) < SAME_POSE_DEG)

    def _follow(self, pose: Pose) -> Pose:
        for _ in range(3):
            if self.settled and pose.doubt > 6 * self.best.doubt:
                break
            view, pose = pose.frame, _look(self.scan, self.model, "fine", pose.frame)
            if self.model.atlas.turn_deg(view, pose.frame) < 7:
                break
        return pose


def refine(scan: Scan, model: Model, frame: Array) -> Pose:
    """Settle on the pose near a frame, and average it over mirrored and nudged views."""
    frame, reflections = _look(scan, model, "fine", frame).frame, model.atlas.reflections()
    views = [frame @ transform(nudge) for nudge in _NUDGES.as_matrix()]
    poses = each(partial(_look, scan, model, "fine"), views, reflections * len(views))
    frame = mean_similarity([pose.frame for pose in poses])
    landmarks = {
        name: np.mean([pose.landmarks[name] for pose in poses], axis=0) + frame[:3, :3] @ aside
        for name, aside in model.atlas.asymmetry.items()
    }
    return Pose(frame, float(np.mean([pose.doubt for pose in poses])), landmarks)


def rolled_back(scan: Scan, model: Model, frame: Array) -> list[Array]:
    """Where the fine detector takes a frame that is rolled either way about x, in an anatomy
    whose sides all look alike. The less the scan shows of the roll, the further apart they stay."""
    if len(model.anatomy.mirrors) < 2:
        return [frame, frame]
    rolls = Rotation.from_euler("x", [[-ROLL_DEG], [ROLL_DEG]], degrees=True)
    views = [frame @ transform(roll) for roll in rolls.as_matrix()]
    return [pose.frame for pose in each(partial(_look, scan, model, "fine"), views)]


def beam_direction(scan: Scan, model: Model, frame: Array) -> Array:
    """The way the beam runs, in the world. The vector is shorter the less the scan shows it."""
    image = scan.look(model.windows["coarse"], frame)
    beams = model.run("coarse", images=np.array([image, np.flip(image)])[:, None])[4]
    return rotation_of(frame) @ (beams[0] - beams[1]) / 2


def _look(
    scan: Scan, model: Model, network: str, view: Array, reflection: Array | None = None
) -> Pose:
    window, anatomy = model.windows[network], model.anatomy
    reflection = np.eye(4) if reflection is None else reflection
    outputs = model.run(network, images=scan.look(window, view @ reflection)[None, None])
    coordinates, logits, expected_mm, landmarks, _ = (output[0] for output in outputs)
    points, coordinates = cell_points(window).reshape(3, -1).T, coordinates.T
    in_organ = expit(logits) + 1e-6
    weights = (in_organ / expected_mm) ** 2
    if network == "coarse" and anatomy.mirrors:
        kept = np.argsort(weights)[-200:]
        signed = unfold(points[kept], coordinates[kept], weights[kept], anatomy.mirrors)
        fit, residual_mm = fit_cells(points[kept], signed, weights[kept])
    else:
        fit, residual_mm = fit_cells(points, coordinates, weights)
    organ_mm3 = 4 / 3 * np.pi * np.prod(anatomy.radii_mm) * 1.1**3
    size = np.cbrt(in_organ.sum() * (CELL * window.step_mm) ** 3 / organ_mm3)
    coverage = min((size / scale_of(fit)) ** 3 / FULL_COVERAGE, 1)
    if network == "coarse":
        # Unsure cells answer near 0, which inflates the fit. Their number is still right.
        center = np.average(points, axis=0, weights=in_organ**2)
        zoom = np.clip(size, 0.6, 1.6) / scale_of(fit)
        fit = transform(np.eye(3) * zoom, center * (1 - zoom)) @ fit
    frame = view @ reflection @ fit @ reflection
    named = dict(zip(anatomy.landmarks, apply(view @ reflection, landmarks), strict=True))
    doubt_mm = np.hypot(residual_mm, np.average(expected_mm, weights=in_organ))
    return Pose(
        frame=frame,
        doubt=float(doubt_mm / anatomy.size_mm / coverage),
        landmarks={n: apply(frame, p) for n, p in model.atlas.landmarks_from(named, frame).items()},
    )


def _doubt(pose: Pose) -> float:
    return pose.doubt
