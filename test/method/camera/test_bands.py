import itertools

import numpy as np
import pytest

from hsi_lidar_albedo.method.camera.bands import laser_weights, project_cube
from hsi_lidar_albedo.method.cube import Cube

RANDOM = np.random.default_rng(0)
COUNTS = RANDOM.integers(300, 4000, (9, 7, 12))
WAVELENGTH_NM = np.linspace(870, 925, 12)


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
@pytest.mark.parametrize("kind", [np.uint16, np.float64])
@pytest.mark.parametrize("reference_shape", [(9, 1, 12), (1, 7, 12), (1, 1, 12), (9, 7, 12)])
def test_any_layout_gives_the_plain_formula(order, kind, reference_shape):
    stored = np.ascontiguousarray(COUNTS[:, ::-1].transpose(order), kind)
    counts = stored.transpose(np.argsort(order))[:, ::-1]
    dark, white = (
        RANDOM.uniform(low, 1.1 * low, reference_shape).astype("f4") for low in (230, 3000)
    )
    weights = RANDOM.normal(size=(12, 3))
    projected = project_cube(Cube("c", counts, WAVELENGTH_NM, dark, white, 0.9, 3990), weights)
    np.testing.assert_allclose(projected.values, (COUNTS - dark) / white * 0.9 @ weights, atol=1e-5)
    np.testing.assert_array_equal(projected.saturated, COUNTS.max(axis=2) >= 3990)


def test_missing_values_spoil_only_their_own_pixel():
    counts, one = COUNTS.astype("f4"), np.ones((1, 1, 12), "f4")
    counts[1, 2, 3], counts[4, 5, 6] = np.nan, -9999
    projected = project_cube(Cube("c", counts, WAVELENGTH_NM, 0 * one, one, no_data=-9999), None)
    assert np.argwhere(projected.no_data).tolist() == [[1, 2], [4, 5]]
    np.testing.assert_array_equal(projected.values, COUNTS * ~projected.no_data[..., None])


@pytest.mark.parametrize("laser_nm", [870.0, 903.0, 923.0])
def test_the_lasers_band_is_exact_on_a_slope_even_at_the_cubes_end(laser_nm):
    cube = Cube("c", COUNTS, WAVELENGTH_NM, COUNTS, None)
    assert WAVELENGTH_NM @ laser_weights(cube, laser_nm) == pytest.approx(laser_nm)
