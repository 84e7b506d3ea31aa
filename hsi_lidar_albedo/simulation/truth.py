"""What a simulated scene really is, pixel by pixel. No estimator may read it."""

from dataclasses import dataclass

import cv2
import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.simulation.colorimetry import true_albedo
from hsi_lidar_albedo.simulation.spectra import sample
from hsi_lidar_albedo.simulation.tracing.ray_caster import Hits
from hsi_lidar_albedo.simulation.tracing.world import World

EDGE_RAD = 0.004  # pixels this near an outline, or within 2 pixels of it, are not interior


@dataclass(frozen=True, eq=False)
class Truth:
    """Upright images. The albedo is a mean over the pixel; the geometry is that of its centre."""

    albedo: Array  # (rows, columns, 3) linear sRGB under D65, diffuse part only
    reflectance: Array  # at the laser's wavelength
    valid: Array  # the pixel is wholly on surfaces, not on the sky
    shadow: Array  # the main light does not reach most of the pixel
    interior: Array  # away from outlines and creases
    glossy: Array  # a highlight adds more than 0.02 to the reflectance
    retroreflective: Array
    moving: Array
    patches: Array  # the interior of the ColorChecker's patches
    patch: Array  # which of the 24, or -1
    shape: Array  # index into the scene's shapes, or -1
    xyz_m: Array  # in the LiDAR's frame
    normal: Array


def layer_truths(world: World) -> Array:
    """Red, green, blue and the laser's reflectance for each layer: (shapes + 1, 2, 4)."""
    at_laser = sample(world.layers, world.scene.rig.lidar.wavelength_nm)
    return np.dstack([true_albedo(world.layers), at_laser])


def gather_truth(world: World, seen: Hits, means: Array) -> Truth:
    """`means` (pixels, 7) holds the layer truths, the share hit, the share lit, and the gloss."""
    camera, shapes = world.scene.rig.camera, world.scene.shapes
    size = camera.height, camera.width
    means, shape = means.reshape(*size, -1), seen.shape.reshape(size)
    normal = seen.normal.reshape(*size, 3).astype(np.float32)
    valid = means[..., 4] == 1
    interior = valid & _is_smooth(shape, normal, max(2, round(EDGE_RAD * camera.fx)))
    patch = np.array([each.patch for each in shapes] + [-1])[shape]
    return Truth(
        albedo=means[..., :3].copy(),
        reflectance=means[..., 3].copy(),
        valid=valid,
        shadow=valid & (means[..., 5] < 0.5),
        interior=interior,
        glossy=means[..., 6] > 0.02,
        retroreflective=world.retroreflective[shape],
        moving=np.array([any(each.travel_m) for each in shapes] + [False])[shape],
        patches=interior & (patch >= 0),
        patch=patch,
        shape=shape,
        xyz_m=np.where(valid[..., None], seen.xyz_m.reshape(*size, 3), np.nan).astype(np.float32),
        normal=normal,
    )


def _is_smooth(shape: Array, normal: Array, radius_px: int) -> Array:
    window = np.ones((2 * radius_px + 1,) * 2, np.uint8)
    features = np.dstack([shape.astype(np.float32), normal])
    return np.asarray(cv2.morphologyEx(features, cv2.MORPH_GRADIENT, window).max(axis=2) < 0.5)
