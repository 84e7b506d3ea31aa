"""Weighted least squares on differences between unknowns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hsi_lidar_albedo.arrays import Array, kernel

_MAX_ITERATIONS = 600


class Ties(NamedTuple):
    """`unknown[first] - unknown[second]` is `difference`, with this variance."""

    first: Array
    second: Array
    difference: Array
    variance: Array


class Solution(NamedTuple):
    values: Array
    converged: bool


def _joined(ties: Sequence[Ties]) -> tuple[Array, Array, Array, Array]:
    first, second, difference, variance = map(np.concatenate, zip(*ties, strict=True))
    return first.astype(np.uint32), second.astype(np.uint32), difference, variance


def solve(
    ties: Sequence[Ties], prior: Array, prior_variance: Array, start: Array, tolerance: float
) -> Solution:
    """It has converged once no single unknowns' moves together gain `tolerance` in chi squared."""
    first, second, difference, variance = _joined(ties)
    known = first, second, difference, 1 / variance, prior, 1 / prior_variance
    return Solution(*_conjugate_gradients(*known, start.copy(), tolerance, _MAX_ITERATIONS))


@kernel
def diffused(values: Array, first: Array, second: Array, weight: Array, rounds: int) -> Array:
    """(n, k): each replaced, again and again, by the weighted mean of itself and its neighbours."""
    for _ in range(rounds):
        sums, total = values.copy(), np.ones(len(values))
        for p in range(len(first)):
            a, b = first[p], second[p]
            total[a] += weight[p]
            total[b] += weight[p]
            for k in range(values.shape[1]):
                sums[a, k] += weight[p] * values[b, k]
                sums[b, k] += weight[p] * values[a, k]
        for i in range(len(values)):
            for k in range(values.shape[1]):
                sums[i, k] /= total[i]
        values = sums
    return values


def path_variance(ties: Sequence[Ties], anchor_variance: Array) -> Array:
    """Each unknown's variance along its best chain of ties to an anchor.

    Parallel chains get no credit, because their errors are seldom independent.
    """
    first, second, _, variance = _joined(ties)
    return _shortest_paths(first, second, variance, anchor_variance.copy())[0]


def nearest_anchors(
    first: Array, second: Array, length: Array, start: Array
) -> tuple[Array, Array]:
    """Each unknown's shortest chain, counting its anchor's `start`: the length, and the anchor."""
    return _shortest_paths(first.astype(np.uint32), second.astype(np.uint32), length, start.copy())


@kernel
def _conjugate_gradients(
    first: Array,
    second: Array,
    difference: Array,
    weight: Array,
    prior: Array,
    prior_weight: Array,
    x: Array,
    tolerance: float,
    iterations: int,
) -> tuple[Array, bool]:
    n = len(x)
    diagonal, residual = prior_weight.copy(), np.empty(n)
    for i in range(n):
        residual[i] = prior_weight[i] * (prior[i] - x[i])
    for t in range(len(first)):
        a, b = first[t], second[t]
        pull = weight[t] * (difference[t] - x[a] + x[b])
        residual[a], residual[b] = residual[a] + pull, residual[b] - pull
        diagonal[a] += weight[t]
        diagonal[b] += weight[t]
    step, pushed, previous = np.zeros(n), np.empty(n), 1.0
    for _ in range(iterations):
        progress = 0.0
        for i in range(n):
            progress += residual[i] * residual[i] / diagonal[i]
        if progress < tolerance:
            return x, True
        for i in range(n):
            step[i] = residual[i] / diagonal[i] + progress / previous * step[i]
            pushed[i] = prior_weight[i] * step[i]
        for t in range(len(first)):
            pull = weight[t] * (step[first[t]] - step[second[t]])
            pushed[first[t]] += pull
            pushed[second[t]] -= pull
        curvature = 0.0
        for i in range(n):
            curvature += step[i] * pushed[i]
        for i in range(n):
            x[i] += progress / curvature * step[i]
            residual[i] -= progress / curvature * pushed[i]
        previous = progress
    return x, False


@kernel
def _shortest_paths(
    first: Array, second: Array, length: Array, reached: Array
) -> tuple[Array, Array]:
    anchor = np.arange(len(reached))
    for sweep in range(24):
        changed = False
        for k in range(len(first)):
            t = k if sweep % 2 else len(first) - 1 - k
            a, b = first[t], second[t]
            if abs(reached[a] - reached[b]) > 1.05 * length[t] + 1e-5:
                near, far = (a, b) if reached[a] < reached[b] else (b, a)
                reached[far], anchor[far] = reached[near] + length[t], anchor[near]
                changed = True
        if not changed:
            break
    return reached, anchor
