"""The step in intensity from each ring to the next, which reveals the rings' gains."""

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.groups import mean_by


def ring_table(ring: Array, column: Array, values: Array, weight: Array | float = 1.0) -> Array:
    """(rings, columns) of means by ring and azimuth; 0 where there is no return."""
    rings, columns = ring.max(initial=0) + 1, column.max(initial=0) + 1
    return mean_by(ring * columns + column, values, weight, rings * columns).reshape(rings, columns)


def middle_steps(steps: Array) -> Array:
    """(2, rings): the lower and the upper median of each ring's steps, leaving out NaN."""
    known = np.isfinite(steps).sum(axis=1)
    return np.asarray(np.sort(steps)[np.arange(len(steps)), [(known - 1) // 2, known // 2]])
