"""Sums and means over numbered groups."""

import numpy as np

from hsi_lidar_albedo.arrays import Array, kernel


def sum_by(group: Array, values: Array, groups: int) -> Array:
    """`np.bincount` for the columns of `values`."""
    return _sum_by(
        np.require(group, np.int64, ["C", "W"]), np.require(values, float, ["C", "W"]), groups
    )


@kernel
def _sum_by(group: Array, values: Array, groups: int) -> Array:
    sums = np.zeros((groups, values.shape[1]))
    for i in range(len(group)):
        for k in range(values.shape[1]):
            sums[group[i], k] += values[i, k]
    return sums


def mean_by(group: Array, values: Array, weight: Array | float = 1.0, groups: int = 0) -> Array:
    """Zero for a group with no weight."""
    weight = np.broadcast_to(weight, group.shape)
    total = np.bincount(group, weight, groups)
    return np.asarray(np.bincount(group, weight * values, groups) / np.maximum(total, 1e-30))


def group_means(group: Array, values: Array, weight: Array) -> Array:
    """For each member, the mean of its group."""
    return np.asarray(mean_by(group, values, weight, group.max() + 1)[group])


def label_means(values: Array, labels: Array, count: int) -> Array:
    """(count, channels): the mean of the finite values with each label, or NaN. -1 is no label."""
    values = values.reshape(labels.size, values.shape[-1])
    bins = np.where(np.isfinite(np.einsum("ij->i", values)), labels.ravel().astype(np.intp) + 1, 0)
    members = np.bincount(bins, minlength=count + 1)[1:, None]
    return np.asarray(sum_by(bins, values, count + 1)[1:] / np.where(members, members, np.nan))
