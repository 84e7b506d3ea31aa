"""The ground, which the rings below the picture often see better than those in it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.groups import mean_by
from hsi_lidar_albedo.method.rig import Rig
from hsi_lidar_albedo.method.scan.surface import Surface

_LEVEL = 0.8  # the least cosine between its normal and the picture's upward direction
_SURE_COS_ERROR = 0.1
_LEAST_CELLS = 200
_THICKNESS = 0.03  # of the rig's height above it
_TILT_RAD = 0.01  # between one part of it and another
_MOST_BENEATH = 0.05  # of the cells on it


class Ground(NamedTuple):
    """In the camera's frame."""

    normal: Array  # (3,) upwards
    drop_m: float  # how far the camera is above it
    facet: int


def find_ground(surface: Surface, rig: Rig) -> Ground | None:
    """The largest level plane, unless the LiDAR saw things beneath it."""
    pose = rig.camera_from_lidar
    level = (surface.normal @ -pose.rotation[1] > _LEVEL) & (surface.cos_error < _SURE_COS_ERROR)
    cells = np.bincount(surface.facet, level)
    for facet in np.argsort(-cells)[:3]:
        if cells[facet] < _LEAST_CELLS:
            break
        own = surface.facet == facet
        normal = surface.normal[own].mean(axis=0)
        height_m = surface.xyz_m @ normal
        drop_m = -float(np.median(height_m[own]))
        above = height_m / drop_m + 1
        if (above < -3 * _THICKNESS).sum() < _MOST_BENEATH * (np.abs(above) < _THICKNESS).sum():
            normal = pose.rotation @ normal
            return Ground(normal, drop_m - float(normal @ pose.translation), int(facet))
    return None


def levelled(surface: Surface, ground: Ground, rig: Rig) -> Surface:
    """A ring or two on the ground cannot show their own tilt, and take the ground's."""
    pose = rig.camera_from_lidar
    normal = (ground.normal @ pose.rotation).astype(np.float32)
    drop_m, height_m = ground.drop_m + ground.normal @ pose.translation, surface.xyz_m @ normal
    low = np.abs(height_m + drop_m) < _THICKNESS * drop_m
    guessed = low & (mean_by(surface.facet, low)[surface.facet] > 0.9)
    guessed &= surface.cos_error > _SURE_COS_ERROR
    cosine = -height_m / np.linalg.norm(surface.xyz_m, axis=1)
    return replace(
        surface,
        normal=np.where(guessed[:, None], normal, surface.normal),
        cos_incidence=np.where(guessed, cosine, surface.cos_incidence),
        cos_error=np.where(guessed, _TILT_RAD / cosine, surface.cos_error),
        facet=np.where(guessed, ground.facet, surface.facet),
    )
