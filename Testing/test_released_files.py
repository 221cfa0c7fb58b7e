"""What users stored with an earlier release opens whole."""

import json
import shutil

import numpy as np
import pytest

from helpers import RELEASED, SECOND_RELEASE, assert_same_planes
from PlaneLocalizerLib import load_model, localize, read_result, read_worksheet
from PlaneLocalizerLib.datasets.case import read_case, read_labels
from PlaneLocalizerLib.datasets.index import read_listings
from PlaneLocalizerLib.datasets.review import true_calipers
from PlaneLocalizerLib.export.examination import open_examination
from PlaneLocalizerLib.model.store import choose_model
from PlaneLocalizerLib.rating.rating import read_ratings


def test_a_result_opens_with_its_correction_and_ratings(brain_model):
    folder = RELEASED / "results" / "head"
    result, stored = read_result(folder), json.loads((folder / "result.json").read_bytes())
    assert (result.status, result.anatomy, result.model) == ("ok", "fetal-brain", stored["model"])
    assert result.input_path == RELEASED / "scans" / "head.nrrd"
    assert len(result.trajectory) == 37
    for name, plane in stored["planes"].items():
        np.testing.assert_allclose(result.planes[name].normal, plane["normal"])
        assert result.uncertainties[name]._asdict() == plane["uncertainty"]
    assert result.edited(read_labels(folder, brain_model.anatomy).planes) == ["TC"]
    ratings = [(r.rater, r.plane_name, r.score, r.comment) for r in read_ratings(folder)]
    assert ratings == [("Ann", "TC", 0.5, "hazy"), ("Bo", "TT", 0.5, "")]


def test_a_result_that_was_not_found_keeps_its_reason():
    result = read_result(RELEASED / "results" / "blank")
    assert (result.status, result.planes) == ("not_found", {})
    assert result.reasons[0].startswith("No fetal brain was found")


def test_a_case_opens_and_fits_its_volume(brain_model):
    case = read_case(RELEASED / "dataset" / "case-0001", brain_model.anatomy)
    assert read_listings(RELEASED / "dataset")["case-0001"].patient == "P1"
    assert_same_planes(localize(case.volume, "fetal-brain").planes, case.labels.planes, 6, 2)


def test_a_sites_model_localizes_and_saves_without_loss(tmp_path, head):
    folder = shutil.copytree(RELEASED / "run" / "model", tmp_path / "model")
    model, stored = load_model(folder), json.loads((folder / "model.json").read_bytes())
    assert len(localize(head.volume, landmarks=head.labels.landmarks, model=model).trajectory) == 9
    model.save()
    saved = json.loads((folder / "model.json").read_bytes())
    assert load_model(folder).thresholds == model.thresholds
    assert saved.keys() >= stored.keys()
    assert saved["schedule"] == stored["schedule"] | {"stops": False}
    for key in ("windows", "caveat", "genotype", "training_data"):
        assert saved[key] == stored[key]
    assert saved["atlas"]["landmarks"]["genu"] == pytest.approx(
        stored["atlas"]["landmarks"]["genu"]
    )


def test_a_measured_result_opens_with_its_corrections_and_every_picture(tmp_path):
    folder = shutil.copytree(SECOND_RELEASE / "result", tmp_path / "result")
    result, sheet = read_result(folder), read_worksheet(folder)
    assert (result.status, result.edited(sheet.planes), sheet.slab_mm) == ("ok", ["C"], 5)
    assert result.measurements["depth"].value == pytest.approx(30.67, abs=0.01)
    assert [name for name, each in sheet.measurements.items() if each.edited] == ["depth"]
    values = {"depth": 33.67, "length": 72.14, "width": 42.82, "interostial": 24.37}
    assert {n: sheet.measurements[n].value for n in values} == pytest.approx(values, abs=0.01)
    assert [(r.rater, r.plane_name, r.comment) for r in read_ratings(folder)] == [
        ("Ann", "S", "hazy")
    ]
    assert list(open_examination(folder).pictures) == ["S", "T", "C", "curved"]


def test_a_measured_case_keeps_which_calipers_were_checked():
    folder = SECOND_RELEASE / "dataset" / "case-0001"
    labels = read_case(folder, choose_model("uterus").anatomy).labels
    assert len(labels.calipers) == 8 and labels.centre_line is not None
    assert list(true_calipers(folder, labels)) == ["depth"]


def test_a_model_of_the_second_release_localizes_and_saves_without_loss(tmp_path, head):
    folder = shutil.copytree(SECOND_RELEASE / "model", tmp_path / "model")
    model, stored = load_model(folder), json.loads((folder / "model.json").read_bytes())
    assert localize(head.volume, landmarks=head.labels.landmarks, model=model, measure=False).planes
    model.save()
    saved = json.loads((folder / "model.json").read_bytes())
    for key in ("windows", "schedule", "thresholds", "caveat", "genotype", "training_data"):
        assert saved[key] == stored[key]
