"""Gloss as the LiDAR sees it: a surface that reads brighter wherever it faces the beam."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.groups import group_means, mean_by
from hsi_lidar_albedo.method.pooled.materials import Materials
from hsi_lidar_albedo.method.pooled.readings import Readings

_EXPONENTS = np.geomspace(10, 160, 7)  # of the incidence's cosine: the widths of lobe to try
_MIN_COS, _MAX_PEAK, _MIN_DIFFUSE = 0.5, 1.3, 0.1
_MIN_SIGMAS, _INDEPENDENT_READINGS = 7.0, 400
_MIN_SWING = 0.015  # of the reflectance, root mean square
_CLEAR = 2.5  # the variance that a lobe explains, over what it leaves; texture can reach half that
_LOBE_ERROR = 0.25  # relative


class Glints(NamedTuple):
    matte: Readings  # with the clear glints taken off
    removed: Array  # (n,) the share of each superpixel's readings that was glint


def find_glints(readings: Readings, materials: Materials, surface: Array) -> Glints:
    own = surface[readings.superpixel]
    surfaces = own.max() + 1
    level = mean_by(own, readings.reflectance, 1 / readings.relative_variance, surfaces).clip(0.02)
    usable = (readings.cos_incidence > _MIN_COS) & (materials.of[readings.superpixel] >= 0)
    weight = usable / readings.variance(level[own])
    lobes = readings.cos_incidence.astype(np.float64) ** _EXPONENTS[:, None]
    peak, explained, left, freedom = _fit_lobes(
        readings, lobes, materials.laser_value[readings.superpixel], own, weight
    )

    def unevenness(values: Array) -> Array:
        return mean_by(own, (values - group_means(own, values, weight)) ** 2, weight, surfaces)

    for index, lobe in enumerate(lobes):  # what is left must be a reflectance, and an evener one
        diffuse = readings.reflectance - peak[index, own] * lobe
        black = mean_by(own, diffuse < _MIN_DIFFUSE * readings.reflectance, weight, surfaces)
        evener = unevenness(diffuse) < unevenness(readings.reflectance)
        explained[index] *= (peak[index] < _MAX_PEAK) & (black < 0.02) & evener
    best = explained.max(axis=0)
    left = left - best
    scatter = np.maximum(left / freedom.clip(1), level**2)
    scatter *= np.maximum(1, freedom / _INDEPENDENT_READINGS)
    clear = (best > _MIN_SIGMAS**2 * scatter) & (best > _CLEAR * left) & (freedom > 10)
    clear &= best > (_MIN_SWING * level) ** 2 * np.bincount(own, weight)

    # A narrow span of angles fits several lobes, which differ on how much is diffuse.
    chance = np.exp((explained - best) / (8 * scatter))
    chance, each = (chance / chance.sum(axis=0))[:, own], lobes * (peak * clear)[:, own]
    glint = np.minimum((chance * each).sum(axis=0), (1 - _MIN_DIFFUSE) * readings.reflectance)
    matte = readings.reflectance - glint
    doubt = (chance * (each - glint) ** 2).sum(axis=0) + (_LOBE_ERROR * glint) ** 2
    doubt += readings.relative_variance * (readings.reflectance**2 - matte**2)
    return Glints(
        replace(readings, reflectance=matte, absolute_variance=readings.absolute_variance + doubt),
        mean_by(readings.superpixel, glint / readings.reflectance.clip(1e-3), weight, len(surface)),
    )


def _fit_lobes(
    readings: Readings, lobes: Array, photographed: Array, surface: Array, weight: Array
) -> tuple[Array, Array, Array, Array]:
    """Each lobe's peak on each surface, and the squares that it explains; all squares; freedom.

    Only change along a ring counts, so gains drop out, and only what the camera does not see too.
    """
    _, first, line = np.unique(
        surface * (readings.gain.max() + 1) + readings.gain, return_index=True, return_inverse=True
    )

    def dot(a: Array, b: Array) -> Array:
        return np.bincount(surface, weight * a * b)

    def along_ring(values: Array) -> Array:
        return np.asarray(values - group_means(line, values, weight))

    texture = along_ring(photographed)
    texture /= np.sqrt(dot(texture, texture) + 1e-30)[surface]
    change, *shapes = (
        x - dot(x, texture)[surface] * texture
        for x in map(along_ring, (readings.reflectance, *lobes))
    )
    rise = np.maximum([dot(shape, change) for shape in shapes], 0)
    peak = rise / (np.array([dot(shape, shape) for shape in shapes]) + 1e-12)
    freedom = np.bincount(surface, weight > 0) - np.bincount(surface[first]) - 2
    return peak, peak * rise, dot(change, change), freedom
