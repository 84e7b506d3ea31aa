"""The recovered reflectance spectra."""

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.method.camera.bands import project_cube
from hsi_lidar_albedo.method.camera.light import balanced, crop
from hsi_lidar_albedo.method.colour import luminance, rgb_weights
from hsi_lidar_albedo.method.cube import Cube
from hsi_lidar_albedo.method.estimate import estimator
from hsi_lidar_albedo.method.result import Fusion, Result


def reflectance_spectra(cube: Cube, fusion: Fusion, result: Result, rows: slice) -> Array:
    """(rows, columns, bands) float32: Eq. 4's spectra, scaled to the result's luminance.

    A pixel with no light in it has no spectrum, and is NaN.
    """
    cube = balanced(cube, fusion.settings)
    spectra = project_cube(crop(cube, (rows, slice(None))), None).values
    spectra /= estimator(fusion.settings).light_colour(cube, fusion, rows)
    seen = luminance(spectra @ rgb_weights(cube.wavelength_nm).astype(np.float32))
    spectra *= (luminance(result.albedo[rows]) / np.where(seen > 0, seen, np.nan))[..., None]
    return spectra
