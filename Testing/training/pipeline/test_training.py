from dataclasses import replace

import numpy as np
import pytest
import torch

from helpers import ROOT, assert_same_planes, mean_angle_deg, random_similarity
from planelocalizer_training.augmentation.remix import remix
from planelocalizer_training.augmentation.texture import with_texture
from planelocalizer_training.data.atlas_building import build_atlas
from planelocalizer_training.engine.onnx_files import load_weights
from planelocalizer_training.engine.optimization import Optimization, Run
from planelocalizer_training.pipeline.networks import build_network
from planelocalizer_training.pipeline.plan import Plan
from planelocalizer_training.pipeline.pools import training_pool
from planelocalizer_training.pipeline.provenance import describe
from planelocalizer_training.recipe import RECIPES, changed, stored_recipe
from PlaneLocalizerLib import Volume, load_model, localize
from PlaneLocalizerLib.cli import main
from PlaneLocalizerLib.datasets.case import write_case
from PlaneLocalizerLib.geometry.transforms import scale_of
from PlaneLocalizerLib.image.pyramid import ImagePyramid
from PlaneLocalizerLib.model.networks import NETWORKS, Networks
from PlaneLocalizerLib.model.store import choose_model
from PlaneLocalizerLib.simulation.head.biometry import draw_biometry
from PlaneLocalizerLib.simulation.head.shape import draw_head_shape
from PlaneLocalizerLib.simulation.uterus.shape import draw_kind, draw_uterus_shape


def test_the_command_trains_a_model_that_the_library_runs(tmp_path, head, brain_model, capsys):
    write_case(tmp_path / "data" / "one", head, brain_model.anatomy)
    train = ["train", "smoke", "-o", str(tmp_path / "run")]
    assert main([*train, "--data", str(tmp_path / "data"), "--device", "cpu"]) == 0
    model = load_model(tmp_path / "run" / "model")
    assert [source["kind"] for source in model.provenance["training_data"]] == ["simulated", "real"]
    assert len(localize(head.volume, landmarks=head.labels.landmarks, model=model).trajectory) == 9
    assert not any(str(ROOT).encode() in file.read_bytes() for file in model.folder.iterdir())
    assert main(train) == 2
    assert "holds a run with other settings" in capsys.readouterr().err


@pytest.mark.parametrize("anatomy", ["fetal-brain", "uterus"])
def test_the_exported_model_follows_the_same_trajectory_as_the_torch_one(
    anatomy, request, monkeypatch, tmp_path
):
    case = request.getfixturevalue("uterus" if anatomy == "uterus" else "head")
    model, plan = choose_model(anatomy), Plan.from_recipe(anatomy, tmp_path)
    networks = {name: build_network(plan, name, model.atlas).eval() for name in NETWORKS}
    for name, network in networks.items():
        load_weights(network, model.folder / f"{name}.onnx")

    @torch.no_grad()
    def run_in_torch(_, name, *inputs):
        outputs = networks[name](*(torch.tensor(v.copy(), dtype=torch.float32) for v in inputs))
        return [outputs.numpy()] if name == "agents" else [output.numpy() for output in outputs]

    exported = localize(case.volume, anatomy)
    monkeypatch.setattr(Networks, "run", run_in_torch)
    for ours, theirs in zip(
        exported.trajectory, localize(case.volume, anatomy).trajectory, strict=True
    ):
        assert_same_planes(ours, theirs, angle_deg=0.02, distance_mm=0.01)


def test_an_optimization_learns_and_resumes_from_its_checkpoint(tmp_path):
    images = torch.randn(8, 2, 6, 6, generator=torch.Generator().manual_seed(0))

    def train(steps):
        network = torch.nn.Conv2d(2, 2, 3, padding=1)
        optimization, taken = Optimization(network, Run(tmp_path / "c", steps, 0.05, 0, "cpu")), []
        for step in optimization.steps():
            optimization.descend((network(images) - images).square().mean())
            taken.append(step)
        return taken, (network(images) - images).square().mean()

    train(150)
    taken, error = train(152)
    assert taken == [150, 151]
    assert error < 0.05


@pytest.mark.parametrize("recipe", ["fetal-brain-partial-sweeps", "uterus-corners"])
def test_a_shipped_model_is_small_and_comes_from_the_shipped_recipe(recipe, tmp_path):
    plan = Plan.from_recipe(RECIPES / f"{recipe}.toml", tmp_path)
    model = choose_model(plan.anatomy.name)
    (tmp_path / "model").mkdir()
    described = describe(plan, model.atlas)
    described.save()
    ours = load_model(described.folder).provenance
    assert ours["genotype"] == model.provenance["genotype"]
    # The recipe names its genotype, so the settings of a search play no part in it.
    recipes = [stored_recipe(each["recipe"] | {"search": {}}) for each in (ours, model.provenance)]
    assert recipes[0] == recipes[1]
    assert sum(file.stat().st_size for file in model.folder.iterdir()) < 10e6


def test_the_atlas_of_one_shape_in_many_poses_is_that_shape(brain_model):
    rng = np.random.default_rng(0)
    shape = draw_head_shape(rng, draw_biometry(rng, 23)).labels()
    atlas = build_atlas(
        brain_model.anatomy, [shape.moved(random_similarity(rng)) for _ in range(4)]
    )
    fitted = atlas.labels.moved(atlas.fit_landmarks(shape.landmarks))
    assert_same_planes(fitted.planes, shape.planes, 0.01, 0.01)


def test_an_atlas_that_is_built_again_keeps_the_size_that_its_networks_learned():
    rng, first = np.random.default_rng(0), choose_model("uterus").atlas
    shapes = [draw_uterus_shape(rng, draw_kind(rng)).labels() for _ in range(20)]
    again = build_atlas(first.anatomy, shapes, first)
    assert scale_of(first.fit_labels(again.labels)) == pytest.approx(1, abs=0.005)


def test_further_simulated_cases_leave_the_atlas_of_the_start(tmp_path):
    plan = Plan.from_recipe("uterus-anomalies", tmp_path, start="uterus")
    data = {"simulated": 1, "strangers": 0, "voxels_per_radius": [8]}
    pool = training_pool(replace(plan, recipe=changed(plan.recipe, {"data": data})))
    np.testing.assert_array_equal(pool.atlas.labels.points, plan.start_model.atlas.labels.points)


def test_a_remix_is_a_new_scan_whose_labels_still_fit(head, brain_model):
    source = replace(head, volume=ImagePyramid.of(head.volume).volume)
    case = remix(np.random.default_rng(1), [source], brain_model.atlas, 1.0)
    assert mean_angle_deg(case.labels.planes, head.labels.planes) > 20
    assert mean_angle_deg(localize(case.volume, "fetal-brain").planes, case.labels.planes) < 4


def test_borrowed_texture_roughens_the_sector_alone(tmp_path, head, brain_model):
    write_case(tmp_path, head, brain_model.anatomy)
    flat = Volume(np.pad(np.full((30, 30, 30), 100.0), 5), np.eye(4))
    voxels = with_texture(np.random.default_rng(0), flat, tmp_path / "volume.nrrd").voxels
    assert not voxels[flat.voxels == 0].any()
    assert voxels[flat.voxels > 0].std() > 3


def test_a_model_does_not_say_ok_on_the_calibration_of_its_start(tmp_path, brain_model):
    plan = Plan.from_recipe("fetal-brain", tmp_path, start="fetal-brain")
    assert brain_model.thresholds.max_ok_score is not None
    assert describe(plan, brain_model.atlas).thresholds.max_ok_score is None
