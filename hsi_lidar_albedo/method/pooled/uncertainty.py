"""The CIEDE2000 that each superpixel's error stays under 95 % of the time, and its status.

The squared bound is a weighted sum of doubts, each times how much it would move this colour.
"""

from typing import NamedTuple

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.groups import mean_by
from hsi_lidar_albedo.method.colour import ciede2000, lab
from hsi_lidar_albedo.method.pooled.gloss import glossy
from hsi_lidar_albedo.method.pooled.level_doubts import level_doubts
from hsi_lidar_albedo.method.pooled.light_doubts import light_doubts
from hsi_lidar_albedo.method.pooled.light_mix import tint_of
from hsi_lidar_albedo.method.pooled.scene_fit import SceneFit
from hsi_lidar_albedo.method.result import Status
from hsi_lidar_albedo.method.scan.returns import MAX_CLIPPED_SHARE

UNTRUSTED_BOUND = 25.0  # the least that a flagged pixel is given
# From benchmarks/fit_bound.py. A doubt that is an exact variance would have 3.84.
WEIGHTS = {
    "any_level": 0.01,
    "ring_gains": 3.0,
    "few_readings": 1.0,
    "grazing": 3.0,
    "bumps": 3.84,
    "glint": 0.13,
    "unseen_glint": 2.7,
    "own_miss": 0.5,
    "nearby_miss": 1.2,
    "material_miss": 1.7,
    "held_out_shift": 12.0,
    "nearby_shift": 11.0,
    "too_much_light": 3.6,
    "chain": 1.0,
    "textured_chain": 1.7,
    "never_measured": 2.0,
    "edge": 4.0,
    "edge_step": 0.13,
    "any_mix": 0.2,
    "blocked": 1.5,
    "unusual_floor": 9.3,
    "uneven": 17.0,
    "split": 110.0,
    "unusual_mix": 1.5,
    "any_tint": 0.01,
    "misfit": 1.9,
    "bounce": 0.95,
    "unsorted": 34.0,
    "unknown_light": 12.0,
    "noise": 1.0,
    "pixel_noise": 95.0,
}
_THIRD_LIGHT = np.array([1.0, 0.3, -1.0])  # in R, G and B
_NOISE = np.array([1, -1, 1]) / np.sqrt(3)
_FAR = 0.6  # in log albedo, at 95 %
_DARK = 3.0  # one standard error of noise, in CIEDE2000
_MAX_DIFFUSE = 1.15


class Doubts(NamedTuple):
    squared_errors: dict[str, Array]  # each (n,), in squared CIEDE2000, before its weight
    level: Array  # (n,) the bound on log albedo


def find_doubts(fit: SceneFit, cast_rgb: Array) -> Doubts:
    albedo, noise = fit.palette.albedo, fit.colour_noise
    colour = lab(albedo)

    def squared_error(change: Array) -> Array:
        return np.asarray(ciede2000(colour, lab(albedo + change)) ** 2)

    def sensitivity(direction: Array) -> Array:
        size = 10 * np.abs(direction).max(axis=-1, keepdims=True) + 1e-9
        return np.asarray(squared_error(albedo * direction / size) * size[..., 0] ** 2)

    of_level = level_doubts(fit)
    directions = np.ones(3), cast_rgb / tint_of(fit.mix, cast_rgb), _THIRD_LIGHT
    kinds = zip((of_level, *light_doubts(fit)), map(sensitivity, directions), strict=True)
    errors = {name: doubt * moves for doubts, moves in kinds for name, doubt in doubts.items()}
    errors["noise"] = squared_error(np.sqrt(noise.of_mean) * _NOISE)
    errors["pixel_noise"] = squared_error(np.sqrt(noise.of_pixel) * _NOISE)
    return Doubts(errors, _combined(of_level))


def assess(fit: SceneFit, doubts: Doubts) -> tuple[Array, Array]:
    """The bound (n,) and the status (n,)."""
    superpixels = fit.superpixels
    status = np.full(len(doubts.level), Status.FILLED, np.uint8)
    status[glossy(superpixels, fit.materials, fit.measured, fit.shading.log_shading)] = (
        Status.GLOSSY
    )
    status[superpixels.solid & (fit.palette.albedo.max(axis=1) > _MAX_DIFFUSE)] = Status.GLOSSY
    status[doubts.level > _FAR] = Status.FAR
    noisy = doubts.squared_errors["noise"] > _DARK**2
    status[noisy | (superpixels.brightness_error > 0.2)] = Status.DARK
    status[_only_bounded(fit)] = Status.SATURATED
    return _combined(doubts.squared_errors), status


def _only_bounded(fit: SceneFit) -> Array:
    """Where the nearest evidence clipped: its own readings, its surface's, or its material's."""
    readings, count = fit.glints.matte, len(fit.surface)
    share = np.zeros(count)
    for group in (fit.materials.of + 1, fit.surface, np.arange(count)):
        own, groups = group[readings.superpixel], group.max() + 1
        seen = np.bincount(own, minlength=groups)[group] > 0
        share[seen] = mean_by(own, readings.clipped, 1.0, groups)[group[seen]]
    return np.asarray(share > MAX_CLIPPED_SHARE)


def _combined(doubts: dict[str, Array]) -> Array:
    return np.asarray(np.sqrt(sum(WEIGHTS[name] * doubt for name, doubt in doubts.items())))
