"""The light that surfaces in view throw on each other.

The camera has measured their radiance and the LiDAR their shape, so a few rays from each
superpixel gather it. A large plane that leaves the picture, such as the ground, is taken to go on.
"""

from typing import NamedTuple

import numpy as np

from hsi_lidar_albedo.arrays import Array, kernel
from hsi_lidar_albedo.method.pooled import priors
from hsi_lidar_albedo.method.pooled.lidar.relief import Relief
from hsi_lidar_albedo.method.pooled.network import diffused
from hsi_lidar_albedo.method.pooled.picture.neighbours import Neighbours
from hsi_lidar_albedo.method.pooled.picture.superpixels import Superpixels
from hsi_lidar_albedo.threads import map_chunks

_RAYS, _STEPS = 12, 12
_FIRST_STEP, _GROWTH = 0.006, 1.6  # of the range
_CLEARANCE = 0.002  # of the range: anything lower is the same surface


class Bounce(NamedTuple):
    light: Array  # (n, k) irradiance, where the white reference had 1
    open: Array  # (n,) the share of the hemisphere that nothing in view fills


def gather_bounce(superpixels: Superpixels, near: Neighbours, relief: Relief) -> Bounce:
    count = len(superpixels.pixels)
    radiance = np.column_stack([superpixels.spectrum, np.ones(count)])
    # Lens distortion is small beside the length of a step.
    across = np.column_stack([relief.xyz_m[:, :2] / relief.xyz_m[:, 2:], np.ones(count)])
    pinhole = np.linalg.lstsq(across, superpixels.centre * superpixels.block_px, rcond=None)[0]
    gathered = np.zeros_like(radiance)
    scene = relief.xyz_m, relief.normal, relief.plane >= 0, superpixels.label, pinhole, radiance
    map_chunks(lambda part: _gather(part.start, part.stop, *scene, gathered), count, 2048)
    # Where no normal fits, as in foliage, things lie closer together than the rays can tell.
    gathered += relief.tangled[:, None] * (radiance - gathered)
    smooth = 1 - np.minimum(relief.tangled[near.first], relief.tangled[near.second])
    alike = np.exp(-2 * relief.turn * smooth / priors.TANGLE)
    gathered = diffused(gathered, near.first, near.second, alike, 3)
    return Bounce(gathered[:, :-1].copy(), np.maximum(1 - gathered[:, -1], 0))


@kernel
def _gather(
    start: int,
    stop: int,
    xyz_m: Array,
    normal: Array,
    flat: Array,
    label: Array,
    pinhole: Array,
    radiance: Array,
    gathered: Array,
) -> None:
    ray = np.empty(3)
    for own in range(start, stop):
        for r in range(_RAYS):
            # A point on a sphere, plus the normal, is spread as the cosine.
            z = 2 * (r + own * 0.754878 % 1) / _RAYS - 1
            turn, ring = 2.399963 * r + 3.580403 * own, np.sqrt(1 - z * z)
            ray[0], ray[1] = normal[own, 0] + ring * np.cos(turn), normal[own, 1] + z
            ray[2] = normal[own, 2] + ring * np.sin(turn)
            scale = xyz_m[own, 2] / np.sqrt(ray[0] ** 2 + ray[1] ** 2 + ray[2] ** 2 + 1e-9)
            for c in range(3):
                ray[c] *= scale
            hit = _march(own, ray, xyz_m, normal, flat, label, pinhole)
            if hit >= 0:
                for k in range(radiance.shape[1]):
                    gathered[own, k] += radiance[hit, k] / _RAYS


@kernel
def _march(
    own: int,
    ray: Array,
    xyz_m: Array,
    normal: Array,
    flat: Array,
    label: Array,
    pinhole: Array,
) -> int:
    """The superpixel that the ray meets, or -1. The ray is as long as the origin's depth."""
    along = _FIRST_STEP
    for _ in range(_STEPS):
        z = max(xyz_m[own, 2] + along * ray[2], 1e-3)
        x, y = (xyz_m[own, 0] + along * ray[0]) / z, (xyz_m[own, 1] + along * ray[1]) / z
        row = int(x * pinhole[0, 0] + y * pinhole[1, 0] + pinhole[2, 0] + 0.5)
        column = int(x * pinhole[0, 1] + y * pinhole[1, 1] + pinhole[2, 1] + 0.5)
        inside = 0 <= row < label.shape[0] and 0 <= column < label.shape[1]
        other = int(
            label[min(max(row, 0), label.shape[0] - 1), min(max(column, 0), label.shape[1] - 1)]
        )
        if other >= 0:
            above = before = closing = 0.0
            for c in range(3):
                apart = xyz_m[other, c] - xyz_m[own, c]
                above += apart * normal[own, c]
                before -= apart * normal[other, c]
                closing -= ray[c] * normal[other, c]
            clear = _CLEARANCE * xyz_m[own, 2]
            if not inside:
                return other if flat[other] and before > clear and closing > 0 else -1
            passed = before - along * closing < 0
            if above > clear and passed and z - xyz_m[other, 2] < along / 2 * z:
                return other
        along *= _GROWTH
    return -1
