"""Finds the organ's pose and landmarks: a coarse search from any orientation, then a fine fit."""

import numpy as np
from scipy.spatial.transform import Rotation
from scipy.special import expit

from .geometry import Array, apply, mean_similarity, scale_of, transform
from .model import Model
from .pose import CELL, Pose, cell_points, fit_cells, unfold
from .scan import Scan

_FIRST_TURNS = Rotation.from_rotvec([[0, 0, 0], [1.2, 0.5, 0], [0, 2.0, 1.3], [-1.6, 0.9, 1.9]])
_FIRST_ZOOMS = (1.0, 0.8, 1.15, 0.62)
_NUDGES = Rotation.from_rotvec(0.07 * np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]]))
_CONFUSIONS = Rotation.from_rotvec([*np.eye(3) * 180, [90, 0, 0]], degrees=True)
SAME_POSE_DEG = 25.0


def detect(scan: Scan, model: Model) -> Pose:
    """The pose that explains the scan best."""
    views = [
        scan.overview(model.anatomy.size_mm, zoom * turn)
        for turn, zoom in zip(_FIRST_TURNS.as_matrix(), _FIRST_ZOOMS, strict=True)
    ]
    first = [_look(scan, model, "coarse", view) for view in views]
    second = [_look(scan, model, "coarse", pose.frame) for pose in first]
    best = _best_of(scan, model, [pose.frame for pose in sorted(second, key=_cost)])
    # An organ's outline says little about which end is which. Its inside does.
    turned = [best.frame @ transform(turn) for turn in _CONFUSIONS.as_matrix()]
    best = _best_of(scan, model, turned, best)
    return refine(scan, model, best.frame)


def _best_of(scan: Scan, model: Model, frames: list[Array], *rivals: Pose) -> Pose:
    """The fine detector's favourite among frames, each taken once, and its earlier ones."""
    poses, tried = [], [rival.frame for rival in rivals]
    for frame in frames:
        if not any(_same_pose(frame, other, model) for other in tried):
            tried.append(frame)
            poses.append(_look(scan, model, "fine", frame))
    hopeful = sorted(poses, key=_cost)[:2]
    settled = [
        _look(scan, model, "fine", pose.frame)
        for pose in hopeful
        if not rivals or pose.coverage > 0.1
    ]
    return min([*rivals, *settled], key=_cost)


def refine(scan: Scan, model: Model, frame: Array) -> Pose:
    """Settle on the pose near a frame, and average it over mirrored and nudged views."""
    frame = _look(scan, model, "fine", frame).frame
    reflections = model.atlas.reflections()
    poses = [
        _look(scan, model, "fine", frame @ transform(nudge), reflections[n % len(reflections)])
        for n, nudge in enumerate(_NUDGES.as_matrix())
    ]
    return Pose(
        frame=mean_similarity([pose.frame for pose in poses]),
        doubt_mm=float(np.mean([pose.doubt_mm for pose in poses])),
        coverage=float(np.mean([pose.coverage for pose in poses])),
        landmarks={n: np.mean([p.landmarks[n] for p in poses], axis=0) for n in poses[0].landmarks},
    )


def beam_direction(scan: Scan, model: Model, frame: Array) -> Array:
    """The way the beam runs, in the world. The vector is shorter the less the scan shows it."""
    image = scan.look(model.windows["coarse"], frame)
    beams = model.run("coarse", images=np.array([image, np.flip(image)])[:, None])[4]
    return frame[:3, :3] @ (beams[0] - beams[1]) / (2 * scale_of(frame))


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
    coverage = float((size / scale_of(fit)) ** 3)
    if network == "coarse":
        # Unsure cells answer with coordinates near 0, which inflates the fit. Their number does not.
        center = np.average(points, axis=0, weights=in_organ**2)
        zoom = np.clip(size, 0.6, 1.6) / scale_of(fit)
        fit = transform(np.eye(3) * zoom, center * (1 - zoom)) @ fit
    frame = view @ reflection @ fit @ reflection
    named = dict(zip(anatomy.landmarks, apply(view @ reflection, landmarks), strict=True))
    return Pose(
        frame=frame,
        doubt_mm=float(np.hypot(residual_mm, np.average(expected_mm, weights=in_organ))),
        coverage=coverage,
        landmarks={n: apply(frame, p) for n, p in model.atlas.landmarks_from(named, frame).items()},
    )


def _cost(pose: Pose) -> float:
    return pose.doubt_mm / min(pose.coverage, 0.8)


def _same_pose(first: Array, second: Array, model: Model) -> bool:
    apart_mm = np.linalg.norm(first[:3, 3] - second[:3, 3]) / scale_of(first)
    is_near = apart_mm < model.anatomy.size_mm / 4
    return bool(is_near and model.atlas.turn_deg(first, second) < SAME_POSE_DEG)
