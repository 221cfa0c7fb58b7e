import gc
import tracemalloc
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from helpers import assert_same_planes, mean_angle_deg
from PlaneLocalizerLib import InputError, Localization, Volume, localize, read_volume
from PlaneLocalizerLib.datasets.case import read_case
from PlaneLocalizerLib.geometry.transforms import transform
from PlaneLocalizerLib.model.store import choose_model
from PlaneLocalizerLib.simulation import sample


def assert_upright(result, case):
    for name, truth in case.labels.planes.items():
        assert result.planes[name].x_axis @ truth.x_axis > np.cos(np.radians(10)), name
    crown = case.labels.landmarks["splenium"] - case.labels.landmarks["vermis"]
    assert result.planes["MSP"].y_axis @ crown > 0


def test_an_unseen_simulated_head_is_localized_and_shown_upright(head, head_result):
    assert head_result.status == "ok"
    assert_same_planes(head_result.planes, head.labels.planes, angle_deg=6, distance_mm=2)
    assert_upright(head_result, head)
    assert all(head_result.planes[name].y_axis @ head.beam < 0 for name in ("TT", "TV", "TC"))
    assert np.linalg.norm(head_result.labels.points - head.labels.points, axis=1).max() < 4


@pytest.mark.parametrize("week", ["21w", "23w", "25w"])
def test_a_real_training_head_is_localized_in_any_pose(real_data, brain_model, week):
    case = read_case(real_data / "fetal-heads" / week, brain_model.anatomy)
    rng = np.random.default_rng(int(week[:2]))
    linear = Rotation.random(rng=rng).as_matrix() * -rng.uniform(0.8, 1.35)
    case = case.moved(transform(linear, rng.normal(0, 50, 3)))
    result = localize(case.volume, "fetal-brain")
    assert result.status == "ok"
    assert mean_angle_deg(result.planes, case.labels.planes) < 4.9
    assert_upright(result, case)
    # In these files the probe lies at the first slice.
    assert result.planes["TV"].y_axis @ case.volume.affine[:3, 0] < 0


@pytest.mark.parametrize("outside", [np.nan, -1000, 0.5])
def test_grey_scale_and_background_do_not_matter(head, head_result, outside):
    voxels = np.where(head.volume.voxels > 0, head.volume.voxels / 255, outside).astype(np.float32)
    result = localize(Volume(voxels, head.volume.affine), "fetal-brain")
    assert_same_planes(result.planes, head_result.planes)


def test_axis_order_and_margins_do_not_matter(head, head_result):
    voxels = np.pad(head.volume.voxels, 61).transpose(2, 0, 1)
    affine = (head.volume.affine @ transform(np.eye(3), -61))[:, [2, 0, 1, 3]]
    assert_same_planes(localize(Volume(voxels, affine), "fetal-brain").planes, head_result.planes)


def test_given_landmarks_decide_the_start_and_the_agents_correct_it(head, brain_model):
    sideways = head.labels.planes["MSP"].normal
    given = head.labels.landmarks | {"vermis": head.labels.landmarks["vermis"] + 6 * sideways}
    result = localize(head.volume, "fetal-brain", landmarks=given)
    np.testing.assert_array_equal(result.labels.points, list(given.values()))
    fitted = brain_model.atlas.labels.moved(brain_model.atlas.fit_landmarks(given)).planes
    assert_same_planes(result.start_planes, fitted, 1e-3, 1e-6)
    assert mean_angle_deg(result.start_planes, head.labels.planes) > 10
    assert mean_angle_deg(result.planes, head.labels.planes) < 4
    assert_upright(result, head)


def test_a_landmark_outside_the_volume_is_named(head):
    with pytest.raises(InputError, match="'genu' lies outside"):
        localize(head.volume, "fetal-brain", head.labels.landmarks | {"genu": [900, 0, 0]})


@pytest.mark.parametrize("count", [1, 36])
def test_stepping_gives_the_same_walk_as_one_call(head, head_result, brain_model, count):
    run = Localization(head.volume, "fetal-brain")
    for number, planes in enumerate(islice(run.steps(), count), start=1):
        assert_same_planes(planes, head_result.trajectory[number], 1e-3, 1e-6)
    result = run.result()
    assert len(result.trajectory) == brain_model.schedule.steps + 1
    assert_same_planes(result.planes, head_result.planes, 1e-3, 1e-6)


@pytest.mark.parametrize("anatomy", ["fetal-brain", "uterus"])
@pytest.mark.parametrize("spread", [0, 40])
def test_a_blank_volume_and_noise_show_no_planes(anatomy, spread):
    voxels = np.random.default_rng(0).normal(100, spread, (90, 90, 90))
    result = localize(Volume(voxels, np.eye(4)), anatomy)
    assert (result.status, result.planes) == ("not_found", {})


def test_a_blank_volume_with_landmarks_gets_doubtful_planes(head):
    blank = Volume(np.zeros_like(head.volume.voxels), head.volume.affine)
    result = localize(blank, "fetal-brain", head.labels.landmarks)
    assert result.status == "uncertain"
    assert all(np.isfinite(plane.matrix).all() for plane in result.planes.values())


def test_a_real_scan_of_a_spine_phantom_is_no_head(real_data):
    volume = read_volume(real_data / "not-anatomy/spine-phantom.mha")
    assert localize(volume, "fetal-brain").status == "not_found"


def test_a_model_loads_once_and_must_match_the_anatomy(brain_model):
    assert choose_model(None, brain_model.folder) is choose_model("fetal-brain")
    with pytest.raises(InputError, match="not for 'uterus'"):
        choose_model("uterus", brain_model)


@pytest.mark.parametrize("name", ["S", "T", "C"])
def test_each_plane_of_an_unseen_simulated_uterus_is_near(uterus, uterus_result, name):
    found, truth = uterus_result.planes[name], uterus.labels.planes[name]
    assert found.angle_deg(truth) < 7
    assert abs(found.height_mm(truth.center)) < 2


def test_a_transverse_plane_that_the_agents_leave_off_is_moved_to_the_horns():
    case, model = sample("uterus", 7, 0.7), choose_model("uterus")
    truth, run = case.labels.planes, Localization(case.volume, model=model)
    *_, left = run.steps()
    result = run.result(measure=False)
    assert left["T"].errors(truth["T"])[1] > 2
    assert_same_planes(result.planes, truth, angle_deg=7, distance_mm=2)
    assert_same_planes(result.planes, result.trajectory[-1], 1e-3, 1e-6)
    assert_same_planes(result.planes, run.result().planes, 1e-3, 1e-6)

    run.model = replace(model, adjusts_planes=False)
    assert_same_planes(run.result().planes, left, 1e-3, 1e-6)
    assert run.model.name != model.name


def test_an_unseen_simulated_uterus_is_localized_and_shown_upright(uterus, uterus_result):
    planes, points = uterus_result.planes, uterus.labels.landmarks
    truth = uterus.labels.planes
    assert list(planes) == list(truth)
    assert mean_angle_deg(planes, truth) < 3.5
    assert np.mean([abs(planes[name].height_mm(truth[name].center)) for name in truth]) < 1.2
    fundus = points["wall_fundus"] - uterus.labels.center
    assert planes["C"].y_axis @ fundus > 0.95 * np.linalg.norm(fundus)
    assert planes["S"].x_axis @ fundus < -0.95 * np.linalg.norm(fundus)
    assert planes["S"].y_axis @ uterus.beam < 0
    assert planes["T"].y_axis @ uterus.beam < 0
    assert uterus_result.caveat == "This model has seen only simulated scans."


@pytest.mark.parametrize("blank", [False, True])
def test_swapping_the_horns_changes_nothing(uterus, blank):
    points = uterus.labels.landmarks
    swapped = points | {"horn_1": points["horn_2"], "horn_2": points["horn_1"]}
    volume = Volume(uterus.volume.voxels * (not blank), uterus.volume.affine)
    first, second = (localize(volume, "uterus", given) for given in (points, swapped))
    for name, plane in first.planes.items():
        np.testing.assert_allclose(second.planes[name].matrix, plane.matrix, atol=1e-6)


def test_the_image_corrects_the_tilt_that_the_uterine_landmarks_leave_open(uterus):
    points, truth = uterus.labels.landmarks, uterus.labels.planes
    given = points | {"wall_fundus": points["wall_fundus"] + 6 * truth["C"].normal}
    assert mean_angle_deg(localize(uterus.volume, "uterus", given).start_planes, truth) < 7


def test_a_run_frees_its_arrays_without_the_garbage_collector(head, head_result):
    gc.disable()
    tracemalloc.start()
    try:
        localize(head.volume, "fetal-brain")
        kept = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
        gc.enable()
    assert kept < head.volume.voxels.size / 4
