"""Which superpixels are not to be trusted, and why."""

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.groups import mean_by
from hsi_lidar_albedo.method.pooled import priors
from hsi_lidar_albedo.method.pooled.scene_fit import Fit, Scene
from hsi_lidar_albedo.method.pooled.sheen import highlights
from hsi_lidar_albedo.method.result import TRUSTED_BOUND, Status
from hsi_lidar_albedo.method.scan.returns import MAX_CLIPPED_SHARE

_MAX_DIFFUSE = 1.15
_MAX_NOISE = 0.2  # of a superpixel's brightness


def verdicts(scene: Scene, fit: Fit, albedo: Array, bound: Array) -> Array:
    """(n,) each superpixel's status."""
    status = np.where(bound <= TRUSTED_BOUND, Status.FILLED, Status.FAR).astype(np.uint8)
    status[highlights(scene, fit) | (albedo.max(axis=1) > _MAX_DIFFUSE)] = Status.GLOSSY
    status[scene.superpixels.brightness_error > _MAX_NOISE] = Status.DARK
    status[_only_bounded(scene, fit.paint)] = Status.SATURATED
    status[fit.shapes.discord > priors.CHANGED] = Status.MOVED
    return status


def _only_bounded(scene: Scene, paint: Array) -> Array:
    """Where most of its own readings clipped, or most of its paint's."""
    own, clipped = scene.readings.superpixel, scene.readings.clipped
    shares = (
        mean_by(own, clipped, 1.0, len(paint)),
        mean_by(paint[own], clipped, 1.0, len(paint))[paint],
    )
    return np.asarray(np.maximum(*shares) > MAX_CLIPPED_SHARE)
