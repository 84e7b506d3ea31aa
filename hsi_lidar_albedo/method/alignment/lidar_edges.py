"""Edges that the LiDAR sees, which the camera must show too: of reflectance, and silhouettes."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.groups import mean_by

DARK_FLOOR = 0.08
LEAST_CONTRAST = 0.07  # in log intensity, as are the next two
CLEAR_CONTRAST = 0.3
MISMATCH = 0.4  # where a difference between the two sensors starts to count as an outlier
LEAST_RANGE_JUMP = 0.03
LONGEST_PAIR_CELLS = 3
CLUTTER_CELLS, CLUTTER_JUMPS = 9, 5  # a thin pole makes up to four
TILE_RAD = np.radians(1.5)


@dataclass(frozen=True, eq=False)
class Rays:
    """Returns ahead of the camera, seen from the LiDAR's centre."""

    tangent: Array  # (2, n): x / z and y / z, on axes turned as the camera's are
    nearness: Array  # 1 / z, which is linear across a plane
    echo: Array  # in proportion to reflectance times `cosine`
    cosine: Array


@dataclass(frozen=True, eq=False)
class Cells:
    """Rays averaged on a grid, in row-major order."""

    column_row: Array  # (n, 2)
    ray: Array  # (n, 3), with z = 1
    nearness: Array
    front: Array  # the nearness of the cell's nearest surface
    log_echo: Array
    log_cosine: Array


@dataclass(frozen=True, eq=False)
class Edges:
    """Pairs of neighbouring directions between which the LiDAR sees a change."""

    ends_m: Array  # (n, 2, 3) on the rays' axes, both on the nearer surface
    contrast: Array  # (n,) step in log intensity from the first end to the second
    outline: Array  # (n,) the share of a silhouette or a fold that falls between the ends, or 0
    clear: Array  # (n,) a lone silhouette, or a step in reflectance far above the noise
    tile: Array  # (n,) edges of one tile err together, so a tile is one piece of evidence

    @property
    def strength(self) -> Array:
        """What each edge gains when the image matches it perfectly, from 0 to 1."""
        of_contrast = self.contrast**2 / (self.contrast**2 + MISMATCH**2 / 4)
        return np.where(self.outline > 0, self.outline, of_contrast)

    def __getitem__(self, chosen: Array) -> "Edges":
        return Edges(*(column[chosen] for column in vars(self).values()))


def joined(parts: Iterable[Edges]) -> Edges:
    return Edges(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def floored(values: Array) -> Array:
    """Relative to the median, and lifted so that noise in the dark makes no edges."""
    some = values.ravel()[:: 1 + values.size // 2000]
    typical = float(np.median(some[some > 0])) if (some > 0).any() else 1.0
    return np.asarray(np.maximum(values, 0) / typical + DARK_FLOOR)


def grid_cells(rays: Rays, cell_rad: float, shift: tuple[float, float] = (0, 0)) -> Cells:
    """`shift` moves the grid, in cells. There must be a ray."""
    column, row = np.floor(rays.tangent / cell_rad + np.array(shift)[:, None]).astype(np.int64)
    first, width = [column.min(), row.min()], np.ptp(column) + 1
    index = (row - first[1]) * width + column - first[0]
    filled = np.flatnonzero(np.bincount(index))
    x, y, nearness, echo, cosine = (
        mean_by(index, values)[filled]
        for values in (*rays.tangent, rays.nearness, rays.echo, rays.cosine)
    )
    nearest = np.zeros(filled[-1] + 1, rays.nearness.dtype)
    np.maximum.at(nearest, index, rays.nearness)
    ahead = rays.nearness > (1 - LEAST_RANGE_JUMP) * nearest[index]
    return Cells(
        column_row=np.column_stack([filled % width, filled // width]) + first,
        ray=np.column_stack([x, y, np.ones(len(x))]),
        nearness=nearness,
        front=mean_by(index, rays.nearness, ahead)[filled],
        log_echo=np.log(floored(echo)),
        log_cosine=np.log(np.maximum(cosine, 0.01)),
    )


def find_edges(cells: Cells, most: int) -> Edges:
    edges = joined(_edges_along(cells, axis) for axis in (0, 1))
    return edges[np.sort(np.argsort(-edges.strength, kind="stable")[:most])]


def _edges_along(cells: Cells, axis: int) -> Edges:
    order = np.argsort(cells.column_row[:, 1 - axis].astype(np.int16), kind="stable")
    apart = np.diff(cells.column_row[order], axis=0)
    adjacent = (apart[:, 1 - axis] == 0) & (apart[:, axis] <= LONGEST_PAIR_CELLS)
    contrast = np.diff(cells.log_echo[order])
    # Ring gains make the noise across rings differ from that along them.
    noise = 1.48 * np.median(np.abs(contrast[adjacent])) if adjacent.any() else 0.0
    silhouette = _silhouettes(cells, order, adjacent)
    # In foliage every beam meets another leaf, and the camera does not see the same ones.
    jumps = (silhouette > 0).astype(np.int8)
    tidy = _window_sum(jumps, CLUTTER_CELLS) < CLUTTER_JUMPS
    alone = _window_sum(jumps, CLUTTER_CELLS) == _window_sum(jumps, 3)
    alone &= _window_sum(adjacent.astype(np.int8), 5) == 5
    silhouette, adjacent = silhouette * tidy, adjacent & tidy
    # A beam that grazes a silhouette mixes two surfaces.
    marked = adjacent & (_window_sum(silhouette, 3) == 0)
    marked &= np.abs(contrast) > max(LEAST_CONTRAST, 2 * noise)
    kept = np.flatnonzero(marked | (silhouette > 0))
    bend = np.abs(np.diff(cells.log_cosine[order]))
    folded = marked & (_window_sum(bend * adjacent, 3) > np.abs(contrast) / 2)
    # Across a fold, each sensor sees a step of its own.
    fold = folded * np.minimum(np.abs(contrast) / CLEAR_CONTRAST, 1)
    clear = marked & ~folded & (np.abs(contrast) > max(CLEAR_CONTRAST, 4 * noise))
    pairs = np.column_stack([order[kept], order[kept + 1]])
    front = cells.front[pairs]
    nearness = np.where(silhouette[kept] > 0, front.max(axis=1), front.mean(axis=1))
    tile_x, tile_y, _ = (cells.ray[pairs[:, 0]] // TILE_RAD).astype(np.int64).T
    return Edges(
        ends_m=cells.ray[pairs] / nearness[:, None, None],
        contrast=2 * np.tanh(contrast[kept] / 2),
        outline=(silhouette + fold)[kept],
        clear=(alone & (clear | (silhouette > 0)))[kept],
        tile=tile_y * 2**16 + tile_x,
    )


def _window_sum(values: Array, width: int) -> Array:
    padded = np.pad(values, width // 2)
    return np.asarray(sum(padded[at : at + len(values)] for at in range(width)))


def _silhouettes(cells: Cells, order: Array, adjacent: Array) -> Array:
    """For consecutive cells: their share of a jump in range."""
    step = np.where(adjacent, np.diff(cells.nearness[order]), 0)
    around = np.pad(step, 2)
    before, after = around[:-4], around[4:]
    # A sloping plane steps evenly. Take out as much of the step as a neighbouring pair shares.
    slope = np.clip(step, np.minimum(before, after), np.maximum(before, after))
    jump = np.abs(step - slope)
    whole = jump + np.abs(around[1:-3] - slope) + np.abs(around[3:-1] - slope)
    front = cells.front[order]
    found = adjacent & (jump > LEAST_RANGE_JUMP * np.maximum(front[1:], front[:-1]))
    return np.where(found, jump / np.where(found, whole, 1), 0)
