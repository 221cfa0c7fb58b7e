"""The way of a scan: alignment, the agents' rollout, confidence, measurements, the result."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from .agents.ensemble import Ensemble
from .alignment.align import Alignment, NotFound, align
from .alignment.checks import size_is_plausible
from .alignment.given_landmarks import GivenLandmarks, given_landmarks
from .confidence.features import Features, uncertainty_features
from .confidence.status import plane_reasons, status_of
from .confidence.uncertainty import Uncertainty
from .geometry.plane import Plane
from .geometry.transforms import scale_of
from .image.pyramid import ImagePyramid
from .image.volume import Volume
from .io.volumes import read_volume
from .measurements.measurement import Measurer
from .model.model import Model
from .model.store import choose_model
from .results.fingerprint import Fingerprint, input_hashes_in_version_1, is_same_place
from .results.measuring import adjusted, measured, measurer_for
from .results.result import Result
from .support.errors import InputError
from .support.reasons import Reason
from .support.threads import each


def localize(
    volume: Volume | str | Path,
    anatomy: str | Path | None = None,
    landmarks: GivenLandmarks | None = None,
    model: Model | str | Path | None = None,
    spacing: float | Sequence[float] | None = None,
    frame: int | None = None,
    measure: bool = True,
) -> Result:
    """Find and measure an anatomy's standard planes in a volume, or in a file or DICOM folder.

    `landmarks` maps names to LPS millimetres, or is a markups file; without it they are detected.
    `model` replaces the shipped model, and makes `anatomy` unnecessary.
    `spacing` and `frame` are those of `read_volume`, and the result records them.
    Without `measure`, the result has no measurements, no further views and no check of its planes.
    """
    return Localization(volume, anatomy, landmarks, model, spacing, frame).result(measure)


class Localization:
    """`localize`, stage by stage. Making one only checks the input: each stage runs when its
    outcome is first asked for."""

    def __init__(
        self,
        volume: Volume | str | Path,
        anatomy: str | Path | None = None,
        landmarks: GivenLandmarks | None = None,
        model: Model | str | Path | None = None,
        spacing: float | Sequence[float] | None = None,
        frame: int | None = None,
    ) -> None:
        if isinstance(volume, Volume) and (spacing is not None or frame is not None):
            raise InputError("`spacing` and `frame` say how to read a file. Give a path with them.")
        self._spacing = None if spacing is None else np.atleast_1d(spacing).astype(float).tolist()
        self._frame = frame
        self.model = choose_model(anatomy, model)
        self.volume = volume if isinstance(volume, Volume) else read_volume(volume, spacing, frame)
        self._given, self._notes = given_landmarks(landmarks, self.volume, self.model.anatomy)
        self._ensemble: Ensemble | None = None
        self.measurer: Measurer | None = None
        """The one that has measured the result. It can measure corrected planes too."""

    @property
    def pyramid(self) -> ImagePyramid:
        return self._prepared[0]

    @cached_property
    def alignment(self) -> Alignment | NotFound:
        return align(self.pyramid, self.model, self._given)

    def steps(self) -> Iterator[dict[str, Plane]]:
        """Take the remaining steps, and yield the agents' planes after each."""
        if isinstance(alignment := self.alignment, Alignment):
            yield from map(alignment.upright, self._agents(alignment).steps())

    def result(self, measure: bool = True) -> Result:
        """Take the remaining steps, judge the planes, and measure them."""
        result, model = self.result_and_features()[0], self.model
        if measure or model.adjusts_planes:
            self.measurer = measurer_for(result, model.anatomy, self.pyramid)
        if model.adjusts_planes:
            result = adjusted(result, self.measurer)
        return measured(result, model.anatomy, self.measurer) if measure else result

    def would_give(self, stored: Result) -> bool:
        """Whether a result is of this scan, these landmarks and this model. No stage runs."""
        if not self.model.is_named(stored.model):
            return False
        if stored.fingerprint is None:
            return stored.input_hash in input_hashes_in_version_1(self.volume, self._given)
        given = (
            np.array([*(each or {}).values()]) for each in (self._given, stored.given_landmarks)
        )
        return is_same_place(*given) and stored.is_of(self.volume)

    def result_and_features(self) -> tuple[Result, dict[str, Features]]:
        """The result as the agents leave it, and the features that a calibration needs."""
        alignment, thresholds = self.alignment, self.model.thresholds
        if isinstance(alignment, NotFound):
            return self._result({}, alignment.reasons), {}

        agents = self._agents(alignment)
        list(agents.steps(at_once=True))
        trajectory = [alignment.upright(planes) for planes in agents.trajectory]
        planes = alignment.upright(alignment.pose_planes) | trajectory[-1]

        features = uncertainty_features(
            self.pyramid, self.model, alignment, planes, agents.members()
        )
        scale, quantiles = scale_of(alignment.atlas_to_world), thresholds.quantiles
        uncertainties = {n: Uncertainty.of(f, scale, quantiles.get(n)) for n, f in features.items()}
        reasons = alignment.reasons + plane_reasons(uncertainties, thresholds)

        return replace(
            self._result(planes, reasons),
            landmarks=alignment.pose.landmarks,
            start_planes=alignment.start_planes,
            uncertainties=uncertainties,
            field_of_view_mm=alignment.field_of_view_mm,
            size_is_plausible=size_is_plausible(self.model.anatomy, alignment.atlas_to_world),
            trajectory=trajectory,
        ), features

    @cached_property
    def _prepared(self) -> list[Any]:
        """The image pyramid and the fingerprint, which each read every voxel, side by side."""
        return each(lambda kind: kind.of(self.volume), [ImagePyramid, Fingerprint])

    def _agents(self, alignment: Alignment) -> Ensemble:
        model = self.model
        self._ensemble = self._ensemble or Ensemble(
            self.pyramid,
            model.atlas,
            model.grids["agents"],
            model.schedule,
            model.networks.q_values,
            alignment.atlas_to_world,
            alignment.start_planes,
        )
        return self._ensemble

    def _result(self, planes: dict[str, Plane], reasons: list[Reason]) -> Result:
        fingerprint = self._prepared[1]
        return Result(
            anatomy=self.model.anatomy.name,
            model=self.model.name,
            input_path=self.volume.path,
            input_hash=fingerprint.input_hash(self._given),
            fingerprint=fingerprint,
            status=status_of(bool(planes), reasons),
            reasons=[reason.text for reason in reasons],
            reason_codes=[reason.code for reason in reasons],
            notes=[*self.volume.notes, *self._notes],
            caveat=self.model.caveat,
            landmarks_given=self._given is not None,
            field_of_view_mm=self.model.anatomy.field_of_view_mm,
            planes=planes,
            input_spacing=self._spacing,
            input_frame=self._frame,
        )
