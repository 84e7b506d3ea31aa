"""WHDR in reverse: judgements made from the measured albedo, and people's checked against it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import Delaunay
from scipy.special import ndtr

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.evaluation.maw import uniform_regions
from hsi_lidar_albedo.evaluation.whdr import DELTA, Judgements, darker_of, pixel_centres
from hsi_lidar_albedo.method.colour import ciede2000_per_log_step
from hsi_lidar_albedo.method.result import Result, error_bound, trusted_albedo

UNLIKELY = 0.025


@dataclass(frozen=True, eq=False)
class Check:
    """How each of n judgements compares with the measurement."""

    measured: Array  # (n,) the measurement's own judgement; -1 where a point is untrusted
    ratio: Array  # (n,) the first point's lightness over the second's
    disagrees: Array  # (n,) bool
    beyond_uncertainty: Array  # (n,) bool: it disagrees, and the measurement's error is too small


def objective_judgements(result: Result, points: int = 200, seed: int = 0) -> Judgements:
    """Pairs of neighbours among points inside areas of one albedo, where IIW puts its own.

    A pair's weight is the chance that its judgement is right, given the truth's uncertainty.
    """
    albedo = trusted_albedo(result)
    labels = uniform_regions(albedo)
    candidates, label = np.argwhere(labels >= 0)[:, ::-1], labels[labels >= 0]
    if len(candidates) < 4:
        raise InputError(f"{result.name} has no trusted area of one albedo to place points in")
    chance = np.bincount(label)[label] ** -0.75  # or a wall would take nearly every point
    generator = np.random.default_rng(seed)
    pixel_xy = generator.choice(candidates, min(points, len(label)), False, chance / chance.sum())
    triangles = Delaunay(pixel_xy, qhull_options="QJ").simplices
    pairs = np.unique(np.sort(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)), axis=0)
    unjudged = Judgements(pixel_centres(pixel_xy[pairs], albedo.shape), np.empty(0), np.empty(0))
    judged = replace(unjudged, darker=darker_of(unjudged.lightness(albedo)))
    return replace(judged, weight=np.nan_to_num(_chance_right(result, judged), nan=1.0))


def check_judgements(result: Result, judgements: Judgements) -> Check:
    lightness = judgements.lightness(trusted_albedo(result))
    measured = darker_of(lightness)
    disagrees = (measured >= 0) & (measured != judgements.darker)
    beyond = disagrees & (_chance_right(result, judgements) < UNLIKELY)
    return Check(measured, lightness[:, 0] / lightness[:, 1], disagrees, beyond)


def _chance_right(result: Result, judgements: Judgements) -> Array:
    """Taking all of each point's error to be in lightness. NaN where the error is not known."""
    lightness = judgements.lightness(result.albedo)
    grey = np.repeat(lightness[..., None], 3, axis=-1)
    sigmas = judgements.sample(error_bound(result)) / 1.96 / ciede2000_per_log_step(grey)
    sigma, limit = np.maximum(np.hypot(*sigmas.T), 1e-9), np.log(1 + DELTA)
    step = np.log(lightness[:, 1] / lightness[:, 0])
    first, second = ndtr((step - limit) / sigma), ndtr((-step - limit) / sigma)
    return np.asarray(np.choose(judgements.darker, [1 - first - second, first, second]))
