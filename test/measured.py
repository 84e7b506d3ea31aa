"""Measuring a simulated scene in memory, and scoring it against its truth."""

from hsi_lidar_albedo.method.camera.bands import project_cube
from hsi_lidar_albedo.method.colour import ciede2000, lab, rgb_weights
from hsi_lidar_albedo.method.pipeline import densify, fuse
from hsi_lidar_albedo.method.scan import accumulate
from hsi_lidar_albedo.settings import Settings


def fused(simulated, **settings):
    scan = accumulate(simulated.sweeps, simulated.rig)
    return fuse(simulated.cube, scan, simulated.rig, Settings(**settings))


def measured(simulated, **settings):
    return densify(simulated.cube, fused(simulated, **settings))


def error(albedo, simulated):
    return ciede2000(lab(albedo), lab(simulated.truth.albedo))


def photograph(cube):
    return project_cube(cube, rgb_weights(cube.wavelength_nm)).values
