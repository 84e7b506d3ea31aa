"""What neighbouring superpixels say of each other's shading.

Between two materials on one surface the shading usually carries on. Within one, a change of
brightness is shading or texture: the LiDAR shows which is usual there, and a second light tells
too, since only shading changes the light's colour.
"""

from dataclasses import dataclass

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.method.pooled.likeness import Likeness, compare
from hsi_lidar_albedo.method.pooled.network import (
    Hypothesis,
    Ties,
    alike_within,
    blend,
    likelihood,
    solve,
)
from hsi_lidar_albedo.method.pooled.relief import Relief, depth_edges
from hsi_lidar_albedo.method.pooled.superpixels import Superpixels
from hsi_lidar_albedo.method.pooled.texture import LARGE_STEP, Texture

# Steps are natural logarithms of brightness, between neighbours.
_EVEN_PAINT, _PLAIN, _SMOOTH_SHADING, _SMALL_STEP, _ANY_STEP = 0.003, 0.008, 0.012, 0.08, 0.8
_ON_A_PLANE, _ELSEWHERE = 0.93, 0.8  # the chance that shading carries on across a border
_TWO_THINGS = 0.6  # the chance that like spectra on both sides of a depth edge are two paints
_CREASE_RAD = 0.3
_TREND_BLOCKS, _FLAT_TREND_BLOCKS = 4, 16
_LINKS_PER_BORDER = 20  # all the links along a border are right or wrong together


@dataclass(frozen=True, eq=False)
class Links:
    first: Array  # the brighter
    second: Array
    fit: Likeness  # of the second to the first
    step: Array  # from the second up to the first
    alike: Array  # the chance that their spectra have one shape
    solid: Array  # both ends are
    trend: Array  # the part of the step that the gradient over a wide area explains
    activity: Array  # the mean squared step around it, less the trend
    carries_on: Array  # the chance that the shading does, if the link crosses a border
    apart: Array  # the chance that its ends are different things, though alike


def link(superpixels: Superpixels, pairs: Array, relief: Relief, cast: Array) -> Links:
    casts = np.tile(cast, (len(superpixels.pixels), 1))
    fit = compare(superpixels.spectrum, superpixels.variance, superpixels.brightness, casts, pairs)
    alike = 1 / (1 + (np.maximum(fit.misfit, 0) / 3.5) ** 10)
    first, second = pairs.T.astype(np.int64)
    step = -np.log(fit.scale)
    solid = superpixels.solid[first] & superpixels.solid[second]
    inside = solid & (alike > 0.5)
    flat = (relief.plane[first] == relief.plane[second]) & (relief.plane[first] >= 0)
    turn = ((relief.normal[first] - relief.normal[second]) ** 2).sum(axis=1)
    crease = turn / (turn + relief.doubt[first] ** 2 + relief.doubt[second] ** 2 + _CREASE_RAD**2)
    gap = ~flat & depth_edges(relief.xyz_m, pairs)
    carries_on = np.where(flat, _ON_A_PLANE, _ELSEWHERE * (1 - 0.8 * crease) * (1 - 0.8 * gap))
    trend = _trend(superpixels, first, second, step, inside, flat)
    activity = _activity(first, second, step - trend, inside, len(superpixels.pixels))
    return Links(
        first, second, fit, step, alike, solid, trend, activity, carries_on, _TWO_THINGS * gap
    )


def _trend(
    superpixels: Superpixels, first: Array, second: Array, step: Array, inside: Array, flat: Array
) -> Array:
    """Texture averages out over a wide area, and the fall-off of the light does not."""
    n, offset = len(superpixels.pixels), superpixels.centre[first] - superpixels.centre[second]
    joined = np.flatnonzero(inside & (step < LARGE_STEP))
    reach = np.where(flat[joined], _FLAT_TREND_BLOCKS, _TREND_BLOCKS)
    ties = [alike_within(first[joined], second[joined], reach)]
    ends, trend = np.r_[first[joined], second[joined]], np.zeros(len(step))
    for along in offset.T:
        weight = np.bincount(ends, np.tile(along[joined] ** 2, 2), n) + 1e-3
        gradient = np.bincount(ends, np.tile((along * step)[joined], 2), n) / weight
        gradient = solve(ties, gradient, 2 / weight, np.zeros(n), 1e-5)
        trend += along * (gradient[first] + gradient[second]) / 2
    return trend


def _activity(first: Array, second: Array, detail: Array, inside: Array, count: int) -> Array:
    """The mean squared step around each link. A plain wall has none, whatever its material."""
    weight, ends = np.tile(inside & (np.abs(detail) < LARGE_STEP), 2), np.r_[first, second]
    total = np.bincount(ends, weight * np.tile(detail**2, 2), count)
    around = total / np.maximum(np.bincount(ends, weight, count), 1)
    return np.asarray(np.maximum((around[first] + around[second]) / 2, detail**2))


def shading_steps(
    links: Links,
    superpixels: Superpixels,
    texture: Texture,
    relative_shading: Array,
) -> list[Hypothesis]:
    """For the step in log shading along each link: it is shading, texture, a border, or unknown."""
    step, own = links.step, links.first
    noise = (superpixels.brightness_error**2)[np.array([links.first, links.second])].sum(axis=0)
    busy = links.activity / (links.activity + _PLAIN**2 + noise)
    textured = texture.share[own, 0] * busy**2
    chance = np.where(step > LARGE_STEP, texture.share[own, 1], textured)
    chance = np.where(links.solid, chance, np.maximum(chance, 0.5 * (step > _SMALL_STEP)))
    chance = _after_light_colour(chance, links, relative_shading[links.first])
    small = np.minimum(np.abs(step), _SMALL_STEP) ** 2
    paint = _EVEN_PAINT**2 + noise + 0.3 * textured * small + (0.01 * step) ** 2
    paint += 2 * np.minimum(texture.variance[own], links.activity)
    smooth = _SMOOTH_SHADING**2 + links.trend**2
    alike, border = links.alike * (1 - links.apart), (1 - links.alike) * links.carries_on
    unknown = 1 - alike - border + 0.05 * np.minimum(step, 0.5) ** 2
    return [
        Hypothesis(alike * (1 - chance), step, paint),
        Hypothesis(alike * chance, links.trend, smooth + 0.2 * (1.05 - textured) * small),
        Hypothesis(border, links.trend, 2.5 * smooth),
        Hypothesis(unknown, 0.0, _ANY_STEP**2),
    ]


def _after_light_colour(chance: Array, links: Links, relative_shading: Array) -> Array:
    """Update the chance of texture: a shadow, and only a shadow, shows more of the second light."""
    fit, ratio = links.fit, np.expm1(links.step)
    mix = ratio / np.clip(relative_shading, 0.3, 2)
    variance = fit.mix_variance * np.maximum(fit.misfit, 1)
    as_texture = chance * likelihood(fit.mix, variance + (0.1 * mix) ** 2)
    as_shadow = (1 - chance) * likelihood(fit.mix - 0.8 * mix, variance + (0.5 * mix) ** 2)
    trust = np.clip(mix**2 / variance - 1, 0, 1) * (variance < 0.5 * (0.3 + ratio) ** 2)
    updated = (as_texture / (as_texture + as_shadow)).clip(0.01, 0.99)
    return np.asarray(chance + trust * (updated - chance))


def link_ties(
    links: Links, steps: list[Hypothesis], log_shading: Array, doubt: Array, surest_only: bool
) -> Ties:
    seen = log_shading[links.first] - log_shading[links.second]
    step, variance = blend(steps, seen, doubt[links.first] + doubt[links.second])
    variance *= 1 + _LINKS_PER_BORDER * (1 - links.alike + ~links.solid)
    if surest_only:
        sure = links.solid & (links.alike > 0.9) & (links.step < _SMALL_STEP)
        variance += np.where(sure, 100 * steps[1].chance ** 4, 1e6)
    return Ties(links.first, links.second, step, variance)
