"""The agents' walk, one step at a time or to its end."""

from collections.abc import Callable, Sequence

import numpy as np

from .actions import Schedule, Walker, parameters_of
from .atlas import Atlas
from .geometry import Array, Plane, transform
from .scan import Scan, Window
from .threads import each

GROUPS = 2
"""The teams are split into groups, which can walk on a core each."""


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
        reflections, typical = atlas.reflections(), atlas.agent_planes
        views, starts = [], []
        for team in range(schedule.teams):
            zoom = 1 + 0.03 * np.sign(team - (schedule.teams - 1) / 2)
            view = frame @ reflections[team % len(reflections)] @ transform(np.eye(3) * zoom)
            planes = [
                start[name].moved(np.linalg.inv(view)).facing(plane.normal)
                for name, plane in zip(self._names, typical, strict=True)
            ]
            views.append(view)
            starts.append(parameters_of(planes))
        self._groups = [
            Walker(scan, np.array(views[n::GROUPS]), window, typical, np.array(starts[n::GROUPS]))
            for n in range(min(GROUPS, schedule.teams))
        ]

    @property
    def finished(self) -> bool:
        return self._done >= self._schedule.steps

    def states(self) -> list[Array]:
        """Every team's slices, and its bearings."""
        states = [self._state(group, self._done) for group in self._groups]
        return [np.concatenate(parts) for parts in zip(*states, strict=True)]

    def step(self, q_values: Array) -> None:
        shares = np.array_split(q_values, len(self._groups))
        for group, values in zip(self._groups, shares, strict=True):
            self._move(group, values, self._done)
        self._done += 1

    def finish(self, network: Callable[[Array, Array], Array]) -> list[dict[str, Plane]]:
        """The planes after each remaining step. It is faster than `step`, as no group waits."""
        steps, self._done = range(self._done, self._schedule.steps), self._schedule.steps

        def walk(group: Walker) -> list[Array]:
            return [self._move(group, network(*self._state(group, n)), n) for n in steps]

        return [self._mean(views) for views in zip(*each(walk, self._groups), strict=True)]

    def team_planes(self) -> dict[str, list[Plane]]:
        """Each agent's plane in the world, as every team has it."""
        views = np.concatenate([group.views for group in self._groups])
        return {name: [*map(_plane, views[:, n])] for n, name in enumerate(self._names)}

    def planes(self) -> dict[str, Plane]:
        return self._mean([group.views for group in self._groups])

    def _state(self, group: Walker, step: int) -> tuple[Array, Array]:
        return group.state(float(self._schedule.step_deg(step)))

    def _move(self, group: Walker, q_values: Array, step: int) -> Array:
        group.move_to(self._schedule.act(group.parameters, q_values.argmax(axis=2), step))
        return group.views

    def _mean(self, groups: Sequence[Array]) -> dict[str, Plane]:
        """Of all teams. Mirrored ones face the other way, and are turned round first."""
        views = np.concatenate(groups)
        alike = np.copysign(1, (views * views[0]).sum(axis=2, keepdims=True))
        alike[..., 3] = 1
        return dict(zip(self._names, map(_plane, (views * alike).mean(axis=0)), strict=True))


def _plane(view: Array) -> Plane:
    return Plane.through(view[:3, 3], view[:3, 0], view[:3, 2])
