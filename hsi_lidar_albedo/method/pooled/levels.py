"""The reflectances at which the LiDAR has seen each material.

One shape of spectrum can come at several levels, as greys do, and a level is as wide as the
material's texture. They tell how bright a superpixel may be where the LiDAR has not been.
"""

from dataclasses import dataclass

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.groups import mean_by
from hsi_lidar_albedo.method.pooled.materials import Materials
from hsi_lidar_albedo.method.pooled.network import Hypothesis, Ties, blend, likelihood
from hsi_lidar_albedo.method.pooled.readings import Measured
from hsi_lidar_albedo.method.pooled.superpixels import Superpixels
from hsi_lidar_albedo.method.pooled.texture import Texture

MEMBERS_PER_VOTE = 3  # neighbours of one material err together
MAX_LEVELS = 5
_BIN, _LOWEST, _BINS = 0.025, -6.0, 264  # of log reflectance
_SMOOTHING = np.exp(-0.5 * (np.arange(-6, 7) / 1.6) ** 2)
_MIN_SPREAD = 0.015
_MAX_VARIANCE = 0.3**2


@dataclass(frozen=True, eq=False)
class Levels:
    """Arrays of (materials + 1, MAX_LEVELS). The last row, for no material, has no levels."""

    share: Array  # 0 for a level that is not used
    mean: Array  # log reflectance
    variance: Array


def find_levels(
    materials: Materials,
    measured: Measured,
    log_reflectance: Array,
    witness: Array,
    texture: Texture,
) -> Levels:
    """`witness` marks the superpixels that may speak for their material."""
    chosen = np.flatnonzero(witness & (materials.of >= 0) & (measured.variance < _MAX_VARIANCE))
    material, value = materials.of[chosen], log_reflectance[chosen]
    weight = materials.sure[chosen] / (1 + measured.variance[chosen] / 0.05**2)
    rows = materials.count + 1
    place = material * _BINS + ((value - _LOWEST) / _BIN).astype(np.int64).clip(8, _BINS - 9)
    density = np.convolve(np.bincount(place, weight, rows * _BINS), _SMOOTHING, "same")
    hill = _hills(density.reshape(rows, _BINS)).ravel()[place]
    mass = np.bincount(material * _BINS + hill, weight, rows * _BINS).reshape(rows, _BINS)
    rank = np.argsort(np.argsort(-mass, axis=1, kind="stable"), axis=1)[material, hill]
    level, weight = (
        material * MAX_LEVELS + rank.clip(max=MAX_LEVELS - 1),
        weight * (rank < MAX_LEVELS),
    )
    mass, first, second = (
        np.bincount(level, weight * value**power, rows * MAX_LEVELS).reshape(rows, MAX_LEVELS)
        for power in range(3)
    )
    mean = first / np.maximum(mass, 1e-9)
    variance = (second - mean * first + 0.02**2) / (mass + 0.05) + _MIN_SPREAD**2
    share = np.sqrt(mass) / np.maximum(np.sqrt(mass).sum(axis=1, keepdims=True), 1.0)
    textured = mean_by(material, texture.variance[chosen], weight, rows)
    return Levels(share, mean, variance + 2 * textured[:, None])


def _hills(density: Array) -> Array:
    """Number the bins of each row by hill, parting hills at deep valleys."""
    inner = density[:, 1:-1]
    valley = (inner < density[:, :-2]) & (inner <= density[:, 2:])
    peak_before = np.maximum.accumulate(density, axis=1)[:, 1:-1]
    peak_after = np.maximum.accumulate(density[:, ::-1], axis=1)[:, ::-1][:, 1:-1]
    deep = valley & (inner < 0.25 * np.minimum(peak_before, peak_after))
    return np.pad(np.cumsum(deep, axis=1), ((0, 0), (1, 1)), "edge")


def level_ties(
    superpixels: Superpixels,
    materials: Materials,
    levels: Levels,
    log_reflectance: Array,
    doubt: Array,
    first_level: int,
) -> Ties:
    """From each superpixel's shading to the likeliest level of its material."""
    own = np.flatnonzero(levels.share[materials.of, 0] > 0)
    material, seen, doubt = materials.of[own], log_reflectance[own], doubt[own]
    belongs = materials.sure[own] * np.where(superpixels.solid[own], 0.98, 0.5)
    share, mean, variance = (a[material].T for a in (levels.share, levels.mean, levels.variance))
    variance = variance + materials.laser_variance[own]
    hypotheses = [Hypothesis(*h) for h in zip(share * belongs, mean, variance, strict=True)]
    hypotheses.append(Hypothesis(1.001 - belongs * share.sum(axis=0), mean[0], 0.7**2))
    target, spread = blend(hypotheses, seen, doubt)
    likeliest = (share * likelihood(seen - mean, variance + doubt)).argmax(axis=0)
    offset = target - levels.mean[material, likeliest]
    level = first_level + material * MAX_LEVELS + likeliest
    return Ties(own, level, np.log(materials.laser_value[own]) - offset, MEMBERS_PER_VOTE * spread)
