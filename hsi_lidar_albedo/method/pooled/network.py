"""Weighted least squares on differences between unknowns, and choosing between hypotheses."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hsi_lidar_albedo.arrays import Array, kernel

_MAX_ITERATIONS = 600


class Ties(NamedTuple):
    """`factor * unknown[first] - unknown[second]` is `difference`, with this variance."""

    first: Array
    second: Array
    difference: Array
    variance: Array
    factor: Array | float = 1.0


class Hypothesis(NamedTuple):
    chance: Array | float
    mean: Array | float
    variance: Array | float


def alike_within(first: Array, second: Array, reach: Array | float) -> Ties:
    """Ties that smooth values of unit variance over about `reach` links."""
    return Ties(first, second, np.zeros(len(first)), np.ones(len(first)) / reach**2)


def likelihood(miss: Array | float, variance: Array | float) -> Array:
    """A normal density, up to a constant, with tails that never reach zero."""
    return np.asarray((np.exp(-0.5 * miss**2 / variance) + 1e-9) / np.sqrt(variance))


def blend(
    hypotheses: Sequence[Hypothesis], seen: Array, doubt: Array | float
) -> tuple[Array, Array]:
    """The mean and variance over the hypotheses, each weighed by how well it explains `seen`.

    While the choice is open the variance spans them all, so an unsure tie pulls on nothing.
    """
    weights = [h.chance * likelihood(seen - h.mean, h.variance + doubt) for h in hypotheses]
    total = sum(weights)
    mean = sum(w * h.mean for w, h in zip(weights, hypotheses, strict=True)) / total
    spread = sum(
        w * (h.variance + (h.mean - mean) ** 2) for w, h in zip(weights, hypotheses, strict=True)
    )
    return np.asarray(mean), np.asarray(spread / total)


def _joined(ties: Sequence[Ties]) -> tuple[Array, Array, Array, Array, Array]:
    columns = zip(*(np.broadcast_arrays(*each) for each in ties), strict=True)
    first, second, difference, variance, factor = map(np.concatenate, columns)
    return first.astype(np.uint32), second.astype(np.uint32), difference, variance, factor


def solve(
    ties: Sequence[Ties], prior: Array, prior_variance: Array, start: Array, tolerance: float
) -> Array:
    first, second, difference, variance, factor = _joined(ties)
    known = first, second, factor, difference, 1 / variance, prior, 1 / prior_variance
    return _conjugate_gradients(*known, start.copy(), tolerance)


def path_variance(ties: Sequence[Ties], anchor_variance: Array) -> Array:
    """Each unknown's variance along its best chain of ties to an anchor.

    Parallel chains get no credit, because their errors are seldom independent.
    """
    first, second, _, variance, _ = _joined(ties)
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
    factor: Array,
    difference: Array,
    weight: Array,
    prior: Array,
    prior_weight: Array,
    x: Array,
    tolerance: float,
) -> Array:
    n = len(x)
    diagonal, residual = prior_weight.copy(), np.empty(n)
    for i in range(n):
        residual[i] = prior_weight[i] * (prior[i] - x[i])
    for t in range(len(first)):
        a, b = first[t], second[t]
        pull = weight[t] * (difference[t] - factor[t] * x[a] + x[b])
        residual[a], residual[b] = residual[a] + factor[t] * pull, residual[b] - pull
        diagonal[a] += factor[t] ** 2 * weight[t]
        diagonal[b] += weight[t]
    step, pushed, previous = np.zeros(n), np.empty(n), 1.0
    for _ in range(_MAX_ITERATIONS):
        progress = 0.0
        for i in range(n):
            progress += residual[i] * residual[i] / diagonal[i]
        if progress < tolerance:
            break
        for i in range(n):
            step[i] = residual[i] / diagonal[i] + progress / previous * step[i]
            pushed[i] = prior_weight[i] * step[i]
        for t in range(len(first)):
            pull = weight[t] * (factor[t] * step[first[t]] - step[second[t]])
            pushed[first[t]] += factor[t] * pull
            pushed[second[t]] -= pull
        curvature = 0.0
        for i in range(n):
            curvature += step[i] * pushed[i]
        for i in range(n):
            x[i] += progress / curvature * step[i]
            residual[i] -= progress / curvature * pushed[i]
        previous = progress
    return x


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
