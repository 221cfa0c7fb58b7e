"""Strategies and checks that several test files share."""

import os
from pathlib import Path

import numpy as np
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from PlaneLocalizerLib.geometry.plane import Plane
from PlaneLocalizerLib.geometry.transforms import transform

ROOT = Path(__file__).resolve().parent.parent
RELEASED = ROOT / "Testing" / "released" / "0.1.0"
SECOND_RELEASE = RELEASED.with_name("0.2.0")


def child_environment():
    return os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), str(ROOT / "training")])}


generators = st.integers(0, 2**32 - 1).map(np.random.default_rng)


def random_similarity(rng):
    rotation = Rotation.random(rng=rng).as_matrix()
    return transform(rotation * rng.uniform(0.5, 2), rng.normal(0, 50, 3))


def random_plane(rng):
    return Plane.through(rng.normal(0, 50, 3), rng.normal(size=3), rng.normal(size=3))


similarities = generators.map(random_similarity)
planes = generators.map(random_plane)


def assert_same_planes(found, expected, angle_deg=1.0, distance_mm=0.5):
    assert list(found) == list(expected)
    for name, plane in expected.items():
        assert found[name].angle_deg(plane) < angle_deg, name
        assert abs(found[name].height_mm(plane.center)) < distance_mm, name


def mean_angle_deg(found, truth):
    return np.mean([found[name].angle_deg(plane) for name, plane in truth.items()])
