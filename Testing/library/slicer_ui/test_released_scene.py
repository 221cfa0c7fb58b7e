import pytest

from helpers import RELEASED, SECOND_RELEASE
from PlaneLocalizerLib.rating.rating import read_ratings


def test_a_scene_of_the_first_release_opens_whole_and_exports(desktop, panel, page, tmp_path):
    desktop.stage.open_scene(RELEASED / "scene.mrb", tmp_path)
    desktop.wait()
    examination = panel.context.examination
    assert (examination.result.status, examination.edited()) == ("ok", ["TC"])
    assert desktop.labels() == ["TT", "TV", "TC", "MSP"]
    assert examination.given_landmarks() is None
    desktop.click(page.planes.choices["TC"])
    desktop.choose(page.raters.widget, "Ann")
    assert page.form.comment.text == "hazy"
    desktop.click(page.planes.reset)
    desktop.click(page.planes.undo)
    desktop.stage.save_and_reopen(tmp_path / "again.mrb")
    desktop.wait()

    examination = panel.context.examination
    assert examination.note.GetStorageNode() is None
    turn_deg = examination.planes()["TC"].angle_deg(examination.result.planes["TC"])
    assert turn_deg == pytest.approx(1, abs=0.01)
    desktop.chosen_path = tmp_path / "result"
    desktop.click(page.planes.export)
    ratings = [(r.rater, r.plane_name, r.comment) for r in read_ratings(tmp_path / "result")]
    assert ratings == [("Ann", "TC", "hazy"), ("Bo", "TT", "")]


def test_its_labels_are_dropped_even_if_the_module_is_not_open(desktop, tmp_path):
    desktop.leave()
    desktop.stage.open_scene(RELEASED / "scene.mrb", tmp_path)
    assert desktop.labels() == ["R", "G", "Y"]


def test_a_scene_of_the_second_release_opens_with_its_calipers(desktop, panel, page, tmp_path):
    desktop.stage.open_scene(SECOND_RELEASE / "scene.mrb", tmp_path)
    desktop.wait()
    examination = panel.context.examination
    assert desktop.labels() == ["S", "T", "C", "Curved"]
    assert (examination.edited(), page.curve.slab.value) == (["C"], 5)
    depth = examination.measurements()["depth"]
    assert depth.edited and depth.value == pytest.approx(33.67, abs=0.01)
    assert [(r.rater, r.comment) for r in examination.record.ratings] == [("Ann", "hazy")]
    assert examination.undo() == "S"
    assert examination.measurements()["depth"].value == pytest.approx(30.67, abs=0.01)
