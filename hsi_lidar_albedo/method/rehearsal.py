"""A tiny input that takes the method through all its kernels: a wall with a stripe and a shadow."""

import numpy as np

from hsi_lidar_albedo.method.cube import Cube
from hsi_lidar_albedo.method.lidar_profile import PROFILES
from hsi_lidar_albedo.method.rig import Camera, Pose, Rig
from hsi_lidar_albedo.method.scan import Scan, accumulate
from hsi_lidar_albedo.method.sweep import Sweep

_SIZE = 96


def rehearsal() -> tuple[Cube, Scan, Rig]:
    random = np.random.default_rng(0)
    camera = Camera(_SIZE, _SIZE, 400.0, 400.0, _SIZE / 2, _SIZE / 2)
    rig = Rig(camera, PROFILES["VLS128"], Pose((0.0, 0.0, 0.0), (0.5, -0.5, 0.5, 0.5)))
    wavelength_nm = np.arange(400.0, 1000.0, 6.0)
    row, column = np.indices((_SIZE, _SIZE))
    reflectance = np.where((row // 16 + column // 24) % 2, 0.6, 0.3)
    light = np.where(column[..., None] < 40, 0.1 * (900 / wavelength_nm), 1.0)
    counts = random.normal(2000 * reflectance[..., None] * light, 3).astype(np.uint16)
    white = np.full((1, 1, len(wavelength_nm)), 2000, np.float32)
    cube = Cube("rehearsal", counts, wavelength_nm, 0 * white, white)
    azimuth, elevation = np.meshgrid(*2 * [np.radians(np.arange(-6.5, 6.5, 0.2))])
    rays = np.stack([np.ones_like(azimuth), np.tan(azimuth), np.tan(elevation) / np.cos(azimuth)])
    xyz_m = 2 * rays.reshape(3, -1).T
    pixel = camera.pixel_index(rig.project(xyz_m))
    points = np.zeros((len(xyz_m), 4), np.float32)  # strided, as in a message
    points[:, :3] = xyz_m
    intensity = 100 * reflectance.ravel()[pixel] * 2 / np.linalg.norm(xyz_m, axis=1)
    return (
        cube,
        accumulate([Sweep(xyz, intensity) for xyz in (points[:, :3], points[:, :3].copy())], rig),
        rig,
    )
