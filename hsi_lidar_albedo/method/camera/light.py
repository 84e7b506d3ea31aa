"""The white reference: taken from panels in the scene, and checked at the laser's wavelength."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.method.camera.bands import (
    laser_weights,
    median_white,
    project_cube,
    scan_axis,
)
from hsi_lidar_albedo.method.cube import Cube
from hsi_lidar_albedo.settings import Settings

Region = tuple[slice, slice]

MIN_LASER_BAND_SNR = 15.0
# Sunlight gives about 0.04 on a SPECIM IQ. Far less than that may be stray light.
MIN_LASER_BAND_SHARE = 0.004


class NoInfrared(InputError):
    """A capture that can be measured only together with another."""


def white_regions(cube: Cube, settings: Settings) -> list[Region]:
    """The rows and columns of each panel that the settings name."""
    regions = []
    for text in filter(str.strip, settings.white_regions.split(";")):
        try:
            x, y, width, height = map(int, text.split(","))
        except ValueError:
            raise InputError(f"the white region {text!r} is not 'x,y,width,height'") from None
        regions.append(region_of((x, y, width, height), cube.shape, "the white region"))
    return regions


def region_of(box_px: Sequence[int], shape: tuple[int, ...], name: str) -> Region:
    x, y, width, height = box_px
    if not (0 <= x < x + width <= shape[1] and 0 <= y < y + height <= shape[0]):
        raise InputError(f"{name} {tuple(box_px)} is not in the {shape[1]} x {shape[0]} image")
    return slice(y, y + height), slice(x, x + width)


def crop(cube: Cube, region: Region) -> Cube:
    def part(array: Array) -> Array:
        rows, columns = (
            s if n > 1 else slice(None) for s, n in zip(region, array.shape[:2], strict=True)
        )
        return array[rows, columns]

    white = None if cube.white is None else part(cube.white)
    return replace(cube, counts=cube.counts[region], dark=part(cube.dark), white=white)


def panel_light(cube: Cube, region: Region) -> Array:
    """(bands,): the light on a white panel in the scene, relative to the cube's white."""
    panel = project_cube(crop(cube, region), None)
    where = f"the white region at x={region[1].start}, y={region[0].start}"
    if panel.saturated.any() or panel.no_data.any():
        raise InputError(f"{where} has saturated or missing pixels: shorten the exposure")
    level = panel.values.mean(axis=2)
    low, high = np.percentile(level, [5, 95])
    if not low > 0.6 * high:
        raise InputError(f"{where} is not evenly white: it crosses an edge or a shadow")
    return np.asarray(panel.values.mean(axis=(0, 1), dtype=np.float64) / cube.panel_reflectance)


def balanced(cube: Cube, settings: Settings) -> Cube:
    """The cube, with the brightest of the settings' white regions as its white reference.

    The capture's own white, where it has one, still evens out the sensor's elements.
    """
    regions = white_regions(cube, settings)
    if not regions:
        return cube
    white = np.ones((1, 1, cube.shape[2]), np.float32) if cube.white is None else cube.white
    typical = np.median(white, axis=(0, 1))
    evenness = np.divide(
        white, typical, out=np.ones_like(white), where=typical > 0.02 * typical.max()
    )
    evened = replace(cube, white=evenness)
    brightest = max((panel_light(evened, region) for region in regions), key=np.sum)
    return replace(cube, white=(evenness * brightest).astype(np.float32))


def laser_band_signal(cube: Cube, wavelength_nm: float) -> float:
    """The signal-to-noise ratio that one pixel of a white surface has at the laser's wavelength.

    The noise is measured on the cube itself, so this holds whatever its units are.
    """
    weights = laser_weights(cube, wavelength_nm)
    if (median_white(cube)[weights != 0] <= 0).any():
        return 0.0
    step = slice(None, None, max(1, cube.shape[scan_axis(cube)] // 12))
    region = (slice(None), step) if scan_axis(cube) else (step, slice(None))
    # The two halves of the window see the same surface, and differ by their noise.
    halves = np.abs(weights) * (-1) ** np.arange(len(weights))
    lines = project_cube(crop(cube, region), (halves - weights * halves.sum())[:, None])
    noise = lines.values[~lines.no_data & ~lines.saturated]
    return float(1 / max(1.4826 * np.median(np.abs(noise)), 1e-4)) if noise.size else 0.0


def require_laser_light(cube: Cube, wavelength_nm: float) -> float:
    """Refuse light that is too weak at the laser's wavelength; else give `laser_band_signal`."""
    snr = laser_band_signal(cube, wavelength_nm)
    white = median_white(cube)
    if not white.max() > 0:
        raise InputError(f"the white reference of {cube.name} is no brighter than its dark frame")
    share = white @ laser_weights(cube, wavelength_nm) / white.max()
    if snr < MIN_LASER_BAND_SNR or share < MIN_LASER_BAND_SHARE:
        raise NoInfrared(
            f"the light is too weak at the laser's {wavelength_nm:.0f} nm: white gives "
            f"{max(share, 0):.2%} of its peak signal there, at {snr:.0f} times the noise. LED and "
            "fluorescent lamps emit almost no infrared: leave them on, add a halogen lamp beside "
            "the camera, take a second capture, and give both. Under sunlight or halogen, "
            "expose for longer"
        )
    return snr


def has_laser_light(cube: Cube, wavelength_nm: float) -> bool:
    try:
        require_laser_light(cube, wavelength_nm)
    except NoInfrared:
        return False
    return True
