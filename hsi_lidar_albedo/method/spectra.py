"""The recovered reflectance spectra."""

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.method.camera.bands import (
    LASER_LINE_NM,
    median_white,
    project_cube,
    sum_spectra,
)
from hsi_lidar_albedo.method.camera.light import balanced, crop
from hsi_lidar_albedo.method.camera.wavelengths import at_true_wavelengths
from hsi_lidar_albedo.method.colour import interpolation, luminance, rgb_weights
from hsi_lidar_albedo.method.cube import Cube
from hsi_lidar_albedo.method.estimate import Dense, estimator
from hsi_lidar_albedo.method.result import Fusion, GroupSpectra, Result, trusted


def reflectance_spectra(cube: Cube, fusion: Fusion, result: Result, rows: slice) -> Array:
    """(rows, columns, bands) float32: Eq. 4's spectra, scaled to the result's luminance.

    A pixel with no light in it has no spectrum, and is NaN.
    """
    cube = at_true_wavelengths(balanced(cube, fusion.settings), fusion.rig)
    spectra = project_cube(crop(cube, (rows, slice(None))), None).values
    _bridge_laser_line(spectra, cube, fusion)
    spectra /= estimator(fusion.settings).light_colour(cube, fusion, rows)
    spectra *= (luminance(result.albedo[rows]) / _luminance(spectra, cube))[..., None]
    return spectra


def group_spectra(cube: Cube, fusion: Fusion, dense: Dense) -> GroupSpectra:
    """What a result keeps of the spectra. The cube is already balanced."""
    group = np.where(trusted(dense.status), dense.group + 1, 0).astype(np.int32)
    spectra, member = sum_spectra(cube, group), np.zeros(group.max() + 1, int)
    member[group.ravel()] = np.arange(group.size)
    _bridge_laser_line(spectra, cube, fusion)
    spectra[0] = spectra[:, median_white(cube) <= 0] = np.nan
    pixels = np.unravel_index(member, group.shape)
    spectra /= estimator(fusion.settings).light_colour(cube, fusion, pixels)
    spectra /= _luminance(np.nan_to_num(spectra), cube)[:, None]
    with np.errstate(over="ignore"):
        return GroupSpectra(cube.wavelength_nm, spectra.astype(np.float16), group)


def _bridge_laser_line(spectra: Array, cube: Cube, fusion: Fusion) -> None:
    """The LiDAR's own light is in those bands, and reflectance is smooth across them."""
    line = np.abs(cube.wavelength_nm - fusion.rig.lidar.wavelength_nm) <= LASER_LINE_NM
    bridge = interpolation(cube.wavelength_nm[line], cube.wavelength_nm[~line])
    ends = np.flatnonzero(bridge.any(axis=0))
    spectra[..., line] = spectra[..., np.flatnonzero(~line)[ends]] @ bridge[:, ends].T


def _luminance(spectra: Array, cube: Cube) -> Array:
    seen = luminance(spectra @ rgb_weights(cube.wavelength_nm).astype(np.float32))
    return np.where(seen > 0, seen, np.nan)
