"""The camera, the LiDAR, and the pose between them."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.method.lidar_profile import LidarProfile
from hsi_lidar_albedo.validation import AS_NUMBER, Number, Positive

MAX_IMAGE_SIDE = 65536


@dataclass(frozen=True)
class Camera:
    """A pinhole with OpenCV's conventions, for the upright image."""

    width: Annotated[int, Field(ge=1, le=MAX_IMAGE_SIDE), AS_NUMBER]
    height: Annotated[int, Field(ge=1, le=MAX_IMAGE_SIDE), AS_NUMBER]
    fx: Positive
    fy: Positive
    cx: Number
    cy: Number
    # k1, k2, p1, p2, k3. A file may leave out the last.
    distortion: Annotated[tuple[Number, ...], Field(min_length=4, max_length=5)] = (0.0,) * 5

    def project(self, xyz_camera_m: Array) -> Array:
        """Pixel coordinates (n, 2). NaN behind the camera and where the lens model folds back."""
        k1, k2, p1, p2, k3 = self.distortion
        depth_m = np.where(xyz_camera_m[:, 2] > 0, xyz_camera_m[:, 2], np.nan)
        x, y = xyz_camera_m[:, 0] / depth_m, xyz_camera_m[:, 1] / depth_m
        r2 = x * x + y * y
        r2[r2 > self._fold_radius_squared()] = np.nan
        radial = 1 + r2 * (k1 + r2 * (k2 + r2 * k3))
        bent_x = x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x)
        bent_y = y * radial + 2 * p2 * x * y + p1 * (r2 + 2 * y * y)
        return np.column_stack([self.fx * bent_x + self.cx, self.fy * bent_y + self.cy])

    def rays(self, pixel_xy: Array) -> Array:
        """Unit directions (n, 3) in the optical frame: the inverse of `project`."""
        focal = np.array([self.fx, self.fy])
        ray = np.ones((len(pixel_xy), 3))
        ray[:, :2] = (pixel_xy - [self.cx, self.cy]) / focal
        for _ in range(20):
            miss_px = np.nan_to_num(pixel_xy - self.project(ray))
            ray[:, :2] += miss_px / focal
            if np.abs(miss_px).max(initial=0) < 1e-4:
                break
        return np.asarray(ray / np.linalg.norm(ray, axis=1, keepdims=True))

    def pixel_index(self, pixel_xy: Array) -> Array:
        """Row-major index of the nearest pixel, or -1 outside the image."""
        x, y = np.rint(pixel_xy).T
        inside = (x >= 0) & (x < self.width) & (y >= 0) & (y < self.height)
        return np.where(inside, y.astype(np.float64) * self.width + x, -1).astype(np.int64)

    def _fold_radius_squared(self) -> float:
        """Beyond this, the polynomial would bring far-off points back into the image."""
        k1, k2, _, _, k3 = self.distortion
        roots = np.roots([7 * k3, 5 * k2, 3 * k1, 1])
        return float(min((r.real for r in roots if r.imag == 0 and r.real > 0), default=np.inf))


@dataclass(frozen=True)
class Pose:
    """A rigid transform, as ROS writes one."""

    translation: tuple[Number, Number, Number]  # metres
    rotation_xyzw: tuple[Number, Number, Number, Number]

    @property
    def rotation(self) -> Array:
        *axis, w = np.array(self.rotation_xyzw) / np.linalg.norm(self.rotation_xyzw)
        cross = np.cross(np.eye(3), axis)
        return np.asarray(np.eye(3) + 2 * w * cross + 2 * cross @ cross)

    @classmethod
    def from_matrix(cls, rotation: Array, translation_m: Array) -> "Pose":
        # The quaternion is the leading eigenvector of Bar-Itzhack's symmetric matrix.
        trace, skew = np.trace(rotation), (rotation - rotation.T)[[2, 0, 1], [1, 2, 0]]
        symmetric = rotation + rotation.T - trace * np.eye(3)
        _, vectors = np.linalg.eigh(np.block([[symmetric, skew[:, None]], [skew, trace]]))
        x, y, z, w = (vectors[:, -1] * np.copysign(1, vectors[3, -1])).tolist()
        tx, ty, tz = np.asarray(translation_m, float).tolist()
        return cls((tx, ty, tz), (x, y, z, w))

    def apply(self, xyz_m: Array) -> Array:
        return np.asarray(xyz_m @ self.rotation.T + self.translation)

    def inverse(self) -> "Pose":
        return Pose.from_matrix(self.rotation.T, -self.rotation.T @ np.array(self.translation))

    def __matmul__(self, first: "Pose") -> "Pose":
        """`c_from_b @ b_from_a` is `c_from_a`."""
        translation_m = self.apply(np.array(first.translation))
        return Pose.from_matrix(self.rotation @ first.rotation, translation_m)


@dataclass(frozen=True)
class Rig:
    camera: Camera
    lidar: LidarProfile
    camera_from_lidar: Pose
    wavelength_offset_nm: float | None = None  # by which the camera reads too high, if it is known

    def project(self, xyz_lidar_m: Array) -> Array:
        """Pixel coordinates (n, 2) of points in the LiDAR's frame."""
        return self.camera.project(self.camera_from_lidar.apply(xyz_lidar_m))
