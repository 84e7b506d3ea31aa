"""The broad bands that the estimator reads from the cube."""

from typing import NamedTuple

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.method.camera.bands import LASER_LINE_NM, anchor_weights, median_white
from hsi_lidar_albedo.method.camera.wavelengths import OXYGEN_NM
from hsi_lidar_albedo.method.colour import interpolation, rgb_weights
from hsi_lidar_albedo.method.cube import Cube

ANCHOR = 0  # the place among the broad bands of the one at the laser's wavelength
_CENTRES_NM = np.r_[420:700:22, 710, 740, 780, 830]
_OXYGEN_WIDTH_NM, _AROUND_OXYGEN_NM = 4.0, 20.0  # at a resolution of 7 nm


class Bands(NamedTuple):
    weights: Array  # (bands, k): the anchor, then overlapping means from blue to infrared
    centre_nm: Array  # (k,)
    to_cube: Array  # (bands, k): takes a value for each broad band back, by interpolation
    to_rgb: Array  # (k, 3)


def broad_bands(cube: Cube, laser_nm: float) -> Bands:
    """None of them holds the LiDAR's own light."""
    wavelength_nm, anchor = cube.wavelength_nm, anchor_weights(cube, laser_nm)
    usable = (anchor == 0) & (np.abs(wavelength_nm - laser_nm) > LASER_LINE_NM)
    usable &= (median_white(cube) > 0) & (wavelength_nm < _CENTRES_NM[-1] + 50)
    nearest = np.abs(wavelength_nm[usable, None] - _CENTRES_NM).argmin(axis=0)
    means = interpolation(wavelength_nm, wavelength_nm[usable][np.unique(nearest)])
    means *= usable[:, None]
    weights = np.column_stack([anchor, means / means.sum(axis=0)])
    centre_nm = wavelength_nm @ weights
    order = np.argsort(centre_nm)
    to_cube = interpolation(wavelength_nm, centre_nm[order])[:, np.argsort(order)]
    sharpened = to_cube @ np.linalg.inv(weights.T @ to_cube)
    return Bands(weights, centre_nm, to_cube, sharpened.T @ rgb_weights(wavelength_nm))


def oxygen_bands(cube: Cube) -> Array:
    """(bands, 2): the mean within oxygen's line, and what a smooth spectrum would have there."""
    offset_nm = cube.wavelength_nm - OXYGEN_NM
    inside = np.exp(-0.5 * ((offset_nm**2 - (offset_nm**2).min()) / _OXYGEN_WIDTH_NM**2))
    inside = np.where(inside > 0.2, inside, 0) / inside[inside > 0.2].sum()
    around = (np.abs(offset_nm) < _AROUND_OXYGEN_NM) & (inside == 0)
    if around.sum() < 4:  # the bands are too wide to show the line
        return np.column_stack([inside, inside])
    powers = np.vander(offset_nm / _AROUND_OXYGEN_NM, 3)
    return np.column_stack([inside, inside @ powers @ np.linalg.pinv(powers * around[:, None])])
