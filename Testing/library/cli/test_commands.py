import json
import tomllib

import numpy as np
import pytest
import SimpleITK as sitk
from PIL import Image

from helpers import ROOT, assert_same_planes
from PlaneLocalizerLib import InputError, read_result
from PlaneLocalizerLib.cli import main
from PlaneLocalizerLib.datasets.case import read_labels, write_case


@pytest.fixture
def case(tmp_path, head, brain_model):
    write_case(tmp_path / "case", head, brain_model.anatomy)
    return tmp_path / "case"


def run(*volumes, out, options=()):
    return main(
        ["localize", *map(str, (*volumes, "--anatomy", "fetal-brain", "-o", out, *options))]
    )


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_localize_writes_a_whole_result(tmp_path, case, head_result, brain_model):
    out = tmp_path / "out"
    assert run(case / "volume.nrrd", out=out) == 0
    result = read_result(out)
    assert_same_planes(result.planes, head_result.planes)
    assert_same_planes(read_labels(out, brain_model.anatomy).planes, result.planes, 1e-3, 1e-6)
    assert json.loads((out / "result.json").read_text())["input"]["path"] == "../case/volume.nrrd"
    assert result.input_path == (case / "volume.nrrd").resolve()
    assert Image.open(out / "overview.png").width == 4 * Image.open(out / "TT.png").width
    for name, plane in result.planes.items():
        image = sitk.ReadImage(out / f"{name}.nrrd")
        middle = image.TransformContinuousIndexToPhysicalPoint((np.array(image.GetSize()) - 1) / 2)
        np.testing.assert_allclose(middle, plane.center, atol=1e-4)
        bare = Image.open(out / "slices" / f"{name}.png").resize(image.GetSize()[:2])
        pixels = sitk.GetArrayFromImage(image).ravel(), np.ravel(bare)
        assert np.corrcoef(*pixels)[0, 1] > 0.98


def test_a_second_run_keeps_corrections_and_another_input_is_refused(tmp_path, case, capsys):
    out = tmp_path / "out"
    run(case / "volume.nrrd", out=out)
    (out / "TT.mrk.json").write_text("corrected")
    before = contents(out)
    assert run(case / "volume.nrrd", out=out) == 0
    assert (
        run(case / "volume.nrrd", out=out, options=["--landmarks", case / "landmarks.mrk.json"])
        == 2
    )
    assert "another volume or other landmarks" in capsys.readouterr().err
    assert contents(out) == before


def test_a_cases_labels_are_not_overwritten(case):
    before = (case / "TT.mrk.json").read_bytes()
    assert run(case / "volume.nrrd", out=case) == 2
    assert (case / "TT.mrk.json").read_bytes() == before


def test_no_header_field_reaches_an_output(tmp_path, case, capsys):
    image = sitk.ReadImage(case / "volume.nrrd")
    image.SetMetaData("PatientName", "Roe^Jane")
    sitk.WriteImage(image, tmp_path / "scan.nrrd")
    assert b"Roe^Jane" in (tmp_path / "scan.nrrd").read_bytes()
    run(tmp_path / "scan.nrrd", out=tmp_path / "out")
    assert not any(b"Roe^Jane" in data for data in contents(tmp_path / "out").values())
    assert "Roe" not in "".join(capsys.readouterr())


def test_the_version_is_the_packages(capsys):
    with pytest.raises(SystemExit):
        main(["--version"])
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert capsys.readouterr().out == f"planelocalizer {project['version']}\n"


def test_an_unknown_anatomy_is_bad_input(tmp_path, capsys):
    assert main(["localize", "a.nrrd", "--anatomy", "heart", "-o", str(tmp_path)]) == 2
    assert "Unknown anatomy 'heart'" in capsys.readouterr().err


def test_a_result_of_a_newer_release_is_refused(tmp_path):
    (tmp_path / "result.json").write_text('{"format_version": 99}')
    with pytest.raises(InputError, match="newer PlaneLocalizer"):
        read_result(tmp_path)


def test_simulated_cases_can_be_evaluated(tmp_path):
    data, report = str(tmp_path / "data"), tmp_path / "errors.json"
    simulate = ["simulate", "--anatomy", "uterus", "-o", data, "-n", "2", "--spacing", "1"]
    assert main(simulate) == 0
    assert main(simulate) == 2
    assert (
        main(["evaluate", data, "--anatomy", "uterus", "--landmark-noise", "0", "-o", str(report)])
        == 0
    )
    summary = json.loads(report.read_text())["summary"]
    assert summary["runs"] == sum(group["runs"] for group in summary["groups"].values()) == 2
    assert summary["landmarks_mm"]["horn_1"]["max"] == 0
    assert 0 < summary["planes"]["mean"]["angle_deg"]["mean"] < 10
