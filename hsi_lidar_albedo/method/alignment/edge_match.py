"""How well the LiDAR's edges meet the camera's, as the rig changes: the cost of alignment.

Both sensors see the same reflectance at the laser's wavelength. Shading, incidence and the LiDAR's
gain are factors that mostly vary slowly, so across an edge the two logarithms step alike.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hsi_lidar_albedo.arrays import Array, kernel
from hsi_lidar_albedo.method.alignment.edge_view import Level
from hsi_lidar_albedo.method.alignment.lidar_edges import MISMATCH, Edges
from hsi_lidar_albedo.method.rig import Pose, Rig

CROWDED_TILE = 6.0
FAINT_STEP = 0.1  # relative: at an outline, a step of this size earns half


def changed(rig: Rig, change: Array) -> Rig:
    """Turn the camera about its own x, y, z (rad), shift the scene along them (m), and zoom (log).

    The zoom may be left out.
    """
    x, y, z = (change[:3] / 2).tolist()
    right, down, forward = change[3:6].tolist()
    pose = Pose((right, down, forward), (x, y, z, 1.0)) @ rig.camera_from_lidar
    zoom = float(np.exp(change[6:].sum()))
    camera = replace(rig.camera, fx=rig.camera.fx * zoom, fy=rig.camera.fy * zoom)
    return replace(rig, camera=camera, camera_from_lidar=pose)


def reprojection_px(xyz_m: Array, rig: Rig, other: Rig) -> float:
    """Mean distance between where the two rigs put the points that `rig` has in view."""
    here = rig.project(xyz_m)
    distance = np.linalg.norm(other.project(xyz_m) - here, axis=1)
    counted = (rig.camera.pixel_index(here) >= 0) & np.isfinite(distance)
    return float(distance[counted].sum() / max(counted.sum(), 1))


def pixel_motion(xyz_m: Array, rig: Rig, parameters: int) -> Array:
    """Pixels moved per unit of each parameter of `changed`: (n, 2, parameters). No distortion."""
    seen_m = rig.camera_from_lidar.apply(xyz_m)
    near = 1 / seen_m[:, 2]
    x, y, zero = seen_m[:, 0] * near, seen_m[:, 1] * near, np.zeros(len(near))
    across = [-x * y, 1 + x * x, -y, near, zero, -x * near, x]
    down = [-1 - y * y, x * y, x, zero, near, -y * near, y]
    motion = np.array([across[:parameters], down[:parameters]]).transpose(2, 0, 1)
    return np.ascontiguousarray(motion * [[rig.camera.fx], [rig.camera.fy]])


def motion_metric(motion: Array, weight: Array) -> Array:
    """M such that `change @ M @ change` is the points' mean squared motion, in pixels."""
    rows = (motion * np.sqrt(weight)[:, None, None]).reshape(-1, motion.shape[2])
    return np.asarray(rows.T @ rows / max(weight.sum(), 1e-9))


@dataclass(frozen=True, eq=False)
class _Placed:
    """The edges of one capture, in its image."""

    level: Level
    edges: Edges
    ends_px: Array
    motion: Array
    tile: Array  # numbered from 0

    def per_tile(self, counted: Array | bool = True) -> Array:
        """What a perfect match of the counted edges would add up to, before weighting."""
        return np.bincount(self.tile, self.edges.strength * counted) / self.level.grids

    @cached_property
    def weight(self) -> Array:
        """The edges of a crowded tile share their errors, so each counts for less."""
        return np.asarray(1 / np.sqrt(1 + self.per_tile() / CROWDED_TILE))

    def gains(self, changes: Array, counted: Array | bool = True) -> Array:
        gains, shrink = np.zeros((len(changes), len(self.weight))), self.level.shrink
        contrast, outline = self.edges.contrast * counted, self.edges.outline * counted
        ends_px, changes = (self.ends_px + 0.5) / shrink - 0.5, changes / shrink
        _add_gains(
            self.level.image, ends_px, self.motion, contrast, outline, self.tile, changes, gains
        )
        return np.asarray(gains * self.weight / self.level.grids)


class Match:
    """The agreement of each tile near one rig, for small further changes of it."""

    def __init__(self, levels: Sequence[Level], rig: Rig, parameters: int, margin: float) -> None:
        """Edges count if they lie in the image widened by `margin` cells."""
        self.cell_px = levels[0].cell_px
        self._parts = []
        middle = np.array([rig.camera.width - 1, rig.camera.height - 1]) / 2
        for level in levels:
            ends_px = rig.project(level.edges.ends_m.reshape(-1, 3)).reshape(-1, 2, 2)
            inside = (np.abs(ends_px - middle) < middle + margin * self.cell_px).all(axis=(1, 2))
            edges = level.edges[inside]
            motion = pixel_motion(edges.ends_m[:, 0], rig, parameters)
            tile = np.unique(edges.tile, return_inverse=True)[1]
            self._parts.append(_Placed(level, edges, ends_px[inside], motion, tile))
        self.metric = motion_metric(
            np.concatenate([part.motion for part in self._parts]),
            np.concatenate([part.edges.strength for part in self._parts]) ** 2,
        )

    def gains(self, changes: Array) -> Array:
        """(changes, tiles). Zero on average where the two sensors are unrelated."""
        changes = np.ascontiguousarray(changes, float)
        return np.hstack([part.gains(changes) for part in self._parts])

    def clear_edges(self, outlines: bool = True) -> tuple[Array, Array]:
        """For each tile: the gain of its clear edges, and what a perfect match would gain."""
        earned, possible = [], []
        for part in self._parts:
            x, y = (part.ends_px // part.level.shrink).astype(int).T
            clear = part.edges.clear & np.isfinite(part.level.image[y, x, 0]).all(axis=0)
            clear &= outlines | (part.edges.outline == 0)
            earned.append(part.gains(np.zeros((1, len(self.metric))), clear)[0])
            possible.append(part.per_tile(clear) * part.weight)
        return np.concatenate(earned), np.concatenate(possible)


@kernel
def _add_gains(
    image: Array,
    ends_px: Array,
    motion: Array,
    contrast: Array,
    outline: Array,
    tile: Array,
    changes: Array,
    gains: Array,
) -> None:
    """A shadow's edge, which the LiDAR does not see, neither gains nor costs."""
    seen = np.empty((4, image.shape[2]), np.float32)  # at the ends, and as far again beyond each
    for edge in range(len(contrast)):
        first, last, channels = (0, 4, image.shape[2]) if outline[edge] > 0 else (1, 3, 1)
        across = ends_px[edge, 1, 0] - ends_px[edge, 0, 0]
        down = ends_px[edge, 1, 1] - ends_px[edge, 0, 1]
        for trial in range(len(changes)):
            start_x, start_y = ends_px[edge, 0, 0] - across, ends_px[edge, 0, 1] - down
            for k in range(changes.shape[1]):
                start_x += motion[edge, 0, k] * changes[trial, k]
                start_y += motion[edge, 1, k] * changes[trial, k]
            for at in range(first, last):
                x, y = start_x + at * across, start_y + at * down
                if not (0 <= x < image.shape[1] - 1 and 0 <= y < image.shape[0] - 1):
                    seen[at, 0] = np.nan
                    continue
                i, j = int(y), int(x)
                for c in range(channels):
                    top = image[i, j, c] + (x - j) * (image[i, j + 1, c] - image[i, j, c])
                    low = image[i + 1, j, c]
                    low += (x - j) * (image[i + 1, j + 1, c] - low)
                    seen[at, c] = top + (y - i) * (low - top)
            if outline[edge] > 0:
                # Any step will do, in any colour, if it is here rather than beside.
                here = beside = level = 0.0
                for c in range(channels):
                    here += abs(seen[2, c] - seen[1, c])
                    beside += abs(seen[1, c] - seen[0, c]) + abs(seen[3, c] - seen[2, c])
                    level += (seen[0, c] + seen[3, c]) / 2
                gain = outline[edge] * (here - beside / 2) / (here + beside + FAINT_STEP * level)
            else:
                # A robust correlation: the misfit with the LiDAR's step reversed, less as it is.
                step = 2 * (seen[2, 0] - seen[1, 0]) / (seen[2, 0] + seen[1, 0])
                gain = MISMATCH**2 / (MISMATCH**2 + (step - contrast[edge]) ** 2)
                gain -= MISMATCH**2 / (MISMATCH**2 + (step + contrast[edge]) ** 2)
            if not np.isnan(gain):
                gains[trial, tile[edge]] += gain
