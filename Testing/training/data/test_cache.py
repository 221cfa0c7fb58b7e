import shutil

import numpy as np

from planelocalizer_training.data import cache
from planelocalizer_training.engine.workers import Workers
from planelocalizer_training.recipe import DataSettings
from PlaneLocalizerLib import simulation
from PlaneLocalizerLib.anatomy.description import load_anatomy


def test_cases_are_simulated_anew_once_the_simulator_changes(tmp_path, brain_model, monkeypatch):
    source = shutil.copytree(simulation.__path__[0], tmp_path / "simulation")
    monkeypatch.setattr(simulation, "__path__", [str(source)])
    monkeypatch.setattr(cache, "_generators", cache._generators.__wrapped__)
    data = DataSettings(voxels_per_radius=[10])
    cases = cache.Cache(tmp_path, brain_model.anatomy, data, 0, Workers(1))
    first = cases.simulated("train", 1, [])
    assert cases.simulated("train", 1, []) == first
    with (source / "physics" / "echo.py").open("a") as file:
        file.write("GAIN = 2")
    assert cases.simulated("train", 1, []) != first


def test_cases_are_of_the_kinds_that_the_recipe_asks_for(tmp_path):
    def horns_apart_mm(kinds):
        data = DataSettings(kinds=kinds, voxels_per_radius=[8])
        cases = cache.Cache(tmp_path, load_anatomy("uterus"), data, 0, Workers(1))
        landmarks = cache.load(*cases.simulated("train", 1, [])).labels.landmarks
        return np.linalg.norm(landmarks["horn_1"] - landmarks["horn_2"])

    assert horns_apart_mm({"unicornuate": 1}) < 14 < horns_apart_mm({"bicornuate": 1})


def test_kinds_are_drawn_as_often_as_the_recipe_says():
    data, rng = DataSettings(kinds={"normal": 3, "septate": 1}), np.random.default_rng(0)
    drawn = [data.draw_kind(rng) for _ in range(1000)]
    assert set(drawn) == {"normal", "septate"}
    assert 700 < drawn.count("normal") < 800
