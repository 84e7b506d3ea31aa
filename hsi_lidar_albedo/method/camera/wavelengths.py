"""How far a camera's stated wavelengths are off, from oxygen's line in daylight."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.method.cube import Cube
from hsi_lidar_albedo.method.rig import Rig

OXYGEN_NM = 762.7  # the centre of ASTM G173's dip, seen through bands 6.5 nm wide
_REACH_NM = 22.0
_OFFSETS_NM = np.arange(-6, 6.01, 0.05)
_WIDTHS_NM = np.arange(2.5, 6.6, 0.5)  # standard deviations
_LEAST_DEPTH = 0.08
_LEAST_BANDS = 9
_UNSURE_NM = 0.5  # the dip's shape changes with the air's mass and the bands' width


class Offset(NamedTuple):
    """The stated wavelengths read this much too high."""

    nm: float
    error_nm: float  # at 95 %


def oxygen_offset(wavelength_nm: Array, light: Array) -> Offset | None:
    """From counts above the dark level. None where they do not show the line clearly."""
    used = (np.abs(wavelength_nm - OXYGEN_NM) < _REACH_NM) & (light > 0)
    if used.sum() < _LEAST_BANDS:
        return None
    from_line_nm, log_light = wavelength_nm[used] - OXYGEN_NM, np.log(light[used])
    smooth = np.vander(from_line_nm / _REACH_NM, 3)
    rest = np.eye(len(smooth)) - smooth @ np.linalg.pinv(smooth)
    apart = (from_line_nm - _OFFSETS_NM[:, None, None]) / _WIDTHS_NM[:, None]
    dips, seen = -np.exp(-(apart**2) / 2) @ rest, log_light @ rest
    depth = dips @ seen / (dips**2).sum(axis=2)
    misfit = ((seen - depth[..., None] * dips) ** 2).sum(axis=2)
    best = np.unravel_index(misfit.argmin(), misfit.shape)
    if depth[best] < _LEAST_DEPTH or misfit[best] > 0.1 * seen @ seen:
        return None
    likely = _OFFSETS_NM[misfit.min(axis=1) <= misfit[best] * (1 + 5 / (len(seen) - 6))]
    error_nm = float(np.hypot(np.ptp(likely) / 2, _UNSURE_NM))
    return Offset(round(float(_OFFSETS_NM[best[0]]), 2), error_nm)


def with_offset_seen(rig: Rig, cube: Cube) -> Rig:
    """A rig without a calibrated offset takes one that daylight in the white clearly shows."""
    if rig.wavelength_offset_nm is not None or cube.white is None:
        return rig
    found = oxygen_offset(cube.wavelength_nm, np.median(cube.white, axis=(0, 1)))
    clear = found and abs(found.nm) > 1.5 * found.error_nm
    return replace(rig, wavelength_offset_nm=found.nm) if found and clear else rig


def at_true_wavelengths(cube: Cube, rig: Rig) -> Cube:
    return replace(cube, wavelength_nm=cube.wavelength_nm - (rig.wavelength_offset_nm or 0))
