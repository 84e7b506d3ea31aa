"""A first estimate of the rings' gains, from rings that cross one superpixel.

Each ring has two gains. The second is for grazing returns: on rough ground they stray from
Eq. 1's cosine, and must not drag the ring's other returns with them.
"""

from dataclasses import dataclass

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.groups import mean_by
from hsi_lidar_albedo.method.pooled.network import Ties, solve
from hsi_lidar_albedo.method.pooled.readings import Readings, measured_alone

_USUAL_SPREAD = 0.08  # where the rings are too far apart to tell
_NO_SPREAD = 1e-4
_GRAZING_SPREAD = 0.02
_MOST_SIGMAS = 4.0
_RING_ERROR = 0.015  # relative: what one ring's readings of one surface share, besides its gain
_DRIFT_REACH = 10  # rings


@dataclass(frozen=True, eq=False)
class Gains:
    log_gain: Array  # (2 * rings,): each ring's, then the same ring's at grazing angles
    spread: float  # the standard deviation of the rings' log gains
    seen: Array  # (rings,) bool: has readings

    @property
    def prior(self) -> tuple[Array, Array]:
        """Mean and variance. The gains average 1, which is what the LiDAR's scale means."""
        variance = np.tile([self.spread**2, 100.0], len(self.log_gain) // 2)
        return np.full(len(variance), -(self.spread**2) / 2), variance

    def without_drift(self, log_gain: Array) -> Array:
        """Lasers differ at random about 1. A slow drift across many rings is the scene's."""
        pairs = log_gain.reshape(-1, 2)
        pairs = pairs - np.log(np.exp(pairs[self.seen, 0]).mean()) * self.seen[:, None]
        window = np.abs(np.arange(len(pairs))[:, None] - np.arange(len(pairs))) <= _DRIFT_REACH
        drift = window @ (pairs[:, 0] + self.spread**2 / 2) / window.sum(axis=1)
        allowed = 2.5 * self.spread / np.sqrt(window.sum(axis=1))
        return np.asarray((pairs - (drift - drift.clip(-allowed, allowed))[:, None]).ravel())

    @property
    def mean_error(self) -> float:
        """How far the mean gain of the rings in view may be from that of all the LiDAR's rings."""
        seen, rings = self.seen.sum(), 2 ** np.ceil(np.log2(len(self.seen)))
        return float(self.spread * np.sqrt(rings - seen + 0.5) / max(seen, np.sqrt(rings)))

    def level_variances(
        self, group: Array, readings: Readings, variance: Array, groups: int
    ) -> tuple[Array, Array]:
        """Of each group's log reflectance: from the gains, and from its readings' own `variance`.

        A ring's gain is known only as far as the ring shares some group with other rings.
        """
        rings = len(self.seen)
        summed = np.bincount(group * rings + readings.gain // 2, 1 / variance, groups * rings)
        weight = (summed / (1 + summed * _RING_ERROR**2)).reshape(groups, rings)
        total = weight.sum(axis=1) + 1
        share, mean = weight / total[:, None], self.seen / (self.seen.sum() * self.mean_error)
        precision = np.diag(weight.sum(axis=0) + self.spread**-2) + np.outer(mean, mean)
        return (share * np.linalg.solve(precision - weight.T @ share, share.T).T).sum(1), 1 / total

    def grazing_ties(self, first_unknown: int) -> Ties:
        ring = first_unknown + np.arange(0, len(self.log_gain), 2)
        variance = np.full(len(ring), (_GRAZING_SPREAD * (len(ring) > 1) + _NO_SPREAD) ** 2)
        return Ties(ring + 1, ring, np.zeros(len(ring)), variance)


def first_gains(readings: Readings, superpixels: int) -> Gains:
    """As far as neighbouring rings reveal them."""
    none = np.zeros(2 * (readings.gain.max() // 2 + 1))
    seen = np.bincount(readings.gain // 2) > 0
    if len(none) == 2:
        return Gains(none, _NO_SPREAD, seen)
    mean = np.exp(measured_alone(readings, none, superpixels).log_reflectance)[readings.superpixel]
    variance = readings.variance(mean)
    # Readings are in order of superpixel, then ring.
    low = np.flatnonzero((np.diff(readings.superpixel) == 0) & (variance[:-1] + variance[1:] < 0.1))
    high, log_reading = low + 1, np.log(np.maximum(readings.reflectance, 0.2 * mean))
    ties = Ties(
        readings.gain[high],
        readings.gain[low],
        log_reading[high] - log_reading[low],
        variance[high] + variance[low],
    )
    weight = np.bincount(ties.first, 1 / ties.variance, len(none))
    compared = weight > 1 / 0.03**2
    step = mean_by(ties.first, ties.difference, 1 / ties.variance, len(none))
    # A ring that skims a crease or an edge differs from the next by far more than any two gains.
    spread, most = _USUAL_SPREAD, _MOST_SIGMAS * np.sqrt(2) * _USUAL_SPREAD
    if compared.sum() > 8:
        most = _MOST_SIGMAS * 1.4826 * np.median(np.abs(step[compared]))
        kept = step[compared & (np.abs(step) <= most)]
        spread = max(float(np.sqrt(np.mean(kept**2) / 2)), _NO_SPREAD)
    skims = (np.abs(step) > most + 2 / np.sqrt(weight + 1e-9))[ties.first]
    ties = ties._replace(variance=ties.variance + 1e3 * skims)
    unknown = Gains(none, spread, seen)
    log_gain = solve([ties, unknown.grazing_ties(0)], *unknown.prior, none, 1e-4)
    return Gains(unknown.without_drift(log_gain), spread, seen)
