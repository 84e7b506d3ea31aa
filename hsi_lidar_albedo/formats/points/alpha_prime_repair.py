"""Alpha Prime clouds from velodyne_pointcloud 2.5.1, which misplaces every third firing.

It gives the last firing of each packet the azimuth of the one before. So along a ring the steps in
azimuth run one, none, two, which no sound cloud does: two echoes of each pulse give one, none.
"""

from dataclasses import replace
from functools import cache

import numpy as np
from ruamel.yaml import YAML

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.formats.points.dual_returns import SAME_PULSE_RAD
from hsi_lidar_albedo.method.sweep import Sweep

RINGS = 128
MIN_STEPS = 12
MAX_STEP_RAD = np.radians(0.5)  # a firing's, at the fastest turning
STILL_SHARE = (0.2, 0.42)  # of the steps: a third, less those beside missing returns


def with_firings_in_place(sweep: Sweep) -> Sweep:
    """One ring tells a sound cloud, which is not copied."""
    ring = sweep.ring
    if ring is None or not _shows_the_fault(sweep.xyz_m, ring):
        return sweep
    if ring.min() < 0 or not RINGS // 2 <= ring.max() < RINGS:
        return sweep
    firing = _firing_of(ring.astype(np.int64))
    if 4 * firing[-1] > len(ring):  # in some other order, which no longer shows the firings
        return sweep
    azimuth = np.full((firing[-1] + 1, RINGS), np.nan, np.float32)
    azimuth[firing, ring] = _azimuth(sweep.xyz_m)
    steps = _steps(azimuth)
    still = (np.abs(steps) < SAME_PULSE_RAD).sum(axis=1)
    misplaced = np.r_[False, 2 * still > np.isfinite(steps).sum(axis=1)]
    (first,) = np.nonzero(misplaced[2:-1])
    before, after = (s[np.abs(s) < 2 * MAX_STEP_RAD] for s in (steps[first], steps[first + 2]))
    if not (before.size and after.size):
        return sweep
    step_rad = float(np.median(before))
    if not abs(np.median(after) - 2 * step_rad) < abs(step_rad) / 2:
        return sweep
    turned = misplaced[firing]
    xyz_m = sweep.xyz_m.copy()
    level_m = (xyz_m[turned, 0] + 1j * xyz_m[turned, 1]) * np.exp(1j * step_rad)
    xyz_m[turned, 0], xyz_m[turned, 1] = level_m.real, level_m.imag
    return replace(sweep, xyz_m=xyz_m)


def _shows_the_fault(xyz_m: Array, ring: Array) -> bool:
    some = slice(None, None, 127)
    hit = ring[some][np.isfinite(_azimuth(xyz_m[some]))]
    if not len(hit):
        return False
    rings, returns = np.unique(hit, return_counts=True)
    steps = np.abs(_steps(_azimuth(xyz_m[np.flatnonzero(ring == rings[returns.argmax()])])))
    steps = steps[steps < 2 * MAX_STEP_RAD]
    if len(steps) < MIN_STEPS:
        return False
    return bool(STILL_SHARE[0] < np.mean(steps < SAME_PULSE_RAD) < STILL_SHARE[1])


def _firing_of(ring: Array) -> Array:
    """Organised clouds list each firing by ring, and the others by laser."""
    starts = (np.diff(order, prepend=-1) <= 0 for order in (ring, _laser_of_ring()[ring]))
    return np.asarray(np.cumsum(min(starts, key=np.count_nonzero)))


@cache
def _laser_of_ring() -> Array:
    import velodyne_decoder as decoder

    table = YAML(typ="safe").load(str(decoder.Calibration.default_calibs[decoder.Model.VLS128]))
    return np.argsort([laser["vert_correction"] for laser in table["lasers"]])


def _azimuth(xyz_m: Array) -> Array:
    """NaN for a missing return."""
    x, y = xyz_m[:, 0], xyz_m[:, 1]
    return np.where((x == 0) & (y == 0), np.float32(np.nan), np.arctan2(y, x))


def _steps(azimuth: Array) -> Array:
    steps = np.diff(azimuth, axis=0)
    return np.asarray(steps - 2 * np.pi * np.rint(steps / (2 * np.pi)))
