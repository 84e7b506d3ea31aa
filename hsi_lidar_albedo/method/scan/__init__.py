"""Many sweeps from a fixed mount, averaged into cells of direction and range.

The scan depends only on which sweeps there are: not on their order, nor on how often each comes.
"""

import math
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from hsi_lidar_albedo.arrays import Array, kernel
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.method.rig import Camera, Rig
from hsi_lidar_albedo.method.scan.motion import MotionDetector
from hsi_lidar_albedo.method.sweep import Sweep

VIEW_MARGIN_RAD = math.radians(7)  # room for a rough pose, and for surfaces that leave the image
CELL_RAD = math.radians(0.05)  # under a beam's width and half of any ring spacing
_COLUMNS, _ROWS = round(2 * math.pi / CELL_RAD) + 2, round(math.pi / CELL_RAD) + 2
_MAX_CELLS_PER_DIRECTION = 12
_X, _Y, _Z, _RANGE, _RANGE_SQUARED, _INTENSITY, _CLIPPED, _RETURNS, _NEAR, _FAR = range(10)
_NEXT, _DIRECTION, _RING, _RETRO = range(4)


@dataclass(frozen=True, eq=False)
class Scan:
    """One entry for each cell, in the LiDAR's frame."""

    xyz_m: Array  # (n, 3) float32
    intensity: Array  # (n,) float32, the mean
    ring: Array  # (n,) int32, -1 where the source has none
    returns: Array  # (n,) float32, how many were averaged
    range_variance_m2: Array  # (n,) float32, among those returns; 0 where there is one
    clipped: Array  # (n,) float32, the share of them whose intensity is only a lower bound
    moved: Array  # (n,) bool: something came or went in this direction
    sweeps: int


def crop_to_view(sweep: Sweep, rig: Rig) -> Sweep:
    """A compact copy of the valid returns in and around the camera's view."""
    pose = rig.camera_from_lidar
    sides = _view_sides(rig.camera)
    planes = np.column_stack([sides @ pose.rotation, sides @ pose.translation])
    xyz_m = np.asarray(sweep.xyz_m, np.float32).view()
    xyz_m.flags.writeable = False  # one array type, so one compilation for each layout
    kept = _inside(xyz_m, planes, rig.lidar.min_range_m)
    intensity = sweep.intensity[kept].astype(np.float32)
    kept, intensity = kept[np.isfinite(intensity)], intensity[np.isfinite(intensity)]
    ring = None if sweep.ring is None else sweep.ring[kept].astype(np.int16)
    return replace(sweep, xyz_m=np.ascontiguousarray(xyz_m[kept]), intensity=intensity, ring=ring)


def accumulate(sweeps: Iterable[Sweep], rig: Rig) -> Scan:
    """Average the sweeps as they come. Memory does not grow with their number."""
    first_cell = np.zeros((_COLUMNS, _ROWS), np.int32)  # untouched pages cost nothing
    sums: Array = np.zeros((1, _FAR + 1))  # cell 0 means none
    links: Array = np.zeros((1, _RETRO + 1), np.int32)
    motion, profile = MotionDetector(), rig.lidar
    cells, seen = 1, set()
    for whole in sweeps:
        sweep = crop_to_view(whole, rig)
        # A looping recording repeats its noise too, and would pass for more evidence.
        if (content := (zlib.crc32(sweep.xyz_m.data), zlib.crc32(sweep.intensity.data))) in seen:
            continue
        seen.add(content)
        if (needed := cells + len(sweep.xyz_m)) > len(sums):
            sums, links = (np.pad(a, ((0, 2 * needed - len(a)), (0, 0))) for a in (sums, links))
        ring = np.full(len(sweep.xyz_m), -1, np.int16) if sweep.ring is None else sweep.ring
        polar = polar_of(sweep.xyz_m)
        kinds = profile.is_retroreflective(sweep.intensity), profile.is_clipped(sweep.intensity)
        cells = _add(
            sweep.xyz_m, *polar, sweep.intensity, ring, *kinds, first_cell, sums, links, cells
        )
        motion.add(*polar)
    if not seen:
        raise InputError("the LiDAR source holds no sweeps")
    return _averaged(sums[:cells], links[:cells], motion, len(seen))


def _averaged(sums: Array, links: Array, motion: MotionDetector, sweeps: int) -> Scan:
    order = _in_order(sums, links)
    sums = sums.take(order, axis=0)
    returns = sums[:, _RETURNS]
    xyz_m = (sums[:, :3] / returns[:, None]).astype(np.float32)
    squares_m2 = np.maximum(sums[:, _RANGE_SQUARED] - sums[:, _RANGE] ** 2 / returns, 0)
    return Scan(
        xyz_m=xyz_m,
        intensity=(sums[:, _INTENSITY] / returns).astype(np.float32),
        ring=links[order, _RING],
        returns=returns.astype(np.float32),
        range_variance_m2=(squares_m2 / np.maximum(returns - 1, 1)).astype(np.float32),
        clipped=(sums[:, _CLIPPED] / returns).astype(np.float32),
        moved=motion.moved(*polar_of(xyz_m)[:2]),
        sweeps=sweeps,
    )


def _in_order(sums: Array, links: Array) -> Array:
    """The cells that hold returns, by direction, ring, kind and range."""
    used = np.flatnonzero(sums[:, _RETURNS])
    _, direction, ring, retro = links.take(used, axis=0).astype(np.int64).T
    near_cm = (100 * sums[used, _NEAR]).astype(np.int64)  # `_inside` keeps it under 2**20
    return used[np.argsort(direction << 37 | (ring & 0xFFFF) << 21 | retro << 20 | near_cm)]


def polar_of(xyz_m: Array) -> tuple[Array, Array, Array]:
    """Azimuth and elevation in radians, and range in metres."""
    x, y, z = np.ascontiguousarray(xyz_m.T)
    level_squared = x * x + y * y
    return np.arctan2(y, x), np.arctan2(z, np.sqrt(level_squared)), np.sqrt(level_squared + z * z)


@lru_cache(maxsize=8)
def _view_sides(camera: Camera) -> Array:
    """Inward normals of the four planes that bound the widened view, in the optical frame."""
    xs, ys = (0, camera.cx, camera.width - 1), (0, camera.cy, camera.height - 1)
    rays = camera.rays(np.array([(x, y) for x in xs for y in ys], float))
    sides = np.zeros((4, 3))
    for side, (axis, sign) in zip(sides, [(0, 1), (0, -1), (1, 1), (1, -1)], strict=True):
        angle = np.arctan2(sign * rays[:, axis], rays[:, 2]).max() + VIEW_MARGIN_RAD
        side[axis], side[2] = -sign * np.cos(angle), np.sin(angle)
    return sides


@kernel
def _inside(xyz_m: Array, planes: Array, min_range_m: float) -> Array:
    kept, count = np.empty(len(xyz_m), np.int64), 0
    for i in range(len(xyz_m)):
        x, y, z = xyz_m[i, 0], xyz_m[i, 1], xyz_m[i, 2]
        inside = max(min_range_m**2, 1e-6) <= x * x + y * y + z * z < 1e8
        for p in range(4):
            inside &= planes[p, 0] * x + planes[p, 1] * y + planes[p, 2] * z + planes[p, 3] > 0
        kept[count] = i
        count += inside
    return kept[:count]


@kernel
def _add(
    xyz_m: Array,
    azimuth: Array,
    elevation: Array,
    range_m: Array,
    intensity: Array,
    ring: Array,
    retro: Array,
    clipped: Array,
    first_cell: Array,
    sums: Array,
    links: Array,
    cells: int,
) -> int:
    """Add each return to the cell of its direction, ring and surface. Gives the cell count.

    Surfaces are parted by gaps in range. A return that closes a gap joins two cells into one.
    """
    for i in range(len(xyz_m)):
        # The odd offset keeps rings at round elevations off the cells' borders.
        column = int((azimuth[i] + math.pi) / CELL_RAD + 0.37)
        row = int((elevation[i] + math.pi / 2) / CELL_RAD + 0.37)
        r = np.float64(range_m[i])
        cell, other, passed = 0, first_cell[column, row], 0
        while other:
            alike = links[other, _RING] == ring[i] and links[other, _RETRO] == retro[i]
            if alike and _touches(sums[other, _FAR], r) and _touches(r, sums[other, _NEAR]):
                if cell:
                    _join(sums[cell], sums[other])
                else:
                    cell = other
            passed += sums[other, _RETURNS] > 0
            other = links[other, _NEXT]
        if cell == 0:
            if passed >= _MAX_CELLS_PER_DIRECTION:
                continue
            cell, cells = cells, cells + 1
            links[cell, _NEXT], first_cell[column, row] = first_cell[column, row], cell
            links[cell, _DIRECTION] = row * _COLUMNS + column
            links[cell, _RING], links[cell, _RETRO] = ring[i], retro[i]
            sums[cell, _NEAR] = r
        for axis in (_X, _Y, _Z):
            sums[cell, axis] += xyz_m[i, axis]
        sums[cell, _RANGE] += r
        sums[cell, _RANGE_SQUARED] += r * r
        sums[cell, _INTENSITY] += intensity[i]
        sums[cell, _CLIPPED] += clipped[i]
        sums[cell, _RETURNS] += 1
        sums[cell, _NEAR], sums[cell, _FAR] = min(sums[cell, _NEAR], r), max(sums[cell, _FAR], r)
    return cells


@kernel
def _touches(nearer_m: float, farther_m: float) -> bool:
    return farther_m - nearer_m < 0.09 + 0.01 * nearer_m


@kernel
def _join(kept: Array, emptied: Array) -> None:
    for k in range(_RETURNS + 1):
        kept[k] += emptied[k]
        emptied[k] = 0
    kept[_NEAR], kept[_FAR] = min(kept[_NEAR], emptied[_NEAR]), max(kept[_FAR], emptied[_FAR])
    emptied[_NEAR], emptied[_FAR] = np.inf, -1.0  # so that it touches nothing
