"""Bend the facets of curved things, so that normals turn smoothly across them."""

import math

import numpy as np

from hsi_lidar_albedo.arrays import Array, kernel
from hsi_lidar_albedo.method.scan.rings import Segments, adjacency

_MIN_SAMPLES, _OWN_SAMPLES, _MAX_SAMPLES = 16, 300, 1000
_MAX_SIZE_RATIO = 25  # a neighbour this much larger is a wall or floor that the thing touches
_LARGE_FACET = 200  # cells
_MAX_SLOPE = 6.0  # of range against distance across the view; beyond it, a depth edge


def bend_facets(
    xyz_m: Array, returns: Array, segments: Segments, facet: Array, noise_m: float, normal: Array
) -> Array:
    """Turn `normal` in place, wherever a quadric fits a facet and its neighbours together.

    Gives, for each facet, whether it was bent.
    """
    keys = np.unique(_touching(segments.pairs, segments.starts, facet, xyz_m, noise_m))
    pairs = np.column_stack(np.divmod(keys, 1 << 32)).astype(np.int32)
    count = facet.max() + 1
    starts = np.r_[0, np.cumsum(np.bincount(facet))]
    cells = np.argsort(facet, kind="stable")
    # Noise along the ray moves a point off its surface by that times the cosine.
    squared = np.einsum("ij,ij->i", xyz_m, normal) ** 2 / np.einsum("ij,ij->i", xyz_m, xyz_m)
    return _bend(
        xyz_m, returns / (squared + 0.1), starts, cells, *adjacency(pairs, count), noise_m, normal
    )


@kernel
def _touching(pairs: Array, starts: Array, facet: Array, xyz_m: Array, noise_m: float) -> Array:
    """Keys of the facet pairs whose segments lie side by side with no depth edge between."""
    keys, count = np.empty(len(pairs), np.int64), 0
    for p in range(len(pairs)):
        a, b = pairs[p, 0], pairs[p, 1]
        i, j = (starts[a] + starts[a + 1]) // 2, (starts[b] + starts[b + 1]) // 2
        if facet[i] != facet[j]:
            step_m = _length(xyz_m[i]) - _length(xyz_m[j])
            squared = 0.0
            for k in range(3):
                squared += (xyz_m[i, k] - xyz_m[j, k]) ** 2
            across_m = math.sqrt(max(squared - step_m * step_m, 0.0))
            if abs(step_m) < _MAX_SLOPE * across_m + 4 * noise_m:
                keys[count] = (min(facet[i], facet[j]) << 32) + max(facet[i], facet[j])
                count += 1
    return keys[:count]


@kernel
def _length(v: Array) -> float:
    return math.sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2])


@kernel
def _bend(
    xyz_m: Array,
    returns: Array,
    starts: Array,
    cells: Array,
    neighbour_starts: Array,
    neighbours: Array,
    noise_m: float,
    normal: Array,
) -> Array:
    bent = np.zeros(len(starts) - 1, np.bool_)
    samples, weights = np.empty((_MAX_SAMPLES, 3)), np.empty(_MAX_SAMPLES)
    frame, shape, system = np.empty((4, 3)), np.empty(7), np.empty((6, 7))
    for f in range(len(bent)):
        size = starts[f + 1] - starts[f]
        if size == 0:
            continue
        members = cells[starts[f] : starts[f + 1]]
        own = taken = _sample(xyz_m, returns, members, _OWN_SAMPLES, samples, weights, 0)
        for other in neighbours[neighbour_starts[f] : neighbour_starts[f + 1]]:
            theirs = cells[starts[other] : starts[other + 1]]
            if size / _MAX_SIZE_RATIO < len(theirs) < _MAX_SIZE_RATIO * size + 100:
                taken = _sample(xyz_m, returns, theirs, max(own // 3, 12), samples, weights, taken)
        # A large facet must prove that it is curved; a small one need only allow it.
        allowed = _plane_misfit(samples[:own], weights, normal[members[0]]) / noise_m**2
        allowed += 4 if size < _LARGE_FACET else -10
        for used in (taken, own):  # a pole may be one facet, with nothing beside it
            if not bent[f] and used >= _MIN_SAMPLES:
                for k in range(3):
                    frame[2, k] = normal[members[0], k]
                misfit = _fit_quadric(samples[:used], weights, own, noise_m, frame, shape, system)
                bent[f] = misfit < allowed - 14 * (used == own and size < _LARGE_FACET)
        for cell in members[: size if bent[f] else 0]:
            _turn(xyz_m[cell], frame, shape, normal[cell])
    return bent


@kernel
def _plane_misfit(samples: Array, weights: Array, normal: Array) -> float:
    total = first = second = 0.0
    for s in range(len(samples)):
        height = 0.0
        for k in range(3):
            height += (samples[s, k] - samples[0, k]) * normal[k]
        total, first = total + weights[s], first + weights[s] * height
        second += weights[s] * height * height
    return second - first * first / total


@kernel
def _height(x: float, y: float, z: float, shape: Array) -> float:
    """Zero on the quadric."""
    bend = shape[3] * x * x + shape[4] * x * y + shape[5] * y * y + shape[6] * z * z
    return float(z - shape[0] - shape[1] * x - shape[2] * y - bend)


@kernel
def _turn(point: Array, frame: Array, shape: Array, normal: Array) -> None:
    """The quadric's normal where the point's ray meets it."""
    x, y, z = _local(point, frame)
    ray = _rotated(point[0], point[1], point[2], frame)
    nx = ny = nz = 0.0
    for _ in range(3):
        nx = -shape[1] - 2 * shape[3] * x - shape[4] * y
        ny = -shape[2] - 2 * shape[5] * y - shape[4] * x
        nz = 1 - 2 * shape[6] * z
        slope = min(nx * ray[0] + ny * ray[1] + nz * ray[2], -0.3 * _length(point))
        step = _height(x, y, z, shape) / slope
        x, y, z = x - step * ray[0], y - step * ray[1], z - step * ray[2]
    for k in range(3):
        turned = nx * frame[0, k] + ny * frame[1, k] + nz * frame[2, k]
        normal[k] = turned / math.sqrt(nx * nx + ny * ny + nz * nz)


@kernel
def _sample(
    xyz_m: Array,
    returns: Array,
    members: Array,
    most: int,
    samples: Array,
    weights: Array,
    taken: int,
) -> int:
    wanted = min(len(members), most, _MAX_SAMPLES - taken)
    for s in range(wanted):
        cell = members[int((s + s * 0.618 % 1) * len(members) / wanted)]  # not one column
        for k in range(3):
            samples[taken + s, k] = xyz_m[cell, k]
        weights[taken + s] = returns[cell]
    return taken + wanted


@kernel
def _local(point: Array, frame: Array) -> tuple[float, float, float]:
    return _rotated(point[0] - frame[3, 0], point[1] - frame[3, 1], point[2] - frame[3, 2], frame)


@kernel
def _rotated(x: float, y: float, z: float, frame: Array) -> tuple[float, float, float]:
    return (
        x * frame[0, 0] + y * frame[0, 1] + z * frame[0, 2],
        x * frame[1, 0] + y * frame[1, 1] + z * frame[1, 2],
        x * frame[2, 0] + y * frame[2, 1] + z * frame[2, 2],
    )


@kernel
def _complete(frame: Array) -> None:
    """Make the third row a unit vector, and the first two its tangents."""
    length = _length(frame[2])
    x, y, z = frame[2, 0] / length, frame[2, 1] / length, frame[2, 2] / length
    sign = math.copysign(1.0, z)
    a = -1 / (sign + z)
    axes = (
        1 + sign * x * x * a,
        sign * x * y * a,
        -sign * x,
        x * y * a,
        sign + y * y * a,
        -y,
        x,
        y,
        z,
    )
    for k in range(9):
        frame[k // 3, k % 3] = axes[k]


@kernel
def _fit_quadric(
    samples: Array,
    weights: Array,
    own: int,
    noise_m: float,
    frame: Array,
    shape: Array,
    system: Array,
) -> float:
    """z - g z^2 = a + b x + c y + d x^2 + e x y + f y^2, in a frame that turns to lie on it.

    With g set to the stronger curvature, this is exact for spheres and cylinders. Gives the
    chi-squared of the facet's own samples, or infinity if the others do not fit.
    """
    frame[3] = 0
    for s in range(own):
        for k in range(3):
            frame[3, k] += samples[s, k] / own
    shape[:] = 0
    xx = xy = yy = 0.0  # the direction of the stronger curvature, which makes g linear in d, e, f
    for turn in range(3):
        for k in range(3 if turn == 1 else 0):
            frame[2, k] -= shape[1] * frame[0, k] + shape[2] * frame[1, k]
        _complete(frame)
        system[:] = 0
        for s in range(len(samples)):
            x, y, z = _local(samples[s], frame)
            terms = (1.0, x, y, x * x + xx * z * z, x * y + xy * z * z, y * y + yy * z * z, z)
            weight = 1 / _variance(x, y, noise_m, weights[s])
            for row in range(6):
                for column in range(row, 7):
                    system[row, column] += terms[row] * terms[column] * weight
        _eliminate(system, shape)
        shape[6] = shape[3] * xx + shape[4] * xy + shape[5] * yy
        sign = math.copysign(1.0, shape[3] + shape[5])
        angle = math.atan2(sign * shape[4], sign * (shape[3] - shape[5]))
        xx, xy, yy = (1 + math.cos(angle)) / 2, math.sin(angle) / 2, (1 - math.cos(angle)) / 2
    misfit = own_misfit = 0.0
    for s in range(len(samples)):
        x, y, z = _local(samples[s], frame)
        squared = _height(x, y, z, shape) ** 2
        misfit += squared / _variance(x, y, noise_m, weights[s])
        own_misfit += (s < own) * squared * weights[s] / noise_m**2
    steady = shape[1] ** 2 + shape[2] ** 2 < 0.5
    return own_misfit if steady and misfit < 1.5 * len(samples) + 6 else np.inf


@kernel
def _variance(x: float, y: float, noise_m: float, returns: float) -> float:
    return noise_m**2 / returns + 0.02**2 * (x * x + y * y) + 1e-8


@kernel
def _eliminate(system: Array, shape: Array) -> None:
    """Solve the symmetric system from its upper half, drawn weakly towards no tilt or bend."""
    for row in range(6):
        system[row, row] += 1.0 if row < 3 else 1e-3
    for row in range(6):
        for below in range(row + 1, 6):
            factor = system[row, below] / system[row, row]
            for column in range(below, 7):
                system[below, column] -= factor * system[row, column]
    for row in range(5, -1, -1):
        total = system[row, 6]
        for column in range(row + 1, 6):
            total -= system[row, column] * shape[column]
        shape[row] = total / system[row, row]
