"""Painted images of a ColorChecker, and results made from them, for testing what scores results."""

import cv2
import numpy as np

from hsi_lidar_albedo.chart.layout import reference_rgb
from hsi_lidar_albedo.method.colour import srgb_bytes, srgb_decode
from hsi_lidar_albedo.method.lidar_profile import PROFILES
from hsi_lidar_albedo.method.result import Points, Result, Status
from hsi_lidar_albedo.method.rig import Camera, Pose, Rig
from hsi_lidar_albedo.settings import Settings


def painted_chart(size=128, turn_deg=0.0, pitch=None, tilt=0.0, colours=None):
    """The albedo of a chart before a wall, and each pixel's patch (-1 for none)."""
    colours = reference_rgb() if colours is None else colours
    xy = (np.indices((2 * size, 2 * size))[::-1] / 2 - 0.25 - size / 2) / (pitch or size / 9)
    cos, sin = np.cos(np.radians(turn_deg)), np.sin(np.radians(turn_deg))
    u, v = np.tensordot([[cos, sin], [-sin, cos]], xy, 1) / (1 + tilt * xy[0])
    column, row = np.floor(u + 3), np.floor(v + 2)
    inside = (abs(u) < 3) & (abs(v) < 2) & (abs(u % 1 - 0.5) < 0.435) & (abs(v % 1 - 0.5) < 0.435)
    patch = np.where(inside, 6 * row + column, -1).astype(int)
    board = (abs(u) < 3.2) & (abs(v) < 2.25)
    palette = np.vstack([colours, [0.035] * 3, [0.45, 0.4, 0.3]]).astype(np.float32)
    albedo = palette[np.where(inside, patch, np.where(board, 24, 25))]
    return cv2.resize(albedo, (size, size), interpolation=cv2.INTER_AREA), patch[::2, ::2]


def shadow_band(size=128, light=(0.14, 0.17, 0.24)):
    """Shading with a bluish, slanted shadow across the middle."""
    y, x = np.indices((size, size)) / size
    shade = np.clip((0.12 - abs(x + 0.3 * y - 0.62)) * 60, 0, 1)[..., None]
    return (0.9 * (1 - shade) + shade * light).astype(np.float32)


def painted_result(albedo=None, name="painted", chart="", bound=1.0):
    """A flat scene at 2 m, measured on every third row, with a saturated top left corner."""
    albedo = painted_chart()[0] if albedo is None else albedo
    size = len(albedo)
    status = np.full((size, size), Status.FILLED, np.uint8)
    status[::3] = Status.MEASURED
    status[:8, :8] = Status.SATURATED
    measured = status == Status.MEASURED
    camera = Camera(size, size, 2.0 * size, 2.0 * size, size / 2, size / 2)
    rays = camera.rays(np.argwhere(measured)[:, ::-1].astype(float))
    xyz_m = (2 * rays / rays[:, 2:]).astype(np.float32)
    normal = np.tile(np.float32([0, 0, -1]), (len(xyz_m), 1))
    shading = shadow_band(size)
    return Result(
        name=name,
        image=albedo * shading,
        albedo=albedo,
        albedo_sparse=np.where(measured[..., None], albedo, np.float32("nan")),
        shading=shading,
        uncertainty=None if bound is None else np.full((size, size), bound, np.float32),
        status=status,
        points=Points(xyz_m, normal, albedo[measured].mean(axis=1), albedo[measured]),
        rig=Rig(camera, PROFILES["VLS128"], Pose((0, 0, 0), (0, 0, 0, 1))),
        settings=Settings(chart=chart),
        figures={"scale_source": "data sheet", "scale_uncertainty_percent": 15.0},
    )


def flawed_pair():
    """A truth, a prediction with a shadow, a cast and texture, a mask, and patches: 240 x 320.

    The prediction is exact in 8-bit sRGB. Other tools' scores of these are kept in the tests.
    """
    truth, patch = (image[40:280] for image in painted_chart(320, 12, pitch=40))
    y, x = np.indices(patch.shape)
    texture = 1 + 0.2 * np.sin(x / 3 + y / 7)[..., None]
    flawed = 0.8 * truth * np.sqrt(shadow_band(320)[40:280]) * [1.1, 1, 0.8] * texture
    prediction = srgb_decode(srgb_bytes(flawed) / 255).astype(np.float32)
    return truth, prediction, (x - 200) ** 2 + (y - 90) ** 2 > 45**2, patch


def iiw_document():
    """Arbitrary judgements, with the kinds of entry that IIW's script skips."""
    points = [
        {"id": 100 + n, "x": n * 0.7549 % 1, "y": n * 0.5698 % 1, "opaque": n % 11 != 0}
        for n in range(60)
    ]
    comparisons = [
        {
            "point1": 100 + n % 60,
            "point2": 100 + (n * 7 + n // 60 + 3) % 60,
            "darker": None if n % 37 == 0 else "E12"[n * n % 7 % 3],
            "darker_score": n % 9 / 4,
        }
        for n in range(300)
    ]
    return {"intrinsic_points": points, "intrinsic_comparisons": comparisons}
