import json
import re
from dataclasses import replace

import numpy as np
import pytest
import torch

from planelocalizer_training.pipeline.plan import Plan
from planelocalizer_training.q_network.network import agents_network, example_state
from planelocalizer_training.recipe import RECIPES, AgentSettings, read_table
from planelocalizer_training.study import trials
from planelocalizer_training.study.method import Method, read_methods
from planelocalizer_training.study.trials import run_trials
from PlaneLocalizerLib.cli import main
from PlaneLocalizerLib.image.pyramid import ImagePyramid
from PlaneLocalizerLib.simulation import sample

ROWS = list(read_table(RECIPES / "study" / "methods.toml"))


def test_one_command_writes_every_table_and_figure(tmp_path, smoke_cache, monkeypatch):
    # Timing a network takes an export, and seconds. The latency-aware search does it once for real.
    monkeypatch.setattr("planelocalizer_training.study.method.network_ms", lambda *_: 0.25)
    (tmp_path / "r.toml").write_text(
        'extends = "smoke"\nagents = {steps = 4}\nsearch = {steps = 2}'
    )
    options = ["-o", str(tmp_path), "--from", "fetal-brain", "--cache", smoke_cache]
    # Of the rows that differ only in their seed, one or two will do.
    rows = [name for name in ROWS if not re.search("seed|genotype [3-5]", name)]
    assert main(["study", str(tmp_path / "r.toml"), *options, "--methods", *rows]) == 0
    report = (tmp_path / "report" / "README.md").read_text()
    assert re.findall(r"## Tables? (\d)", report) == list("123467")
    assert "not run" not in report
    assert "nan" not in report
    figures = re.findall(r"\((\S+\.png)\)", report)
    assert len(figures) == 5
    assert all((tmp_path / "report" / name).exists() for name in figures)
    cases = json.loads((tmp_path / "report" / "errors.json").read_text())["cases"]

    def angle(method):
        return np.mean([e["angle_deg"] for case in cases for e in case["errors"][method].values()])

    assert f"| Registration | {angle('Registration'):.2f} ±" in report
    assert angle("SARL-WA") > 3 * angle("Registration")
    assert angle("Registration") != angle("Pose") < 10
    assert f"| Recipe, swapped slices | {angle('Recipe, swapped slices'):.2f} ±" in report
    pair = [angle(f"Random genotype {number}") for number in (1, 2)]
    assert f"| Random genotype | 2 | {np.mean(pair):.2f} | {np.ptp(pair):.2f} | 0.25 |" in report
    assert torch.load(tmp_path / "methods/Q-learning-longer/agents.checkpoint")["done"] == 20


@pytest.mark.parametrize("anatomy", ["fetal-brain", "uterus"])
def test_the_long_study_has_ten_times_the_budget_in_every_row(anatomy, tmp_path):
    recipes = f"study-{anatomy}", f"study-{anatomy}-long"
    short, long = (read_methods(Plan.from_recipe(name, tmp_path), []) for name in recipes)
    assert [method.name for method in long] == ROWS
    for one, other in zip(short, long, strict=True):
        assert other.plan.recipe.agents.steps == 10 * one.plan.recipe.agents.steps
        assert other.plan.recipe.search.steps == 10 * one.plan.recipe.search.steps
    assert len({m.search_folder for m in long if m.name.startswith("REINFORCE")}) == 3


def test_the_control_shows_the_same_agents_another_scan_where_the_organ_was_found(
    tmp_path, head, brain_model, monkeypatch
):
    seen, other = [], sample("fetal-brain", 2, 1.0)

    def roll_out(network, settings, pyramid, alignment, truth):
        seen.append(pyramid.resample(brain_model.grids["coarse"], alignment.atlas_to_world))
        return alignment.start_planes, None

    monkeypatch.setattr(trials, "_roll_out", roll_out)
    monkeypatch.setattr(Method, "trained", lambda *_: torch.nn.Identity())
    methods = read_methods(
        Plan.from_recipe("smoke", tmp_path), ["Recipe", "Recipe, swapped slices"]
    )
    assert methods[0].plan == methods[1].plan
    run_trials([lambda: head], lambda: other, brain_model.folder, methods)
    view = brain_model.atlas.fit_labels(other.labels)
    expected = ImagePyramid.of(other.volume).resample(brain_model.grids["coarse"], view)
    own, swapped = (np.corrcoef(image.ravel(), expected.ravel())[0, 1] for image in seen)
    assert own < 0.9 and swapped > 0.999


def test_agents_that_have_stopped_keep_their_last_values_in_the_trace(
    tmp_path, head, brain_model, monkeypatch
):
    monkeypatch.setattr(Method, "trained", lambda *_: torch.nn.Identity())
    monkeypatch.setattr(trials, "outputs_of", lambda _, slices, __: -np.ones((len(slices), 3, 8)))
    methods = read_methods(Plan.from_recipe("study-fetal-brain", tmp_path), ["Recipe"])
    [trial] = run_trials([lambda: head], lambda: head, brain_model.folder, methods)
    np.testing.assert_array_equal(trial.traces["Recipe"][:, 1], -np.ones((18, 3)))


def test_separate_agents_see_only_their_own_slices():
    settings = AgentSettings(
        backbone="resnet18", resnet_width=2, separate=True, collaboration="none"
    )
    slices, pose_features = example_state(settings, agents=3, batch=2).values()
    agents_network(None, settings, 3).eval()(slices.requires_grad_(), pose_features)[
        :, 1
    ].sum().backward()
    assert torch.nonzero(slices.grad.abs().sum((0, 2, 3))).ravel().tolist() == [1, 4, 7]


def test_the_papers_resnet_has_the_papers_size(tmp_path, brain_model):
    base = replace(Plan.from_recipe("paper", tmp_path), genotype=None)
    single, multiple = (m.size(brain_model.atlas) for m in read_methods(base, ["SARL", "MARL"]))
    assert single["multiply_adds"] == pytest.approx(3 * 1.82e9, rel=0.01)
    assert multiple["parameters"] == pytest.approx(12.22e6, rel=0.04)


def test_a_test_case_without_the_organ_counts_against_every_method(tmp_path, head, brain_model):
    blank = replace(head, volume=replace(head.volume, voxels=np.zeros((20, 20, 20), np.uint8)))
    methods = read_methods(Plan.from_recipe("smoke", tmp_path), ["Registration"])
    lost, found = run_trials(
        [lambda: blank, lambda: head], lambda: head, brain_model.folder, methods
    )
    assert lost.errors["Registration"]["TT"]["angle_deg"] == 90
    assert found.errors["Registration"]["TT"]["angle_deg"] < 10
    assert list(found.pictures) == ["Truth", "Registration"]
