"""The built-in network, on simulated scans that it never trained on."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from helpers import random_similarity
from PlaneLocalizerLib import Volume
from PlaneLocalizerLib.anatomy.protocol import protocol_of
from PlaneLocalizerLib.datasets.case import Case
from PlaneLocalizerLib.geometry.calipers import value_of
from PlaneLocalizerLib.geometry.labels import Labels
from PlaneLocalizerLib.geometry.transforms import apply, rotation_of, transform
from PlaneLocalizerLib.image.pyramid import ImagePyramid
from PlaneLocalizerLib.measurements.uterus.curved_view import CurvedView
from PlaneLocalizerLib.measurements.uterus.measurer import Measurer
from PlaneLocalizerLib.measurements.uterus.segmentation import CAVITY, WALL
from PlaneLocalizerLib.simulation import simulate
from PlaneLocalizerLib.simulation.partial import cut_at
from PlaneLocalizerLib.simulation.physics.echo import Scanner

PROTOCOL = protocol_of("uterus")
SEED = 12
"""Its endometrium is thick, and so plain to see."""


@cache
def scanned(kind, seed=SEED):
    return simulate("uterus", seed, 0.9, scanner=Scanner(), kind=kind)


def measurer_of(case):
    found = Labels(case.labels.landmarks, case.labels.planes)
    return Measurer(ImagePyramid.of(case.volume), found, 90), found


def measure(case):
    measurer, found = measurer_of(case)
    return measurer.measure(found, PROTOCOL.measured_views).measurements


def assert_near_truth(measurements, truth, names):
    for name in names:
        true = value_of(PROTOCOL.measurements[name].kind, truth.calipers[name])
        tolerance = {"length": 6, "indentation_angle": 15}.get(name, 3)
        assert measurements[name].value == pytest.approx(true, abs=tolerance), name
        assert measurements[name].uncertainty > 0


def test_localize_measures_a_uterus_and_traces_its_cavity(uterus, uterus_result):
    assert_near_truth(uterus_result.measurements, uterus.labels, uterus.labels.calipers)
    heights_mm = CurvedView.of(uterus_result.labels).heights_mm(uterus.labels.centre_line[1:])
    assert heights_mm.max() < 1.5


@pytest.mark.parametrize(("shift_mm", "word"), [(-7, "low"), (7, "high")])
def test_a_transverse_plane_that_misses_the_horns_is_named(uterus, shift_mm, word):
    measurer, found = measurer_of(uterus)
    assert not measurer.measure(found, PROTOCOL.measured_views).reasons
    plane = found.planes["T"]
    moved = plane.moved(transform(np.eye(3), shift_mm * plane.normal))
    wrong = replace(found, planes=found.planes | {"T": moved})
    [reason] = measurer.measure(wrong, PROTOCOL.measured_views).reasons
    assert reason.text.startswith(f"T may lie too {word}")


def test_planes_whose_horns_do_not_show_are_doubted():
    measurer, found = measurer_of(scanned("septate", seed=9))
    [reason] = measurer.measure(found, PROTOCOL.measured_views).reasons
    assert reason.code == "plane_check"


@pytest.mark.parametrize("kind", ["septate", "bicornuate"])
def test_an_anomaly_is_measured(kind):
    case = scanned(kind)
    names = ["interostial", "fundal_wall", "indentation", "indentation_angle", "outer_cleft"]
    assert_near_truth(measure(case), case.labels, names)


@pytest.mark.parametrize("kind", ["septate", "bicornuate"])
def test_an_indentation_is_not_guessed_where_the_cavity_does_not_show(kind):
    indentation = measure(scanned(kind, seed=9))["indentation"]
    assert indentation.value is None
    assert "clearly enough" in indentation.reason


def test_a_scan_in_another_place_and_grey_scale_has_the_same_values():
    case = scanned("septate")
    turn = transform(rotation_of(random_similarity(np.random.default_rng(0))), [30, -80, 5])
    moved = replace(case, volume=Volume(case.volume.voxels * 7.0 - 100, case.volume.affine)).moved(
        turn
    )
    first, second = ([m.value for m in measure(each).values()] for each in (case, moved))
    assert second == pytest.approx(first, abs=0.1)


@pytest.mark.parametrize("kind", ["sac", "device"])
def test_the_endometrium_is_left_out_with_what_fills_the_cavity(kind):
    endometrium = measure(scanned(kind))["endometrium"]
    assert endometrium.value is None
    assert kind in endometrium.reason


def test_fluid_is_left_out_of_the_endometrium():
    case = scanned("fluid", seed=7)
    measurements = measure(case)
    assert len(measurements["endometrium"].points) == 4
    assert_near_truth(measurements, case.labels, ["endometrium"])


def test_what_the_sweep_misses_is_left_out_and_named():
    case = scanned("septate")
    line, (_, tip) = case.labels.centre_line, case.labels.calipers["interostial"]
    measurements = measure(cut_at(case, line[6], line[7] - line[5]))
    assert "cervix" in measurements["length"].reason
    assert_near_truth(measurements, case.labels, ["indentation"])

    outwards = tip - case.labels.calipers["interostial"].mean(axis=0)
    measurements = measure(cut_at(case, tip - 0.4 * outwards, outwards))
    for name in ("interostial", "indentation", "fundal_wall", "width"):
        assert measurements[name].value is None, name


@pytest.mark.parametrize("noise", [0, 1])
def test_nothing_is_measured_where_there_is_no_uterus(noise):
    case = scanned("septate")
    voxels = np.random.default_rng(0).rayleigh(size=case.volume.voxels.shape) * noise
    measurements = measure(Case(Volume(voxels, case.volume.affine), case.labels))
    assert [name for name, each in measurements.items() if each.value is not None] == []


def test_the_segmentation_lies_in_place_and_a_dragged_line_is_used():
    case = scanned("septate", seed=7)
    measurer, found = measurer_of(case)
    labelled, landmarks = measurer.segmentation(), case.labels.landmarks
    septum = (landmarks["horn_1"] + landmarks["horn_2"]) / 2
    below = landmarks["cavity_fundus"] + 0.3 * (landmarks["cavity_fundus"] - septum)
    outside = 2 * landmarks["wall_fundus"] - septum
    index = apply(np.linalg.inv(labelled.affine), [septum, below, outside])
    assert labelled.nearest(list(index.T)).tolist() == [WALL, CAVITY, 0]

    line = case.labels.centre_line[:7]
    findings = measurer.measure(replace(found, centre_line=line), ["S"])
    assert set(findings.measurements) == {"endometrium", "length", "depth"}
    assert findings.measurements["length"].value == pytest.approx(value_of("path", line))
