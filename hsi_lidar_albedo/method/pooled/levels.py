"""Each superpixel's reflectance at the laser's wavelength.

One least-squares fit ties it to its readings, to its paint, and through the shading, which mostly
carries on, to its neighbours. All of a paint's readings may be off together, as far as its finish
is unknown, so the light carries a level from what the LiDAR sees well to what it sees badly.
"""

from typing import NamedTuple

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.method.pooled import priors
from hsi_lidar_albedo.method.pooled.lidar.echoes import Echoes
from hsi_lidar_albedo.method.pooled.lidar.relief import Relief
from hsi_lidar_albedo.method.pooled.network import Ties, nearest_anchors, path_variance, solve
from hsi_lidar_albedo.method.pooled.picture.neighbours import Neighbours, differences

_ANY_LEVEL, _ANY_LEVEL_VARIANCE = np.log(0.4), 1.0
_SHORTEST_BORDER = 10  # pairs


class Levels(NamedTuple):
    log_reflectance: Array
    variance: Array
    converged: bool


class Seen(NamedTuple):
    """What the camera gives at the laser's wavelength. Each is (n, lightings)."""

    log_radiance: Array
    variance: Array


def first_levels(echoes: Echoes, near: Neighbours) -> Array:
    """Each superpixel's own, or its likest neighbour's."""
    start = 1 / np.sqrt(echoes.precision + 0.01)
    nearest = nearest_anchors(near.first, near.second, near.unlike, start)[1]
    return np.where(echoes.precision > 0, echoes.log_reflectance, _ANY_LEVEL)[nearest]


def grain_of(echoes: Echoes, log_radiance: Array, paint: Array, near: Neighbours) -> Array:
    """(paints,) the variance of the log level in each. The LiDAR sees grain, and not shading."""
    inside = ~_parted(paint, near)
    near, paints = Neighbours(*(values[inside] for values in near)), paint.max() + 1

    def total(values: Array) -> Array:
        return np.bincount(paint[near.first], values, paints)

    step, alone = differences(log_radiance, near), 1 / (echoes.precision + 1e-9)
    small = 1 / (1 + (step / (2 * priors.SAME_BRIGHTNESS)) ** 4)
    under_beam = differences(log_radiance + echoes.footprint, near)
    echoed = differences(echoes.log_reflectance + priors.UNMIX * echoes.footprint, near)
    weight = small * under_beam / (alone[near.first] + alone[near.second] + under_beam**2 / 4)
    prior = priors.SHARE_SPREAD**-2
    share = (total(weight * echoed) + prior / 2) / (total(weight * under_beam) + prior)
    busy = (total(small * np.abs(step)) + priors.PIGMENT) / (total(small) + 1)
    return np.asarray(priors.TEXTURE_REACH * (share.clip(0, 1) * busy) ** 2 + priors.READING**2)


def fit_levels(
    echoes: Echoes,
    seen: Seen,
    paint: Array,
    grain: Array,
    finish_variance: Array,
    near: Neighbours,
    relief: Relief,
) -> Levels:
    """The unknowns are the superpixels' levels, the paints', and the finishes' errors."""
    count, paints = len(paint), len(grain)
    within, alone, echo = grain[paint], 1 / (echoes.precision + 1e-9), echoes.log_reflectance
    mean, of_mean = _paint_levels(echo, alone + within, paint, paints)
    of_paint, bias = of_mean + finish_variance, count + paints + paint
    own = mean[paint] + (echo - mean[paint]) * within / (within + alone)
    unknown = np.r_[own, mean, np.zeros(paints)]
    prior = np.r_[np.full(count + paints, _ANY_LEVEL), np.zeros(paints)]
    prior_variance = np.r_[
        np.full(count, 1e6), np.full(paints, _ANY_LEVEL_VARIANCE), finish_variance + 1e-6
    ]
    to_paint = Ties(np.arange(count), count + paint, np.zeros(count), within)

    def of_both(values: Array) -> Array:
        return np.asarray(values[near.first] + values[near.second])

    border, length = _borders(paint, near)
    unseen = priors.CREASE**2 * np.minimum(of_both(relief.error_rad**2), 1)
    turned = (priors.CREASE * relief.turn) ** 2 + unseen
    # The pairs along one border are right or wrong together.
    together = np.where(border, length, 1)
    creased = np.where(
        border, np.minimum(2 * turned, priors.CREASE**2) * (length + _SHORTEST_BORDER), 3 * turned
    )
    smooth, steps = priors.SMOOTH**2 + of_both(seen.variance), differences(seen.log_radiance, near)
    unsettled = of_both(1 / (1 / within + echoes.precision)) + border * of_both(of_paint[paint])
    measured = np.flatnonzero(echoes.precision)
    for slack in (priors.SLACK, priors.SLACK / 4):
        jump = (steps - differences(unknown, near)[:, None]) ** 2
        usual = smooth + (slack * unsettled + turned)[:, None]
        precision = 1 / (smooth + priors.SHADOW * jump**2 / (jump + usual))
        # A shadow's edge seldom lies in one place under every lighting.
        variance = 1 / precision.sum(axis=1)
        step = (precision * steps).sum(axis=1) * variance
        to_neighbours = Ties(near.first, near.second, step, variance * together + creased)
        miss = (echo - unknown[:count] + unknown[bias]) / priors.OUTLIER
        to_echoes = Ties(measured, bias[measured], echo[measured], (alone + miss**2)[measured])
        unknown, converged = solve(
            [to_paint, to_neighbours, to_echoes], prior, prior_variance, unknown, 1.0
        )

    chain = to_neighbours._replace(variance=variance + turned + border * unseen)
    variance = path_variance([to_paint, chain], np.r_[alone + finish_variance[paint], of_paint])
    return Levels(unknown[:count], np.minimum(variance[:count], _ANY_LEVEL_VARIANCE), converged)


def _paint_levels(echo: Array, variance: Array, paint: Array, paints: int) -> tuple[Array, Array]:
    weight = 1 / variance
    for _ in range(2):
        total = np.bincount(paint, weight, paints) + 1 / _ANY_LEVEL_VARIANCE
        mean = _ANY_LEVEL + np.bincount(paint, weight * (echo - _ANY_LEVEL), paints) / total
        weight = 1 / (variance + ((echo - mean[paint]) / priors.OUTLIER) ** 2)
    return mean, 1 / total


def _parted(paint: Array, near: Neighbours) -> Array:
    """Two paints, with a visible edge between them. A mottled surface falls into several."""
    return np.asarray((differences(paint, near) != 0) & (near.unlike > priors.SAME_BRIGHTNESS))


def _borders(paint: Array, near: Neighbours) -> tuple[Array, Array]:
    """Which pairs are parted, and how many such pairs have the same two paints."""
    first, second = paint[near.first], paint[near.second]
    border, length = _parted(paint, near), np.zeros(len(first))
    key = (np.minimum(first, second) * len(paint) + np.maximum(first, second))[border]
    _, which, pairs = np.unique(key, return_inverse=True, return_counts=True)
    length[border] = pairs[which]
    return border, length
