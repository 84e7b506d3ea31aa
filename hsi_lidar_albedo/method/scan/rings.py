"""Order a scan's cells into rows of equal elevation, and cut the rows into straight segments."""

import math
from dataclasses import dataclass

import numpy as np

from hsi_lidar_albedo.arrays import Array, kernel
from hsi_lidar_albedo.groups import mean_by

_ELEVATION_BIN_RAD = math.radians(0.01)
_MAX_RING_WIDTH_RAD = math.radians(0.09)
_MAX_RING_WOBBLE_RAD = math.radians(0.3)
_ROW_HEIGHT_RAD = math.radians(0.15)  # for a LiDAR that does not scan in rings
_SEGMENT_RAD = math.radians(3.0)  # a ring on a plane is nearly straight over this
_MAX_HOLE_RAD = math.radians(1.0)
_CUT_CHI2 = 18.0
_MIN_RANGE_NOISE_M = 2e-4
_MEDIAN_CHI2 = 0.4549  # with one degree of freedom
COLUMN_RAD = math.radians(0.2)
MAX_RING_GAP_RAD = math.radians(7.0)


@dataclass(frozen=True, eq=False)
class Segments:
    """Runs of cells, in the order of rows from the bottom and then of azimuth."""

    starts: Array  # (segments + 1,)
    below: Array  # (segments,) the segment under its middle, or -1
    pairs: Array  # (m, 2) segments that are neighbours


def adjacency(pairs: Array, count: int) -> tuple[Array, Array]:
    """`neighbours[starts[i]:starts[i + 1]]` are the partners of i in pairs (m, 2)."""
    starts = np.r_[0, np.cumsum(np.bincount(pairs.ravel(), minlength=count))]
    return starts, pairs[:, ::-1].ravel()[np.argsort(pairs.ravel(), kind="stable")]


def rows_of(elevation: Array, ring: Array) -> tuple[Array, bool]:
    """Each cell's row from the bottom, and whether each row is one laser."""
    if ring.min() >= 0:
        cells, mean = np.bincount(ring), mean_by(ring, elevation)
        if np.abs(elevation - mean[ring]).mean() < _MAX_RING_WOBBLE_RAD:
            rank = np.argsort(np.argsort(np.where(cells > 0, mean, np.inf), kind="stable"))
            return rank[ring], True
    fine = ((elevation - elevation.min()) / _ELEVATION_BIN_RAD).astype(np.int64)
    occupied = np.bincount(fine) > 0
    run = np.cumsum(occupied & ~np.r_[False, occupied[:-1]]) - 1
    width_rad = np.bincount(run, occupied) * _ELEVATION_BIN_RAD
    if np.mean(width_rad[run[fine]] < _MAX_RING_WIDTH_RAD) > 0.9:
        return run[fine], True
    return fine // round(_ROW_HEIGHT_RAD / _ELEVATION_BIN_RAD), False


def range_noise(range_m: Array, returns: Array, variance_m2: Array) -> tuple[float, Array]:
    """The range noise of one return in metres, and how many independent returns each cell is worth.

    Second differences along the rows show the cells' scatter. Only the part that also shows within
    a cell, as `variance_m2`, falls with more sweeps. The rest is the surface's own roughness.
    """
    bend_m2 = (range_m[:-2] - 2 * range_m[1:-1] + range_m[2:])[::3].astype(np.float64) ** 2
    spread = (1 / returns[:-2] + 4 / returns[1:-1] + 1 / returns[2:])[::3]
    if not len(bend_m2):
        return _MIN_RANGE_NOISE_M, returns
    random_m2 = _typical_variance(variance_m2[returns > 1], returns[returns > 1] - 1)
    fixed_m2 = float(np.median(bend_m2 / _MEDIAN_CHI2 - random_m2 * spread)) / 6
    if fixed_m2 <= 0:
        random_m2, fixed_m2 = float(np.median(bend_m2 / spread)) / _MEDIAN_CHI2, 0.0
    random_m2 = max(random_m2, _MIN_RANGE_NOISE_M**2)
    noise_m2 = fixed_m2 + random_m2
    return math.sqrt(noise_m2), noise_m2 / (fixed_m2 + random_m2 / returns)


def _typical_variance(variance: Array, freedom: Array) -> float:
    """A mean without the outliers. Ranges come in steps, which would make a median coarse."""
    typical = float(np.percentile(variance, 75)) if len(variance) else 0.0
    usual = variance <= typical * (1 + 8 / np.sqrt(freedom))
    return float(variance[usual] @ freedom[usual] / max(freedom[usual].sum(), 1))


def cut_rows(
    row: Array, azimuth: Array, elevation: Array, range_m: Array, weight: Array
) -> Segments:
    """`weight` is the inverse variance of each range. The cells are already in order."""
    stretch = np.floor(azimuth / _SEGMENT_RAD)
    breaks = (np.diff(row) != 0) | (np.diff(stretch) != 0) | (np.diff(azimuth) > _MAX_HOLE_RAD)
    starts = _cut(np.flatnonzero(np.r_[True, breaks, True]), azimuth, range_m, weight)
    return Segments(starts, *_neighbours(starts, row, azimuth, elevation))


@kernel
def _misfit(sums: Array, start: int, stop: int) -> float:
    """Chi-squared of a line through some cells, from running sums."""
    n = sums[stop, 0] - sums[start, 0]
    x, y = sums[stop, 1] - sums[start, 1], sums[stop, 2] - sums[start, 2]
    xx = sums[stop, 3] - sums[start, 3] - x * x / n
    xy = sums[stop, 4] - sums[start, 4] - x * y / n
    yy = sums[stop, 5] - sums[start, 5] - y * y / n
    # Without the constant, two cells would fit a line across any jump in range.
    return float(yy - xy * xy / (xx + 0.01))


@kernel
def _cut(stretches: Array, azimuth: Array, range_m: Array, weight: Array) -> Array:
    """Split each stretch in two wherever two lines fit clearly better than one."""
    starts, count = np.empty(len(azimuth) + 1, np.int64), 0
    longest = 0
    for s in range(len(stretches) - 1):
        longest = max(longest, stretches[s + 1] - stretches[s])
    sums, stops = np.zeros((longest + 1, 6)), np.empty(longest + 1, np.int64)
    for s in range(len(stretches) - 1):
        first, length = stretches[s], stretches[s + 1] - stretches[s]
        r0 = float(range_m[first])
        for i in range(length):
            # On a plane, it is the inverse of the range that is linear in direction.
            x, r = (azimuth[first + i] - azimuth[first]) * r0, float(range_m[first + i])
            y, w = r0 - r0 * r0 / r, weight[first + i] * (r / r0) ** 4
            for k, term in enumerate((w, w * x, w * y, w * x * x, w * x * y, w * y * y)):
                sums[i + 1, k] = sums[i, k] + term
        start, depth, stops[0] = 0, 0, length
        while depth >= 0:
            stop, cut = stops[depth], 0
            whole = _misfit(sums, start, stop)
            best = whole - _CUT_CHI2
            if whole > max(_CUT_CHI2, 1.2 * (stop - start)):
                for middle in range(start + 1, stop):
                    parts = _misfit(sums, start, middle) + _misfit(sums, middle, stop)
                    if parts < best or (cut == 0 and whole > 4 * _CUT_CHI2 * (stop - start)):
                        best, cut = parts, middle
            if cut:
                depth += 1
                stops[depth] = cut
            else:
                starts[count] = first + start
                count, start, depth = count + 1, stop, depth - 1
    starts[count] = len(azimuth)
    return starts[: count + 1]


@kernel
def _neighbours(starts: Array, row: Array, azimuth: Array, elevation: Array) -> tuple[Array, Array]:
    segments = len(starts) - 1
    top = np.full(int(2 * math.pi / COLUMN_RAD) + 3, -1, np.int64)  # the latest in each column
    below = np.full(segments, -1, np.int64)
    pairs, count = np.empty((6 * len(row) + 3 * segments, 2), np.int32), 0
    for s in range(segments):
        first, last = starts[s], starts[s + 1] - 1
        for before in range(max(s - 2, 0), s):  # the second steps over a stray return
            end = starts[before + 1] - 1
            if row[end] == row[first] and azimuth[first] - azimuth[end] < _MAX_HOLE_RAD:
                pairs[count, 0], pairs[count, 1] = before, s
                count += 1
        left = int((azimuth[first] + math.pi) / COLUMN_RAD)
        right = int((azimuth[last] + math.pi) / COLUMN_RAD)
        seen = -1
        for column in range(left, right + 1):
            under, top[column] = top[column], s
            if under < 0 or row[starts[under]] == row[first]:
                continue
            if elevation[first] - elevation[starts[under]] > MAX_RING_GAP_RAD:
                continue
            if below[s] < 0 or 2 * column <= left + right:
                below[s] = under
            if under != seen:
                pairs[count, 0], pairs[count, 1] = under, s
                count, seen = count + 1, under
    return below, pairs[:count]
