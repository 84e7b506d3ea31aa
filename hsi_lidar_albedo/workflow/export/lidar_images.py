"""The LiDAR's returns as images, for methods that take them beside the photograph."""

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.groups import label_means
from hsi_lidar_albedo.method.result import Result


def lidar_images(result: Result) -> tuple[Array, Array]:
    """Reflectance at the laser's wavelength, and depth along the optical axis in metres.

    Each is the mean of a pixel's returns, and NaN where it has none.
    """
    camera = result.rig.camera
    xyz_m = result.rig.camera_from_lidar.apply(result.points.xyz_m)
    values = np.column_stack([result.points.reflectance, xyz_m[:, 2]])
    pixel = camera.pixel_index(camera.project(xyz_m))
    means = label_means(values, pixel, camera.width * camera.height)
    reflectance, depth_m = means.T.reshape(2, camera.height, camera.width).astype(np.float32)
    return reflectance, depth_m
