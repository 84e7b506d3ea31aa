"""What an ordinary scene reveals of the LiDAR's response, with the camera as its witness."""

from dataclasses import dataclass

import cv2
import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.calibration.observation import Observation
from hsi_lidar_albedo.calibration.panels import MOST_CLIPPED
from hsi_lidar_albedo.method.rig import Rig
from hsi_lidar_albedo.method.scan import polar_of
from hsi_lidar_albedo.method.scan.ring_steps import middle_steps, ring_table
from hsi_lidar_albedo.method.scan.visibility import visible_pixels

BIN_RAD = np.radians(0.3)
BEAM_REACH_RAD = np.radians(0.2)
MAX_UNEVENNESS = 1.3  # of the image around a return
LEAST_COSINE, LEAST_COUNTS = 0.4, 3.0
LEAST_LOG_STEP, LONGEST_STEP_BINS = 0.4, 8
MAX_STAND_OFF_M = 0.015
AVERAGED_BINS, LEAST_PLACES = 4, 6


@dataclass(frozen=True, eq=False)
class Patches:
    """Means over returns on even parts of the scene, by ring and azimuth. A log may be NaN."""

    log_intensity: Array  # face on and at 1 m, by the profile
    log_image: Array
    log_range: Array
    log_cosine: Array
    elevation: Array
    offset_m: Array  # of the surface's plane from the LiDAR

    def one_surface(self, first: tuple[Array, ...], second: tuple[Array, ...]) -> Array:
        near = np.abs(self.log_range[first] - self.log_range[second]) < 0.03
        return np.asarray(near & (np.abs(self.log_cosine[first] - self.log_cosine[second]) < 0.04))


def even_patches(observation: Observation, rig: Rig) -> Patches:
    scan, surface, profile = observation.scan, observation.surface, rig.lidar
    channels = np.nan_to_num(observation.image) * ~observation.saturated[..., None]
    # Judging evenness by the laser's band would favour its upward noise in dark places.
    image, visible = cv2.blur(channels[..., 0], (3, 3)), channels[..., 1:].sum(axis=2)
    window = np.ones((2 * max(1, round(BEAM_REACH_RAD * rig.camera.fx)) + 1,) * 2, np.uint8)
    even = cv2.dilate(visible, window) < MAX_UNEVENNESS * cv2.erode(visible, window)
    even &= cv2.erode(image, window) > 0
    pixel = visible_pixels(surface.xyz_m, rig)[1]
    usable = (pixel >= 0) & even.ravel()[pixel] & ~scan.moved & ~surface.on_edge
    cell = np.flatnonzero(usable & (surface.cos_incidence > LEAST_COSINE) & (surface.laser >= 0))
    azimuth, elevation, range_m = polar_of(surface.xyz_m[cell])
    row = np.where(scan.ring[cell] >= 0, scan.ring[cell], surface.laser[cell])
    column = ((azimuth + np.pi) / BIN_RAD).astype(np.int64)

    def mean(values: Array) -> Array:
        return ring_table(row, column, values, scan.returns[cell])

    in_range = mean(scan.intensity[cell]) > (LEAST_COUNTS if profile.max_intensity else 0)
    in_range &= mean(scan.clipped[cell]) <= MOST_CLIPPED
    log_counts, log_image, log_range, log_cosine = (
        np.log(np.where(in_range, mean(values), np.nan))
        for values in (
            scan.intensity[cell], image.ravel()[pixel[cell]], range_m, surface.cos_incidence[cell]
        )
    )  # fmt: skip
    geometry = profile.incidence_exponent * log_cosine - profile.range_exponent * log_range
    log_intensity = log_counts - profile.response_exponent * geometry
    offset_m = np.exp(log_range + log_cosine)
    return Patches(log_intensity, log_image, log_range, log_cosine, mean(elevation), offset_m)


def response_exponent(patches: Patches) -> tuple[float, float] | None:
    """The exponent and its deviation, from rings that cross a step in reflectance on one surface.

    The light is the same on both sides, so the camera gives the true ratio.
    """
    row, column = np.nonzero(np.isfinite(patches.log_intensity))
    logs = np.column_stack([patches.log_image[row, column], patches.log_intensity[row, column]])
    apart = np.where(np.diff(row) == 0, np.diff(column), np.inf)
    run = np.concatenate([[0], np.cumsum(apart > 1)])
    last = np.flatnonzero((apart > 1) & (apart <= LONGEST_STEP_BINS))
    last = last[patches.one_surface((row[last], column[last]), (row[last + 1], column[last + 1]))]
    # Something that stands off a wall shades it.
    offset_m = patches.offset_m[row, column]
    last = last[np.abs(offset_m[last + 1] - offset_m[last]) < MAX_STAND_OFF_M]
    (before, bins_before), (after, bins_after) = (
        _run_end(logs, run, start, way) for start, way in ((last, -1), (last + 1, 1))
    )
    seen, read = (after - before).T
    # The edge of a shadow is a step for the camera alone.
    painted = (seen * read > LEAST_LOG_STEP**2) & (np.abs(read - seen) < 0.2 * np.abs(seen + read))
    place = column[last] // 5 * 1000 + patches.elevation[row[last], column[last]] // (5 * BIN_RAD)
    places, member = np.unique(place[painted], return_inverse=True)
    if len(places) < LEAST_PLACES:
        return None
    weight = (seen * read / (1 / bins_before + 1 / bins_after))[painted]
    slope = np.log(read[painted] / seen[painted])  # so that noise in either leans it alike
    log_exponent = np.median(slope)
    bound = 3 * np.median(np.abs(slope - log_exponent))
    for _ in range(10):
        pull = np.bincount(member, weight * np.clip(slope - log_exponent, -bound, bound))
        log_exponent += pull.sum() / weight.sum()
    return float(np.exp(log_exponent)), float(1.2 * np.linalg.norm(pull) / weight.sum())


def _run_end(logs: Array, run: Array, start: Array, way: int) -> tuple[Array, Array]:
    """The mean over the bins of a run that are nearest to its end, and their number."""
    near = np.clip(start[:, None] + way * np.arange(AVERAGED_BINS), 0, len(run) - 1)
    counted = run[near] == run[start, None]
    bins = counted.sum(axis=1)
    return (logs[near] * counted[..., None]).sum(axis=1) / bins[:, None], bins


def ring_steps(patches: Patches) -> list[tuple[int, int, float, float]]:
    """Lower ring, upper ring, step in log intensity and its deviation, across one material."""
    seen = np.isfinite(patches.log_intensity)
    rings = np.flatnonzero(seen.any(axis=1))
    # Rings are not always numbered by elevation.
    rings = rings[np.argsort([patches.elevation[ring, seen[ring]].mean() for ring in rings])]
    low, high = rings[:-1], rings[1:]
    alike = np.abs(patches.log_image[high] - patches.log_image[low]) < 0.05
    alike &= patches.one_surface((low,), (high,))
    steps = np.where(alike, patches.log_intensity[high] - patches.log_intensity[low], np.nan)
    step, places = middle_steps(steps).mean(axis=0), alike.sum(axis=1)
    scatter = 1.86 * middle_steps(np.abs(steps - step[:, None])).mean(axis=0)
    return [
        (int(low[i]), int(high[i]), float(step[i]), float(scatter[i] / np.sqrt(places[i])))
        for i in np.flatnonzero(places >= LEAST_PLACES)
    ]
