"""Episodes for the agents: where they start, and what each action earns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from PlaneLocalizerLib.agents.actions import ACTIONS, DEGREES_PER_MM, parameters_of
from PlaneLocalizerLib.agents.state import AgentState
from PlaneLocalizerLib.anatomy.atlas import Atlas
from PlaneLocalizerLib.geometry.transforms import Array, transform, unit
from PlaneLocalizerLib.image.volume import Volume

from ..data.pool import Example, Pool, jitter
from ..recipe import AgentSettings

SOFTNESS_DEG = 4.0
"""Within about this distance of the target, the gain grows with the error."""
START_DEGREES_PER_MM = 5.0
"""The paper's starts reach 20° and 4 mm, or 25° and 5 mm."""


class Start(NamedTuple):
    state: AgentState
    truth: Array
    step: int
    """Where in the schedule the episode starts."""


class StateBatch:
    """States in different scans, as one environment for the rollout."""

    def __init__(self, states: Sequence[AgentState]) -> None:
        self._states = states

    @property
    def parameters(self) -> Array:
        return np.array([state.parameters for state in self._states])

    def observe(self, step_deg: Array) -> tuple[Array, Array]:
        observations = map(AgentState.observe, self._states, step_deg)
        slices, pose_features = zip(*observations, strict=True)
        return np.array(slices), np.array(pose_features)

    def move_to(self, parameters: Array) -> None:
        for state, planes in zip(self._states, parameters, strict=True):
            state.move_to(planes)


def distance_deg(parameters: Array, truth: Array) -> Array:
    """The Euclidean distance between planes' parameters, with the offset weighed as an angle."""
    return np.linalg.norm((parameters - truth) * [*[np.degrees(1)] * 3, DEGREES_PER_MM], axis=-1)


def rewards(parameters: Array, truth: Array, steps: Array, settings: AgentSettings) -> Array:
    """The reward of every action, with shape (episodes, agents, actions)."""
    parameters, truth, steps = parameters[:, :, None], truth[:, :, None], steps[:, None, None]
    before = distance_deg(parameters, truth)
    after = distance_deg(settings.schedule.act(parameters, np.arange(len(ACTIONS)), steps), truth)
    if settings.reward == "sign":
        return np.sign(np.round(before - after, 9))
    gain = np.hypot(before, SOFTNESS_DEG) - np.hypot(after, SOFTNESS_DEG)
    return gain / settings.schedule.step_deg(steps)


def unaligned_pose(volume: Volume) -> Array:
    """The volume's own axes and centre."""
    axes = volume.affine[:3, :3] / volume.spacing_mm
    return transform(axes * np.sign(np.linalg.det(axes)), volume.center)


def draw_alignment(
    rng: np.random.Generator, example: Example, atlas: Atlas, settings: AgentSettings
) -> tuple[Array, Array]:
    """A pose such as the alignment might give, and the true planes' parameters in it."""
    reflections, spread_deg = atlas.reflections(), settings.frame_deg * rng.uniform(0.4, 1.5)
    exact = example.atlas_to_world if settings.aligned else unaligned_pose(example.pyramid.volume)
    reflection = reflections[rng.integers(len(reflections))]
    atlas_to_world = exact @ reflection @ jitter(rng, spread_deg, spread_deg * 0.4, 0.05)
    planes = atlas.seen_from(example.labels, atlas_to_world).planes
    return atlas_to_world, parameters_of([planes[name] for name in atlas.anatomy.agents])


def start_episode(
    rng: np.random.Generator, pool: Pool, settings: AgentSettings, length: int
) -> Start:
    atlas, example, schedule = pool.atlas, pool.draw(rng), settings.schedule
    atlas_to_world, truth = draw_alignment(rng, example, atlas, settings)
    step = int(rng.integers(max(1, schedule.steps - length + 1)))
    reach_deg = float(settings.start_deg * schedule.step_deg(step) / schedule.first_deg)
    if settings.start_round == "truth":
        start, errors = truth.copy(), rng.uniform(-reach_deg, reach_deg, truth.shape)
        start[:, :3] = unit(np.cos(np.arccos(start[:, :3]) + np.radians(errors[:, :3])))
        start[:, 3] += errors[:, 3] / START_DEGREES_PER_MM
    else:
        start, spread = parameters_of(atlas.agent_planes), rng.uniform(1.5, max(6, reach_deg))
        errors = 0.7 * (rng.normal(0, spread, truth.shape) + rng.normal(0, spread, 4))
        start[:, :3] = Rotation.from_rotvec(errors[:, :3], degrees=True).apply(start[:, :3])
        start[:, 3] += errors[:, 3] / DEGREES_PER_MM
    grid = settings.grid(atlas.anatomy)
    state = AgentState(example.pyramid, atlas_to_world, grid, atlas.agent_planes, start)
    return Start(state, truth, step)
