from pathlib import Path

import colour
import numpy as np
import pytest

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.method.colour import ciede2000, lab, rgb_weights, srgb_decode, srgb_encode

RGB = np.random.default_rng(0).uniform(-0.02, 1.1, (2, 2000, 3))


@pytest.mark.parametrize("step_nm", [1, 3, 10])
def test_spectra_become_the_srgb_that_colour_science_gives(step_nm):
    wavelength_nm = np.arange(380.0, 1001, step_nm)
    shape = colour.SpectralShape(380, 780, 1)
    observer = colour.MSDS_CMFS["CIE 1931 2 Degree Standard Observer"].copy().align(shape)
    d65 = colour.SDS_ILLUMINANTS["D65"].copy().align(shape)
    for patch in colour.SDS_COLOURCHECKERS["BabelColor Average"].values():
        fine = np.interp(shape.wavelengths, patch.wavelengths, patch.values)
        spectrum = colour.SpectralDistribution(fine, shape.wavelengths)
        xyz = colour.sd_to_XYZ(spectrum, observer, d65, method="Integration")
        expected = colour.XYZ_to_sRGB(xyz / 100, apply_cctf_encoding=False)
        sampled = np.interp(wavelength_nm, patch.wavelengths, patch.values)
        np.testing.assert_allclose(sampled @ rgb_weights(wavelength_nm), expected, atol=1e-3)


def test_a_perfect_diffuser_is_one():
    np.testing.assert_allclose(rgb_weights(np.linspace(397, 1004, 204)).sum(axis=0), 1, atol=3e-4)


@pytest.mark.parametrize("wavelength_nm", [np.arange(500, 1000, 5), np.r_[400:500:5, 600:950:5]])
def test_a_cube_that_misses_part_of_the_visible_is_refused(wavelength_nm):
    with pytest.raises(InputError, match="nm"):
        rgb_weights(wavelength_nm)


def test_lab_and_its_difference_match_colour_science():
    expected = colour.XYZ_to_Lab(RGB @ colour.RGB_COLOURSPACES["sRGB"].matrix_RGB_to_XYZ.T)
    np.testing.assert_allclose(lab(RGB), expected, atol=1e-9)
    np.testing.assert_allclose(ciede2000(*expected), colour.delta_E(*expected), atol=1e-9)


def test_the_difference_matches_the_published_pairs():
    table = np.loadtxt(Path(__file__).parent / "published/ciede2000_pairs.csv", delimiter=",")
    one, other, expected = table[:, :3], table[:, 3:6], table[:, 6]
    assert len(expected) == 34
    assert ciede2000(one, other) == pytest.approx(expected, abs=1e-4)
    assert ciede2000(other, one) == pytest.approx(expected, abs=1e-4)


def test_the_srgb_curve_matches_colour_science_and_inverts():
    np.testing.assert_allclose(srgb_encode(RGB), colour.cctf_encoding(RGB), atol=1e-12)
    np.testing.assert_allclose(srgb_decode(srgb_encode(RGB)), RGB, atol=1e-7)
