import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given

from helpers import generators, planes, random_similarity
from PlaneLocalizerLib import InputError, Volume, read_volume
from PlaneLocalizerLib.geometry.transforms import apply, centred_grid, grid_points
from PlaneLocalizerLib.image.reslice import reslice
from PlaneLocalizerLib.io.itk import write_volume


def ramp(slope, grid, shape):
    return Volume(np.tensordot(slope, grid_points(grid, shape), 1).astype(np.float32), grid)


@pytest.mark.parametrize("suffix", [".nrrd", ".nii.gz", ".mha"])
@given(rng=generators)
def test_a_file_puts_each_voxel_where_itk_does(tmp_path_factory, suffix, rng):
    path = tmp_path_factory.getbasetemp() / f"volume{suffix}"
    affine = random_similarity(rng) @ np.diag([*rng.uniform(0.5, 2, 3), 1])
    volume = Volume(rng.integers(0, 255, (16, 17, 18), dtype=np.uint8), affine)
    write_volume(path, volume)
    back, image = read_volume(path), sitk.ReadImage(path)
    np.testing.assert_array_equal(back.voxels, volume.voxels)
    np.testing.assert_allclose(back.affine, affine, atol=1e-3)
    index = image.TransformPhysicalPointToIndex(apply(affine, [3, 5, 7]).tolist())
    assert image[index] == volume.voxels[3, 5, 7]


@given(generators)
def test_shrinking_keeps_values_in_their_place(rng):
    slope = rng.normal(size=3)
    small = ramp(slope, random_similarity(rng), (9, 10, 11)).shrunk(rng.integers(1, 4, 3).tolist())
    np.testing.assert_allclose(
        small.voxels, ramp(slope, small.affine, small.voxels.shape).voxels, atol=1e-3
    )


@given(generators)
def test_bytes_shrink_exactly_as_other_numbers_do(rng):
    voxels, factors = rng.integers(200, 256, (18, 17, 16), np.uint8), rng.integers(1, 9, 3).tolist()
    first, second = (Volume(v, np.eye(4)).shrunk(factors) for v in (voxels, voxels.astype(float)))
    np.testing.assert_array_equal(first.voxels, second.voxels)


@given(planes)
def test_a_reslice_has_x_to_the_right_and_y_up(plane):
    grid = centred_grid((20, 20, 20), 40)
    right, up = (
        reslice(ramp(a, grid, (20, 20, 20)), plane, 8, 4).voxels[0]
        for a in (plane.x_axis, plane.y_axis)
    )
    np.testing.assert_allclose(np.diff(right, axis=1), 2, atol=1e-3)
    np.testing.assert_allclose(np.diff(up, axis=0), -2, atol=1e-3)


def test_spacing_replaces_the_headers_in_the_files_axis_order(tmp_path):
    sitk.WriteImage(sitk.Image(16, 20, 24, sitk.sitkUInt8), tmp_path / "a.nrrd")
    volume = read_volume(tmp_path / "a.nrrd", spacing=[0.2, 0.3, 0.4])
    assert dict(zip(volume.voxels.shape, volume.spacing_mm, strict=True)) == pytest.approx(
        {16: 0.2, 20: 0.3, 24: 0.4}
    )
    with pytest.raises(InputError, match="positive"):
        read_volume(tmp_path / "a.nrrd", spacing=0)


def test_a_4d_file_needs_a_frame(tmp_path):
    frames = [sitk.Image(16, 16, 16, sitk.sitkInt16) + value for value in (5, 9)]
    sitk.WriteImage(sitk.JoinSeries(frames), tmp_path / "a.nii.gz")
    with pytest.raises(InputError, match="--frame 0 to 1"):
        read_volume(tmp_path / "a.nii.gz")
    assert read_volume(tmp_path / "a.nii.gz", frame=1).voxels.min() == 9


def test_a_real_dicom_series_reads_as_its_nrrd_copy(real_data):
    series = read_volume(real_data / "dicom-series/23w")
    copy = read_volume(real_data / "fetal-heads/23w/volume.nrrd")
    np.testing.assert_array_equal(series.voxels, copy.voxels)
    np.testing.assert_allclose(series.affine, copy.affine, atol=1e-4)
