"""Pairs of superpixels that the LiDAR finds alike, and the camera finds unequally lit."""

from typing import NamedTuple

import numpy as np

from hsi_lidar_albedo.arrays import Array, kernel
from hsi_lidar_albedo.method.pooled.channels import LASER
from hsi_lidar_albedo.method.pooled.readings import Measured
from hsi_lidar_albedo.method.pooled.relief import Relief, across_depth_edge
from hsi_lidar_albedo.method.pooled.superpixels import Superpixels

_REACH_BLOCKS = 7
_MIN_CONTRAST = np.log(1.35)
_TRUST = np.array([1.0, 0.4, 0.02])  # by `_separation`: two surfaces may well be two paints
_COST = np.array([0.0, 4.0, 10.0])


class ShadowPairs(NamedTuple):
    dark: Array
    bright: Array
    vote: Array  # most for a deep shadow on one surface


def shadow_pairs(
    superpixels: Superpixels, relief: Relief, measured: Measured, infrared: Array, usable: Array
) -> ShadowPairs:
    """`infrared` is the camera's value near the laser's wavelength."""
    clear = np.maximum(superpixels.spectrum, np.sqrt(superpixels.variance))
    dark, bright, separation = _across_shadows(
        superpixels.slots, superpixels.block, usable, relief.plane, relief.xyz_m,
        np.log(infrared), np.log(clear), measured.log_reflectance, measured.variance,
    ).T  # fmt: skip
    depth = np.log(np.minimum(infrared[bright] / infrared[dark], 6))
    return ShadowPairs(dark, bright, _TRUST[separation] * depth**2)


@kernel
def _separation(plane: Array, xyz_m: Array, a: int, b: int) -> int:
    """0 on one surface, 1 across a crease, 2 across a depth edge."""
    if plane[a] == plane[b] and plane[a] >= 0:
        return 0
    return 2 if across_depth_edge(xyz_m[a], xyz_m[b]) else int(plane[a] != plane[b])


@kernel
def _roughness(first: Array, second: Array) -> float:
    """Two lights differ more gently from band to band than two materials do."""
    total = 0.0
    for k in range(LASER + 2, len(first)):
        total += abs(first[k] - second[k] - first[k - 1] + second[k - 1])
    return total / len(first)


@kernel
def _across_shadows(
    slots: Array,
    block: Array,
    usable: Array,
    plane: Array,
    xyz_m: Array,
    log_infrared: Array,
    log_spectrum: Array,
    log_reflectance: Array,
    variance: Array,
) -> Array:
    """(m, 3): a superpixel, the best nearby that is like it but better lit, and `_separation`."""
    pairs, count = np.empty((len(usable), 3), np.int64), 0
    for own in range(len(usable)):
        if not usable[own]:
            continue
        row, column = block[own, 0], block[own, 1]
        best = np.inf
        for y in range(max(row - _REACH_BLOCKS, 0), min(row + _REACH_BLOCKS + 1, len(slots))):
            left = max(column - _REACH_BLOCKS, 0)
            for x in range(left, min(column + _REACH_BLOCKS + 1, slots.shape[1])):
                for other in slots[y, x]:
                    if other < 0 or not usable[other]:
                        continue
                    step = log_reflectance[other] - log_reflectance[own]
                    contrast = log_infrared[other] - log_infrared[own]
                    unlike = step * step / (variance[own] + variance[other] + 0.06**2)
                    if unlike > 6 or min(contrast, contrast - step) < _MIN_CONTRAST:
                        continue
                    separation = _separation(plane, xyz_m, own, other)
                    cost = unlike / 2 + np.hypot(y - row, x - column) - 4 * contrast
                    cost += _COST[separation]
                    if cost < best:
                        cost += 100 * _roughness(log_spectrum[own], log_spectrum[other])
                    if cost < best:
                        best = cost
                        pairs[count, 0], pairs[count, 1], pairs[count, 2] = own, other, separation
        count += best < np.inf
    return pairs[:count]
