import json

import pytest

from PlaneLocalizerLib import InputError
from PlaneLocalizerLib.anatomy.description import Anatomy, load_anatomy

KIDNEY = {
    "format_version": 1,
    "name": "kidney",
    "title": "Kidney",
    "radii_mm": [55, 25, 28],
    "landmarks": {"upper": "Upper pole", "lower": "Lower pole", "hilum": "Hilum"},
    "planes": {"Long": {"title": "Longitudinal"}},
    "reference_plane": "Long",
}


def loaded(tmp_path, **changes):
    (tmp_path / "a.json").write_text(json.dumps(KIDNEY | changes))
    return load_anatomy(tmp_path / "a.json")


@pytest.mark.parametrize(
    ("key", "value"),
    [
        *(
            ("radii_mm", r)
            for r in ([55, float("nan"), 28], [55, None, 28], None, [55, 0, 28], [5])
        ),
        ("reference_plane", "Short"),
        ("mirror_axes", ["x"]),
        ("pairs", [["upper", "side"]]),
        ("landmark_weights", {"upper": -1}),
        ("confusable_pivot_mm", [9, 0]),
        ("radius_mm", 3),
    ],
)
def test_an_impossible_value_or_an_unknown_key_is_named(tmp_path, key, value):
    with pytest.raises(InputError, match=f"not an anatomy description.*'{key}'"):
        loaded(tmp_path, **{key: value})


def test_only_version_1_infers_a_roll_axis_from_two_mirrors(tmp_path):
    old, new = (loaded(tmp_path, mirror_axes=["y", "z"], format_version=n) for n in (1, 2))
    assert (old.roll_axis, len(old.confusable_turns_deg)) == ("x", 2)
    assert (new.roll_axis, len(new.confusable_turns_deg)) == (None, 0)
    assert Anatomy.from_json(new.to_json()) == new
