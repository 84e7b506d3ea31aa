"""Project LiDAR points into the image, and drop those that the camera cannot see."""

import math

import numpy as np

from hsi_lidar_albedo.arrays import Array, kernel
from hsi_lidar_albedo.method.rig import Rig
from hsi_lidar_albedo.method.scan import CELL_RAD, polar_of
from hsi_lidar_albedo.method.scan.surface import Surface

_HALF_STEP_RAD = math.radians(0.12)  # half the azimuth between a ring's returns
_MAX_HALF_GAP_RAD = math.radians(2.5)


def visible_pixels(xyz_m: Array, rig: Rig) -> tuple[Array, Array]:
    """Pixel coordinates (n, 2), and the row-major pixel, or -1 where it is outside or hidden."""
    camera, pose = rig.camera, rig.camera_from_lidar
    xyz_camera_m = pose.apply(xyz_m)
    pixel_xy = camera.project(xyz_camera_m)
    pixel = camera.pixel_index(pixel_xy)
    inside = np.flatnonzero(pixel >= 0)
    # Parallax is what hides points, so nearness is measured in pixels of it.
    parallax_px = camera.fx * float(np.linalg.norm(pose.translation)) / xyz_camera_m[inside, 2]
    boxes = _boxes(xyz_m, inside, pixel_xy, rig)
    nearest_px = _paint(pixel[inside], parallax_px, boxes, camera.height, camera.width)
    pixel[inside[nearest_px[pixel[inside]] > parallax_px + 1]] = -1
    return pixel_xy, pixel


def behind_outlines(surface: Surface, pixel: Array, rig: Rig) -> Array:
    """(n,) bool: what a nearer thing may hide, since it ends anywhere short of the next ring."""
    camera, pose = rig.camera, rig.camera_from_lidar
    depth_m = surface.xyz_m @ pose.rotation[2] + pose.translation[2]
    parallax_px = camera.fx * float(np.linalg.norm(pose.translation)) / depth_m
    cell, above = np.nonzero(surface.outline_rad)
    reach_rad = (surface.outline_rad[cell, above] - CELL_RAD) * (2 * above - 1)
    start_m = surface.xyz_m[cell].astype(np.float64)
    end_m = start_m + np.outer(reach_rad * np.hypot(*start_m[:, :2].T), [0, 0, 1])
    ends_xy = np.hstack([rig.project(start_m), rig.project(end_m)])
    seen = np.isfinite(ends_xy).all(axis=1)
    half_px = round(camera.fx * _HALF_STEP_RAD)
    nearest_px = _strokes(
        ends_xy[seen], parallax_px[cell[seen]], half_px, camera.height, camera.width
    )
    return np.asarray(nearest_px[pixel] > parallax_px + 1)


def covered_pixels(xyz_m: Array, chosen: Array, rig: Rig) -> Array:
    """(rows, columns): the pixels that the chosen points stand for, hidden or not."""
    camera = rig.camera
    pixel_xy = rig.project(xyz_m)
    pixel = camera.pixel_index(pixel_xy)
    inside = np.flatnonzero(chosen & (pixel >= 0))
    boxes = _boxes(xyz_m, inside, pixel_xy, rig)
    painted = _paint(pixel[inside], np.full(len(inside), 1e9), boxes, camera.height, camera.width)
    return np.asarray(painted.reshape(camera.height, camera.width) > 0)


def _boxes(xyz_m: Array, inside: Array, pixel_xy: Array, rig: Rig) -> Array:
    """(4, n): the left, top, right and bottom of each point's share, half way to the next ring."""
    if not len(inside):
        return np.empty((4, 0))
    row = np.floor(polar_of(xyz_m)[1] / CELL_RAD).astype(np.int64)
    row -= row.min()
    occupied = np.bincount(row) > 0
    gaps = np.diff(np.flatnonzero(occupied), prepend=-1, append=len(occupied))
    half_gap_rad = np.minimum(gaps * CELL_RAD / 2, _MAX_HALF_GAP_RAD)
    rank = (np.cumsum(occupied) - 1)[row[inside]]
    up_x, up_y, _ = rig.camera_from_lidar.rotation[:, 2]  # the rings' spacing runs along this
    sides = []
    for centre, up, focal_px in (
        (pixel_xy[inside, 0], up_x, rig.camera.fx),
        (pixel_xy[inside, 1], up_y, rig.camera.fy),
    ):
        ends = -half_gap_rad[:-1] * up, half_gap_rad[1:] * up
        low, high = np.minimum(*ends), np.maximum(*ends)
        along = _HALF_STEP_RAD * math.sqrt(max(1 - up * up, 0))
        sides.append(
            [centre + focal_px * (low - along)[rank], centre + focal_px * (high + along)[rank]]
        )
    return np.array([sides[0][0], sides[1][0], sides[0][1], sides[1][1]])


@kernel
def _paint(pixel: Array, parallax_px: Array, boxes: Array, rows: int, columns: int) -> Array:
    """The greatest parallax over each pixel. It fades outwards, so a slope does not hide itself."""
    nearest_px = np.zeros(rows * columns, np.float32)
    for i in range(len(pixel)):
        y0, x0 = pixel[i] // columns, pixel[i] % columns
        for y in range(max(int(boxes[1, i] + 0.5), 0), min(int(boxes[3, i] + 1.5), rows)):
            for x in range(max(int(boxes[0, i] + 0.5), 0), min(int(boxes[2, i] + 1.5), columns)):
                faded_px = parallax_px[i] - 0.4 * max(abs(x - x0), abs(y - y0))
                nearest_px[y * columns + x] = max(nearest_px[y * columns + x], faded_px)
    return nearest_px


@kernel
def _strokes(ends_xy: Array, parallax_px: Array, half_px: int, rows: int, columns: int) -> Array:
    """The greatest parallax of the strokes over each pixel. They are wide, but no longer."""
    nearest_px = np.zeros(rows * columns, np.float32)
    for i in range(len(ends_xy)):
        x0, y0, x1, y1 = ends_xy[i]
        length = min(math.hypot(x1 - x0, y1 - y0), rows + columns) + 1e-9
        along_x, along_y = (x1 - x0) / length, (y1 - y0) / length
        for step in range(int(length)):
            for side in range(-half_px, half_px + 1):
                x = math.floor(x0 + step * along_x + side * along_y + 0.5)
                y = math.floor(y0 + step * along_y - side * along_x + 0.5)
                if 0 <= x < columns and 0 <= y < rows:
                    nearest_px[y * columns + x] = max(nearest_px[y * columns + x], parallax_px[i])
    return nearest_px
