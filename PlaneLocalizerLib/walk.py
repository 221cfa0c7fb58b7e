"""The agents' walk, one step at a time."""

import numpy as np

from .actions import Schedule, Walker, parameters_of
from .atlas import Atlas
from .geometry import Array, Plane, transform
from .scan import Scan, Window


class Walk:
    """Hand `states` to the agents' network, and its Q-values to `step`, until it is finished."""

    def __init__(
        self,
        scan: Scan,
        atlas: Atlas,
        window: Window,
        schedule: Schedule,
        frame: Array,
        start: dict[str, Plane],
    ) -> None:
        self._names, self._schedule, self._done = atlas.anatomy.agents, schedule, 0
        reflections = atlas.reflections()
        views, starts = [], []
        for team in range(schedule.teams):
            zoom = 1 + 0.03 * np.sign(team - (schedule.teams - 1) / 2)
            view = frame @ reflections[team % len(reflections)] @ transform(np.eye(3) * zoom)
            planes = [
                start[name].moved(np.linalg.inv(view)).facing(plane.normal)
                for name, plane in zip(self._names, atlas.agent_planes, strict=True)
            ]
            views.append(view)
            starts.append(parameters_of(planes))
        self._walker = Walker(scan, np.array(views), window, atlas.agent_planes, np.array(starts))

    @property
    def finished(self) -> bool:
        return self._done >= self._schedule.steps

    def states(self) -> tuple[Array, Array]:
        """Every team's slices, and its bearings."""
        return self._walker.state(float(self._schedule.step_deg(self._done)))

    def step(self, q_values: Array) -> None:
        actions = q_values.argmax(axis=2)
        self._walker.move_to(self._schedule.act(self._walker.parameters, actions, self._done))
        self._done += 1

    def team_planes(self) -> dict[str, list[Plane]]:
        """Each agent's plane in the world, as every team has it."""
        by_agent = zip(self._names, self._walker.views.swapaxes(0, 1), strict=True)
        return {name: [_plane(view) for view in views] for name, views in by_agent}

    def planes(self) -> dict[str, Plane]:
        """The teams' mean. Mirrored teams face the other way, and are turned round first."""
        views = self._walker.views
        alike = np.copysign(1, (views * views[0]).sum(axis=2, keepdims=True))
        alike[..., 3] = 1
        return dict(zip(self._names, map(_plane, (views * alike).mean(axis=0)), strict=True))


def _plane(view: Array) -> Plane:
    return Plane.through(view[:3, 3], view[:3, 0], view[:3, 2])
