"""Finding the white panel in the picture."""

import cv2
import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.method.camera.bands import LASER_LINE_NM, project_cube
from hsi_lidar_albedo.method.camera.light import crop, panel_light, white_regions
from hsi_lidar_albedo.method.colour import rgb_weights
from hsi_lidar_albedo.method.cube import Cube
from hsi_lidar_albedo.method.scan.returns import MAX_CLIPPED_SHARE, Returns
from hsi_lidar_albedo.settings import Settings

MIN_PANEL_SHARE = 0.7  # of its stated reflectance: room for an uncalibrated LiDAR
_EVEN = 0.08  # how far the light may vary over the panel
_FLAT = 0.015  # how far its mean spectrum may be from the white's: no paint is this close
_LEAST_PIXELS, _MOST_TRIED = 9, 8


def white_panels(
    cube: Cube, image: Array, returns: Returns, settings: Settings, laser_nm: float
) -> Array:
    """(rows, columns): 1 on the panel that the white was taken from, 2 on others, else 0."""
    panels = np.zeros(cube.shape[:2], np.uint8)
    if regions := white_regions(cube, settings):
        for region in regions:
            panels[region] = 2
        panels[max(regions, key=lambda region: panel_light(cube, region).sum())] = 1
        return panels
    stated = np.broadcast_to(cube.panel_reflectance, cube.shape[2])
    rgb = stated @ rgb_weights(cube.wavelength_nm)
    like = cv2.inRange(image, (1 - _EVEN) * rgb, (1 + _EVEN) * rgb)
    _, part, boxes, _ = cv2.connectedComponentsWithStats(cv2.erode(like, np.ones((3, 3), np.uint8)))
    for number in 1 + np.argsort(-boxes[1:, cv2.CC_STAT_AREA])[:_MOST_TRIED]:
        x, y, width, height, area = boxes[number]
        if area < _LEAST_PIXELS:
            break
        step = 1 + int(np.sqrt(width * height) / 40)
        region = np.s_[y : y + height : step, x : x + width : step]
        spectra = project_cube(crop(cube, region), None).values[part[region] == number]
        found = part == number
        dark = echo_on(found, returns) < MIN_PANEL_SHARE * np.interp(
            laser_nm, cube.wavelength_nm, stated
        )
        if (
            len(spectra)
            and not dark
            and _flat(spectra.mean(axis=0) / stated, cube.wavelength_nm, laser_nm)
        ):
            return np.asarray(found, np.uint8)
    return panels


def _flat(spectrum: Array, wavelength_nm: Array, laser_nm: float) -> bool:
    used = (wavelength_nm < laser_nm - LASER_LINE_NM) & (spectrum > 0)
    means = np.array([part.mean() for part in np.array_split(spectrum[used], min(used.sum(), 16))])
    return bool(np.abs(means / means.mean() - 1).max() < _FLAT)


def echo_on(where: Array, returns: Returns) -> float:
    """The LiDAR's typical reflectance there; infinite if it clips or has too few returns."""
    at_most = np.where(returns.clipped > MAX_CLIPPED_SHARE, np.inf, returns.reflectance)
    seen = at_most[where.ravel()[returns.pixel]]
    return float(np.median(seen)) if len(seen) >= 5 else np.inf
