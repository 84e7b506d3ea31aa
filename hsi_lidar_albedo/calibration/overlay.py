"""A picture on which to judge a pose by eye."""

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.calibration.observation import Observation
from hsi_lidar_albedo.method.alignment.edge_view import View
from hsi_lidar_albedo.method.colour import srgb_bytes
from hsi_lidar_albedo.method.rig import Rig

OUTLINE_RGB, REFLECTANCE_RGB = (255, 90, 0), (0, 220, 255)
LEAST_SIDE_PX = 768


def overlay(observation: Observation, *rigs: Rig) -> Array:
    """rgb8: the LiDAR's edges on the image at its wavelength, side by side for each rig."""
    return np.hstack([_panel(observation, rig) for rig in rigs])


def _panel(observation: Observation, rig: Rig) -> Array:
    laser = observation.image[..., :1].repeat(3, axis=2)
    zoom = -(-LEAST_SIDE_PX // max(laser.shape[:2]))
    picture = srgb_bytes(0.7 * laser / np.nanpercentile(laser, 99)).repeat(zoom, 0).repeat(zoom, 1)
    edges = View(observation.image, observation.scan, observation.surface, rig).level(0).edges
    middle_px = rig.project(edges.ends_m.mean(axis=1))
    shown = edges.clear & (edges.strength > 0.3) & (rig.camera.pixel_index(middle_px) >= 0)
    x, y = np.rint((middle_px[shown] + 0.5) * zoom).astype(int).T
    colour = np.where(edges.outline[shown, None] > 0, OUTLINE_RGB, REFLECTANCE_RGB)
    for down, across in np.ndindex(2, 2):
        picture[
            np.clip(y - down, 0, len(picture) - 1), np.clip(x - across, 0, picture.shape[1] - 1)
        ] = colour
    return np.asarray(picture)
