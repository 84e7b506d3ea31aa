from dataclasses import replace

import colour
import numpy as np
import pytest
from measured import photograph
from scipy.io import netcdf_file
from simulated import small, small_scene

from hsi_lidar_albedo.simulation import spectra
from hsi_lidar_albedo.simulation.chart_spectra import chart_reflectances
from hsi_lidar_albedo.simulation.materials import Material, matte
from hsi_lidar_albedo.simulation.render import simulate
from hsi_lidar_albedo.simulation.scene import Ambient, Imager, Lamp
from hsi_lidar_albedo.simulation.sensors import imager
from hsi_lidar_albedo.simulation.shapes import UP, sheet
from hsi_lidar_albedo.simulation.stage import stage
from hsi_lidar_albedo.simulation.variations import noise_free, with_imager, with_light


def normalised(cube):
    return (cube.counts - cube.dark) / cube.white


def test_bands_are_the_specim_iqs():
    published_nm = [397.32, 865.50, 902.12, 905.18, 1003.58]
    centres_nm = imager.band_centres_nm(204)[[0, 158, 170, 171, 203]]
    assert centres_nm == pytest.approx(published_nm, abs=0.05)


def test_the_chart_has_the_published_colours_and_a_varied_infrared():
    published = colour.CCS_COLOURCHECKERS["ColorChecker24 - After November 2014"]
    for reflectance, xyy in zip(chart_reflectances(), published.data.values(), strict=True):
        spectrum = colour.SpectralDistribution(reflectance, spectra.GRID_NM)
        spectrum = spectrum.align(colour.SpectralShape(360, 780, 1))
        xyz = colour.sd_to_XYZ(
            spectrum, illuminant=colour.SDS_ILLUMINANTS["D50"].copy().align(spectrum.shape)
        )
        assert xyz / 100 == pytest.approx(colour.xyY_to_XYZ(xyy), abs=1e-3)
    assert 0 < chart_reflectances().min() < chart_reflectances().max() < 1
    assert spectra.sample(chart_reflectances()[:18], 903.0).std() > 0.1


def test_a_shadow_keeps_the_spectrum_under_one_light():
    simulated = simulate(noise_free(small_scene(size=96)))
    truth, cube = simulated.truth, simulated.cube
    reflectance = spectra.sample(chart_reflectances(), cube.wavelength_nm)
    shading = normalised(cube)[truth.patches] / reflectance[truth.patch[truth.patches]]
    np.testing.assert_allclose(shading / shading[:, :1], 1, rtol=2e-3)
    assert 0.2 < truth.shadow[truth.patches].mean() < 0.5
    assert shading.min() < 0.25 * shading.max()
    grey_shading = (photograph(cube) / truth.albedo)[truth.patches & (truth.patch >= 18)]
    np.testing.assert_allclose(grey_shading / grey_shading[:, 1:2], 1, atol=5e-3)


def test_light_follows_lamberts_law_and_the_inverse_square():
    lamp = Lamp(spectra.solar_lamp(), (0.5, 0.6, 0.3), radius_m=0)
    scene = stage(sheet((2, 0, 0), (4, 4), matte(0.5), facing=(-1, 0.4, 0.2)), size=32)
    scene = replace(scene, lamps=(lamp,), ambient=Ambient(lamp.spectrum, 0.0))
    simulated = simulate(noise_free(scene))
    to_lamp_m = lamp.position_m - simulated.truth.xyz_m
    received = (to_lamp_m * simulated.truth.normal).sum(-1) / np.linalg.norm(
        to_lamp_m, axis=-1
    ) ** 3
    at_focus = 1 / np.sum(np.subtract(lamp.position_m, scene.focus_m) ** 2)
    expected = 0.5 * received / at_focus
    np.testing.assert_allclose(normalised(simulated.cube)[..., 100], expected, rtol=2e-3)


def test_an_endless_lit_floor_gives_a_wall_half_of_its_radiance():
    red = 0.1 + 0.7 * spectra.edge(600, 100)
    floor = sheet((0, 0, -3), (4000, 4000), Material(red), UP)
    overhead = Lamp(spectra.grey(1), (0, 0, 1e6), radius_m=0)
    scene = noise_free(stage(floor, size=32))
    scene = replace(scene, lamps=(overhead,), ambient=Ambient(red, 0.0), interreflection=True)
    cube = simulate(scene).cube
    expected = 0.35 * 0.5 * spectra.sample(red, cube.wavelength_nm)
    np.testing.assert_allclose(normalised(cube)[16, 16], expected, rtol=0.05)


def test_a_long_exposure_clips_at_twelve_bits():
    cube = simulate(with_imager(small_scene(size=32), exposure_ms=80.0)).cube
    assert cube.counts.max() == 4095
    assert cube.end_ns - cube.start_ns == 32 * 80 * 10**6


def test_an_led_leaves_the_lasers_band_dark():
    white = simulate(with_light(small_scene(size=32), "led")).cube.white
    assert abs(white[..., 170].mean()) < 1 < small().cube.white[..., 170].mean() / 50


def noise_of_two_lines(lines, dark):
    """Mean signal and variance in each group of 32 bands, from the lines' difference."""
    groups = np.reshape(lines, (2, -1, 14, 32)).astype(float)
    dark_counts = np.reshape(dark, groups.shape).mean(axis=(0, 1, 3))
    return groups.mean(axis=(0, 1, 3)) - dark_counts, (groups[0] - groups[1]).var(axis=(0, 2)) / 2


def test_a_real_fx10_has_the_modelled_kind_of_noise(shared):
    real = {}
    for name in ("black", "white", "capture"):
        with netcdf_file(shared / f"data/cubes/specarray_fx10/{name}.nc", mmap=False) as file:
            (real[name],) = (each.data for each in file.variables.values() if each.data.ndim == 3)
    (_, floor), (bright, most), (middle, observed) = (
        noise_of_two_lines(lines, real["black"]) for lines in real.values()
    )
    # The line through the dark and the white predicts the variance of a third, unseen level.
    slope = (most - floor) / bright
    np.testing.assert_allclose(floor + slope * middle, observed, rtol=0.1)

    signal = np.broadcast_to(np.repeat(middle, 32), real["capture"].shape).astype(np.float32)
    fitted = Imager(counts_per_electron=slope.mean(), read_noise_counts=floor.mean() ** 0.5)
    modelled, default = (
        noise_of_two_lines(imager.read_out(signal, model, np.random.default_rng(0)), signal)[1]
        for model in (fitted, Imager())
    )
    np.testing.assert_allclose(modelled, observed, rtol=0.4)  # one line for every band
    assert modelled.mean() == pytest.approx(observed.mean(), rel=0.06)
    assert (default > observed).all()
