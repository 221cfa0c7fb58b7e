"""The uncertainty features: signs of a wrong plane, each of which grows with the risk."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ..alignment.align import Alignment
from ..alignment.pose import Pose
from ..alignment.prediction import fine_pose
from ..alignment.visibility import Visibility
from ..geometry.plane import Plane
from ..geometry.transforms import Array, scale_of, transform
from ..image.pyramid import ImagePyramid
from ..model.model import Model
from ..support.threads import each

ROLL_DEG = 25.0


class Features(NamedTuple):
    """Of one plane. Millimetres are those of an organ of the atlas's size."""

    fit_residual: float
    rivalry: float
    """The pose's fit residual over that of the next best pose, or 0 if there is none."""
    missing_fraction: float
    """Of the organ, outside the sweep."""
    roll_deg: float
    """The roll ambiguity, as it turns this plane."""
    roll_rivalry: float
    """The pose's fit residual over that of a view rolled by a quarter turn, as far as that turns
    this plane."""
    pose_spread_deg: float
    pose_spread_mm: float
    """How much the plane differs between the views from which the pose was refined."""
    spread_deg: float
    spread_mm: float
    """How much it differs between the agents' test-time augmentations."""
    departure_deg: float
    departure_mm: float
    """How far the agents have taken it from where the pose alone puts it."""


def uncertainty_features(
    pyramid: ImagePyramid,
    model: Model,
    alignment: Alignment,
    planes: dict[str, Plane],
    members: dict[str, list[Plane]],
) -> dict[str, Features]:
    """`members` has an agent's plane in every test-time augmentation."""
    pose, features = alignment.pose, {}
    roll_deg = roll_ambiguities_deg(pyramid, model, pose.atlas_to_world)
    roll_rivalry = roll_rivalries(pyramid, model, pose)
    missing = Visibility(pyramid, model.anatomy, pose.atlas_to_world).missing_fraction
    views = [model.atlas.labels.moved(member).planes for member in pose.members]
    spread = partial(_spread, scale=scale_of(pose.atlas_to_world))
    for name, plane in planes.items():
        posed = alignment.pose_planes[name]
        features[name] = Features(
            min(pose.fit_residual, 1),
            pose.fit_residual / pose.runner_up_residual,
            missing,
            roll_deg[name],
            roll_rivalry[name],
            *spread(posed, [view[name] for view in views]),
            *spread(plane, members.get(name, [])),
            *spread(plane, [posed]),
        )
    return features


def roll_ambiguities_deg(pyramid: ImagePyramid, model: Model, view: Array) -> dict[str, float]:
    """Roll the view either way about the anatomy's roll axis, and let the fine detector undo it.
    The less the scan shows of the roll, the further apart the two answers' planes stay."""
    if (axis := model.anatomy.roll_axis) is None:
        return dict.fromkeys(model.anatomy.planes, 0.0)
    rolls = Rotation.from_euler(axis, [[-ROLL_DEG], [ROLL_DEG]], degrees=True).as_matrix()
    poses = each(partial(fine_pose, pyramid, model), [view @ transform(roll) for roll in rolls])
    first, second = (model.atlas.labels.moved(pose.atlas_to_world).planes for pose in poses)
    return {name: first[name].angle_deg(second[name]) for name in first}


def roll_rivalries(pyramid: ImagePyramid, model: Model, pose: Pose) -> dict[str, float]:
    """An organ that is deeper than it is wide can fit well a quarter turn from its true pose, and
    the detector then undoes small rolls towards the wrong one."""
    if (axis := model.anatomy.roll_axis) is None:
        return dict.fromkeys(model.anatomy.planes, 0.0)
    roll = Rotation.from_euler(axis, 90, degrees=True)
    rolled = fine_pose(pyramid, model, pose.atlas_to_world @ transform(roll.as_matrix()))
    rivalry = min(pose.fit_residual / rolled.fit_residual, 1)
    return {
        name: rivalry * float(np.linalg.norm(np.cross(plane.normal, roll.apply(plane.normal))))
        for name, plane in model.atlas.labels.planes.items()
    }


def _spread(plane: Plane, others: Sequence[Plane], scale: float) -> list[float]:
    """The root mean square of their angles to a plane, and of their distances from its centre."""
    gaps = [(o.angle_deg(plane), o.height_mm(plane.center) / scale) for o in others] or [(0, 0)]
    return list(np.sqrt(np.square(gaps).mean(axis=0)).tolist())
