import numpy as np
from hypothesis import given
from scipy import ndimage

from helpers import generators, random_similarity
from PlaneLocalizerLib import Volume
from PlaneLocalizerLib.geometry.transforms import centred_grid, grid_points, transform


@given(generators)
def test_resampling_agrees_with_scipy_for_any_layout_and_type(rng):
    voxels = rng.uniform(0, 250, rng.integers(2, 40, 3)).astype(
        rng.choice(["u1", "i2", "f4", "f8"])
    )
    voxels = voxels.transpose(rng.permutation(3))[:: rng.choice([1, -1])]
    shape = rng.choice([1, 7, 50], 3).tolist()
    turns = [transform(random_similarity(rng)[:3, :3], np.divide(voxels.shape, 2)) for _ in "abc"]
    grids = np.array(turns) @ centred_grid(shape, 0.6)
    expected = [
        ndimage.affine_transform(voxels, grid, 0, shape, float, order=1, cval=-5) for grid in grids
    ]
    found = Volume(voxels, np.eye(4)).resample(grids, shape, outside=-5)
    # Only a point that lies on the border, up to rounding, may count as inside for one of the two.
    index = np.array([np.moveaxis(grid_points(grid, shape), 0, -1) for grid in grids])
    is_on_border = np.minimum(abs(index), abs(index + 1 - voxels.shape)).min(axis=-1) < 0.002
    assert (abs(found - expected) < 0.02)[~is_on_border].all()


def test_a_volume_on_its_own_grid_is_unchanged_even_one_voxel_thick():
    rng = np.random.default_rng(0)
    for shape in ((9, 8, 7), (1, 8, 7)):
        volume = Volume(rng.random(shape), random_similarity(rng))
        np.testing.assert_allclose(volume.resample(volume.affine, shape), volume.voxels, atol=1e-4)
