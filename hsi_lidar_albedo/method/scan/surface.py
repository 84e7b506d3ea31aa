"""Normals and denoised positions of a scan's cells, and which of them straddle an edge."""

import math
from dataclasses import dataclass

import numpy as np

from hsi_lidar_albedo.arrays import Array, kernel
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.method.scan import Scan, polar_of
from hsi_lidar_albedo.method.scan.curvature import bend_facets
from hsi_lidar_albedo.method.scan.facets import grow_facets
from hsi_lidar_albedo.method.scan.rings import COLUMN_RAD, cut_rows, range_noise, rows_of

BEAM_RADIUS_RAD = math.radians(0.14)  # half a beam's width, with a little for misalignment
_MAX_SHIFT_NOISES = 5.0
_CREASE_RATIO = 1.5  # of the echoes that one paint gives on its two sides
_BENT_TILT_RAD = 0.01
_FEW_RINGS_TILT_RAD = np.array([0.3, 0.3, 0.15, 0.005, 0.0])  # by the number of rings


@dataclass(frozen=True, eq=False)
class Surface:
    """One entry for each cell of the scan, in the LiDAR's frame."""

    xyz_m: Array  # (n, 3) float32, moved along the ray onto the fitted surface
    normal: Array  # (n, 3) float32, towards the LiDAR
    cos_incidence: Array  # (n,) float32
    cos_error: Array  # (n,) float32: relative standard error of `cos_incidence`
    on_edge: Array  # (n,) bool: the beam may have hit two surfaces
    outline_rad: Array  # (n, 2) float32: the gap to a ring below, and above, that passes behind it
    facet: Array  # (n,) cells with one number share a plane
    laser: Array  # (n,) the ring, counted from the lowest in view; -1 if the LiDAR has no rings


def fit_surface(scan: Scan) -> Surface:
    if not len(scan.xyz_m):
        raise InputError(
            "no LiDAR point is in the camera's view: check camera_from_lidar in the rig file, "
            "which must take LiDAR points into the camera's optical frame (z forward, y down)"
        )
    azimuth, elevation, range_m = polar_of(scan.xyz_m)
    row, in_rings = rows_of(elevation, scan.ring)
    order = np.argsort(row * 8.0 + azimuth, kind="stable")
    row, azimuth, elevation, range_m, returns = (
        values[order] for values in (row, azimuth, elevation, range_m, scan.returns)
    )
    direction = scan.xyz_m.take(order, axis=0) / range_m[:, None]
    noise_m, returns = range_noise(range_m, returns, scan.range_variance_m2[order])
    segments = cut_rows(row, azimuth, elevation, range_m, returns / noise_m**2)
    segment_row, doubt_m = row[segments.starts[:-1]], np.zeros(row.max() + 1)
    for corrected in (False, True):
        facets = grow_facets(segments, direction, range_m, returns, noise_m, doubt_m[segment_row])
        facet = np.repeat(facets.of_segment, np.diff(segments.starts))
        xyz_m, normal, cos_error = _place(
            direction,
            range_m,
            facet,
            facets.plane,
            facets.covariance,
            noise_m + facets.ring_offset_m,
        )
        rings = _rings_in_facets(facets.of_segment, segment_row)
        if corrected or not in_rings or facets.ring_offset_m < 0.5 * noise_m:
            break
        offset_m, known = _ring_offsets_m(row, range_m, xyz_m, rings[facet])
        range_m, doubt_m = range_m - offset_m[row], facets.ring_offset_m * ~known
    bent = bend_facets(direction * range_m[:, None], returns, segments, facet, noise_m, normal)
    cosine = np.maximum(-np.einsum("ij,ij->i", normal, direction), np.float32(1e-3))
    width_m = np.bincount(
        facets.of_segment, _lengths_m(segments.starts, azimuth, range_m), len(rings)
    )
    cos_error = _with_shape_error(cos_error, cosine, facet, bent, rings, width_m / noise_m)
    edges = _edges(row, azimuth, elevation, range_m, xyz_m, normal, cosine, facet, noise_m)
    back = np.empty_like(order)
    back[order] = np.arange(len(order))
    scalars = (values.astype(np.float32) for values in (cosine, cos_error))
    in_order = xyz_m, normal, *scalars, *edges, facet, row if in_rings else np.full(len(row), -1)
    return Surface(*(values.take(back, axis=0) for values in in_order))


def _rings_in_facets(facet: Array, row: Array) -> Array:
    rows = row.max() + 1
    return np.bincount(np.unique(facet * rows + row) // rows)


def _ring_offsets_m(
    row: Array, range_m: Array, fitted_m: Array, rings: Array
) -> tuple[Array, Array]:
    """Each laser's ranges are off by a little, which surfaces that span many rings reveal."""
    miss_m = range_m - np.sqrt(np.einsum("ij,ij->i", fitted_m, fitted_m))
    weight = (rings >= 12) & (np.abs(miss_m) > 1e-5)
    cells = np.bincount(row, weight)
    return (np.bincount(row, miss_m * weight) / (cells + 5)).astype(np.float32), cells > 30


def _lengths_m(starts: Array, azimuth: Array, range_m: Array) -> Array:
    span_rad = azimuth[starts[1:] - 1] - azimuth[starts[:-1]]
    return np.asarray((span_rad + BEAM_RADIUS_RAD) * range_m[starts[:-1]])


def _with_shape_error(
    cos_error: Array, cosine: Array, facet: Array, bent: Array, rings: Array, length: Array
) -> Array:
    """Add what the fit cannot see: a narrow facet may be curved, and two rings always look flat.

    `length` is each facet's total along its rings, in range noises.
    """
    rings = np.maximum(rings, 1)
    narrow = np.minimum((2 * rings / np.maximum(length, 1e-6)) ** 2, 0.3) * np.where(bent, 0.3, 1)
    tilt_rad = narrow + np.where(bent, _BENT_TILT_RAD, _FEW_RINGS_TILT_RAD[np.minimum(rings, 4)])
    tilt_rad = (tilt_rad + 0.15 * (bent & (rings < 3))).astype(np.float32)[facet]
    tilt_error = tilt_rad * (np.sqrt(np.maximum(1 / cosine**2 - 1, 0)) + tilt_rad)
    return np.asarray(np.hypot(np.where(bent[facet], np.float32(0), cos_error), tilt_error))


@kernel
def _place(
    direction: Array,
    range_m: Array,
    facet: Array,
    plane: Array,
    covariance: Array,
    noise_m: float,
) -> tuple[Array, Array, Array]:
    """Each cell's position and normal on its facet, and the relative error of its cosine."""
    cells = len(facet)
    xyz_m, normal = np.empty((cells, 3), np.float32), np.empty((cells, 3), np.float32)
    cos_error = np.empty(cells, np.float32)
    for i in range(cells):
        f = facet[i]
        px, py, pz = plane[f, 0], plane[f, 1], plane[f, 2]
        dx, dy, dz = direction[i, 0], direction[i, 1], direction[i, 2]
        inverse_m, squared = max(px * dx + py * dy + pz * dz, 1e-9), px * px + py * py + pz * pz
        length = math.sqrt(squared)
        fits = abs(1 / inverse_m - range_m[i]) < _MAX_SHIFT_NOISES * noise_m
        for k in range(3):
            xyz_m[i, k] = direction[i, k] * (1 / inverse_m if fits else range_m[i])
            normal[i, k] = -plane[f, k] / length
        x, y, z = (dx / inverse_m - px / squared, dy / inverse_m - py / squared,
                   dz / inverse_m - pz / squared)  # fmt: skip
        c = covariance[f]
        slope = c[0] * x * x + c[3] * y * y + c[5] * z * z
        slope += 2 * (c[1] * x * y + c[2] * x * z + c[4] * y * z)
        # Face on, the cosine has no slope, and the tilt's variance itself is what counts.
        curve = min((c[0] + c[3] + c[5]) / squared, 1.0) / 2
        cos_error[i] = math.sqrt(max(slope, 0.0) + curve * curve)
    return xyz_m, normal, cos_error


@kernel
def _edges(
    row: Array,
    azimuth: Array,
    elevation: Array,
    range_m: Array,
    xyz_m: Array,
    normal: Array,
    cosine: Array,
    facet: Array,
    noise_m: float,
) -> tuple[Array, Array]:
    """Cells within a beam of a jump or a crease, along their row or between rows; and outlines."""
    on_edge, outline_rad = np.zeros(len(row), np.bool_), np.zeros((len(row), 2), np.float32)
    jump_m = 5 * noise_m + 0.02 * range_m
    for side in range(2):  # each cell looks at the row below it, and then at the row above
        last = np.full(int(2 * math.pi / COLUMN_RAD) + 3, -1, np.int64)
        beside = last.copy()
        for count in range(len(row)):
            i = len(row) - 1 - count if side else count
            column = int((azimuth[i] + math.pi) / COLUMN_RAD)
            if last[column] >= 0 and row[last[column]] != row[i]:
                beside[column] = last[column]
            last[column], j = i, beside[column]
            if j < 0 or facet[j] == facet[i]:
                continue
            gap_rad, jumps = (
                abs(elevation[i] - elevation[j]),
                abs(range_m[i] - range_m[j]) > jump_m[i],
            )
            if gap_rad < 3.5 * BEAM_RADIUS_RAD and (jumps or _creased(cosine[i], cosine[j])):
                on_edge[i] = True
            near, far = (j, i) if range_m[j] < range_m[i] else (i, j)
            height_m = 0.0
            for k in range(3):
                height_m += (xyz_m[near, k] - xyz_m[far, k]) * normal[far, k]
            if jumps and height_m > jump_m[i]:  # or it is the same slope
                on_edge[i] |= far == i  # however far the rings lie apart, the outline may cut it
                outline_rad[i, side] = gap_rad * (near == i)
    for i in range(1, len(row)):
        jumps = abs(range_m[i] - range_m[i - 1]) > jump_m[i]
        if facet[i - 1] != facet[i] and (jumps or _creased(cosine[i], cosine[i - 1])):
            reach = BEAM_RADIUS_RAD * (1 if jumps else 2)  # range noise hides where a crease lies
            edge = (azimuth[i] + azimuth[i - 1]) / 2
            for step in (-1, 1):
                j = i + min(step, 0)
                while 0 <= j < len(row) and row[j] == row[i]:
                    if abs(azimuth[j] - edge) > reach:
                        break
                    on_edge[j] = True
                    j += step
    return on_edge, outline_rad


@kernel
def _creased(cosine: float, other: float) -> bool:
    return max(cosine, other) > _CREASE_RATIO * min(cosine, other)
