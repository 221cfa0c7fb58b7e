import numpy as np
import pytest
import torch
from PIL import Image

from head_stills import phantom, still
from planelocalizer_training.engine.batches import batched
from planelocalizer_training.engine.optimization import Optimization, Run
from planelocalizer_training.measuring.conformal import conformal_factor
from planelocalizer_training.measuring.head import training
from planelocalizer_training.measuring.head.cases import read_cases
from planelocalizer_training.measuring.head.learning import learn
from planelocalizer_training.measuring.head.losses import losses
from planelocalizer_training.measuring.head.network import HeadNetwork
from planelocalizer_training.measuring.head.samples import draw_sample
from planelocalizer_training.measuring.head.settings import HeadRecipe, Stage
from planelocalizer_training.measuring.head.slices import slice_example
from planelocalizer_training.measuring.head.stills import read_stills
from planelocalizer_training.measuring.runs import read_settings
from planelocalizer_training.recipe import RECIPES
from PlaneLocalizerLib import InputError, measure_image
from PlaneLocalizerLib.anatomy.description import load_anatomy
from PlaneLocalizerLib.cli import main
from PlaneLocalizerLib.datasets.index import add_case
from PlaneLocalizerLib.measurements.fetal_brain.network import load_network

RECIPE = """anatomy = "fetal-brain"
batch = 2
slices = 3
held_out_fraction = 0.0
[[stages]]
steps = 2
learning_rate = 1e-5
mix = { cases = 1 }
"""


def test_training_lowers_the_losses(tmp_path):
    examples = [
        slice_example("simulated", "a", phantom().labels, name, still(name).image, still(name).grid)
        for name in ("TT", "TC")
    ]
    rng = np.random.default_rng(0)
    batch = batched([draw_sample(rng, each, True) for each in examples * 4], "cpu")
    torch.manual_seed(0)
    network = HeadNetwork(8)
    before = losses(*network(batch[0]), batch)
    stage = Stage(steps=40, learning_rate=1e-2, wide_fraction=0, mix={"simulated": 1})
    learn(Optimization(network, Run(tmp_path / "a.pt", 40, 1e-2, 0, "cpu")), examples, stage, 4)
    after = losses(*network(batch[0]), batch)
    for name in ("class", "skull", "midline", "ends"):
        assert after[name] < 0.9 * before[name], name


def test_a_site_trains_on_its_reviewed_calipers_and_can_resume(tmp_path, head, monkeypatch):
    data, out, recipe = tmp_path / "data", tmp_path / "run", tmp_path / "site.toml"
    add_case(data, head, load_anatomy("fetal-brain"), "P1", reviewed=["Vp"])
    assert {name for each in read_cases(data, 3, 0, 0) for name in each.calipers} == {"Vp"}

    recipe.write_text(RECIPE)
    command = ["train-measuring", str(recipe), "-o", str(out), "--data", str(data)]
    assert main([*command, "--from", "built-in"]) == 0
    own, built_in = (
        measure_image(still("TT").image, 0.35, network).measurements["HC"].value
        for network in (load_network(out / "network"), None)
    )
    assert own != built_in and own == pytest.approx(built_in, rel=0.05)

    monkeypatch.setattr(training, "learn", None)
    monkeypatch.setattr(training, "export", lambda *_: None)
    assert main([*command, "--from", "built-in"]) == 0
    recipe.write_text(RECIPE.replace("steps = 2", "steps = 3"))
    assert main([*command, "--from", "built-in"]) == 2


def test_a_patient_is_held_out_whole_and_calipers_find_their_image(tmp_path):
    Image.new("L", (40, 30)).save(tmp_path / "0.png")
    rows = "".join(f"{'./' * n}0.png,{n // 3},TV\n" for n in range(30))
    (tmp_path / "index.csv").write_text(f"file,group,label\n{rows}")
    table = tmp_path / "calipers.csv"
    table.write_text("file,measurement,x1,y1,x2,y2\n0.png,Vp,1,2,3,4\n0.png,CSP,,,,\n")
    examples = read_stills([tmp_path], [table], 0.5)
    assert len({(each.group, each.is_held_out) for each in examples}) == 10
    assert {each.is_held_out for each in examples} == {True, False}
    assert examples[0].calipers["Vp"].tolist() == [[1, 2], [3, 4]] and "CSP" in examples[0].absent
    table.write_text("file,measurement,x1,y1,x2,y2\nother.png,Vp,1,2,3,4\n")
    with pytest.raises(InputError, match="other.png"):
        read_stills([tmp_path], [table], 0.5)


@pytest.mark.parametrize("name", ["fetal-brain", "fetal-brain-site"])
def test_a_shipped_recipe_is_read_and_a_misspelt_key_is_named(tmp_path, name):
    path = RECIPES / "measuring" / f"{name}.toml"
    assert read_settings(path, HeadRecipe).stages[-1].mix["simulated"] > 0
    (tmp_path / "a.toml").write_text(path.read_text().replace("simulated_stills", "stils"))
    with pytest.raises(InputError, match="stils"):
        read_settings(tmp_path / "a.toml", HeadRecipe)


def test_a_conformal_factor_covers_nine_new_errors_in_ten():
    rng = np.random.default_rng(0)
    spreads = rng.uniform(1, 5, (400, 20))
    errors = rng.standard_t(3, spreads.shape) * spreads
    covered = [
        abs(e[0]) <= s[0] * conformal_factor(e[1:], s[1:])
        for e, s in zip(errors, spreads, strict=True)
    ]
    assert np.mean(covered) == pytest.approx(0.9, abs=0.03)
