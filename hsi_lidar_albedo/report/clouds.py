"""Coloured points for a 3-D view, in the camera's optical frame."""

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.groups import mean_by
from hsi_lidar_albedo.method.colour import srgb_bytes
from hsi_lidar_albedo.method.result import Result, trusted
from hsi_lidar_albedo.method.rig import Camera, Rig
from hsi_lidar_albedo.method.scan import polar_of
from hsi_lidar_albedo.method.sweep import Sweep

DENSE_COLOUR, SPARSE_COLOUR = (90, 255, 150), (255, 255, 255)
OUTSIDE_BRIGHTNESS = 0.45
OUTLINE_DEPTH_M = 0.35  # nearer than any return, so that nothing hides it
DENSE_GAP = 2.0  # times the usual gap between rings
MAX_REACH_RAD = np.radians(3)  # from a return: half the widest gap between rings
MAX_RANGE_RATIO = 1.5  # between a pixel and the return whose plane it is put on


def aiming_cloud(sweep: Sweep, rig: Rig) -> tuple[Array, Array]:
    """Positions and rgb8 of the returns ahead: green in the dense rings, dim outside the image."""
    with np.errstate(invalid="ignore"):
        xyz_m = rig.camera_from_lidar.apply(sweep.xyz_m)
        valid = (xyz_m[:, 2] > 0.5 * np.abs(xyz_m[:, 0])) & sweep.xyz_m.any(axis=1)
    ahead = np.flatnonzero(valid & np.isfinite(sweep.intensity))
    xyz_m, intensity = xyz_m[ahead], sweep.intensity[ahead].astype(np.float32)
    dense = np.ones(len(ahead), bool)
    if sweep.ring is not None and len(ahead):
        dense = _in_dense_rings(polar_of(sweep.xyz_m[ahead])[1], sweep.ring[ahead])
    bright = np.percentile(intensity[::7], 98) if len(ahead) else 0
    level = 0.35 + 0.65 * np.sqrt(np.clip(intensity / (bright or 1), 0, 1))
    level[rig.camera.pixel_index(rig.camera.project(xyz_m)) < 0] *= OUTSIDE_BRIGHTNESS
    colours = np.where(dense[:, None], DENSE_COLOUR, SPARSE_COLOUR) * level[:, None]
    return xyz_m, colours.astype(np.uint8)


def _in_dense_rings(elevation: Array, ring: Array) -> Array:
    ring = np.unique(ring, return_inverse=True)[1]
    of_ring = mean_by(ring, elevation)
    order = np.argsort(of_ring)
    gaps = np.diff(of_ring[order])
    close = gaps <= DENSE_GAP * (np.median(gaps) if len(gaps) else 0)
    return np.asarray((np.r_[close, False] | np.r_[False, close])[np.argsort(order)][ring])


def camera_outline(camera: Camera) -> Array:
    """(n, 3): a closed line round the image's edge, bent as the lens bends it."""
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]) * (camera.width, camera.height)
    along = np.linspace(0, 4, 33)
    rays = camera.rays(np.column_stack([np.interp(along, range(5), c - 0.5) for c in corners.T]))
    return np.asarray(OUTLINE_DEPTH_M * rays / rays[:, 2:])


def albedo_surface(result: Result) -> tuple[Array, Array]:
    """Positions and rgb8 of the trusted pixels, each on the plane of the nearest return."""
    from scipy.ndimage import distance_transform_edt

    camera, pose = result.rig.camera, result.rig.camera_from_lidar
    xyz_m, normal = pose.apply(result.points.xyz_m), result.points.normal @ pose.rotation.T
    pixel = camera.pixel_index(camera.project(xyz_m))
    return_at = np.full(result.status.shape, -1)
    return_at.flat[pixel[pixel >= 0]] = np.flatnonzero(pixel >= 0)
    gap_px, nearest = distance_transform_edt(return_at < 0, return_indices=True)
    shown = trusted(result.status) & (gap_px <= MAX_REACH_RAD * camera.fx)
    source = return_at[nearest[0][shown], nearest[1][shown]]
    xyz_m, normal = xyz_m[source], normal[source]
    rays = camera.rays(np.argwhere(shown)[:, ::-1].astype(float))
    facing = np.minimum(np.einsum("ij,ij->i", normal, rays), -1e-6)
    own_m = np.linalg.norm(xyz_m, axis=1)
    range_m = np.einsum("ij,ij->i", normal, xyz_m) / facing
    range_m = range_m.clip(own_m / MAX_RANGE_RATIO, own_m * MAX_RANGE_RATIO)
    return rays * range_m[:, None], srgb_bytes(result.albedo[shown])
