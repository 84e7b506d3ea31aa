"""The method of Sato et al. (arXiv 2505.19500): Eq. 4 at each return, Eq. 5 and 6 elsewhere."""

from typing import Any

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.method.camera.bands import laser_weights, project_cube
from hsi_lidar_albedo.method.camera.light import white_regions
from hsi_lidar_albedo.method.colour import ciede2000, lab, rgb_weights
from hsi_lidar_albedo.method.cube import Cube
from hsi_lidar_albedo.method.estimate import Dense, Observations, Sparse
from hsi_lidar_albedo.method.paper.spectral_search import nearest_spectra
from hsi_lidar_albedo.method.result import Fusion, Status, trusted
from hsi_lidar_albedo.method.rig import Rig
from hsi_lidar_albedo.method.scan.returns import MAX_CLIPPED_SHARE, MIN_RETURNS
from hsi_lidar_albedo.method.scan.visibility import covered_pixels

_MIN_LASER_SNR = 1.0  # under this, Eq. 4 divides by noise
_UNLIKE_CIEDE2000 = 8.0  # in the photograph: the dictionary holds nothing like this pixel
_ALBEDO_LIMITS = (-0.15, 1.15)  # real colours lie a little outside sRGB; noise lies far outside
_HELD_OUT_STEP = 50
_SQUARES_ACROSS = 128  # over each of which the stored spectra are averaged


def channel_weights(cube: Cube, rig: Rig) -> Array:
    """Linear sRGB, then the laser's band."""
    laser = laser_weights(cube, rig.lidar.wavelength_nm)
    return np.column_stack([rgb_weights(cube.wavelength_nm), laser])


def measure(seen: Observations) -> Sparse:
    """Eq. 4. Colour is linear in the spectrum, so its one factor scales the photograph."""
    (lighting,), returns, status = seen.lightings, seen.returns, seen.status.copy()
    if len(white_regions(lighting.cube, seen.settings)) > 1:
        raise InputError("the paper's method takes one white region: use the default method")
    values = lighting.channels.values.reshape(status.size, -1)
    clipped = returns.clipped > MAX_CLIPPED_SHARE
    xyz_lidar_m = seen.rig.camera_from_lidar.inverse().apply(returns.xyz_m)
    status[covered_pixels(xyz_lidar_m, clipped, seen.rig) & trusted(status)] = Status.SATURATED
    weight = returns.averaged * (status.ravel()[returns.pixel] != Status.SATURATED)
    hits = np.bincount(returns.pixel, weight, status.size)
    total = np.bincount(returns.pixel, weight * returns.reflectance, status.size)
    # Noise falls with the signal: in deep shadow it is about a third of white's.
    lit = values[:, 3] > _MIN_LASER_SNR / (3 * lighting.laser_band_snr)
    measured = (hits > 0) & lit
    if np.count_nonzero(measured) < MIN_RETURNS:
        raise InputError("the LiDAR's points all fall on pixels that are too dark to measure")
    albedo = np.full((status.size, 3), np.nan, np.float32)
    factor = total[measured] / hits[measured] / values[measured, 3]
    albedo[measured] = (values[measured, :3] * factor[:, None]).clip(*_ALBEDO_LIMITS)
    status[(status == Status.FILLED) & ~lit.reshape(status.shape)] = Status.DARK
    return Sparse(albedo.reshape(*status.shape, 3), status, returns.reflectance, {}, {})


def fill(cube: Cube, fusion: Fusion) -> Dense:
    """Eq. 5 and 6, on white-normalised spectra, so that exposure does not change the answer."""
    spectra = project_cube(cube, None).values.reshape(fusion.status.size, -1)
    sparse = fusion.albedo_sparse.reshape(-1, 3)
    measured = ~np.isnan(sparse[:, 0])
    entries, queries = np.flatnonzero(measured), np.flatnonzero(~measured)

    def nearest(known: Array, asked: Array) -> Array:
        alpha, neighbours = fusion.settings.alpha, fusion.settings.neighbours
        return np.asarray(known[nearest_spectra(spectra, known, asked, alpha, neighbours)])

    albedo, status, sources = sparse.copy(), fusion.status.copy(), nearest(entries, queries)
    albedo[queries] = sparse[sources].mean(axis=1)
    image = fusion.image.reshape(-1, 3)
    unlike = ciede2000(lab(image[queries]), lab(image[sources].mean(axis=1))) > _UNLIKE_CIEDE2000
    status.flat[queries[unlike]] = np.maximum(status.flat[queries[unlike]], Status.FAR)
    albedo[fusion.status.ravel() == Status.NO_DATA] = np.nan
    held_out = entries[::_HELD_OUT_STEP]
    others = np.setdiff1d(entries, held_out, assume_unique=True)
    predicted = sparse[nearest(others, held_out)].mean(axis=1)
    error = ciede2000(lab(predicted), lab(sparse[held_out])).mean()
    figures = {"held_out_ciede2000": float(error)}
    row, column = np.indices(status.shape) // max(4, max(status.shape) // _SQUARES_ACROSS)
    square = row * (column.max() + 1) + column
    return Dense(albedo.reshape(fusion.albedo_sparse.shape), None, status, figures, square)


def light_colour(cube: Cube, fusion: Fusion, pixels: Any) -> Array | float:
    """The paper takes the white reference's spectrum to hold everywhere."""
    return 1.0
