import json
import shutil

import pytest

from helpers import RELEASED
from PlaneLocalizerLib import load_model
from PlaneLocalizerLib.anatomy.description import load_anatomy
from PlaneLocalizerLib.confidence.features import Features
from PlaneLocalizerLib.confidence.uncertainty import Uncertainty
from PlaneLocalizerLib.model.store import choose_model


def edited(tmp_path, name, change):
    folder = shutil.copytree(RELEASED / "run" / "model", tmp_path / name)
    fields = json.loads((folder / "model.json").read_bytes())
    change(fields)
    (folder / "model.json").write_text(json.dumps(fields))
    return load_model(folder)


@pytest.mark.parametrize(
    "change",
    [
        lambda fields: fields["atlas"]["planes"]["TC"].update(center=[0, 1, 0]),
        lambda fields: fields["anatomy"]["planes"]["TC"].update(probe_up=False),
        lambda fields: fields["anatomy"].update(radii_mm=[41, 33, 31]),
        lambda fields: fields["thresholds"].update(angle_deg=9),
    ],
    ids=["atlas plane", "way up", "radii", "thresholds"],
)
def test_all_that_decides_a_result_changes_the_models_name(tmp_path, change):
    same = edited(tmp_path, "same", lambda fields: fields.update(caveat="Reworded"))
    assert same.name == load_model(RELEASED / "run" / "model").name
    assert edited(tmp_path, "changed", change).name != same.name


def test_a_first_release_calibration_keeps_its_uncertainties_and_its_limit(tmp_path):
    old = {"ok_unrest": 5, "angle_deg": 12, "offset_mm": 2, "angle_power": 3, "offset_power": 1.5}

    def calibrated(fields):
        fields["thresholds"].update(old)
        fields["calibration"] = {"runs": {"real": 20}, "folds": 0}

    thresholds = edited(tmp_path, "model", calibrated).thresholds
    features = Features(*[0] * len(Features._fields))._replace(
        fit_residual=2 / 70, roll_deg=22, spread_deg=2, departure_deg=24
    )
    uncertainty = Uncertainty.of(features, 1.2, thresholds.quantiles["TV"])
    assert uncertainty == pytest.approx((12, 2.4))
    assert thresholds.max_ok_score == pytest.approx(uncertainty.score)
    assert load_model(RELEASED / "run" / "model").thresholds.max_ok_score is None


@pytest.mark.parametrize("name", ["fetal-brain", "uterus"])
def test_a_shipped_model_has_the_shipped_description(name):
    assert json.dumps(choose_model(name).anatomy.to_json()) == json.dumps(
        load_anatomy(name).to_json()
    )
