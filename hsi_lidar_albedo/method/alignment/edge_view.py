"""A capture made ready for matching: the image and the LiDAR's edges, from fine to coarse."""

from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.method.alignment.lidar_edges import (
    Edges,
    Rays,
    find_edges,
    floored,
    grid_cells,
    joined,
)
from hsi_lidar_albedo.method.rig import Rig
from hsi_lidar_albedo.method.scan import Scan
from hsi_lidar_albedo.method.scan.ring_steps import middle_steps, ring_table
from hsi_lidar_albedo.method.scan.surface import Surface

FINEST_CELL_RAD = np.radians(0.2)  # a spinning LiDAR's step, and about its beam's width
MOST_EDGES = (4000, 2000, 800)  # at each coarseness, which doubles the cell
COARSEST = len(MOST_EDGES) - 1
CLUTTERED_SHARE = 0.15  # of the returns lying at a jump in range, as in foliage
LEAST_RAYS = 100
LEAST_FOCAL_PX = 100  # below this, a pixel spans too many beams
GRID_SHIFTS = ((0.0, 0.0), (0.5, 0.25), (0.25, 0.75), (0.75, 0.5))


@dataclass(frozen=True, eq=False)
class Level:
    image: Array  # (rows, columns, channels), blurred over a cell; the first is the laser's
    shrink: int  # the camera's pixels in one of these
    edges: Edges  # in the LiDAR's frame
    cell_px: float
    grids: int  # how many times each edge is counted


class View:
    """`image` is (rows, columns, channels): I / e at the laser's wavelength, then any colours."""

    def __init__(self, image: Array, scan: Scan, surface: Surface, rig: Rig) -> None:
        self.rig, self._shifts = rig, list(GRID_SHIFTS[:1])
        self.image = np.dstack([floored(image[..., c]) for c in range(image.shape[2])])
        self._levels: dict[int, Level] = {}
        profile = rig.lidar
        turned_m = rig.camera_from_lidar.rotation.astype(np.float32) @ surface.xyz_m.T
        ahead = np.flatnonzero((np.abs(turned_m[:2]) < 4 * turned_m[2]).all(axis=0) & ~scan.moved)
        turned_m = turned_m.take(ahead, axis=1)
        # A retroreflector tells nothing more than that it is bright.
        echo = np.clip(scan.intensity[ahead], 0, profile.retro_above)
        echo = echo ** (1 / profile.response_exponent) * turned_m[2] ** profile.range_exponent
        echo /= _stripes(echo, surface.laser[ahead], surface.xyz_m.take(ahead, axis=0))
        nearness = 1 / turned_m[2]
        self._rays = Rays(turned_m[:2] * nearness, nearness, echo, surface.cos_incidence[ahead])
        self.scene_m = surface.xyz_m[ahead[:: 1 + len(ahead) // 1000]]
        self.cluttered = bool(surface.on_edge.sum() > CLUTTERED_SHARE * len(surface.on_edge))
        self.usable = len(ahead) >= LEAST_RAYS and rig.camera.fx >= LEAST_FOCAL_PX

    def thorough(self) -> "View":
        """The same, averaged over several grids: it takes longer and rounds less."""
        other = copy(self)
        other._shifts, other._levels = list(GRID_SHIFTS), {}
        return other

    def showing(self, image: Array) -> "View":
        """The same edges over a rearrangement of `self.image`."""
        other = copy(self)
        other.image = image
        other._levels = {
            coarseness: replace(level, image=_shrunk(image, level.shrink))
            for coarseness, level in self._levels.items()
            if coarseness == COARSEST
        }
        return other

    def level(self, coarseness: int) -> Level:
        """The view must be `usable`."""
        if coarseness not in self._levels:
            cell_rad = max(FINEST_CELL_RAD, 1.5 / self.rig.camera.fx) * 2**coarseness
            cell_px = cell_rad * self.rig.camera.fx
            edges = joined(
                find_edges(grid_cells(self._rays, cell_rad, shift), MOST_EDGES[coarseness])
                for shift in self._shifts
            )
            edges = replace(edges, ends_m=edges.ends_m @ self.rig.camera_from_lidar.rotation)
            shrink = max(1, round(cell_px / 3))
            image = _shrunk(self.image, shrink)
            self._levels[coarseness] = Level(image, shrink, edges, cell_px, len(self._shifts))
        return self._levels[coarseness]


def _stripes(echo: Array, laser: Array, xyz_m: Array) -> Array | float:
    """Each return's ring gain, from the usual step to the ring below. It needs no pose.

    Errors add up from ring to ring, which would spoil a reflectance but moves no edge.
    """
    if laser.min(initial=0) < 0 or not len(laser):
        return 1.0
    degree = (np.degrees(np.arctan2(xyz_m[:, 1], xyz_m[:, 0])) + 180).astype(np.int64)
    table = ring_table(laser, degree - degree.min(), echo)
    usual = middle_steps(np.diff(np.log(np.where(table > 0, table, np.nan)), axis=0))[1]
    log_gain = np.concatenate([[0], np.cumsum(np.nan_to_num(usual))])
    return np.asarray(np.exp(log_gain - np.median(log_gain))[laser], np.float32)


def _shrunk(image: Array, factor: int) -> Array:
    """Means of square blocks, then of three by three of those. NaN spreads."""
    for _ in range(2):
        image = np.concatenate([image, *[image[-1:]] * (-len(image) % factor)])
        image = sum((image[at::factor] for at in range(1, factor)), image[::factor])
        padded = np.concatenate([image[:1], image, image[-1:]])
        image = (padded[:-2] + padded[1:-1] + padded[2:]).swapaxes(0, 1)
    return np.ascontiguousarray(image, np.float32)
