"""Single steps of the default method, against closed forms and made-up numbers."""

import numpy as np
import pytest

from hsi_lidar_albedo.method.pooled.network import Ties, nearest_anchors, solve
from hsi_lidar_albedo.method.pooled.readings import Readings
from hsi_lidar_albedo.method.pooled.relief import _form_factors
from hsi_lidar_albedo.method.pooled.ring_gains import Gains, first_gains
from hsi_lidar_albedo.method.pooled.second_light import _consensus
from hsi_lidar_albedo.method.pooled.strength_law import fit_law


def readings_of(superpixel, ring, reflectance, error=0.02):
    same = np.ones(len(ring))
    none = 0 * same
    return Readings(superpixel, 2 * ring, reflectance, error**2 * same, none, same, none, none > 0)


def test_ties_with_factors_give_the_least_squares_answer():
    random = np.random.default_rng(0)
    first, second = random.integers(0, 6, 40), random.integers(6, 10, 40)
    difference, variance, factor = random.uniform(0.5, 3, (3, 40))
    design = np.eye(10)[first] * factor[:, None] - np.eye(10)[second]
    weighted = design.T / variance
    expected = np.linalg.solve(weighted @ design + np.eye(10), weighted @ difference)
    ties = Ties(first, second, difference, variance, factor)
    assert solve([ties], np.zeros(10), np.ones(10), np.zeros(10), 1e-16) == pytest.approx(expected)


def test_each_unknown_takes_the_anchor_at_the_end_of_its_shortest_chain():
    start, length = np.array([0.0, 99, 99, 99, 1]), np.array([1.0, 1, 5, 1])
    reach, anchor = nearest_anchors(np.arange(4), np.arange(1, 5), length, start)
    assert (reach.tolist(), anchor.tolist()) == ([0, 1, 2, 2, 1], [0, 0, 0, 4, 4])


def test_the_form_factor_of_a_square_overhead_is_the_published_one():
    x, y = np.indices((40, 40)).reshape(2, -1) / 20 - 0.975  # 2 m square, 1 m above its centre
    one = np.ones(len(x))
    discs = np.array([x, y, one, 0 * one, 0 * one, -one, one / 400], np.float32)
    up_and_down = np.float32([[0, 0, 1], [0, 0, -1]])
    expected = 4 / np.pi * np.arctan(0.5**0.5) * 0.5**0.5
    found = _form_factors(np.zeros((2, 3), np.float32), up_and_down, discs)
    assert found == pytest.approx([expected, 0], abs=0.002)


def test_one_ring_that_skims_a_crease_does_not_move_the_gains_below_it():
    random = np.random.default_rng(0)
    gain = random.normal(0, 0.04, 60)
    ring = np.tile(np.repeat(np.arange(60), 2)[1:-1], 8)  # each superpixel has two rings
    superpixel = np.arange(len(ring)) // 2
    reflectance = 0.4 * np.exp(gain[ring]) * random.normal(1, 0.01, len(ring))
    reflectance[(ring == 12) & (superpixel % 59 == 12)] *= 2.5
    found = first_gains(readings_of(superpixel, ring, reflectance), superpixel.max() + 1)
    assert found.spread == pytest.approx(0.04, rel=0.25)
    assert np.abs(found.log_gain[::2] - gain).max() < 0.07


def test_a_surface_is_known_only_as_well_as_the_gains_of_rings_that_see_nothing_else():
    gains, ring = Gains(np.zeros(256), 0.2, np.ones(128, bool)), np.arange(128)

    def error_of_the_floor(ring, group):
        readings = readings_of(group, ring, np.ones(len(ring)))
        return gains.level_variances(group, readings, np.full(len(ring), 1e-6), 2)[0][0] ** 0.5

    assert error_of_the_floor(ring, 1 * (ring >= 4)) == pytest.approx(0.2 / 4**0.5, rel=0.05)
    assert error_of_the_floor(np.r_[:4, ring], 1 * (np.arange(132) >= 4)) < 0.01


def test_a_few_pairs_of_unlike_paints_do_not_outvote_a_faint_second_light():
    random = np.random.default_rng(0)
    light = np.linspace(-0.03, 0, 24)
    contrasts = np.vstack(
        [np.outer(random.uniform(0.8, 1.2, 60), light), np.tile(6 * light, (25, 1))]
    )
    contrasts[60:] *= 1 + 0.2 * np.sin(np.arange(24))
    noisy = random.normal(contrasts, 0.004)
    agreed = _consensus(noisy, np.full(noisy.shape, 0.004**2), np.ones(85))
    assert agreed.contrast == pytest.approx(light, abs=0.003)
    assert agreed.support[60:].sum() == 0


def test_the_second_lights_law_is_found_despite_false_shadows():
    random, law = np.random.default_rng(0), np.array([0.2, 0.5, -0.9])
    terms = np.column_stack([np.ones(400), random.random(400) < 0.4, random.uniform(0, 0.5, 400)])
    strength = np.exp(random.normal(terms @ law, 0.05)) * np.where(np.arange(400) % 5, 1, 4)
    found = fit_law(terms, strength, np.full(400, 0.05**2), np.ones(400), np.ones(3))
    assert found == pytest.approx(law, abs=0.05)
