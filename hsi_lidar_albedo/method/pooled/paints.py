"""Group the superpixels into paints: one spectrum at one level, under whatever light.

Groups join while one paint explains them better than two. Neighbours of one brightness on one
surface join first, then those across shadows and edges, and last those that lie apart.
"""

from typing import NamedTuple

import numpy as np

from hsi_lidar_albedo.arrays import Array, kernel
from hsi_lidar_albedo.groups import sum_by
from hsi_lidar_albedo.method.pooled import priors
from hsi_lidar_albedo.method.pooled.lidar.echoes import Echoes
from hsi_lidar_albedo.method.pooled.lidar.relief import Relief
from hsi_lidar_albedo.method.pooled.picture.neighbours import Neighbours, differences
from hsi_lidar_albedo.method.pooled.shapes import Shapes

_SUREST = 40  # only these gather groups from afar
_MOST_ROUNDS = 12
_SMALL_PX = 300  # the errors of smaller groups have long tails
_LONG_BORDER = 8  # pairs
_FALSE_STEP = 0.5  # in level, which a ring's gain or a glint can give the LiDAR alone
# The columns of the sums over a border, and then over a group. The shape's axes end both.
_WEIGHT, _NOISE, _BLUR, _LIGHT, _PAIRS, _SEAM, _STEP = range(7)
_ECHOES, _LEVEL, _GRAZING, _SHARED, _LYING, _AREA = range(4, 10)


class _Model(NamedTuple):
    sway: Array
    variety: Array  # the variance of the shape among paints
    pigment: float
    shape_misfit: float
    level_apart: float
    level_misfit: float
    seamless: float


def find_paints(
    shapes: Shapes,
    echoes: Echoes,
    pixels: Array,
    relief: Relief,
    near: Neighbours,
    light_step: Array,
) -> Array:
    """(n,) each superpixel's paint. `light_step` is how much of the light differs along a pair."""
    groups, borders = _sums(shapes, echoes, pixels, relief, near, light_step)
    variety = shapes.place.var(axis=0) / 2 + shapes.sway * priors.BOUNCE_LIGHT**2
    model = _Model(
        shapes.sway,
        variety,
        2 * priors.PIGMENT,
        priors.PAINT_MISFIT,
        priors.LEVEL_APART,
        priors.LEVEL_MISFIT,
        priors.SEAMLESS,
    )
    paint, ends = np.arange(len(pixels)), np.column_stack([near.first, near.second])
    for most_step in (priors.SAME_BRIGHTNESS, np.inf, None):
        for _ in range(_MOST_ROUNDS):
            if most_step is None:
                ends = _with_the_surest(groups[:, _WEIGHT])
                odds = _far_odds(groups, ends, model)
            else:
                odds = _near_odds(groups, ends, borders, most_step, model)
            target = _joined(ends, odds, groups[:, _WEIGHT].copy())
            stays = target == np.arange(len(target))
            renamed = (np.cumsum(stays) - 1)[target]
            paint, groups = renamed[paint], sum_by(renamed, groups, int(stays.sum()))
            if most_step is not None:
                ends, borders = _merged(renamed[ends], borders, len(groups))
            if stays.mean() > 0.98:
                break
    return paint


def _sums(
    shapes: Shapes,
    echoes: Echoes,
    pixels: Array,
    relief: Relief,
    near: Neighbours,
    light_step: Array,
) -> tuple[Array, Array]:
    def weighted(noise: Array, blur: Array, light: Array, size: Array | float) -> list[Array]:
        weight = size / (noise / shapes.sway[:2].min() + blur + light**2)
        return [weight, weight**2 * noise, weight**2 * blur, weight * light]

    noise, blur, light = shapes.noise.mean(axis=1), shapes.blur_error**2, shapes.light_error
    sums = weighted(noise, blur, light, np.sqrt(pixels))
    sums += [
        echoes.precision * v
        for v in (1, echoes.log_reflectance, echoes.grazing, echoes.shared_error)
    ]
    groups = np.column_stack(
        [*sums, sums[0] * relief.lying, pixels, sums[0][:, None] * shapes.place]
    )
    noise, blur, light = (v[near.first] + v[near.second] for v in (noise, blur, light**2))
    sums = weighted(noise, blur, light_step * np.sqrt(light), 1.0)
    step = np.abs(differences(shapes.brightness.T, near)).mean(axis=1)
    change = differences(shapes.place, near)
    step += priors.SAME_BRIGHTNESS * relief.turn
    return groups, np.column_stack(
        [*sums, np.ones(len(step)), step, sums[0] * step, sums[0][:, None] * change]
    )


def _with_the_surest(weight: Array) -> Array:
    surest = np.argsort(-weight, kind="stable")[:_SUREST]
    lesser, which = np.nonzero(weight[:, None] < weight[surest])
    return np.column_stack([lesser, surest[which]])


@kernel
def _merged(ends: Array, borders: Array, groups: int) -> tuple[Array, Array]:
    """One border for each two groups that touch. Each lesser end keeps a list of its own."""
    last, earlier = np.full(groups, -1), np.empty(len(ends), np.int64)
    new_ends, sums, count = np.empty_like(ends), np.empty_like(borders), 0
    for e in range(len(ends)):
        low, high = min(ends[e, 0], ends[e, 1]), max(ends[e, 0], ends[e, 1])
        if low == high:
            continue
        at = last[low]
        while at >= 0 and new_ends[at, 1] != high:
            at = earlier[at]
        if at < 0:
            at, count = count, count + 1
            new_ends[at, 0], new_ends[at, 1], earlier[at], last[low] = low, high, last[low], at
            sums[at] = 0
        sign = 1.0 if low == ends[e, 0] else -1.0
        for c in range(borders.shape[1]):
            sums[at, c] += borders[e, c] * (sign if c > _STEP else 1.0)
    return new_ends[:count], sums[:count]


@kernel
def _evidence(
    step: Array,
    noise: float,
    light: float,
    group: Array,
    model: _Model,
) -> float:
    """The log Bayes factor for one shape against two; minus infinity if one does not fit."""
    pigment, axis = (model.pigment / group[_WEIGHT]) ** 2, group[_AREA + 1 :]
    misfit = other = along = strength = 0.0
    ratio = 1.0
    for d in range(len(step)):
        variance = noise + light * model.sway[d]
        inverse = 1 / variance
        misfit += step[d] ** 2 * inverse
        along += step[d] * axis[d] * inverse
        strength += axis[d] ** 2 * inverse
        other += step[d] ** 2 / (variance + model.variety[d])
        ratio *= 1 + model.variety[d] * inverse
    misfit -= along**2 * pigment / (1 + strength * pigment)
    if misfit > model.shape_misfit * len(step):
        return -np.inf
    return float(np.log(ratio / (1 + strength * pigment)) + other - misfit) / 2


@kernel
def _odds(a: Array, b: Array, step: Array, model: _Model, doubt: float) -> float:
    """The log odds that two groups are one paint. A floor is never one with what stands on it.

    `doubt` is a variance of the step in level, beyond that of the readings.
    """
    per_a, per_b = 1 / (a[_ECHOES] + 1e-6), 1 / (b[_ECHOES] + 1e-6)
    variance = (
        per_a + per_b + model.level_apart**2 + (a[_GRAZING] * per_a - b[_GRAZING] * per_b) ** 2
    )
    variance += (a[_SHARED] * per_a) ** 2 + (b[_SHARED] * per_b) ** 2
    variance += doubt
    misfit = (a[_LEVEL] * per_a - b[_LEVEL] * per_b) ** 2 / variance
    small = 1 / (1 + min(a[_AREA], b[_AREA]) / _SMALL_PX)
    per_a, per_b = 1 / a[_WEIGHT], 1 / b[_WEIGHT]
    if misfit > model.level_misfit * (1 + small) or a[_LYING] * b[_LYING] * per_a * per_b < -0.1:
        return -np.inf
    for d in range(len(step)):
        step[d] = a[_AREA + 1 + d] * per_a - b[_AREA + 1 + d] * per_b
    light_a, light_b = a[_LIGHT] * per_a, b[_LIGHT] * per_b
    light = light_a**2 + light_b**2 + a[_BLUR] * per_a**2 + b[_BLUR] * per_b**2
    noise = a[_NOISE] * per_a**2 + b[_NOISE] * per_b**2
    shape = _evidence(step, noise, light, a if light_a < light_b else b, model)
    return float(shape + (np.log1p(0.5 / variance) - misfit) / 2)


@kernel
def _near_odds(
    groups: Array,
    ends: Array,
    borders: Array,
    most_step: float,
    model: _Model,
) -> Array:
    """The light is more alike just across a border than over two whole groups."""
    odds, step = np.full(len(ends), -np.inf), np.empty(len(model.sway))
    for e in range(len(ends)):
        a, border, per = groups[ends[e, 0]], borders[e], 1 / borders[e, _WEIGHT]
        if border[_STEP] * per < most_step:
            for d in range(len(step)):
                step[d] = border[_STEP + 1 + d] * per
            noise, light = border[_NOISE] * per**2, (border[_LIGHT] ** 2 + border[_BLUR]) * per**2
            if _evidence(step, noise, light, a, model) > -np.inf:
                # A real step in level would show in the picture too.
                doubt = _FALSE_STEP**2 / (1 + (_LONG_BORDER / border[_PAIRS]) ** 4)
                doubt /= 1 + (border[_SEAM] / border[_PAIRS] / model.seamless) ** 4
                odds[e] = _odds(a, groups[ends[e, 1]], step, model, doubt)
                odds[e] -= border[_STEP] * per
    return odds


@kernel
def _far_odds(groups: Array, ends: Array, model: _Model) -> Array:
    odds, step = np.empty(len(ends)), np.empty(len(model.sway))
    for e in range(len(ends)):
        odds[e] = _odds(groups[ends[e, 0]], groups[ends[e, 1]], step, model, 0.0)
    odds -= np.log(_SUREST)
    return odds


@kernel
def _joined(ends: Array, odds: Array, sureness: Array) -> Array:
    """Where each group ends up, if each joins its best match when that is the surer of the two."""
    target, best = np.arange(len(sureness)), np.zeros(len(sureness))
    for e in range(len(ends)):
        for own, other in ((ends[e, 0], ends[e, 1]), (ends[e, 1], ends[e, 0])):
            if odds[e] > best[own]:
                best[own] = odds[e]
                target[own] = other if (sureness[other], other) > (sureness[own], own) else own
    for own in range(len(target)):
        while target[own] != target[target[own]]:
            target[own] = target[target[own]]
    return target
