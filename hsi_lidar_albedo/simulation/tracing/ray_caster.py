"""The first shape along each ray. Every shape is a unit one, seen through its own transform."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hsi_lidar_albedo.arrays import Array, kernel
from hsi_lidar_albedo.simulation.shapes import Kind, Shape

NEAREST_M = 1e-5  # a ray that leaves a surface must not hit it again at once
SHEET, BOX, BALL, POLE = (int(kind) for kind in Kind)


@dataclass(frozen=True, eq=False)
class Hits:
    shape: Array  # (n,) index, -1 for a miss
    range_m: Array  # (n,) 0 for a miss
    xyz_m: Array  # (n, 3)
    normal: Array  # (n, 3), towards the ray's origin; 0 for a miss
    local_m: Array  # (n, 3) along the shape's own axes
    progress: Array  # (n,) when the ray was cast: 0 to 1 over the capture

    def take(self, index: Array) -> "Hits":
        return Hits(*(values[index] for values in vars(self).values()))


class RayCaster:
    def __init__(self, shapes: Sequence[Shape]) -> None:
        self._geometry = (
            np.array([shape.kind for shape in shapes], np.int64),
            np.array([shape.centre_m for shape in shapes], float),
            np.array([shape.travel_m for shape in shapes], float),
            np.array([shape.axes / shape.half_size_m[:, None] for shape in shapes], float),
            np.array([shape.half_size_m for shape in shapes], float),
        )

    def cast(self, origin_m: Array, direction: Array, progress: Array | float) -> Hits:
        """`direction` is (n, 3) and of unit length; the others broadcast against it."""
        count = len(direction)
        origin_m = np.array(np.broadcast_to(origin_m, (count, 3)), float, order="C")
        progress = np.array(np.broadcast_to(progress, count), float)
        shape, range_m = np.full(count, -1), np.zeros(count)
        normal, local_m = np.zeros((count, 3)), np.zeros((count, 3))
        rays = origin_m, np.ascontiguousarray(direction, float), progress
        _cast(*rays, *self._geometry, shape, range_m, normal, local_m)
        xyz_m = origin_m + range_m[:, None] * direction
        return Hits(shape, range_m, xyz_m, normal, local_m, progress)


Triple = tuple[float, float, float]


@kernel
def _transform(matrices: Array, s: int, x: float, y: float, z: float) -> Triple:
    return (
        matrices[s, 0, 0] * x + matrices[s, 0, 1] * y + matrices[s, 0, 2] * z,
        matrices[s, 1, 0] * x + matrices[s, 1, 1] * y + matrices[s, 1, 2] * z,
        matrices[s, 2, 0] * x + matrices[s, 2, 1] * y + matrices[s, 2, 2] * z,
    )


@kernel
def _distance(kind: int, o: Triple, d: Triple) -> float:
    """How far the ray `o + t d` runs to the unit shape; negative or NaN where it misses."""
    if kind == SHEET:
        t = -o[2] / d[2]
        return t if abs(o[0] + t * d[0]) <= 1 and abs(o[1] + t * d[1]) <= 1 else -1.0
    if kind == BOX:
        enter, leave = -np.inf, np.inf
        for axis in range(3):
            first, second = (-1 - o[axis]) / d[axis], (1 - o[axis]) / d[axis]
            enter, leave = max(enter, min(first, second)), min(leave, max(first, second))
        return enter if enter <= leave else -1.0
    closed = 1.0 if kind == BALL else 0.0
    a = d[0] * d[0] + closed * d[1] * d[1] + d[2] * d[2]
    b = o[0] * d[0] + closed * o[1] * d[1] + o[2] * d[2]
    c = o[0] * o[0] + closed * o[1] * o[1] + o[2] * o[2] - 1
    if b * b < a * c:
        return -1.0
    root = np.sqrt(b * b - a * c)
    for t in ((-b - root) / a, (-b + root) / a):
        if t > NEAREST_M and abs(o[1] + t * d[1]) <= 1:
            return float(t)
    return -1.0


@kernel
def _gradient(kind: int, p: Triple) -> Triple:
    """The unit shape's normal at a point on it."""
    if kind == BALL:
        return p
    if kind == POLE:
        return p[0], 0.0, p[2]
    if kind == SHEET or abs(p[2]) >= max(abs(p[0]), abs(p[1])):
        return 0.0, 0.0, 1.0
    return (1.0, 0.0, 0.0) if abs(p[0]) > abs(p[1]) else (0.0, 1.0, 0.0)


@kernel
def _cast(
    origin: Array, direction: Array, progress: Array,
    kind: Array, centre: Array, travel: Array, to_unit: Array, half_size: Array,
    shape: Array, range_m: Array, normal: Array, local_m: Array,
) -> None:  # fmt: skip
    for ray in range(len(origin)):
        dx, dy, dz = direction[ray, 0], direction[ray, 1], direction[ray, 2]
        nearest, hit, point = np.inf, -1, (0.0, 0.0, 0.0)
        for s in range(len(kind)):
            x = origin[ray, 0] - centre[s, 0] - progress[ray] * travel[s, 0]
            y = origin[ray, 1] - centre[s, 1] - progress[ray] * travel[s, 1]
            z = origin[ray, 2] - centre[s, 2] - progress[ray] * travel[s, 2]
            bound = half_size[s, 0] ** 2 + half_size[s, 1] ** 2 + half_size[s, 2] ** 2
            if x * x + y * y + z * z - (x * dx + y * dy + z * dz) ** 2 > bound:
                continue
            o, d = _transform(to_unit, s, x, y, z), _transform(to_unit, s, dx, dy, dz)
            t = _distance(kind[s], o, d)
            if NEAREST_M < t < nearest:
                nearest, hit, point = t, s, (o[0] + t * d[0], o[1] + t * d[1], o[2] + t * d[2])
        if hit < 0:
            continue
        shape[ray], range_m[ray] = hit, nearest
        gradient = _gradient(kind[hit], point)
        for axis in range(3):
            local_m[ray, axis] = point[axis] * half_size[hit, axis]
            for row in range(3):
                normal[ray, axis] += gradient[row] * to_unit[hit, row, axis]
        nx, ny, nz = normal[ray, 0], normal[ray, 1], normal[ray, 2]
        length = np.copysign(np.sqrt(nx * nx + ny * ny + nz * nz), -(nx * dx + ny * dy + nz * dz))
        normal[ray, 0], normal[ray, 1], normal[ray, 2] = nx / length, ny / length, nz / length
