"""Slicer's markups files (.mrk.json), for landmarks and planes."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from .anatomy import Anatomy
from .errors import InputError
from .geometry import Array, Plane
from .json_files import reading, write_json
from .labels import Labels
from .landmarks import match_landmarks

SCHEMA = (
    "https://raw.githubusercontent.com/slicer/slicer/master/Modules/Loadable/Markups/"
    "Resources/Schema/markups-schema-v1.0.3.json#"
)


def read_landmarks(path: Path, anatomy: Anatomy) -> dict[str, Array]:
    with reading(path, "a markups file"):
        markup, signs, millimetres = _read_markup(path)
        points = [
            (point.get("label", ""), signs * millimetres * point["position"])
            for point in markup["controlPoints"]
            if point.get("positionStatus", "defined") == "defined"
        ]
    return match_landmarks(points, anatomy)


def read_plane(path: Path) -> Plane:
    with reading(path, "a markups plane"):
        markup, signs, millimetres = _read_markup(path)
        x_axis = np.reshape(markup["orientation"], (3, 3))[:, 0]
        center = signs * millimetres * markup["center"]
        return Plane.through(center, signs * markup["normal"], signs * x_axis)


def write_labels(folder: Path, labels: Labels, plane_size_mm: float) -> None:
    for name, plane in labels.planes.items():
        half = plane_size_mm / 2
        _write_markup(
            folder / f"{name}.mrk.json",
            {name: plane.center},
            type="Plane",
            planeType="pointNormal",
            sizeMode="absolute",
            center=plane.center.tolist(),
            normal=plane.normal.tolist(),
            # Slicer negates the first two rows of each matrix in an LPS file, even the identity's.
            objectToBase=np.diag([-1.0, -1, 1, 1]).ravel().tolist(),
            baseToNode=plane.matrix.ravel().tolist(),
            orientation=plane.matrix[:3, :3].ravel().tolist(),
            size=[plane_size_mm, plane_size_mm, 0.0],
            planeBounds=[-half, half, -half, half],
        )
    _write_markup(folder / "landmarks.mrk.json", labels.landmarks, type="Fiducial")


def _read_markup(path: Path) -> tuple[dict[str, Any], Array, float]:
    """The first markup, the signs that make its vectors LPS, and its unit in millimetres."""
    markup = json.loads(path.read_bytes())["markups"][0]
    system, units = markup.get("coordinateSystem", "LPS"), markup.get("coordinateUnits", "mm")
    units = units if isinstance(units, str) else units[0]
    if system not in ("LPS", "RAS") or units not in ("mm", "um"):
        raise InputError(f"{path} is in {system} and {units}, not in LPS or RAS and mm or um.")
    signs = np.array([-1.0, -1, 1]) if system == "RAS" else np.ones(3)
    return markup, signs, 0.001 if units == "um" else 1.0


def _write_markup(path: Path, points: dict[str, Array], **fields: Any) -> None:
    control_points = [
        {"id": str(number), "label": name, "position": point.tolist(), "positionStatus": "defined"}
        for number, (name, point) in enumerate(points.items(), start=1)
    ]
    markup = {**fields, "coordinateSystem": "LPS", "coordinateUnits": "mm"}
    write_json(path, {"@schema": SCHEMA, "markups": [{**markup, "controlPoints": control_points}]})
