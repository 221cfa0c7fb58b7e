"""The way of a scan: landmarks, the fit to the atlas, the agents' walk, and upright planes."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from .detection import beam_direction, detect, refine
from .errors import InputError
from .geometry import Array, Plane, scale_of
from .landmarks import match_landmarks
from .markups import read_landmarks
from .model import Model, choose_model
from .pose import Pose
from .result import Result, Status, Uncertainty, input_hash
from .scan import Scan
from .volume import Volume
from .walk import Walk

GivenLandmarks = Mapping[str, ArrayLike] | str | Path

# Doubt and distances are shares of the organ's longest radius.
UNCERTAIN_DOUBT = 0.13
NOT_FOUND_DOUBT = 0.25
NOT_FOUND_COVERAGE = 0.3
LANDMARKS_AGREE = 0.25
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
        self.status: Status = "ok"
        self.reasons: list[str] = []
        self.start_planes: dict[str, Plane] = {}
        self.trajectory: list[dict[str, Plane]] = []
        """The agents' planes at the start and after every step so far."""
        self._given = None if landmarks is None else self._checked(landmarks)
        self.landmarks = self._given or {}
        self._walk: Walk | None = None
        self.frame = np.eye(4)
        """Atlas to world. It centres and turns the pictures."""

        scan, atlas = Scan.of(volume), self.model.atlas
        frame = self._find_frame(scan)
        if frame is None:
            self.status = "not_found"
            self.reasons = [
                f"No {atlas.anatomy.title.lower()} was found in this volume. "
                "If it is there, place the landmarks by hand."
            ]
            return
        self._beam = beam_direction(scan, self.model, frame) if scan.has_sector else np.zeros(3)
        # Where front and back cannot be told either, the probe's side decides the handedness.
        self.frame = min(
            (frame @ turn for turn in atlas.half_turns()), key=lambda f: f[:3, 1] @ self._beam
        )
        start = atlas.labels.moved(atlas.fit_landmarks(self.landmarks, self.frame)).planes
        self.start_planes = {name: self._upright(name, plane) for name, plane in start.items()}
        window = self.model.windows["agents"]
        self._walk = Walk(scan, atlas, window, self.model.schedule, self.frame, start)
        self.trajectory.append({name: self.start_planes[name] for name in atlas.anatomy.agents})

    @property
    def field_of_view_mm(self) -> float:
        """The side of a square picture that holds the organ."""
        return 2.6 * self.model.anatomy.size_mm * scale_of(self.frame)

    def steps(self) -> Iterator[dict[str, Plane]]:
        """Take the remaining steps, and yield the agents' planes after each."""
        while self._walk is not None and not self._walk.finished:
            slices, bearings = self._walk.states()
            self._walk.step(*self.model.run("agents", slices=slices, bearings=bearings))
            self.trajectory.append({n: self._upright(n, p) for n, p in self._walk.planes().items()})
            yield self.trajectory[-1]

    def result(self) -> Result:
        """Finish the walk."""
        for _ in self.steps():
            pass
        planes, uncertainties = {}, {}
        if self._walk is not None:
            posed = self.model.atlas.labels.moved(self.frame).planes
            planes = {n: self._upright(n, p) for n, p in posed.items()} | self.trajectory[-1]
            for name, teams in self._walk.team_planes().items():
                uncertainties[name] = Uncertainty.spread_of(teams, planes[name])
        return Result(
            anatomy=self.model.anatomy.name,
            model=self.model.name,
            input_path=self.volume.path,
            input_hash=input_hash(self.volume, self._given),
            status=self.status,
            reasons=self.reasons,
            caveat=self.model.caveat,
            landmarks=self.landmarks,
            landmarks_given=self._given is not None,
            start_planes=self.start_planes,
            planes=planes,
            uncertainties=uncertainties,
            field_of_view_mm=self.field_of_view_mm,
            trajectory=self.trajectory,
        )

    def _checked(self, landmarks: GivenLandmarks) -> dict[str, Array]:
        if isinstance(landmarks, str | Path):
            points = read_landmarks(Path(landmarks), self.model.anatomy)
        else:
            points = match_landmarks(landmarks.items(), self.model.anatomy)
        for name, point in points.items():
            if not self.volume.contains(point):
                raise InputError(f"The landmark '{name}' lies outside the volume.")
        return points

    def _find_frame(self, scan: Scan) -> Array | None:
        """The organ's pose, from the image. It never contradicts given landmarks."""
        model = self.model
        pose = None if scan.is_blank else detect(scan, model)
        if self._given is not None:
            ordered = dict(self._given)
            for pair in model.anatomy.pairs:  # So that swapping a pair changes nothing.
                ordered.update(
                    zip(pair, sorted((ordered[n] for n in pair), key=tuple), strict=True)
                )
            fitted = model.atlas.fit_landmarks(ordered)
            if not self._agrees(pose) and not self._agrees(pose := refine(scan, model, fitted)):
                self._doubt("The image does not match the landmarks. Check their names and places.")
                return fitted
        if pose is None or not self._is_organ(pose):
            return None
        self.landmarks = self._given or pose.landmarks
        if pose.doubt_mm > UNCERTAIN_DOUBT * model.anatomy.size_mm:
            self._doubt("The anatomy is hard to recognize in this volume. Check the planes.")
        return pose.frame

    def _is_organ(self, pose: Pose) -> bool:
        most_mm = NOT_FOUND_DOUBT * self.model.anatomy.size_mm
        return pose.doubt_mm < most_mm and pose.coverage > NOT_FOUND_COVERAGE

    def _agrees(self, pose: Pose | None) -> bool:
        if pose is None or not self._is_organ(pose):
            return False
        given, found = (
            np.array([*self.model.atlas.landmarks_from(points, pose.frame).values()])
            for points in (self.landmarks, pose.landmarks)
        )
        apart_mm = np.linalg.norm(given - found, axis=1).mean()
        return bool(apart_mm < LANDMARKS_AGREE * self.model.anatomy.size_mm)

    def _doubt(self, reason: str) -> None:
        self.status = "uncertain"
        self.reasons.append(reason)

    def _upright(self, name: str, plane: Plane) -> Plane:
        """The plane, centred on the organ and turned as the clinic shows it."""
        typical = self.model.atlas.labels.planes[name].moved(self.frame)
        normal = plane.facing(typical.normal).normal
        if self.model.anatomy.planes[name].probe_up and typical.y_axis @ self._beam > SURE_BEAM:
            normal = -normal
        return Plane.through(plane.center, normal, typical.x_axis).centred_on(self.frame[:3, 3])
