"""The way of a scan: landmarks, the fit to the atlas, the agents' walk, and upright planes."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from .alignment import GivenLandmarks, align, given_landmarks
from .confidence import Uncertainty, size_is_plausible, unrest, unrest_reason
from .detection import beam_direction, rolled_back
from .geometry import Array, Plane, scale_of
from .model import Model, choose_model
from .result import Result, Status, input_hash
from .scan import Scan
from .volume import Volume
from .walk import Walk

SURE_BEAM = 0.15


def localize(
    volume: Volume,
    anatomy: str | Path | None = None,
    landmarks: GivenLandmarks | None = None,
    model: Model | str | Path | None = None,
) -> Result:
    """Find an anatomy's standard planes.

    `landmarks` maps names to LPS millimetres, or is a markups file; without it they are detected.
    `model` replaces the shipped model, and makes `anatomy` unnecessary.
    """
    return Localization(volume, anatomy, landmarks, model).result()


class Localization:
    """`localize`, one step of the agents at a time. Making one finds the start."""

    def __init__(
        self,
        volume: Volume,
        anatomy: str | Path | None = None,
        landmarks: GivenLandmarks | None = None,
        model: Model | str | Path | None = None,
    ) -> None:
        self.volume, self.model = volume, choose_model(anatomy, model)
        self._given, self._notes = given_landmarks(landmarks, volume, self.model.anatomy)
        with ThreadPoolExecutor(1) as beside:
            self._hash = beside.submit(input_hash, volume, self._given)
            self.scan, atlas = Scan.of(volume), self.model.atlas
        self.pose, self.reasons = align(self.scan, self.model, self._given)
        self.landmarks = {} if self.pose is None else self.pose.landmarks
        self.start_planes: dict[str, Plane] = {}
        self.trajectory: list[dict[str, Plane]] = []
        """The agents' planes at the start and after every step so far."""
        self.frame = np.eye(4)
        """Atlas to world. It centres and turns the pictures."""
        self._walk: Walk | None = None
        if self.pose is None:
            return

        frame, self._beam = self.pose.frame, np.zeros(3)
        if self.scan.has_sector:
            self._beam = beam_direction(self.scan, self.model, frame)
        # Where front and back cannot be told either, the probe's side decides the handedness.
        self.frame = min(
            (frame @ turn for turn in atlas.half_turns()), key=lambda f: f[:3, 1] @ self._beam
        )
        self._posed = atlas.labels.moved(self.frame).planes
        first, second = (
            atlas.labels.moved(f).planes for f in rolled_back(self.scan, self.model, frame)
        )
        self._slack_deg = {name: first[name].angle_deg(second[name]) for name in first}
        self._facings = {name: self._facing(name, plane) for name, plane in self._posed.items()}
        start = atlas.labels.moved(atlas.fit_landmarks(self.landmarks, self.frame)).planes
        self.start_planes = {name: self._upright(name, plane) for name, plane in start.items()}
        window, schedule = self.model.windows["agents"], self.model.schedule
        self._walk = Walk(self.scan, atlas, window, schedule, self.frame, start)
        self.trajectory.append({name: self.start_planes[name] for name in atlas.anatomy.agents})

    @property
    def found(self) -> bool:
        return self.pose is not None

    @property
    def field_of_view_mm(self) -> float:
        """The side of a square picture that holds the organ."""
        return 2.6 * self.model.anatomy.size_mm * scale_of(self.frame)

    def steps(self) -> Iterator[dict[str, Plane]]:
        """Take the remaining steps, and yield the agents' planes after each."""
        while self._walk is not None and not self._walk.finished:
            self._walk.step(self._q_values(*self._walk.states()))
            self._record(self._walk.planes())
            yield self.trajectory[-1]

    def finish(self) -> tuple[dict[str, Plane], dict[str, float]]:
        """Take the remaining steps, and return every plane and its unrest."""
        if self._walk is None or self.pose is None:
            return {}, {}
        for planes in self._walk.finish(self._q_values):
            self._record(planes)
        posed, teams, doubt = self._posed, self._walk.team_planes(), self.pose.doubt
        planes = {n: self._upright(n, p) for n, p in posed.items()} | self.trajectory[-1]
        return planes, {
            name: unrest(doubt, self._slack_deg[name], plane, teams.get(name, [plane]), posed[name])
            for name, plane in planes.items()
        }

    def result(self) -> Result:
        (planes, unrests), thresholds = self.finish(), self.model.thresholds
        restless = [name for name, value in unrests.items() if value > thresholds.ok_unrest]
        reasons = [*self.reasons, unrest_reason(restless)] if restless else self.reasons
        status: Status = "not_found" if not planes else "uncertain" if reasons else "ok"
        return Result(
            anatomy=self.model.anatomy.name,
            model=self.model.name,
            input_path=self.volume.path,
            input_hash=self._hash.result(),
            status=status,
            reasons=reasons,
            notes=self._notes,
            caveat=self.model.caveat,
            landmarks=self.landmarks,
            landmarks_given=self._given is not None,
            start_planes=self.start_planes,
            planes=planes,
            uncertainties={
                n: Uncertainty.of(u, self.frame, thresholds) for n, u in unrests.items()
            },
            field_of_view_mm=self.field_of_view_mm,
            size_is_plausible=size_is_plausible(self.frame),
            trajectory=self.trajectory,
        )

    def _q_values(self, slices: Array, bearings: Array) -> Array:
        return self.model.run("agents", slices=slices, bearings=bearings)[0]

    def _record(self, planes: dict[str, Plane]) -> None:
        self.trajectory.append({name: self._upright(name, plane) for name, plane in planes.items()})

    def _upright(self, name: str, plane: Plane) -> Plane:
        """The plane, centred on the organ and turned as the clinic shows it."""
        normal, right = plane.facing(self._facings[name]).normal, self._posed[name].x_axis
        return Plane.through(plane.center, normal, right).centred_on(self.frame[:3, 3])

    def _facing(self, name: str, posed: Plane) -> Array:
        is_flipped = (
            self.model.anatomy.planes[name].probe_up and posed.y_axis @ self._beam > SURE_BEAM
        )
        return -posed.normal if is_flipped else posed.normal
