"""Each laser's gain, from rings that cross one paint."""

from typing import NamedTuple

import numpy as np

from hsi_lidar_albedo.arrays import Array, kernel
from hsi_lidar_albedo.groups import sum_by
from hsi_lidar_albedo.method.pooled import priors

_SPREADS = np.geomspace(0.002, 0.4, 60)
USUAL_SPREAD = 0.08  # where the rings are too far apart to tell


class Gains(NamedTuple):
    log_gain: Array  # (rings,). The gains average 1, which is what the LiDAR's scale means.
    variance: Array  # (rings,)
    spread: float  # the standard deviation of the log gains


def fit_gains(ring: Array, group: Array, log_echo: Array, variance: Array, shared: Array) -> Gains:
    """A group's readings have one level. Those of one ring in it share the variance `shared`."""
    rings = ring.max() + 1
    if rings == 1:
        return Gains(np.zeros(1), np.zeros(1), 0.0)
    keys, cell = np.unique(group * rings + ring, return_inverse=True)
    columns = np.column_stack([np.ones(len(cell)), log_echo, shared])
    total, value, shared = sum_by(cell, columns / variance[:, None], len(keys)).T
    value, weight = value / total, total / (1 + shared + total * priors.READING**2)
    group, ring = np.divmod(keys, rings)
    starts, kept = np.flatnonzero(np.diff(group, prepend=-1, append=-1)), weight
    for _ in range(3):
        level = np.bincount(group, kept * value) / (np.bincount(group, kept) + 1e-30)
        pull = np.bincount(ring, kept * (value - level[group]))
        strength, axes = np.linalg.eigh(_precision(starts, ring, kept, rings))
        shrunk = 1 / (np.maximum(strength, 0) + _SPREADS[:, None] ** -2)
        evidence = (shrunk * (pull @ axes) ** 2 + np.log(shrunk / _SPREADS[:, None] ** 2)).sum(1)
        best = np.argmax(evidence - np.log(_SPREADS / USUAL_SPREAD) ** 2)
        log_gain = axes @ (shrunk[best] * (pull @ axes))
        miss = value - log_gain[ring]
        miss -= (np.bincount(group, kept * miss) / (np.bincount(group, kept) + 1e-30))[group]
        kept = weight / (1 + weight * miss**2 / priors.OUTLIER**2)
    log_gain -= np.log(np.exp(log_gain[np.bincount(ring) > 0]).mean())
    return Gains(log_gain, axes**2 @ shrunk[best], float(_SPREADS[best]))


@kernel
def _precision(starts: Array, ring: Array, weight: Array, rings: int) -> Array:
    """Of the gains, once each group's level is eliminated."""
    precision = np.zeros((rings, rings))
    for g in range(len(starts) - 1):
        total = weight[starts[g] : starts[g + 1]].sum()
        for i in range(starts[g], starts[g + 1]):
            precision[ring[i], ring[i]] += weight[i]
            for j in range(starts[g], starts[g + 1]):
                precision[ring[i], ring[j]] -= weight[i] * weight[j] / total
    return precision
