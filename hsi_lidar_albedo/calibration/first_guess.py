"""A rig from the sensors' data sheets and a tape measure."""

import re

import numpy as np
from scipy.spatial.transform import Rotation

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.method.lidar_profile import LidarProfile
from hsi_lidar_albedo.method.rig import Camera, Pose, Rig

OPTICAL_AXES = np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]])  # columns, in a body frame
CAMERAS = {"SPECIMIQ": "512,512,31", "IQ": "512,512,31"}
MAX_OFFSET_M = 1.5


def named_camera(name: str) -> Camera:
    """A perfect lens, from a name or from 'width,height,degrees across the width'."""
    described = CAMERAS.get(re.sub(r"[\s_-]", "", name).upper(), name.replace(" ", ""))
    match = re.fullmatch(r"([1-9]\d{0,3}),([1-9]\d{0,3}),(\d+\.?\d*)", described)
    if not match or not 1 <= float(match[3]) <= 150:
        raise InputError(f"the camera must be SPECIM_IQ or 'width,height,degrees', not {name!r}")
    width, height, field_of_view_deg = int(match[1]), int(match[2]), float(match[3])
    focal_px = float(width / 2 / np.tan(np.radians(field_of_view_deg / 2)))
    return Camera(width, height, focal_px, focal_px, (width - 1) / 2, (height - 1) / 2)


def first_guess(
    camera: Camera,
    lidar: LidarProfile,
    offset_m: tuple[float, float, float],
    turn_deg: tuple[float, float, float] = (0.0, 0.0, 0.0),
) -> Rig:
    """The lens stands `offset_m` forward, left and up from the LiDAR's centre.

    `turn_deg` is the camera's roll, pitch and yaw in ROS's sense: pitch is down, yaw is left.
    """
    if not np.linalg.norm(offset_m) <= MAX_OFFSET_M:
        raise InputError(f"the offset must be in metres, and at most {MAX_OFFSET_M} m long")
    turn = Rotation.from_euler("xyz", turn_deg, degrees=True).as_matrix()
    lidar_from_camera = Pose.from_matrix(turn @ OPTICAL_AXES, np.array(offset_m))
    return Rig(camera, lidar, lidar_from_camera.inverse())
