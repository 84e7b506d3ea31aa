"""Grow flat facets over a scan's segments.

A plane is the vector p with p . direction = 1 / range. That is linear in p and puts the noise
along the ray, where it is. A facet grows for as long as it stays flat within the noise, so walls
and floors are fitted whole, curved things in small pieces, and nothing across a depth edge.
"""

from dataclasses import dataclass

import numpy as np

from hsi_lidar_albedo.arrays import Array, kernel
from hsi_lidar_albedo.method.scan.rings import Segments, adjacency

# Moments of (direction, 1 / range): the 3 x 3 matrix's upper half, then these.
_RIGHT, _SQUARE, _CENTRE, _WEIGHT, _MOMENTS = 6, 9, 10, 13, 14
_JOIN_CHI2 = 14.0
_TILT_PRIOR = 4.0  # the tangent of the incidence that a single line of returns may hide


@dataclass(frozen=True, eq=False)
class Facets:
    of_segment: Array  # (segments,)
    plane: Array  # (facets, 3) per metre
    covariance: Array  # (facets, 6) upper half, by rows
    ring_offset_m: float  # the spread of the rings' own range offsets


def grow_facets(
    segments: Segments,
    direction: Array,
    range_m: Array,
    returns: Array,
    noise_m: float,
    least_offset_m: Array | float = 0.0,
) -> Facets:
    """`least_offset_m` is how far each segment's ring may be off, whatever the data suggests."""
    moments = _moments(segments.starts, direction, range_m, returns / noise_m**2)
    size = np.add.reduceat(returns, segments.starts[:-1]).astype(np.float64)
    middle = segments.below
    has_two_below = (middle >= 0) & (segments.below[middle] >= 0)
    triples = np.column_stack([np.arange(len(size)), middle, segments.below[middle]])[has_two_below]
    offset_share = _ring_offset_variance(moments, size, triples[::7])
    moments /= (1 + size * np.maximum(offset_share, (least_offset_m / noise_m) ** 2))[:, None]
    own = _misfits(moments, np.arange(len(size))[:, None])
    excess = _misfits(moments, triples) - own[triples].sum(axis=1)
    # Long, flat triples start first; so walls claim their borders before slivers can.
    order = np.argsort((excess + 4) / size[triples].min(axis=1), kind="stable")
    seeds = triples[order[excess[order] < _JOIN_CHI2]]
    facet, totals = _grow(moments, own, seeds, *adjacency(segments.pairs, len(size)))
    _absorb_slivers(moments, own, segments.pairs, facet, totals)
    return Facets(facet, *_planes(totals), noise_m * offset_share**0.5)


def _ring_offset_variance(moments: Array, size: Array, triples: Array) -> float:
    """Each laser's range has an offset that averaging leaves; as a share of the noise variance.

    A clear one is overstated, because one offset is shared by all the segments of its ring.
    """
    if not len(triples):
        return 1.0
    own = _misfits(moments, triples.reshape(-1, 1)).reshape(-1, 3).sum(axis=1)
    excess = _misfits(moments, triples) - own
    # A low quantile of chi-squared, since many triples span an edge or a curve.
    share = np.percentile((excess - 1.9) / size[triples].mean(axis=1), 35) / 0.21
    return float(np.clip(share * (3 if share > 0.15 else 1), 0.003, 25.0))


@kernel
def _moments(starts: Array, direction: Array, range_m: Array, weight: Array) -> Array:
    moments = np.zeros((len(starts) - 1, _MOMENTS))
    for s in range(len(moments)):
        for i in range(starts[s], starts[s + 1]):
            r, w = np.float64(range_m[i]), np.float64(weight[i])
            x, y, z = direction[i, 0] * r, direction[i, 1] * r, direction[i, 2] * r
            v = w * r * r
            terms = (v * x * x, v * x * y, v * x * z, v * y * y, v * y * z, v * z * z,
                     v * x, v * y, v * z, v, w * x, w * y, w * z, w)  # fmt: skip
            for k in range(_MOMENTS):
                moments[s, k] += terms[k]
    return moments


@kernel
def _solve(m: Array) -> tuple[float, tuple[float, float, float], tuple[float, ...]]:
    """Chi-squared, the plane and its covariance, with a weak pull towards facing the sensor."""
    x, y, z = m[_CENTRE], m[_CENTRE + 1], m[_CENTRE + 2]
    pull = 1 / (_TILT_PRIOR * m[_WEIGHT]) ** 2
    # Gaussian elimination keeps the precision that an explicit inverse would lose.
    a, b, c = m[0] + pull * (y * y + z * z), m[1] - pull * x * y, m[2] - pull * x * z
    d, e, f = m[3] + pull * (x * x + z * z), m[4] - pull * y * z, m[5] + pull * (x * x + y * y)
    b, c, d, e, f = b / a, c / a, d - b * b / a, e - b * c / a, f - c * c / a
    e, f = e / d, f - e * e / d
    g = m[_RIGHT]
    h = m[_RIGHT + 1] - b * g
    i = m[_RIGHT + 2] - c * g - e * h
    pz = i / f
    py = h / d - e * pz
    px = g / a - b * py - c * pz
    k = b * e - c
    covariance = (1 / a + b * b / d + k * k / f, -b / d - k * e / f, k / f,
                  1 / d + e * e / f, -e / f, 1 / f)  # fmt: skip
    return m[_SQUARE] - g * g / a - h * h / d - i * i / f, (px, py, pz), covariance


@kernel
def _joint_misfit(first: Array, second: Array, scratch: Array) -> float:
    for k in range(_MOMENTS):
        scratch[k] = first[k] + second[k]
    return _solve(scratch)[0]


@kernel
def _add_to(total: Array, part: Array) -> None:
    for k in range(_MOMENTS):
        total[k] += part[k]


@kernel
def _misfits(moments: Array, groups: Array) -> Array:
    misfit, total = np.empty(len(groups)), np.empty(_MOMENTS)
    for g in range(len(groups)):
        total[:] = 0
        for s in groups[g]:
            _add_to(total, moments[s])
        misfit[g] = _solve(total)[0]
    return misfit


@kernel
def _grow(
    moments: Array, own: Array, seeds: Array, starts: Array, neighbours: Array
) -> tuple[Array, Array]:
    """Breadth first from each free triple, and then from each segment that is left."""
    segments = len(moments)
    facet, queue = np.full(segments, -1, np.int64), np.empty(segments, np.int64)
    totals, scratch, count = np.zeros((segments, _MOMENTS)), np.empty(_MOMENTS), 0
    for seed in range(len(seeds) + segments):
        tail, free = 3 if seed < len(seeds) else 1, True
        for k in range(tail):
            queue[k] = seeds[seed, k] if seed < len(seeds) else seed - len(seeds)
            free &= facet[queue[k]] < 0
        if not free:
            continue
        for k in range(tail):
            facet[queue[k]] = count
            _add_to(totals[count], moments[queue[k]])
        misfit, head = _solve(totals[count])[0], 0
        while head < tail:
            for other in neighbours[starts[queue[head]] : starts[queue[head] + 1]]:
                if facet[other] < 0:
                    joint = _joint_misfit(totals[count], moments[other], scratch)
                    if joint - misfit - own[other] < _JOIN_CHI2:
                        _add_to(totals[count], moments[other])
                        facet[other], queue[tail] = count, other
                        misfit, tail = joint, tail + 1
            head += 1
        count += 1
    return facet, totals[:count]


@kernel
def _absorb_slivers(moments: Array, own: Array, pairs: Array, facet: Array, totals: Array) -> None:
    """Hand segments over to a much larger facet beside them, where it fits them nearly as well."""
    scratch = np.empty(_MOMENTS)
    for _ in range(2):
        for p in range(len(pairs)):
            for side in range(2):
                s, large = pairs[p, side], facet[pairs[p, 1 - side]]
                if totals[large, _WEIGHT] > 20 * totals[facet[s], _WEIGHT]:
                    joint = _joint_misfit(totals[large], moments[s], scratch)
                    if joint - _solve(totals[large])[0] - own[s] < 2 * _JOIN_CHI2:
                        facet[s] = large


@kernel
def _planes(totals: Array) -> tuple[Array, Array]:
    plane, covariance = np.empty((len(totals), 3)), np.empty((len(totals), 6))
    for f in range(len(totals)):
        _, p, c = _solve(totals[f])
        for k in range(3):
            plane[f, k] = p[k]
        for k in range(6):
            covariance[f, k] = c[k]
    return plane, covariance
