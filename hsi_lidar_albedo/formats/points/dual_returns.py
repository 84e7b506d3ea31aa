"""Clouds of a LiDAR in dual-return mode, whose driver does not say which echo is which."""

from dataclasses import replace

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.method.sweep import Sweep

SAME_PULSE_RAD = 1e-5  # a hundredth of the step between pulses
SAME_SLOPE = 0.03  # loose, since the lasers sit above and below the origin
MIN_ECHO_GAP_M = 0.3  # nearer than this, two points are two pulses with range noise
PROBES, PROBE_POINTS = 6, 384  # drivers put the echoes of a pulse within a few firings
MIN_PROBED_ECHOES = 8


def strongest_echoes(sweep: Sweep) -> Sweep:
    """One echo for each pulse. A few stretches tell single-return clouds, which are not copied."""
    if sweep.ring is None:
        return sweep
    count = len(sweep.ring)
    # Not at both ends, since a turn may overlap its own start.
    starts = np.linspace(0, max(0, count - PROBE_POINTS), PROBES, endpoint=False, dtype=int)
    probes = np.unique(starts[:, None] + np.arange(min(count, PROBE_POINTS)))
    spare = _spare_echoes(sweep.xyz_m[probes], sweep.intensity[probes], sweep.ring[probes])
    if len(spare) < MIN_PROBED_ECHOES:
        return sweep
    kept = np.ones(count, bool)
    kept[_spare_echoes(sweep.xyz_m, sweep.intensity, sweep.ring)] = False
    return replace(
        sweep, xyz_m=sweep.xyz_m[kept], intensity=sweep.intensity[kept], ring=sweep.ring[kept]
    )


def _spare_echoes(xyz_m: Array, intensity: Array, ring: Array) -> Array:
    """The weaker of two echoes, and the copy that a pulse with only one is given."""
    x, y, z = xyz_m.T
    with np.errstate(all="ignore"):
        range_m = np.hypot(x, y)
        slope = np.clip(z / range_m, -100, 100)
        hit = np.flatnonzero(np.isfinite(range_m) & (range_m > 0))
    pulse = 8.0 * ring[hit].astype(np.float64) + np.arctan2(y[hit], x[hit])
    order = np.argsort(pulse, kind="stable")
    paired = np.flatnonzero(np.diff(pulse[order]) < SAME_PULSE_RAD)
    a, b = hit[order[paired]], hit[order[paired + 1]]
    near, far = np.where(range_m[a] <= range_m[b], (a, b), (b, a))
    copies = (xyz_m[a] == xyz_m[b]).all(axis=1) & (intensity[a] == intensity[b])
    two_echoes = range_m[far] - range_m[near] > MIN_ECHO_GAP_M
    two_echoes &= np.abs(slope[a] - slope[b]) < SAME_SLOPE
    return np.asarray(np.where(intensity[near] < intensity[far], near, far)[copies | two_echoes])
