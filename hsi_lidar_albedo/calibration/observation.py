"""One capture with its scan, as the calibrations use it. No white reference is needed."""

from dataclasses import dataclass, replace

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.method.camera.bands import laser_weights, project_cube
from hsi_lidar_albedo.method.camera.light import crop, has_laser_light
from hsi_lidar_albedo.method.colour import rgb_weights
from hsi_lidar_albedo.method.cube import Cube
from hsi_lidar_albedo.method.plausibility import check_geometry
from hsi_lidar_albedo.method.rig import Rig
from hsi_lidar_albedo.method.scan import Scan
from hsi_lidar_albedo.method.scan.surface import Surface, fit_surface

USUAL_BRIGHTEST = 0.4  # the reflectance that a scene's brightest parts are taken to have


@dataclass(frozen=True, eq=False)
class Observation:
    name: str
    image: Array  # (rows, columns, 4): the laser's band, then R, G, B; NaN where there is no data
    saturated: Array
    laser_lit: bool  # whether the laser's band shows the scene, rather than noise and stray light
    scan: Scan
    surface: Surface


def self_balanced(cube: Cube) -> Cube:
    """The cube with its own brightest parts as white, which is enough to compare its pixels."""
    some = slice(None, None, 1 + max(cube.shape[:2]) // 48)
    flat = replace(cube, white=np.ones((1, 1, cube.shape[2]), np.float32), panel_reflectance=1.0)
    spectra = project_cube(crop(flat, (some, some)), None).values.reshape(-1, cube.shape[2])
    brightness = spectra.sum(axis=1)
    brightest = spectra[brightness >= np.percentile(brightness, 90)].mean(axis=0)
    return replace(flat, white=brightest.reshape(1, 1, -1))


def observe(cube: Cube, scan: Scan, rig: Rig) -> Observation:
    if cube.shape[:2] != (rig.camera.height, rig.camera.width):
        raise InputError(
            f"{cube.name} has {cube.shape[1]} columns and {cube.shape[0]} rows: set the rig's "
            "camera to that width and height, or correct the capture's rotation"
        )
    check_geometry(scan, rig)
    cube, laser_nm = self_balanced(cube), rig.lidar.wavelength_nm
    weights = np.column_stack([laser_weights(cube, laser_nm), rgb_weights(cube.wavelength_nm)])
    channels = project_cube(cube, weights)
    channels.values[channels.no_data] = np.nan
    laser_lit = has_laser_light(replace(cube, panel_reflectance=USUAL_BRIGHTEST), laser_nm)
    return Observation(
        cube.name, channels.values, channels.saturated, laser_lit, scan, fit_surface(scan)
    )
