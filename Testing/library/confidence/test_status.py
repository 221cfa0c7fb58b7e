from dataclasses import replace

import numpy as np
import pytest

from helpers import assert_same_planes
from PlaneLocalizerLib import InputError, Localization, Volume, localize, read_volume
from PlaneLocalizerLib.alignment import pose_search
from PlaneLocalizerLib.alignment.prediction import fine_pose
from PlaneLocalizerLib.export.examination import examination_of
from PlaneLocalizerLib.geometry.transforms import (
    fit_similarity,
    grid_points,
    scale_of,
    transform,
    unit,
)
from PlaneLocalizerLib.image.pyramid import ImagePyramid
from PlaneLocalizerLib.model.store import choose_model
from PlaneLocalizerLib.simulation import simulate
from PlaneLocalizerLib.simulation.partial import cut_at


def test_every_plane_has_an_uncertainty(head_result):
    assert list(head_result.uncertainties) == list(head_result.planes)
    assert all(
        1 < u.angle_deg < 10 and 0 < u.offset_mm < 3 for u in head_result.uncertainties.values()
    )


def test_a_missing_cerebellum_is_named(head):
    points = head.labels.landmarks
    down = unit(points["vermis"] - head.labels.center)
    heights = np.tensordot(down, grid_points(head.volume.affine, head.volume.voxels.shape), 1)
    cut = Volume(head.volume.voxels * (heights < down @ points["vermis"] - 5), head.volume.affine)
    result = localize(cut, "fetal-brain")
    assert result.status == "uncertain"
    assert result.reasons[0].startswith("The cerebellum lies outside the sweep")


@pytest.mark.parametrize("factor", [0.3, 2.5])
def test_a_wrong_spacing_gives_the_right_planes_a_warning_and_no_scale_bar(
    head, head_result, brain_model, factor
):
    zoom = transform(np.eye(3) * factor)
    volume, anatomy = head.moved(zoom).volume, brain_model.anatomy
    result = localize(volume, "fetal-brain")
    assert_same_planes(result.labels.moved(np.linalg.inv(zoom)).planes, head_result.planes)
    assert result.status == "uncertain"
    assert "younger or older than 16 to 38 weeks, or the spacing is wrong" in result.reasons[0]
    for each, scan, has_scale in ((head_result, head.volume, True), (result, volume, False)):
        pictures = examination_of(each, anatomy, each.worksheet(anatomy), scan).pictures
        assert pictures["TT"].has_scale == has_scale


def test_a_uterus_with_a_deep_narrow_cavity_has_its_roll_doubted(uterus):
    narrow = simulate("uterus", 90081, 0.7, kind="unicornuate")
    result, features = Localization(narrow.volume, "uterus").result_and_features()
    _, usual = Localization(uterus.volume, "uterus").result_and_features()
    assert "unclear_planes" in result.reason_codes
    assert features["C"].roll_rivalry > 1.5 * usual["C"].roll_rivalry
    assert features["T"].roll_rivalry == pytest.approx(0)


def test_a_cavity_without_its_cervix_is_not_taken_by_the_wrong_corner():
    case = simulate("uterus", 100213, 0.7)
    down = case.labels.center - case.labels.planes["T"].center
    result = localize(cut_at(case, case.labels.center + 0.6 * down, down).volume, "uterus")
    assert_same_planes(result.planes, case.labels.planes, 15, 5)
    assert result.status == "uncertain"


def test_the_confusable_turns_lead_back_from_a_horn_taken_for_the_cervix(uterus):
    model, labels = choose_model("uterus"), uterus.labels
    true = model.atlas.fit_labels(labels)
    isthmus = 2 * labels.center - labels.planes["T"].center
    corners = np.array([labels.landmarks["horn_1"], labels.landmarks["horn_2"], isthmus])
    wrong = fit_similarity(corners, np.roll(corners, 1, axis=0)) @ true
    turned = [wrong @ turn for turn in pose_search.confusable_turns(model.anatomy)]
    best = min(turned, key=lambda view: model.atlas.turn_deg(true, view))
    assert model.atlas.turn_deg(true, best) < 15
    assert np.linalg.norm((best - true)[:3, 3]) < 6


def test_a_pose_that_fits_as_well_as_usual_is_spared_the_exhaustive_search(uterus, monkeypatch):
    model, pyramid, passes = choose_model("uterus"), ImagePyramid.of(uterus.volume), []
    monkeypatch.setattr(pose_search, "fine_pose", lambda *a: passes.append(a) or fine_pose(*a))
    settings, counts = replace(pose_search.SETTINGS, exhaustive_above=0), []
    for thresholds in (model.thresholds, replace(model.thresholds, usual_fit_residual=0)):
        passes.clear()
        pose_search.search_pose(pyramid, replace(model, thresholds=thresholds), settings)
        counts.append(len(passes))
    assert counts[0] < 30 < counts[1]


def test_the_other_anatomy_is_not_found(head, uterus):
    assert localize(head.volume, "uterus").status == "not_found"
    assert localize(uterus.volume, "fetal-brain").status == "not_found"


@pytest.mark.parametrize("week", ["21w", "23w", "25w"])
def test_a_real_head_is_named_when_the_uterus_was_chosen(real_data, week):
    result = localize(read_volume(real_data / "fetal-heads" / week / "volume.nrrd"), "uterus")
    assert result.status == "not_found"
    assert result.reasons[0].startswith("This looks like a fetal brain")


@pytest.mark.parametrize("blank", [False, True])
def test_swapped_landmarks_are_named(head, blank):
    points = head.labels.landmarks
    swapped = points | {"genu": points["splenium"], "splenium": points["genu"]}
    volume = Volume(head.volume.voxels * (not blank), head.volume.affine)
    with pytest.raises(InputError, match="'genu' and 'splenium' seem to be swapped"):
        localize(volume, "fetal-brain", swapped)


def test_landmarks_that_contradict_the_image_are_kept_and_flagged(head):
    points = head.labels.landmarks
    above = 2 * points["splenium"] - points["vermis"]
    result = localize(head.volume, "fetal-brain", points | {"vermis": above})
    assert result.status == "uncertain"
    assert "above all vermis" in result.reasons[0]
    assert result.planes
    np.testing.assert_array_equal(result.landmarks["vermis"], above)


def test_default_names_are_taken_in_order_and_the_result_says_so(head):
    result = localize(
        head.volume, "fetal-brain", {f"F-{n + 1}": p for n, p in enumerate(head.labels.points)}
    )
    np.testing.assert_array_equal(result.landmarks["vermis"], head.labels.landmarks["vermis"])
    assert result.status == "ok"
    assert "order genu, splenium, vermis" in result.notes[0]


def test_a_missing_cervix_is_named_although_every_landmark_is_in_view(uterus):
    down = -uterus.labels.planes["T"].normal
    result = localize(cut_at(uterus, uterus.labels.center + 17 * down, down).volume, "uterus")
    assert (result.status, result.reason_codes[0]) == ("uncertain", "structure_not_visible")
    assert result.reasons[0].startswith("The cervix lies outside the sweep")


def test_a_cavum_in_full_shadow_is_named(head):
    points = np.moveaxis(grid_points(head.volume.affine, head.volume.voxels.shape), 0, -1)
    aside_mm = np.linalg.norm(np.cross(points - head.labels.landmarks["genu"], head.beam), axis=-1)
    voxels = np.ceil(head.volume.voxels * np.where(aside_mm < 11, 0.1, 1))
    result = localize(Volume(voxels, head.volume.affine), "fetal-brain")
    assert result.status == "uncertain"
    assert result.reasons[0].startswith("The cavum lies outside the sweep, or in a full shadow")


@pytest.mark.parametrize("name", ["genu", "splenium", "vermis"])
def test_one_landmark_that_the_image_contradicts_is_named(head, name):
    points = head.labels.landmarks
    moved = points | {name: points[name] + 12 * head.labels.planes["MSP"].normal}
    result = localize(head.volume, "fetal-brain", moved)
    assert (result.status, result.reason_codes) == ("uncertain", ["landmark_mismatch"])
    assert result.reasons[0].endswith(f"above all {name}.")


@pytest.mark.parametrize(("moved", "other"), [("horn_1", "horn_2"), ("horn_2", "horn_1")])
@pytest.mark.parametrize("side", ["horn_1", "horn_2"])
def test_a_contradicted_horn_is_called_by_the_users_name_for_it(uterus, moved, other, side):
    points = uterus.labels.landmarks
    opposite = "horn_2" if side == "horn_1" else "horn_1"
    horns = {moved: points[side] + 12 * uterus.labels.planes["C"].normal, other: points[opposite]}
    assert localize(uterus.volume, "uterus", points | horns).reasons[0].endswith(f"all {moved}.")


def test_a_model_without_a_calibration_of_its_own_never_says_ok(head, brain_model):
    thresholds = replace(brain_model.thresholds, max_ok_score=None)
    result = localize(head.volume, model=replace(brain_model, thresholds=thresholds))
    assert (result.status, result.reason_codes) == ("uncertain", ["not_calibrated"])


def test_a_shipped_anatomy_does_not_exclude_a_users_own_inside_it(head, brain_model):
    atlas = replace(brain_model.atlas, anatomy=replace(brain_model.anatomy, name="fossa"))
    residual = Localization(head.volume, "fetal-brain").alignment.pose.fit_residual
    barely = replace(brain_model.thresholds, max_fit_residual=1.05 * residual)
    assert localize(head.volume, model=replace(brain_model, atlas=atlas, thresholds=barely)).planes


@pytest.mark.parametrize(("anatomy", "scale"), [("fetal-brain", 1.62), ("uterus", 1.65)])
def test_a_large_organ_of_a_usual_size_is_measured(head, uterus, anatomy, scale):
    """Such are a head of 37 weeks, and a uterus with a sac."""
    case = head if anatomy == "fetal-brain" else uterus
    now = scale_of(Localization(case.volume, anatomy).alignment.atlas_to_world)
    result = localize(case.moved(transform(np.eye(3) * scale / now)).volume, anatomy)
    assert result.size_is_plausible
    assert any(each.value for each in result.measurements.values())
