"""Pairs of things, as lists of each one's neighbours."""

import numpy as np

from hsi_lidar_albedo.arrays import Array, kernel


@kernel
def adjacency(pairs: Array, count: int) -> tuple[Array, Array]:
    """`neighbours[starts[i]:starts[i + 1]]` are the partners of i in int32 pairs (m, 2)."""
    starts = np.zeros(count + 2, np.int64)
    for p in range(len(pairs)):
        starts[pairs[p, 0] + 2] += 1
        starts[pairs[p, 1] + 2] += 1
    for i in range(count):
        starts[i + 2] += starts[i + 1]
    neighbours = np.empty(2 * len(pairs), np.int32)
    for p in range(len(pairs)):
        for side in range(2):
            i = pairs[p, side]
            neighbours[starts[i + 1]] = pairs[p, 1 - side]
            starts[i + 1] += 1
    return starts[:-1], neighbours
