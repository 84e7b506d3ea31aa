"""What the LiDAR alone says of each superpixel's reflectance."""

from typing import NamedTuple

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.groups import sum_by
from hsi_lidar_albedo.method.pooled import priors
from hsi_lidar_albedo.method.pooled.lidar.finish import Finish, by_angle, fit_finish, rough_factor
from hsi_lidar_albedo.method.pooled.lidar.readings import Readings
from hsi_lidar_albedo.method.pooled.lidar.relief import Relief
from hsi_lidar_albedo.method.pooled.lidar.ring_gains import USUAL_SPREAD, Gains, fit_gains


class Echoes(NamedTuple):
    """Each is (n,)."""

    log_reflectance: Array
    precision: Array  # 0 where it says nothing
    grazing: Array  # how far a usual roughness would move it
    shared_error: Array  # from its ring's gain and its normal, which more readings do not lessen
    footprint: Array  # see `Readings`


class Response(NamedTuple):
    """How the readings differ from the reflectance."""

    gains: Gains
    finish: Finish

    def factor(self, readings: Readings) -> Array:
        return np.asarray(np.exp(self.gains.log_gain)[readings.ring] * self.finish.factor)


def first_response(readings: Readings) -> Response:
    """With a usual roughness, and the gains of rings that cross one superpixel."""
    usual, none = rough_factor(readings.cos_incidence, priors.USUAL_SLOPE_RAD), np.zeros(0)
    known = readings.superpixel, _unmixed(readings) - np.log(usual), readings.variance
    return Response(
        fit_gains(readings.ring, *known, _grazing(readings) ** 2), Finish(usual, none, none)
    )


def fit_response(
    readings: Readings,
    paint: Array,
    relief: Relief,
    log_radiance: Array,
    grain: Array,
    before: Response,
) -> Response:
    """`grain` is each paint's variance of level.

    On a floor each ring has its own angle, so its finish is fitted with gains from elsewhere.
    """
    paint, echo, ring = paint[readings.superpixel], _unmixed(readings), readings.ring
    variance = readings.variance + grain[paint]
    unsure = (_grazing(readings) * max(before.gains.spread / USUAL_SPREAD, 1) ** 2) ** 2
    gains = fit_gains(ring, paint, echo - np.log(before.finish.factor), variance, unsure)
    face, even = (paint, relief.plane[readings.superpixel]), np.exp(echo - gains.log_gain[ring])
    angles = by_angle(readings, face, gains, even, log_radiance[readings.superpixel], grain)
    finish = fit_finish(readings, paint, angles, grain)
    gains = fit_gains(ring, paint, echo - np.log(finish.factor), variance, 0 * unsure)
    return Response(gains, finish)


def echoes_of(readings: Readings, response: Response, count: int) -> Echoes:
    shared = np.sqrt(response.gains.variance[readings.ring] + readings.cos_error**2)
    level = _unmixed(readings) - np.log(response.factor(readings))
    columns = np.ones(len(level)), level, _grazing(readings), shared, readings.footprint
    sums = sum_by(readings.superpixel, np.column_stack(columns) / readings.variance[:, None], count)
    level, *others = np.ascontiguousarray(sums[:, 1:].T) / (sums[:, 0] + 1e-12)
    return Echoes(level, sums[:, 0].copy(), *others)


def _unmixed(readings: Readings) -> Array:
    return np.asarray(np.log(readings.reflectance) - priors.UNMIX * readings.footprint)


def _grazing(readings: Readings) -> Array:
    return np.asarray(np.log(rough_factor(readings.cos_incidence, priors.USUAL_SLOPE_RAD)).clip(0))
