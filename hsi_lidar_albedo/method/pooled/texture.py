"""How textured each surface is: how much of a change in brightness the LiDAR sees too."""

from dataclasses import dataclass

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.method.pooled.materials import Materials
from hsi_lidar_albedo.method.pooled.readings import Measured
from hsi_lidar_albedo.method.pooled.relief import Relief
from hsi_lidar_albedo.method.pooled.superpixels import Superpixels

# Steps are natural logarithms of a ratio of brightness.
LARGE_STEP = 0.35
_USUAL_SHARE = np.array([0.35, 0.2])  # of small and of large steps
_OFFSETS = np.array([(0, 0), (0, 1), (1, 0), (0, 2), (2, 0), (0, 4), (3, 3), (3, -3)])  # blocks


@dataclass(frozen=True, eq=False)
class Texture:
    share: Array  # (n, 2): the chance that a small step, and a large one, is albedo
    variance: Array  # (n,): of the step in log albedo between neighbours


def pairs_in_materials(superpixels: Superpixels, materials: Materials, witness: Array) -> Array:
    """(3, m): two witnesses of one material, and how many blocks apart they are."""
    own = np.flatnonzero(witness & (materials.of >= 0))
    material = np.append(np.where(witness, materials.of, -1), -1)
    slots = np.pad(superpixels.slots, ((0, 4), (4, 4), (0, 0)), constant_values=-1)
    pairs = []
    for dy, dx in _OFFSETS:
        others = slots[superpixels.block[own, 0] + dy, superpixels.block[own, 1] + 4 + dx]
        which, slot = np.nonzero(
            (material[others] == material[own, None]) & (others != own[:, None])
        )
        pairs.append([own[which], others[which, slot], np.full(len(which), max(dy, dx))])
    return np.concatenate(pairs, axis=1)


def surfaces_of(materials: Materials, relief: Relief) -> Array:
    """(n,): a number for each material on each plane. A grey floor is not the grey wall."""
    keys = (relief.plane + 1) * (materials.count + 1) + materials.of + 1
    return np.asarray(np.unique(keys, return_inverse=True)[1])


def measure_texture(
    pairs: Array, materials: Materials, surface: Array, measured: Measured
) -> Texture:
    first, second, apart = pairs
    step = np.log(materials.laser_value[first] / materials.laser_value[second])
    seen = measured.log_reflectance[first] - measured.log_reflectance[second]
    noise = 8 * (measured.variance[first] + measured.variance[second])  # each is in many pairs
    large = np.abs(step) > LARGE_STEP
    share, variance = _USUAL_SHARE, np.zeros(1)
    for group in (materials.of + 1, surface):  # a surface starts from what its material shows
        rows, own, inside = group.max() + 1, group[first], group[first] == group[second]
        weight = inside / (noise + step**2)
        evidence, information = (
            np.bincount(2 * own + large, weight * step * other, 2 * rows).reshape(rows, 2)[group]
            for other in (seen, step)
        )
        share = (evidence + 6 * share) / (information + 6)
        # The LiDAR's noise and the shading are unrelated to texture, so they drop out of this mean.
        weight = (inside & ~large & (apart <= 1)) / (noise + 0.2**2)
        total, product, scatter = (
            np.bincount(own, weight * values, rows)[group]
            for values in (1, step * seen, weight * step**2 * noise)
        )
        variance = np.maximum(product + 50 * variance - np.sqrt(scatter) / 2, 0) / (total + 50)
    return Texture(np.clip((share - 0.08) / 0.75, 0.005, 0.92), variance)
