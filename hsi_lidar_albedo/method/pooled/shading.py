"""Solve for every superpixel's shading and every ring's gain together.

Readings tie shading to gains, links tie neighbours, and levels tie a material across the image.
Each round weighs the hypotheses behind these ties by the last round's answer, and is more decided.
The unknowns are the log shadings, then the log gains, then minus the levels.
"""

from dataclasses import dataclass

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.method.pooled.levels import MEMBERS_PER_VOTE, find_levels, level_ties
from hsi_lidar_albedo.method.pooled.links import Links, link_ties, shading_steps
from hsi_lidar_albedo.method.pooled.materials import Materials
from hsi_lidar_albedo.method.pooled.network import Ties, path_variance, solve
from hsi_lidar_albedo.method.pooled.readings import Readings, measured_alone
from hsi_lidar_albedo.method.pooled.ring_gains import Gains
from hsi_lidar_albedo.method.pooled.superpixels import Superpixels
from hsi_lidar_albedo.method.pooled.texture import measure_texture, pairs_in_materials

_DOUBTS = (30.0, 30.0, 30.0, 0.3, 0.1)  # in log shading, round by round
_GAIN_ROUNDS = 2
_TEXTURED = 0.3  # links of a superpixel that are likely to be texture
_FREE, _FIXED = 1e5, 1e-8  # variances


@dataclass(frozen=True, eq=False)
class Shading:
    log_shading: Array  # (n,) at the laser's wavelength
    variance: Array
    log_gain: Array


def solve_shading(
    superpixels: Superpixels,
    readings: Readings,
    gains: Gains,
    materials: Materials,
    links: Links,
    lit: Array | float,
    surface: Array,
) -> Shading:
    n, log_value, gain = len(superpixels.pixels), np.log(materials.laser_value), gains.log_gain
    measured = measured_alone(readings, gain, n)
    known = np.isfinite(measured.variance)
    pairs = pairs_in_materials(superpixels, materials, known & superpixels.solid)
    shading = log_value - measured.log_reflectance
    shading[~known] = np.median(shading[known]) if known.any() else 0
    variances = [measured.variance + gains.spread**2]
    for round_, doubt in enumerate(_DOUBTS):
        # The first rounds find the gains, from the surest ties alone. The others hold them.
        first = round_ < _GAIN_ROUNDS
        if round_ in (0, _GAIN_ROUNDS):
            texture = measure_texture(pairs, materials, surface, measured)
            steps = shading_steps(links, superpixels, texture, np.exp(shading) / lit)
        reflectance = log_value - shading
        levels = find_levels(materials, measured, reflectance, superpixels.solid, texture)
        own_doubt = np.minimum(variances[-1] + 0.01**2, doubt**2)
        nearby = link_ties(links, steps, shading, own_doubt + first * doubt**2, surest_only=first)
        alike = level_ties(superpixels, materials, levels, reflectance, own_doubt, n + len(gain))
        if first:  # only texture needs its level to show the gains, and a level can mislead
            textured = np.bincount(links.first, steps[1].chance * links.solid, n) > _TEXTURED
            alike.variance[~(known & textured)[alike.first]] = 1e6
        ties = [nearby, alike, _reading_ties(readings, materials, reflectance, gain, round_ > 0)]
        start = np.r_[shading, gain, -levels.mean.ravel()]
        prior, prior_variance = start.copy(), np.full(len(start), _FREE)
        prior_variance[n : n + len(gain)] = _FIXED
        if first:
            prior[n : n + len(gain)], prior_variance[n : n + len(gain)] = gains.prior
            ties.append(gains.grazing_ties(n))
        unknowns = solve(
            ties, prior, prior_variance, start, 1e-4 if round_ == _GAIN_ROUNDS - 1 else 0.02
        )
        shading, gain = unknowns[:n], unknowns[n : n + len(gain)]
        gain = gains.without_drift(gain) if first else gain
        measured = measured_alone(readings, gain, n)
        if round_ == 0:
            continue
        anchors = np.ones(len(start))
        anchors[:n] = np.minimum(measured.variance + materials.laser_variance, 1)
        one_member = alike._replace(variance=alike.variance / MEMBERS_PER_VOTE)
        variances.append(path_variance([nearby, one_member], anchors)[:n])
    # The last round is too sure of its own choices, and the first after the gains has made few.
    return Shading(shading, np.sqrt(variances[2] * variances[-1]), gain)


def _reading_ties(
    readings: Readings, materials: Materials, log_reflectance: Array, log_gain: Array, robust: bool
) -> Ties:
    """Linearised about the present answer, since the log of a noisy reading is biased."""
    own = readings.superpixel
    log_expected = log_reflectance[own] + log_gain[readings.gain]
    expected = np.exp(log_expected)
    miss = readings.reflectance / expected - 1
    variance = readings.variance(expected) + 3 * materials.laser_variance[own]
    if robust:
        variance = variance + np.maximum(miss**2 - 4 * variance, 0) / 2
    variance[readings.clipped & (miss < 0)] = _FREE  # a lower bound that is met says no more
    miss = np.where(miss > 1, np.log(np.maximum(miss, 1)) + 1, miss)
    seen = np.log(materials.laser_value[own]) - log_expected - miss
    return Ties(own, len(log_reflectance) + readings.gain, seen, variance)
