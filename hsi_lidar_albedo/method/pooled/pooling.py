"""A superpixel takes its paint's shape, best seen where the light is surest, and keeps texture."""

from typing import NamedTuple

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.groups import sum_by
from hsi_lidar_albedo.method.pooled import priors
from hsi_lidar_albedo.method.pooled.picture.neighbours import Neighbours
from hsi_lidar_albedo.method.pooled.shapes import Shapes

_MOST_PAIRS = 200  # of each paint
_USUAL_PIXELS = 16


class Pooled(NamedTuple):
    place: Array  # (n, d)
    variance: Array  # (n, d)


def pool_shapes(
    shapes: Shapes, paint: Array, near: Neighbours, pixels: Array, tangled: Array
) -> Pooled:
    paints, light = paint.max() + 1, shapes.light_error[:, None]
    uneven = (
        shapes.blur_error[:, None] ** 2 + (priors.TANGLED_LIGHT * tangled[:, None] * light) ** 2
    )
    own = shapes.noise + uneven * shapes.sway
    error = own + light**2 * shapes.sway
    share = np.sqrt(pixels)[:, None] / error
    share /= sum_by(paint, share, paints)[paint]
    mean = sum_by(paint, share * shapes.place, paints)
    of_mean = (
        sum_by(paint, share**2 * own, paints)
        + sum_by(paint, share * light, paints) ** 2 * shapes.sway
    )

    of_pigment, of_rest = (v[paint] for v in _texture(shapes, own, paint, mean, near, pixels))
    # More of a pigment raises the spectrum to a power, so it moves the shape along itself.
    axis, spread = mean[paint], error + of_rest
    apart, pull, kept = shapes.place - axis, axis / spread, of_rest / spread
    of_pigment = of_pigment / (1 + of_pigment * _dot(axis, pull))
    pigment = of_pigment * _dot(apart, pull) * axis
    variance = of_mean[paint] + (1 - share) * (of_rest * (1 - kept) + of_pigment * axis**2)
    return Pooled(axis + pigment + kept * (apart - pigment), variance)


def _texture(
    shapes: Shapes, own: Array, paint: Array, mean: Array, near: Neighbours, pixels: Array
) -> tuple[Array, Array]:
    """Each paint's variance in its amount of pigment (paints, 1), and otherwise (paints, d).

    It shows between neighbours, which have nearly one light.
    """
    inside = np.flatnonzero(paint[near.first] == paint[near.second])
    owner = paint[near.first[inside]]
    worth = np.minimum(pixels[near.first[inside]], pixels[near.second[inside]]) / _USUAL_PIXELS
    stands_for = np.maximum(np.bincount(owner, worth)[owner] / _MOST_PAIRS / worth, 1)
    drawn = np.flatnonzero(inside * 0.618034 % 1 * stands_for < 1)
    first, second = near.first[inside[drawn]], near.second[inside[drawn]]
    owner, worth = owner[drawn], (worth * stands_for)[drawn, None]

    step, error, axis = (
        shapes.place[first] - shapes.place[second],
        own[first] + own[second],
        mean[owner],
    )
    strength = _dot(axis, axis / error) + 1e-9
    pigment = _dot(step, axis / error) / strength
    of_pigment = _excess(owner, len(mean), pigment, 1 / strength, priors.PIGMENT**2, worth)
    step -= pigment * of_pigment[owner] / (of_pigment[owner] + 0.5 / strength) * axis
    of_rest = _excess(owner, len(mean), step, error, priors.TEXTURE**2 * shapes.sway, worth)
    return priors.TEXTURE_REACH * of_pigment, priors.TEXTURE_REACH * of_rest


def _excess(
    paint: Array, paints: int, step: Array, error: Array, usual: Array | float, worth: Array
) -> Array:
    """Half the variance of the steps within each paint, beyond their errors."""
    excess = np.broadcast_to(usual, (paints, step.shape[1]))
    for _ in range(2):
        expected = error + 2 * excess[paint]
        weight, prior = worth / expected**2, 0.5 / (2 * excess) ** 2
        squared = np.minimum(step**2, (2 * priors.OUTLIER) ** 2 * expected) - error
        total = sum_by(paint, weight * squared / 2, paints) + prior * usual
        excess = np.maximum(total / (sum_by(paint, weight, paints) + prior), 1e-2 * usual)
    return np.asarray(excess)


def _dot(a: Array, b: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->i", a, b)[:, None])
