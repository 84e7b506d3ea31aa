"""The shape of the scene at each superpixel, from the returns on it or on its likest neighbours."""

from dataclasses import dataclass

import numpy as np

from hsi_lidar_albedo.arrays import Array, kernel
from hsi_lidar_albedo.groups import sum_by
from hsi_lidar_albedo.method.pooled.network import nearest_anchors
from hsi_lidar_albedo.method.pooled.superpixels import Superpixels
from hsi_lidar_albedo.method.rig import Camera
from hsi_lidar_albedo.method.scan.returns import Returns

_TILT_PER_BLOCK = 0.02  # radians: how far an unseen surface may turn
_OWN_SHARE, _UNKNOWN = 0.3, 9.0
_OCCLUDERS = 500
_MAX_OCCLUDER_DOUBT = 0.8
_CURVED_CELLS = 600  # a facet with fewer is a piece of something curved
_MAX_SLOPE = 3.0  # of depth against distance across the view; beyond it, an edge


@dataclass(frozen=True, eq=False)
class Relief:
    """In the camera's frame."""

    normal: Array  # (n, 3)
    xyz_m: Array  # (n, 3)
    doubt: Array  # (n,) about the error of the normal, in radians
    plane: Array  # (n,) the large flat facet that it lies on, or -1
    occlusion: Array  # (n,) the share of its hemisphere that other things in view fill

    @property
    def upward(self) -> Array:
        """1 on a floor and 0 on a wall, since the image is upright."""
        return np.asarray(-self.normal[:, 1] * np.exp(-(self.doubt**2)))


def find_relief(superpixels: Superpixels, pairs: Array, returns: Returns, camera: Camera) -> Relief:
    own, count = superpixels.label.ravel()[returns.pixel], len(superpixels.pixels)
    weight = 1 / (0.03**2 + returns.cos_error**2 + 0.5 * returns.on_edge)
    total, cells = np.bincount(own, weight, count) + 1e-9, np.bincount(own, minlength=count)
    normal, seen_m = (
        sum_by(own, weight[:, None] * values, count) / total[:, None]
        for values in (returns.normal, returns.xyz_m)
    )
    length = np.linalg.norm(normal, axis=1)
    doubt = np.sqrt(cells / total + 2 * np.maximum(1 - length, 0)) + 0.3 * ~superpixels.solid
    first, second = pairs.T
    step = np.linalg.norm(superpixels.spectrum[first] - superpixels.spectrum[second], axis=1)
    step /= np.linalg.norm(superpixels.spectrum, axis=1)[first] + 1e-9
    # Even a return with a poor normal places its superpixel better than another thing's does.
    start = np.where(cells, _OWN_SHARE * doubt.clip(max=1), _UNKNOWN)
    reach, anchor = nearest_anchors(first, second, _TILT_PER_BLOCK + step.clip(max=0.7), start)
    doubt = reach + (1 - _OWN_SHARE) * doubt[anchor]
    normal, seen_m = normal[anchor] / length[anchor, None].clip(1e-6), seen_m[anchor]

    # Each lies where its ray meets its anchor's plane.
    ray = camera.rays(superpixels.centre[:, ::-1] * superpixels.block_px)
    facing = np.maximum(-(ray * normal).sum(axis=1), 0.05)
    near_m = np.linalg.norm(seen_m, axis=1) + 1e-3
    range_m = (-(seen_m * normal).sum(axis=1) / facing).clip(0.7 * near_m, 1.4 * near_m)
    xyz_m = ray * range_m[:, None]
    area_m2 = (range_m / camera.fx) ** 2 / facing.clip(0.1)
    occlusion = _occlusion(
        xyz_m, normal, area_m2, superpixels.pixels * (doubt < _MAX_OCCLUDER_DOUBT)
    )
    plane = np.full(count, -1)
    flat = np.bincount(returns.facet)[returns.facet] > _CURVED_CELLS
    plane[own[flat]] = returns.facet[flat]
    return Relief(normal, xyz_m, doubt, plane[anchor], occlusion)


def _occlusion(xyz_m: Array, normal: Array, pixel_area_m2: Array, pixels: Array) -> Array:
    """By an even sample of the pixels, each a disc that stands for its share of the view."""
    counted = np.cumsum(pixels)
    sample = np.searchsorted(counted, np.arange(1, _OCCLUDERS + 1) * 0.618034 % 1 * counted[-1])
    discs = np.column_stack([xyz_m, normal, pixel_area_m2 * counted[-1] / _OCCLUDERS])[sample].T
    filled = _form_factors(*(a.astype(np.float32, order="C") for a in (xyz_m, normal, discs)))
    return np.asarray(-np.expm1(-filled))  # discs overlap


@kernel
def across_depth_edge(a_m: Array, b_m: Array) -> bool:
    apart_rad = np.hypot(a_m[0] / a_m[2] - b_m[0] / b_m[2], a_m[1] / a_m[2] - b_m[1] / b_m[2])
    return bool(abs(a_m[2] / b_m[2] - 1) > _MAX_SLOPE * apart_rad + 0.015)


@kernel
def depth_edges(xyz_m: Array, pairs: Array) -> Array:
    found = np.empty(len(pairs), np.bool_)
    for p in range(len(pairs)):
        found[p] = across_depth_edge(xyz_m[pairs[p, 0]], xyz_m[pairs[p, 1]])
    return found


@kernel
def _form_factors(xyz_m: Array, normal: Array, discs: Array) -> Array:
    """Summed over the discs, whose rows are position, normal and area. None hides another."""
    filled = np.empty(len(xyz_m))
    for i in range(len(xyz_m)):
        total = np.float32(0)
        for j in range(discs.shape[1]):
            x, y = discs[0, j] - xyz_m[i, 0], discs[1, j] - xyz_m[i, 1]
            z = discs[2, j] - xyz_m[i, 2]
            squared = x * x + y * y + z * z + np.float32(1e-8)
            here = max(x * normal[i, 0] + y * normal[i, 1] + z * normal[i, 2], np.float32(0))
            there = abs(x * discs[3, j] + y * discs[4, j] + z * discs[5, j])
            area = discs[6, j]
            total += here * there * area / (squared * (np.float32(np.pi) * squared + area))
        filled[i] = total
    return filled
