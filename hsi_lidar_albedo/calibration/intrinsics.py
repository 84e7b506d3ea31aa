"""The lens, from pictures of a checkerboard."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.method.camera.bands import project_cube
from hsi_lidar_albedo.method.cube import Cube
from hsi_lidar_albedo.method.rig import Camera

LEAST_BOARDS = 4
MAX_RESIDUAL_PX = 1.0
MAX_FOCAL_DEVIATION = 0.01
LEAST_TILT_SPREAD_DEG = 15.0
ONLY_K1 = cv2.CALIB_FIX_K2 | cv2.CALIB_FIX_K3 | cv2.CALIB_ZERO_TANGENT_DIST


@dataclass(frozen=True)
class Intrinsics:
    camera: Camera
    residual_px: float  # root mean square over the corners
    focal_uncertainty_px: float  # 95 %
    centre_uncertainty_px: float


def board_corners(cube: Cube, inner_corners: tuple[int, int]) -> Array | None:
    """Pixel coordinates (n, 2), row by row, or None if the whole board is not in view."""
    # Green to red: ink is black there, and the lens is at its sharpest.
    distance_nm = np.abs(cube.wavelength_nm - 580)
    weights = distance_nm <= max(80, distance_nm.min())
    grey = project_cube(cube, weights[:, None] / weights.sum()).values[..., 0]
    picture = np.clip(grey * 250 / max(np.percentile(grey, 99.5), 1e-9), 0, 255)
    flags = cv2.CALIB_CB_ACCURACY | cv2.CALIB_CB_EXHAUSTIVE
    found, corners = cv2.findChessboardCornersSB(
        picture.astype(np.uint8), inner_corners, flags=flags
    )
    return corners.reshape(-1, 2) if found else None


def fit_intrinsics(
    boards: Sequence[Array], inner_corners: tuple[int, int], width: int, height: int
) -> Intrinsics:
    """A narrow lens gets only k1, since more terms would fit the noise."""
    if len(boards) < LEAST_BOARDS:
        raise InputError(
            f"a board of {inner_corners[0]} x {inner_corners[1]} inner corners was found in "
            f"{len(boards)} captures, and {LEAST_BOARDS} are needed. Count the corners where four "
            "squares meet, and keep the whole board in view"
        )
    simple, tilt_spread_deg = _calibrate(boards, inner_corners, (width, height), ONLY_K1)
    full, _ = _calibrate(boards, inner_corners, (width, height), cv2.CALIB_FIX_K3)
    fit = full if full.residual_px < 0.85 * simple.residual_px else simple
    if not fit.residual_px <= MAX_RESIDUAL_PX:
        raise InputError(
            f"no lens fits the boards: the corners miss by {fit.residual_px:.1f} pixels. Use a "
            "flat board that stays still during each scan, and one focus for all"
        )
    determined = fit.focal_uncertainty_px <= 2 * MAX_FOCAL_DEVIATION * fit.camera.fx
    if not determined or tilt_spread_deg < LEAST_TILT_SPREAD_DEG:
        raise InputError(
            "the boards leave the focal length open: tilt them by 30 degrees or more, to the "
            "left, right, up and down"
        )
    return fit


def _calibrate(
    boards: Sequence[Array], inner_corners: tuple[int, int], size: tuple[int, int], flags: int
) -> tuple[Intrinsics, float]:
    """The lens, and the widest angle between two of the boards."""
    columns, rows = inner_corners
    grid = np.array([(x, y, 0) for y in range(rows) for x in range(columns)], np.float32)
    corners = [board.astype(np.float32) for board in boards]
    try:
        residual_px, matrix, distortion, turns, _, deviation, *_ = cv2.calibrateCameraExtended(
            [grid] * len(boards), corners, size, np.eye(3), np.zeros(5), flags=flags
        )
    except cv2.error:
        raise InputError("the boards do not determine a lens: tilt them in several ways") from None
    (fx, _, cx), (_, fy, cy), _ = matrix.tolist()
    camera = Camera(*size, fx, fy, cx, cy, tuple(distortion.ravel().tolist()))
    focal_px, centre_px = (2 * deviation.ravel()[:4].reshape(2, 2).max(axis=1)).tolist()
    normals = np.array([cv2.Rodrigues(turn)[0][:, 2] for turn in turns])
    spread_deg = float(np.degrees(np.arccos(min(1, np.abs(normals @ normals.T).min()))))
    return Intrinsics(camera, residual_px, focal_px, centre_px), spread_deg
