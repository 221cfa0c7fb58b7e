"""The agents' walk, one step at a time."""

import numpy as np

from .actions import Schedule, Walker, parameters_of
from .atlas import Atlas
from .geometry import Array, Plane, mean_plane, transform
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
        self._walkers = []
        for team in range(schedule.teams):
            zoom = 1 + 0.03 * np.sign(team - (schedule.teams - 1) / 2)
            view = frame @ reflections[team % len(reflections)] @ transform(np.eye(3) * zoom)
            planes = [
                start[name].moved(np.linalg.inv(view)).facing(plane.normal)
                for name, plane in zip(self._names, atlas.agent_planes, strict=True)
            ]
            self._walkers.append(
                Walker(scan, view, window, atlas.agent_planes, parameters_of(planes))
            )

    @property
    def finished(self) -> bool:
        return self._done >= self._schedule.steps

    def states(self) -> tuple[Array, Array]:
        """Every team's slices, and its bearings."""
        step_deg = float(self._schedule.step_deg(self._done))
        slices, bearings = zip(*(walker.state(step_deg) for walker in self._walkers), strict=True)
        return np.array(slices), np.array(bearings)

    def step(self, q_values: Array) -> None:
        for walker, actions in zip(self._walkers, q_values.argmax(axis=2), strict=True):
            walker.move_to(self._schedule.act(walker.parameters, actions, self._done))
        self._done += 1

    def team_planes(self) -> dict[str, tuple[Plane, ...]]:
        """Each agent's plane in the world, as every team has it."""
        by_agent = zip(*(walker.planes for walker in self._walkers), strict=True)
        return dict(zip(self._names, by_agent, strict=True))

    def planes(self) -> dict[str, Plane]:
        return {name: mean_plane(planes) for name, planes in self.team_planes().items()}
