"""Episodes for the agents: where they start, and what each action earns."""

import numpy as np
from scipy.spatial.transform import Rotation

from PlaneLocalizerLib.actions import ACTIONS, DEGREES_PER_MM, Walker, act, parameters_of
from PlaneLocalizerLib.geometry import Array

from .pool import Pool, jitter
from .recipe import AgentSettings

SOFTNESS_DEG = 4.0
"""Within about this distance of the target, the gain grows with the error."""


def distance_deg(parameters: Array, truth: Array) -> Array:
    """The Euclidean distance between planes' parameters, with the offset weighed as an angle."""
    return np.linalg.norm((parameters - truth) * [*[np.degrees(1)] * 3, DEGREES_PER_MM], axis=-1)


def rewards(parameters: Array, truth: Array, step_deg: Array, kind: str) -> Array:
    """The reward of every action, with shape (episodes, agents, actions)."""
    parameters, truth, step = parameters[:, :, None], truth[:, :, None], step_deg[:, None, None]
    before = distance_deg(parameters, truth)
    after = distance_deg(act(parameters, np.arange(len(ACTIONS)), step), truth)
    if kind == "sign":
        return np.sign(np.round(before - after, 9))
    return (np.hypot(before, SOFTNESS_DEG) - np.hypot(after, SOFTNESS_DEG)) / step


def start_episode(
    rng: np.random.Generator, pool: Pool, settings: AgentSettings
) -> tuple[Walker, Array, int]:
    """A team of agents, their true planes, and the step of the schedule that they start at."""
    atlas, example, schedule = pool.atlas, pool.draw(rng), settings.schedule
    reflections, spread = atlas.reflections(), rng.uniform(0.4, 1.5)
    frame = example.frame @ reflections[rng.integers(len(reflections))]
    frame = frame @ jitter(
        rng, settings.frame_deg * spread, settings.frame_deg * spread * 0.4, 0.05
    )
    planes = atlas.seen_from(example.labels, frame).planes
    truth = parameters_of([planes[name] for name in atlas.anatomy.agents])

    # Starts lie round the atlas's planes. Round the true ones, they would give the answer away.
    step = int(rng.integers(max(1, schedule.steps - settings.episode_steps + 1)))
    reach = settings.start_deg * schedule.step_deg(step) / schedule.first_deg
    spread_deg = rng.uniform(1.5, max(6, float(reach)))
    start = parameters_of(atlas.agent_planes)
    errors = rng.normal(0, spread_deg, (len(start), 4)) * 0.7 + rng.normal(0, spread_deg, 4) * 0.7
    start[:, :3] = Rotation.from_rotvec(errors[:, :3], degrees=True).apply(start[:, :3])
    start[:, 3] += errors[:, 3] / DEGREES_PER_MM
    window = settings.window(atlas.anatomy)
    return Walker(example.scan, frame, window, atlas.agent_planes, start), truth, step
