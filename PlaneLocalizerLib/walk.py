"""The agents' walk, one step at a time."""

import numpy as np

from .actions import Walker, act, parameters_of
from .geometry import Array, Plane, mean_plane, transform
from .model import Model
from .scan import Scan

TEAMS = 4
"""Teams walk side by side, in mirrored and slightly different views. Their mean is the answer."""


class Walk:
    def __init__(self, scan: Scan, model: Model, frame: Array, start: dict[str, Plane]) -> None:
        self.model, self.done = model, 0
        atlas, reflections = model.atlas, model.atlas.reflections()
        self.walkers = []
        for team in range(TEAMS):
            zoom = transform(np.eye(3) * (0.97 if team < TEAMS / 2 else 1.03))
            view = frame @ reflections[team % len(reflections)] @ zoom
            planes = [
                start[name].moved(np.linalg.inv(view)).facing(plane.normal)
                for name, plane in zip(atlas.anatomy.agents, atlas.agent_planes, strict=True)
            ]
            window = model.windows["agents"]
            self.walkers.append(
                Walker(scan, view, window, atlas.agent_planes, parameters_of(planes))
            )

    @property
    def finished(self) -> bool:
        return self.done >= self.model.schedule.steps

    def step(self) -> None:
        step_deg = self.model.schedule.step_deg(self.done)
        slices, bearings = zip(
            *(walker.state(float(step_deg)) for walker in self.walkers), strict=True
        )
        (q_values,) = self.model.run("agents", slices=np.array(slices), bearings=np.array(bearings))
        for walker, actions in zip(self.walkers, q_values.argmax(axis=2), strict=True):
            walker.move_to(act(walker.parameters, actions, step_deg))
        self.done += 1

    def team_planes(self) -> dict[str, tuple[Plane, ...]]:
        """Each agent's plane in the world, as every team has it."""
        by_agent = zip(*(walker.planes for walker in self.walkers), strict=True)
        return dict(zip(self.model.anatomy.agents, by_agent, strict=True))

    def planes(self) -> dict[str, Plane]:
        return {name: mean_plane(planes) for name, planes in self.team_planes().items()}
