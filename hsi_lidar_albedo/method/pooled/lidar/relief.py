"""The shape of the scene at each superpixel, from the returns on it or on its likest neighbours."""

from dataclasses import dataclass

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.groups import mean_by, sum_by
from hsi_lidar_albedo.method.pooled import priors
from hsi_lidar_albedo.method.pooled.network import diffused, nearest_anchors
from hsi_lidar_albedo.method.pooled.picture.neighbours import Neighbours, differences
from hsi_lidar_albedo.method.pooled.picture.superpixels import Superpixels
from hsi_lidar_albedo.method.rig import Camera
from hsi_lidar_albedo.method.scan.ground import Ground
from hsi_lidar_albedo.method.scan.returns import Returns

_OWN_SHARE, _UNKNOWN = 0.3, 9.0
_SUNK = 0.04  # of the camera's height
_CURVED_CELLS = 600  # a facet with fewer is a piece of something curved


@dataclass(frozen=True, eq=False)
class Relief:
    """In the camera's frame."""

    normal: Array  # (n, 3)
    xyz_m: Array  # (n, 3)
    error_rad: Array  # (n,) about the error of the normal
    plane: Array  # (n,) the large flat facet that it lies on, or -1
    tangled: Array  # (n,) near 1 where no smooth surface fits, as in foliage
    turn: Array  # (pairs,) how unlike their surroundings are: 0 on a plane, 1 across an edge

    @property
    def lying(self) -> Array:
        """(n,) 1 on a sure floor, and -1 where there surely is none. The image is upright."""
        floor = np.where(self.normal[:, 1] < -0.8, self.plane >= 0, -1.0)
        return np.asarray(np.minimum(floor * np.exp(-(self.error_rad**2)), 1 - 2 * self.tangled))


def find_relief(
    superpixels: Superpixels,
    near: Neighbours,
    returns: Returns,
    ground: Ground | None,
    camera: Camera,
) -> Relief:
    own, count = superpixels.label.ravel()[returns.pixel], len(superpixels.pixels)
    weight = 1 / (0.03**2 + returns.cos_error**2 + 0.5 * returns.on_edge)
    total, cells = np.bincount(own, weight, count) + 1e-9, np.bincount(own, minlength=count)
    normal, seen_m = (
        sum_by(own, weight[:, None] * values, count) / total[:, None]
        for values in (returns.normal, returns.xyz_m)
    )
    length = np.linalg.norm(normal, axis=1)
    error_rad = np.sqrt(cells / total + 2 * np.maximum(1 - length, 0))
    # Even a return with a poor normal places its superpixel better than another thing's does.
    start = np.where(cells, _OWN_SHARE * (error_rad + superpixels.contrast).clip(max=1), _UNKNOWN)
    plane, flat = np.full(count, -1), np.bincount(returns.facet)[returns.facet] > _CURVED_CELLS
    plane[own[flat]] = returns.facet[flat]
    normal /= length[:, None].clip(1e-6)
    ray = camera.rays(superpixels.centre[:, ::-1] * superpixels.block_px)
    reach, anchor = nearest_anchors(near.first, near.second, near.unlike, start)
    if ground:
        # What would otherwise lie beneath the ground is the ground, though no ring fell on it.
        height_m = _on_planes(ray, seen_m[anchor], normal[anchor]) @ ground.normal
        sunk = (height_m < -(1 + _SUNK) * ground.drop_m) & (cells == 0)
        seen_m[sunk] = ray[sunk] * -ground.drop_m / (ray[sunk] @ ground.normal)[:, None]
        normal[sunk], plane[sunk], error_rad[sunk], start[sunk] = ground.normal, ground.facet, 0, 0
        reach, anchor = nearest_anchors(near.first, near.second, near.unlike, start)
    error_rad = reach - start[anchor] + error_rad[anchor]
    normal, plane = normal[anchor], plane[anchor]
    xyz_m = _on_planes(ray, seen_m[anchor], normal)

    bend = differences(normal, near)
    step = np.einsum(
        "ij,ij->i", differences(xyz_m, near), 2 * normal.take(near.first, axis=0) - bend
    )
    step /= priors.DEPTH_STEP * xyz_m[near.first, 2]
    turn = np.sqrt(np.einsum("ij,ij->i", bend, bend) + np.minimum(step**2, 1))
    around = mean_by(np.r_[near.first, near.second], np.tile(turn.clip(max=1), 2), 1.0, count)
    around = diffused(
        (around * (plane < 0))[:, None], near.first, near.second, np.exp(-3 * near.unlike), 6
    )[:, 0]
    return Relief(
        normal, xyz_m, error_rad, plane, 1 - 1 / (1 + (around / priors.TANGLE) ** 4), turn
    )


def _on_planes(ray: Array, through_m: Array, normal: Array) -> Array:
    """Where each ray meets its plane, but not far from the range of the point on it."""
    facing = np.maximum(-(ray * normal).sum(axis=1), 0.05)
    near_m = np.linalg.norm(through_m, axis=1) + 1e-3
    range_m = (-(through_m * normal).sum(axis=1) / facing).clip(0.7 * near_m, 1.4 * near_m)
    return np.asarray(ray * range_m[:, None])
