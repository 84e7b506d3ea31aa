"""The two dozen broad bands that the estimator reads from the cube."""

from typing import NamedTuple

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.method.camera.bands import laser_weights, white_of
from hsi_lidar_albedo.method.colour import interpolation, rgb_weights
from hsi_lidar_albedo.method.cube import Cube

LASER = 0  # the laser's place among the broad bands
_EDGES_NM = np.r_[400:720:20, 720, 745, 770, 800, 830, 860, 890, 920, 950]


class Bands(NamedTuple):
    weights: Array  # (bands, k)
    offset_nm: Array  # (k,) from the laser
    to_cube: Array  # (bands, k): takes a value for each broad band back, by interpolation
    to_rgb: Array  # (k, 3)


def broad_bands(cube: Cube, laser_nm: float) -> Array:
    """(bands, k) weights: the laser's band, then means over spans that share no band with it."""
    laser = laser_weights(cube, laser_nm)
    span = np.searchsorted(_EDGES_NM, cube.wavelength_nm, side="right")
    usable = (laser == 0) & (np.median(white_of(cube), axis=(0, 1)) > 0)
    member = (span[:, None] == np.arange(1, len(_EDGES_NM))) & usable[:, None]
    member = member[:, member.any(axis=0)]
    return np.column_stack([laser, member / member.sum(axis=0)])


def band_tables(cube: Cube, laser_nm: float) -> Bands:
    weights = broad_bands(cube, laser_nm)
    centre_nm = cube.wavelength_nm @ weights
    order = np.argsort(centre_nm)
    to_cube = interpolation(cube.wavelength_nm, centre_nm[order])[:, np.argsort(order)]
    return Bands(
        weights, centre_nm - laser_nm, to_cube, to_cube.T @ rgb_weights(cube.wavelength_nm)
    )
