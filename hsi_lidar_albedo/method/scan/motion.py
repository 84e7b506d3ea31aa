"""Directions in which something came or went during the scan.

A tile is a short stretch of one ring. It has changed when all its returns in one sweep are nearer
than all its returns in another. A still edge does not do that: every sweep sees both its sides.
"""

import math

import numpy as np

from hsi_lidar_albedo.arrays import Array, kernel

_TILE_AZIMUTH_RAD, _TILE_ELEVATION_RAD = math.radians(0.8), math.radians(0.1)
_SHAPE = (round(2 * math.pi / _TILE_AZIMUTH_RAD) + 1, round(math.pi / _TILE_ELEVATION_RAD) + 2)
_MIN_RETURNS = 3
_RING_REACH = 22  # tiles: a little over the 2 degrees between a 16-ring LiDAR's rings
_RETURNS, _NEAR, _FAR, _NEAREST_FAR, _FARTHEST_NEAR = range(5)


class MotionDetector:
    def __init__(self) -> None:
        self._tiles = np.zeros((_SHAPE[0] * _SHAPE[1], 5), np.float32)

    def add(self, azimuth: Array, elevation: Array, range_m: Array) -> None:
        """Take in one sweep."""
        _add_sweep(_tile_of(azimuth, elevation), range_m, self._tiles)

    def moved(self, azimuth: Array, elevation: Array) -> Array:
        """For each direction, whether it is in or beside a tile that changed."""
        tile = _tile_of(azimuth, elevation)
        near_m, far_m = self._tiles[tile, _NEAREST_FAR], self._tiles[tile, _FARTHEST_NEAR]
        changed = np.unique(tile[far_m - near_m > 0.1 + 0.02 * near_m])
        # One ring that skims an edge can flip as a whole, so another ring must agree.
        reach = np.arange(2, _RING_REACH + 1)
        agreed = np.isin(changed[:, None] + np.r_[-reach, reach], changed).any(axis=1)
        around = (_SHAPE[1] * np.arange(-1, 2)[:, None] + np.arange(-3, 4)).ravel()
        return np.isin(tile, changed[agreed, None] + around)


def _tile_of(azimuth: Array, elevation: Array) -> Array:
    column = ((azimuth + math.pi) / _TILE_AZIMUTH_RAD).astype(np.int32)
    row = ((elevation + math.pi / 2) / _TILE_ELEVATION_RAD + 0.37).astype(np.int32)
    return np.asarray(column * _SHAPE[1] + row)


@kernel
def _add_sweep(tile: Array, range_m: Array, tiles: Array) -> None:
    for i in range(len(tile)):
        t = tile[i]
        fresh = tiles[t, _RETURNS] == 0
        tiles[t, _NEAR] = range_m[i] if fresh else min(tiles[t, _NEAR], range_m[i])
        tiles[t, _FAR] = range_m[i] if fresh else max(tiles[t, _FAR], range_m[i])
        tiles[t, _RETURNS] += 1
    for t in tile:
        if tiles[t, _RETURNS] >= _MIN_RETURNS:
            if tiles[t, _NEAREST_FAR] == 0 or tiles[t, _FAR] < tiles[t, _NEAREST_FAR]:
                tiles[t, _NEAREST_FAR] = tiles[t, _FAR]
            tiles[t, _FARTHEST_NEAR] = max(tiles[t, _FARTHEST_NEAR], tiles[t, _NEAR])
        tiles[t, _RETURNS] = 0
