"""How each paint's echo changes with the angle of incidence: its roughness, or its sheen."""

from typing import NamedTuple

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.groups import group_means, mean_by, sum_by
from hsi_lidar_albedo.method.pooled import priors
from hsi_lidar_albedo.method.pooled.lidar.readings import Readings
from hsi_lidar_albedo.method.pooled.lidar.ring_gains import Gains

# The finishes that are weighed: smooth, rough by Oren and Nayar, or with a GGX coat.
_SLOPES_RAD = np.array([0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.37, 0.45, 0.55, 0.7])
_COAT_WIDTH = np.tile([0.12, 0.18, 0.25, 0.32, 0.42], 2)
_COAT_REFLECTANCE = np.repeat([0.04, 0.1], 5)  # Fresnel's for varnish, and a rare stronger one
_COAT_ODDS = np.repeat([1.0, 0.02], 5)
_BINS_PER_RAD, _MOST_BINS = 10, 64
_DARKEST, _BRIGHTEST = 0.015, 1.05


class Finish(NamedTuple):
    factor: Array  # (readings,) the echo over that of a smooth matte surface of the same albedo
    variance: Array  # (paints,) of the log level, which all of a paint's readings share
    coated: Array  # (paints,) the chance of a sheen


def rough_factor(cos_incidence: Array, slope_rad: Array | float) -> Array:
    """Oren and Nayar's law where the light and the eye coincide, over the cosine law."""
    s2 = np.square(slope_rad)
    sideways = 1 / cos_incidence - cos_incidence
    return np.asarray(1 - 0.5 * s2 / (s2 + 0.33) + 0.45 * s2 / (s2 + 0.09) * sideways)


def coat_glint(cos_incidence: Array, width: Array | float, reflectance: Array | float) -> Array:
    """What a GGX coat adds to the reflectance, where the light and the eye coincide."""
    a2, c2 = np.square(width), cos_incidence**2
    masking = cos_incidence + np.sqrt(a2 + (1 - a2) * c2)
    return np.asarray(reflectance * a2 / ((c2 * (a2 - 1) + 1) * masking) ** 2)


class Angles(NamedTuple):
    """The readings of each face of each paint, in bins of the angle of incidence."""

    face: Array
    paint_of_face: Array  # (faces,)
    echo: Array
    cosine: Array
    weight: Array
    shared: Array  # the variance from gains and normals
    say: Array  # under 1 for a bin with few of its paint's readings
    seen_too: Array  # how much of the echo's change over the face the camera sees as well


def by_angle(
    readings: Readings,
    face: tuple[Array, Array],
    gains: Gains,
    echo: Array,
    log_radiance: Array,
    grain: Array,
) -> Angles:
    """Each reading has a paint and a plane, and an echo without its gain."""
    (paint, plane), cosine, ring = face, readings.cos_incidence, readings.ring
    angle = np.arccos(cosine.clip(max=1)) - 0.3 * np.log(cosine)  # finer bins towards grazing
    bins, planes = (angle * _BINS_PER_RAD).astype(int).clip(max=_MOST_BINS - 1), plane.max() + 2
    keys, cell = np.unique((paint * planes + plane + 1) * _MOST_BINS + bins, return_inverse=True)
    faces, of_cell = np.unique(keys // _MOST_BINS, return_inverse=True)
    owner, weight = faces[of_cell] // planes, 1 / (readings.variance + grain[paint])
    columns = (
        echo,
        1 / cosine,
        readings.cos_error,
        gains.variance[ring],
        ring,
        ring**2,
        log_radiance,
    )
    precision = np.bincount(cell, weight)
    means = sum_by(cell, weight[:, None] * np.column_stack(columns), len(keys)).T / precision
    echo, secant, cos_error, gain_variance, ring, ring_squared, log_radiance = means
    rings = np.sqrt(1 + 12 * np.abs(ring_squared - ring**2))
    shared = (priors.NORMAL_ERROR * cos_error) ** 2 + gain_variance / rings
    # Where the camera sees a change too, it may be the paint's grain.
    seen, heard = (v - group_means(of_cell, v, precision) for v in (log_radiance, np.log(echo)))
    grained = priors.GRAIN_SHARED * np.minimum(seen**2, grain[owner])
    weight = 1 / (1 / precision + shared + (priors.FINISH_LAW * secant) ** 2 + grained)
    say = precision / (precision + priors.LEVERAGE * np.bincount(owner, precision)[owner])
    seen_too = np.clip(seen, np.minimum(heard, 0), np.maximum(heard, 0))
    return Angles(of_cell, faces // planes, echo, 1 / secant, weight, shared, say, seen_too)


def fit_finish(readings: Readings, paint: Array, angles: Angles, grain: Array) -> Finish:
    """`paint` is each reading's, and `grain` each paint's variance of level."""
    paints, owner = len(grain), angles.paint_of_face[angles.face]
    level, likelihood = _likelihoods(angles, paints)
    visible_grain = np.sqrt(grain)[:, None] / priors.PIGMENT
    likelihood[:, : len(_SLOPES_RAD)] *= visible_grain ** (priors.GRAIN_ROUGH * _SLOPES_RAD)
    # What faces the rig is mostly made smooth, and the ground is not.
    facing = mean_by(paint, readings.cos_incidence > 0.5, 1 / readings.variance, paints)[:, None]
    rougher_rad = _SLOPES_RAD - priors.USUAL_SLOPE_RAD
    likelihood[:, : len(_SLOPES_RAD)] *= np.exp(-priors.FACING_ROUGH * facing * rougher_rad)
    chance = _with_scene_prior(likelihood, np.bincount(owner, angles.weight, paints))

    log_level = np.log(np.maximum(level, _DARKEST))
    mean = (chance * log_level).sum(axis=1, keepdims=True)
    rough, glint = _laws(readings.cos_incidence)
    factor = np.einsum("ij,ij->i", (chance * np.exp(log_level - mean))[paint], rough)
    factor += np.einsum("ij,ij->i", (chance * np.exp(-mean))[paint], glint)
    variance = (chance * (log_level - mean) ** 2).sum(axis=1)
    variance += mean_by(owner, angles.shared + angles.seen_too**2, angles.weight, paints)
    variance += (
        priors.CORRECTION * mean_by(paint, np.log(factor), 1 / readings.variance, paints)
    ) ** 2
    return Finish(factor, variance, chance[:, len(_SLOPES_RAD) :].sum(axis=1))


def _likelihoods(angles: Angles, paints: int) -> tuple[Array, Array]:
    """(paints, finishes): the reflectance that each finish implies, and its likelihood."""
    face, owner, echo, cosine, weight, _, say, _ = angles
    rough, glint = (law / echo[:, None] for law in _laws(cosine))
    level, within = _fit_levels(face, len(owner), rough, 1 - glint, weight, say)
    # A paint's faces may be of slightly different things.
    weight = 1 / (1 / np.bincount(face, weight) + priors.LEVEL_APART**2)
    scaled, say = 1 / np.maximum(level, _DARKEST / 2), np.bincount(face, say).clip(max=1)
    level, misfit = _fit_levels(owner, paints, scaled, 1.0, weight, say)
    misfit += sum_by(owner, within, paints)
    likelihood = np.exp((misfit.min(axis=1, keepdims=True) - misfit) / 2)
    return level, likelihood * np.where((level > _DARKEST) & (level < _BRIGHTEST), 1, 1e-6)


def _fit_levels(
    group: Array, groups: int, scaled: Array, wanted: Array | float, weight: Array, say: Array
) -> tuple[Array, Array]:
    """(groups, finishes): the level for which `level * scaled` is `wanted`, and the misfit.

    The misfits follow Student's t, so that a few readings of something else cannot bend the law.
    """
    weight, say, squared = weight[:, None], say[:, None], np.zeros(scaled.shape)
    for _ in range(3):
        kept = weight * say / (1 + squared) * scaled
        level = sum_by(group, kept * wanted, groups) / (
            sum_by(group, kept * scaled, groups) + 1e-12
        )
        squared = weight * (wanted - level[group] * scaled) ** 2 / priors.OUTLIER**2
    return level, sum_by(group, say * (priors.OUTLIER**2 + 1) * np.log1p(squared), groups)


def _laws(cos_incidence: Array) -> tuple[Array, Array]:
    """(n, finishes): the factor on the reflectance, and what is added to it."""
    cosine, matte = cos_incidence[:, None].astype(np.float32), len(_SLOPES_RAD)
    rough = np.ones((len(cosine), matte + len(_COAT_WIDTH)), np.float32)
    glint = np.zeros_like(rough)
    rough[:, :matte] = rough_factor(cosine, _SLOPES_RAD.astype("f4"))
    glint[:, matte:] = coat_glint(cosine, _COAT_WIDTH.astype("f4"), _COAT_REFLECTANCE.astype("f4"))
    return rough, glint


def _with_scene_prior(likelihood: Array, precision: Array) -> Array:
    """A paint whose finish does not show is more likely to have one that others here have."""
    rough = np.full(len(_SLOPES_RAD) - 1, priors.ROUGH_CHANCE / (len(_SLOPES_RAD) - 1))
    smooth = 1 - priors.ROUGH_CHANCE - priors.COAT_CHANCE
    usual = np.r_[smooth, rough, priors.COAT_CHANCE * _COAT_ODDS / _COAT_ODDS.sum()]
    vote, prior = precision / (precision + priors.READING**-2 / 3), usual
    for _ in range(4):
        chance = likelihood * prior
        chance /= chance.sum(axis=1, keepdims=True)
        told = vote * np.abs(chance - prior).sum(axis=1) / 2
        prior = (priors.FINISH_PAINTS * usual + told @ chance) / (priors.FINISH_PAINTS + told.sum())
    return np.asarray(chance)
