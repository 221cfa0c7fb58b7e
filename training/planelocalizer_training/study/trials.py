"""Runs every method on the same test cases, from the same alignment."""

from collections.abc import Callable, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from PlaneLocalizerLib import Localization, load_model
from PlaneLocalizerLib.actions import planes_of
from PlaneLocalizerLib.atlas import Atlas
from PlaneLocalizerLib.case import Case
from PlaneLocalizerLib.geometry import Array, Plane, unit
from PlaneLocalizerLib.pictures import reslice
from PlaneLocalizerLib.scan import Scan
from PlaneLocalizerLib.walk import Walk

from ..environment import unaligned_frame
from ..episodes import outputs_of
from ..metrics import plane_errors
from .method import Method
from .regression import Regression

PICTURE_PIXELS = 128


class Trial(NamedTuple):
    """What the report needs of one test case."""

    group: str
    relations: dict[str, dict[str, float]]
    """How the true planes differ from each other."""
    errors: dict[str, dict[str, dict[str, float]]]
    """By method, plane and metric."""
    pictures: dict[str, dict[str, Array]]
    """By plane, for "Truth", and in the first trial of a lot for each method."""
    traces: dict[str, Array]
    """By method: each agent's SAD and best Q-value, with shape (steps, 2, agents)."""


class _Aligned(NamedTuple):
    case: Case
    scan: Scan
    found: Localization


def run_trials(
    cases: Sequence[Callable[[], Case]], aligner: Path, methods: Sequence[Method]
) -> list[Trial]:
    """The cases walk together, as one batch. Those in which no organ is found are left out."""
    model, aligned = load_model(aligner), []
    for case in (make() for make in cases):
        if (found := Localization(case.volume, model=model)).start_planes:
            aligned.append(_Aligned(case, Scan.of(case.volume), found))
    trials = [_begin(item, model.atlas) for item in aligned]
    for method in methods if aligned else ():
        outcomes = _localize(method, aligned, model.atlas)
        for trial, item, (planes, trace) in zip(trials, aligned, outcomes, strict=True):
            truth, volume, width_mm = item.case.labels.planes, item.scan.volume, _width(item)
            trial.errors[method.name] = {
                name: plane_errors(planes[name], truth[name], volume, width_mm)
                for name in model.anatomy.agents
            }
            if trial is trials[0]:
                trial.pictures[method.name] = _pictures(item, planes, model.atlas)
            if trace:
                trial.traces[method.name] = np.array(trace)
    return trials


def _width(item: _Aligned) -> float:
    return item.found.field_of_view_mm


def _begin(item: _Aligned, atlas: Atlas) -> Trial:
    truth, volume = item.case.labels.planes, item.scan.volume
    relations = {}
    for first, second in combinations(atlas.anatomy.agents, 2):
        relations[f"{first}&{second}"] = plane_errors(
            truth[first], truth[second], volume, _width(item), turned_alike=False
        )
    return Trial(item.case.group, relations, {}, {"Truth": _pictures(item, truth, atlas)}, {})


def _pictures(item: _Aligned, planes: dict[str, Plane], atlas: Atlas) -> dict[str, Array]:
    truth = item.case.labels.planes
    shown = {name: planes[name].shown_like(truth[name]) for name in atlas.anatomy.agents}
    return {
        name: reslice(item.scan.volume, plane, _width(item), PICTURE_PIXELS).voxels[0]
        for name, plane in shown.items()
    }


def _localize(
    method: Method, aligned: Sequence[_Aligned], atlas: Atlas
) -> list[tuple[dict[str, Plane], list[Any]]]:
    if not method.has_network:
        return [(item.found.start_planes, []) for item in aligned]
    network, settings = method.trained(atlas), method.training.recipe.agents
    if isinstance(network, Regression):
        return [(_regress(network, item, atlas), []) for item in aligned]

    window, walks = settings.window(atlas.anatomy), []
    for item in aligned:
        frame, start = item.found.frame, item.found.start_planes
        if not settings.aligned:
            frame = unaligned_frame(item.case.volume)
            start = atlas.labels.moved(frame).planes
        walks.append(Walk(item.scan, atlas, window, settings.schedule, frame, start))
    traces: list[list[Any]] = [[] for _ in walks]
    while not walks[0].finished:
        states = map(np.concatenate, zip(*(walk.states() for walk in walks), strict=True))
        all_values = np.split(outputs_of(network, *states), len(walks))
        for walk, q_values in zip(walks, all_values, strict=True):
            walk.step(q_values)
        truth = aligned[0].case.labels.planes
        sums = [
            plane.angle_deg(truth[name]) + abs(plane.height_mm(truth[name].center))
            for name, plane in walks[0].planes().items()
        ]
        traces[0].append([sums, all_values[0].max(axis=2).mean(axis=0)])
    return [(walk.planes(), trace) for walk, trace in zip(walks, traces, strict=True)]


def _regress(network: Regression, item: _Aligned, atlas: Atlas) -> dict[str, Plane]:
    image = item.scan.look(network.window, item.found.frame)
    parameters = outputs_of(network, image[None, None])[0]
    parameters[:, :3] = unit(parameters[:, :3])
    planes = [plane.moved(item.found.frame) for plane in planes_of(parameters, atlas.agent_planes)]
    return dict(zip(atlas.anatomy.agents, planes, strict=True))
