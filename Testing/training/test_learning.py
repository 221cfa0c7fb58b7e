"""Each kind of training must lower an error by a stated factor, on a small seeded task.

The scan is a fixed random texture and the atlas is that of a released model, so neither the
simulators nor the shipped weights bear on these tests. The search's is in search/test_search.py.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from scipy.ndimage import gaussian_filter
from scipy.spatial.transform import Rotation

from helpers import RELEASED
from planelocalizer_training.data.pool import Example, jitter
from planelocalizer_training.detector.training import _new_view
from planelocalizer_training.engine.onnx_files import load_weights
from planelocalizer_training.pipeline.networks import begin, build_network, train_network
from planelocalizer_training.pipeline.plan import Plan
from planelocalizer_training.q_network.genotype import read_genotype
from planelocalizer_training.recipe import RECIPES, Recipe, changed
from planelocalizer_training.reinforcement.environment import (
    StateBatch,
    distance_deg,
    start_episode,
)
from planelocalizer_training.reinforcement.episodes import outputs_of
from planelocalizer_training.reinforcement.training import train_agents
from PlaneLocalizerLib import Volume, load_model
from PlaneLocalizerLib.agents.rollout import rollout
from PlaneLocalizerLib.geometry.transforms import apply, rotation_of, transform
from PlaneLocalizerLib.image.pyramid import ImagePyramid
from PlaneLocalizerLib.support.errors import InputError

DETECTOR = {"shape": [16, 16, 16], "width": 4, "batch": 8, "steps": 300, "learning_rate": 0.02}
AGENTS = {
    "shape": [1, 8, 8],
    "width": 2,
    "shared_cells": "R",
    "branch_cells": "",
    "collaboration": "none",
    "schedule": {"steps": 12, "first_deg": 5, "last_deg": 2},
    "batch": 64,
    "new_transitions": 12,
    "replay": 2000,
    "target_every": 25,
    "frame_deg": 0,
}


class OneScan:
    """A pool of one volume of blobs. Its labels lie `shift_mm` from the volume's centre."""

    other_anatomies = ()

    def __init__(self, shift_mm=0):
        self.atlas = load_model(RELEASED / "run" / "model").atlas
        rng, step_mm = np.random.default_rng(0), self.atlas.anatomy.size_mm / 8
        blobs = gaussian_filter(rng.normal(size=(40, 40, 40)), 2.5, mode="wrap")
        blobs = blobs + np.flip(blobs, self.atlas.anatomy.mirrors)
        voxels = np.exp(0.6 * blobs / blobs.std()).astype(np.float32)
        volume = Volume(voxels, transform(np.eye(3) * step_mm, -19.5 * step_mm))
        pose = transform(np.eye(3), shift_mm)
        self.example = Example(ImagePyramid(volume), self.atlas.labels.moved(pose), pose, None)

    def draw(self, rng):
        return self.example


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """Networks this small are slower on more."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def plan_for(pool, out, **table):
    recipe = changed(Recipe("fetal-brain"), table)
    genotype = read_genotype(RECIPES / recipe.genotype)
    return Plan(recipe, pool.atlas.anatomy, genotype, out, out / "cache")


def detector_errors_mm(plan, pool, model=None):
    """The mean errors of the organ's cells and of the landmarks, in views that are new to it."""
    detector, example = build_network(plan, "fine", pool.atlas).eval(), pool.example
    if model is not None:
        load_weights(detector, model / "fine.onnx")
    rng, grid = np.random.default_rng(1), plan.recipe.fine.grid(plan.anatomy)
    cells, errors = detector.cells.numpy().T, []
    in_organ = np.linalg.norm(cells / plan.anatomy.radii_mm, axis=1) < 1
    for _ in range(32):
        to_atlas = jitter(rng, 8, 5, 0.03)
        image = example.pyramid.resample(grid, example.atlas_to_world @ to_atlas)
        with torch.no_grad():
            found = detector(torch.tensor(image)[None, None])
        misses = (
            (found.coordinates[0].numpy().T - apply(to_atlas, cells))[in_organ],
            found.landmarks[0].numpy() - apply(np.linalg.inv(to_atlas), pool.atlas.labels.points),
        )
        errors.append([np.linalg.norm(miss, axis=1).mean() for miss in misses])
    return np.mean(errors, axis=0)


@pytest.fixture(scope="module")
def detector_plan(tmp_path_factory):
    pool = OneScan()
    plan = plan_for(pool, tmp_path_factory.mktemp("detector"), fine=DETECTOR)
    train_network(plan, "fine", pool, None)
    return plan


def test_training_halves_the_detectors_errors(detector_plan):
    plan, pool = detector_plan, OneScan()
    gain = detector_errors_mm(plan, pool) / detector_errors_mm(plan, pool, plan.out / "model")
    assert np.all(gain > 2)


def test_a_short_fine_tuning_halves_the_errors_on_a_site_that_labels_otherwise(
    detector_plan, tmp_path
):
    site, start = OneScan(shift_mm=[15, 15, 0]), detector_plan.out / "model"
    recipe = changed(detector_plan.recipe, {"fine": {"steps": 120, "later_learning_rate": 0.02}})
    plan = replace(detector_plan, recipe=recipe, out=tmp_path, start=start)
    train_network(plan, "fine", site, None)
    before, after = (detector_errors_mm(plan, site, m) for m in (start, tmp_path / "model"))
    assert np.all(before / after > 2)


def test_rolled_views_reach_a_quarter_turn_about_the_roll_axis_alone(tmp_path):
    pool, rng = OneScan(), np.random.default_rng(0)
    plan = plan_for(pool, tmp_path, fine=DETECTOR | {"rolled_share": 1, "misalignment": 0})
    view = partial(_new_view, rng, pool, None, build_network(plan, "fine", pool.atlas))
    with pytest.raises(InputError, match="roll_axis"):
        view(plan.recipe.fine)
    pool.atlas = replace(pool.atlas, anatomy=replace(pool.atlas.anatomy, roll_axis="x"))
    turns = Rotation.from_matrix([rotation_of(view(plan.recipe.fine).view) for _ in range(50)])
    x, y, z = abs(turns.as_rotvec(degrees=True)).max(axis=0)
    assert 75 < x < 100
    assert max(y, z) < 12


def agents_gain(out, **settings):
    """The planes' mean distance from the truth before a rollout, over that after it."""
    pool = OneScan()
    plan = plan_for(pool, out, agents=AGENTS | settings)
    agents, run = plan.recipe.agents, begin(plan, "agents")
    network = build_network(plan, "agents", pool.atlas)
    train_agents(network, pool, None, agents, run)

    def greedy(*state):
        return agents.schedule.greedy(outputs_of(network.eval(), *state))

    rng, steps = np.random.default_rng(1), agents.schedule.steps
    starts = [start_episode(rng, pool, agents, steps) for _ in range(32)]
    states, truth = StateBatch([s.state for s in starts]), np.array([s.truth for s in starts])
    before = distance_deg(states.parameters, truth).mean()
    list(rollout(states, greedy, agents.schedule, np.indices((steps, 32, 1))[0]))
    return before / distance_deg(states.parameters, truth).mean()


def test_reward_regression_halves_the_planes_error_from_the_slices_alone(tmp_path):
    assert agents_gain(tmp_path, steps=500, warm_share=1, bearings=False, learning_rate=0.01) > 2


@pytest.mark.parametrize("stops", [False, True])
def test_q_learning_alone_halves_the_planes_error(tmp_path, stops):
    alone = {"warm_share": 0, "guidance": 0, "schedule": AGENTS["schedule"] | {"stops": stops}}
    assert agents_gain(tmp_path, steps=400, learning_rate=0.01, **alone) > 2
