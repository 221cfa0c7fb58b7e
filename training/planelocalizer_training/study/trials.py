"""Runs every method on the same test cases, from the same alignment."""

from collections.abc import Callable, Sequence
from itertools import combinations, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from torch import nn

from PlaneLocalizerLib import load_model
from PlaneLocalizerLib.agents.actions import planes_of
from PlaneLocalizerLib.agents.ensemble import Ensemble
from PlaneLocalizerLib.alignment.align import Alignment, align
from PlaneLocalizerLib.datasets.case import Case
from PlaneLocalizerLib.geometry.plane import Plane
from PlaneLocalizerLib.geometry.transforms import Array, unit
from PlaneLocalizerLib.image.pyramid import ImagePyramid
from PlaneLocalizerLib.image.reslice import reslice
from PlaneLocalizerLib.model.model import Model

from ..evaluation.metrics import plane_errors, worst_errors
from ..recipe import AgentSettings
from ..reinforcement.environment import unaligned_pose
from ..reinforcement.episodes import outputs_of
from .method import Method
from .regression import Regression

PICTURE_PIXELS = 128
Planes = dict[str, Plane]


class Trial(NamedTuple):
    """What the report needs of one test case."""

    group: str
    is_found: bool
    relations: dict[str, dict[str, float]]
    """How the true planes differ from each other."""
    errors: dict[str, dict[str, dict[str, float]]]
    """By method, plane and metric."""
    pictures: dict[str, dict[str, Array]]
    """By plane: for "Truth", and in the first found trial of a lot for each method."""
    traces: dict[str, Array]
    """By method: each agent's SAD and best Q-value, with shape (steps, 2, agents)."""


def run_trials(
    cases: Sequence[Callable[[], Case]],
    before: Callable[[], Case],
    aligner: Path,
    methods: Sequence[Method],
) -> list[Trial]:
    """Swapped slices come from the previous case, and for the first one from `before`."""
    model, trials = load_model(aligner), list[Trial]()
    networks = [(m, m.trained(model.atlas) if m.has_network else None) for m in methods]
    for previous, case in pairwise(make() for make in (before, *cases)):
        draws_all = not any(trial.is_found for trial in trials)
        trials.append(_trial(case, previous, model, networks, draws_all))
    return trials


def in_place_of(other: Case, alignment: Alignment) -> ImagePyramid:
    """Another scan, moved so that its organ lies where the alignment has found this one."""
    to_atlas = np.linalg.inv(alignment.atlas.fit_labels(other.labels))
    return ImagePyramid.of(other.moved(alignment.atlas_to_world @ to_atlas).volume)


def _trial(
    case: Case,
    other: Case,
    model: Model,
    networks: list[tuple[Method, nn.Module | None]],
    draws_all: bool,
) -> Trial:
    pyramid, anatomy = ImagePyramid.of(case.volume), model.anatomy
    alignment, volume = align(pyramid, model), pyramid.volume
    width_mm = (alignment if isinstance(alignment, Alignment) else anatomy).field_of_view_mm
    truth = {name: case.labels.planes[name] for name in anatomy.agents}

    def pictures(planes: Planes) -> dict[str, Array]:
        shown = {name: planes[name].shown_like(true) for name, true in truth.items()}
        return {n: reslice(volume, p, width_mm, PICTURE_PIXELS).voxels[0] for n, p in shown.items()}

    relations = {
        f"{a}&{b}": plane_errors(truth[a], truth[b], volume, width_mm, turned_alike=False)
        for a, b in combinations(truth, 2)
    }
    is_found = isinstance(alignment, Alignment)
    trial = Trial(case.group, is_found, relations, {}, {"Truth": pictures(truth)}, {})
    for method, network in networks:
        if not isinstance(alignment, Alignment):
            trial.errors[method.name] = dict.fromkeys(truth, worst_errors(anatomy))
            continue
        if method.plan.recipe.localizer == "pose":
            planes = alignment.upright(alignment.pose_planes)
        elif network is None:
            planes = alignment.start_planes
        elif isinstance(network, Regression):
            planes = _regress(network, pyramid, alignment)
        else:
            settings = method.plan.recipe.agents
            seen = in_place_of(other, alignment) if method.swaps_slices else pyramid
            planes, trial.traces[method.name] = _roll_out(network, settings, seen, alignment, truth)
        trial.errors[method.name] = {
            name: plane_errors(planes[name], true, volume, width_mm) for name, true in truth.items()
        }
        if draws_all:
            trial.pictures[method.name] = pictures(planes)
    return trial


def _roll_out(
    network: nn.Module,
    settings: AgentSettings,
    pyramid: ImagePyramid,
    alignment: Alignment,
    truth: Planes,
) -> tuple[Planes, Array]:
    """The agents' planes, and their trace."""
    atlas, atlas_to_world, start = alignment.atlas, alignment.atlas_to_world, alignment.start_planes
    if not settings.aligned:
        atlas_to_world = unaligned_pose(pyramid.volume)
        start = atlas.labels.moved(atlas_to_world).planes
    best_values: list[Array] = []
    trace: list[list[Any]] = []

    def q_network(slices: Array, pose_features: Array) -> Array:
        values = outputs_of(network, slices, pose_features)
        best_values.extend(values.max(axis=2))
        return values

    grid = settings.grid(atlas.anatomy)
    agents = Ensemble(pyramid, atlas, grid, settings.schedule, q_network, atlas_to_world, start)
    for planes in agents.steps():
        sums = [sum(plane.errors(truth[name])) for name, plane in planes.items()]
        # While all agents rest, the network does not run, and its last answer stands.
        trace.append([sums, np.mean(best_values, axis=0) if best_values else trace[-1][1]])
        best_values.clear()
    return agents.trajectory[-1], np.array(trace)


def _regress(network: Regression, pyramid: ImagePyramid, alignment: Alignment) -> Planes:
    atlas, atlas_to_world = alignment.atlas, alignment.atlas_to_world
    parameters = outputs_of(network, pyramid.resample(network.grid, atlas_to_world)[None, None])[0]
    parameters[:, :3] = unit(parameters[:, :3])
    planes = (plane.moved(atlas_to_world) for plane in planes_of(parameters, atlas.agent_planes))
    return dict(zip(atlas.anatomy.agents, planes, strict=True))
