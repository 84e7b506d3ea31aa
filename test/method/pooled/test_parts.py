"""Single steps of the default method, against closed forms and made-up numbers."""

import inspect
import logging
from dataclasses import replace

import numpy as np
import pytest
from measured import measured
from scipy.integrate import quad
from scipy.io import netcdf_file
from simulated import small

from hsi_lidar_albedo.method.camera.bands import anchor_weights
from hsi_lidar_albedo.method.colour import rgb_weights
from hsi_lidar_albedo.method.pooled import network, priors
from hsi_lidar_albedo.method.pooled.lidar.finish import coat_glint, rough_factor
from hsi_lidar_albedo.method.pooled.lidar.ring_gains import fit_gains
from hsi_lidar_albedo.method.pooled.network import Ties, nearest_anchors, solve
from hsi_lidar_albedo.method.pooled.picture.channels import broad_bands, oxygen_bands
from hsi_lidar_albedo.method.pooled.picture.noise import camera_noise
from hsi_lidar_albedo.simulation.chart_spectra import chart_reflectances
from hsi_lidar_albedo.simulation.spectra import sample, sunlight


def test_ties_give_the_least_squares_answer():
    random = np.random.default_rng(0)
    first, second = random.integers(0, 6, 40), random.integers(6, 10, 40)
    difference, variance = random.uniform(0.5, 3, (2, 40))
    design = np.eye(10)[first] - np.eye(10)[second]
    weighted = design.T / variance
    expected = np.linalg.solve(weighted @ design + np.eye(10), weighted @ difference)
    ties = Ties(first, second, difference, variance)
    values, converged = solve([ties], np.zeros(10), np.ones(10), np.zeros(10), 1e-16)
    assert converged
    assert values == pytest.approx(expected)


def test_a_solver_that_does_not_converge_says_so(monkeypatch, caplog):
    assert measured(small("room")).figures["converged"] == "yes"
    monkeypatch.setattr(network, "_MAX_ITERATIONS", 2)
    with caplog.at_level(logging.WARNING):
        assert measured(small("room")).figures["converged"] == "no"
    assert "did not converge" in caplog.text


def test_each_unknown_takes_the_anchor_at_the_end_of_its_shortest_chain():
    start, length = np.array([0.0, 99, 99, 99, 1]), np.array([1.0, 1, 5, 1])
    reach, anchor = nearest_anchors(np.arange(4), np.arange(1, 5), length, start)
    assert (reach.tolist(), anchor.tolist()) == ([0, 1, 2, 2, 1], [0, 0, 0, 4, 4])


def test_there_are_at_most_sixty_tuned_numbers_and_each_has_its_source():
    lines = [
        line for line in inspect.getsource(priors).splitlines() if line.split(" = ")[0].isupper()
    ]
    assert len(lines) == sum(map(str.isupper, vars(priors))) <= 60
    assert all("; " in line.partition("#")[2] for line in lines)


def test_the_rough_law_is_oren_and_nayars():
    angle, slope = np.radians(70), 0.3
    a, b = 1 - 0.5 * 0.09 / 0.42, 0.45 * 0.09 / 0.18
    assert rough_factor(np.cos(angle), slope) == pytest.approx(
        a + b * np.sin(angle) * np.tan(angle)
    )
    assert rough_factor(np.cos(angle), 0.0) == 1


def test_a_narrow_coat_returns_fresnels_share():
    """Near the normal the glint is a quarter of pi times the density of its facets' normals."""

    def density(angle):
        return 8 * coat_glint(np.cos(angle), 0.01, 0.04) * np.cos(angle) ** 3 * np.sin(angle)

    assert quad(density, 0, 1.5, points=[0.01])[0] == pytest.approx(0.04, rel=0.01)


@pytest.mark.parametrize("laser_nm", [899, 903, 908])
def test_the_anchor_is_blind_to_the_lasers_line_and_exact_on_a_slope(laser_nm):
    cube = small().cube
    line = np.exp(-0.5 * ((cube.wavelength_nm - laser_nm) / 2.8) ** 2)
    weights = anchor_weights(cube, 903)
    assert cube.wavelength_nm @ weights == pytest.approx(903)
    assert np.abs(line @ broad_bands(cube, 903).weights).max() < 0.002


def test_the_broad_bands_keep_a_charts_colours():
    cube = small().cube
    bands, spectra = broad_bands(cube, 903), sample(chart_reflectances(), cube.wavelength_nm)
    exact = spectra @ rgb_weights(cube.wavelength_nm)
    assert spectra @ bands.weights @ bands.to_rgb == pytest.approx(exact, abs=0.004, rel=0.01)


def test_oxygens_line_shows_in_daylight_and_in_no_paint():
    cube = small().cube

    def depth(spectra):
        within, around = (sample(spectra, cube.wavelength_nm) @ oxygen_bands(cube)).T
        return 1 - within / around

    assert depth(sunlight()) > 0.2
    assert np.abs(depth(chart_reflectances())).max() < 0.01
    coarse = oxygen_bands(replace(cube, wavelength_nm=cube.wavelength_nm[::8]))
    np.testing.assert_array_equal(*coarse.T)


def test_one_ring_that_skims_a_crease_does_not_move_the_gains_below_it():
    random = np.random.default_rng(0)
    gain = random.normal(0, 0.04, 60)
    ring = np.tile(np.repeat(np.arange(60), 2)[1:-1], 8)  # each group has two rings
    group = np.arange(len(ring)) // 2
    echo = gain[ring] + random.normal(0, 0.01, len(ring))
    echo[(ring == 12) & (group % 59 == 12) & (group < 120)] += 0.9
    found = fit_gains(ring, group, echo, np.full(len(ring), 0.01**2), 0 * echo)
    assert found.spread == pytest.approx(0.04, rel=0.25)
    assert np.abs(found.log_gain - gain).max() < 0.07


def test_rings_that_see_only_a_floor_keep_the_spread_of_their_gains():
    random, ring = np.random.default_rng(0), np.arange(128)
    echo, floor = random.normal(0, 0.2, 128), 1 * (ring < 4)
    found = fit_gains(ring, floor, echo, np.full(128, 1e-6), 1.0 * floor)
    assert np.sqrt(found.variance[:4]) == pytest.approx(0.2, rel=0.2)
    assert np.sqrt(found.variance[4:]).max() < 0.03


def test_the_noise_fit_finds_a_known_law_through_texture():
    random = np.random.default_rng(0)
    signal = random.uniform(0.02, 1, (200, 200, 1)) * np.linspace(0.5, 1, 20)
    seen = random.normal(signal, np.sqrt(1e-4 * signal + 4e-6))
    noise = camera_noise(seen, np.ones((200, 200), bool), 0)
    assert np.mean(noise.shot * 0.5 + noise.dark) == pytest.approx(5.4e-5, rel=0.25)


def test_the_noise_fit_predicts_a_real_cameras_scatter(shared):
    def lines(name):
        with netcdf_file(shared / f"data/cubes/specarray_fx10/{name}.nc", mmap=False) as file:
            (values,) = (v.data for v in file.variables.values() if v.data.ndim == 3)
        return np.moveaxis(values.astype(float), values.shape.index(2), 0)

    dark = lines("black").mean(axis=0)
    capture, white = ((lines(name) - dark)[..., 16::16] for name in ("capture", "white"))
    noise = camera_noise(capture, np.ones(capture.shape[:2], bool), 0)
    predicted = noise.shot * white.mean(axis=(0, 1)) + noise.dark
    assert np.median(predicted / (np.diff(white, axis=0)[0].var(axis=0) / 2)) == pytest.approx(
        1, abs=0.3
    )
