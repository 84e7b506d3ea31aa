"""The reflectance spectrum of a part of a result, denoised and with its error."""

from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.method.colour import ciede2000_per_log_step, luminance, rgb_weights
from hsi_lidar_albedo.method.result import STATUS_NAMES, Result

NOISE_REACH_BANDS = 12
BENDINGS = np.geomspace(1e-10, 1e-4, 7)  # the variance that a spectrum's slope gains per nm


class Spectrum(NamedTuple):
    wavelength_nm: Array  # (bands,)
    reflectance: Array  # 1 is a perfect diffuser; NaN in a band without light
    error: Array  # half the width of the 95 % interval; NaN where the method gives no uncertainty


def spectrum_of(result: Result, region: Array) -> Spectrum:
    """The mean over the trusted pixels of a (rows, columns) mask."""
    if (stored := result.group_spectra) is None:
        raise InputError(f"{result.name} was saved without its spectra: measure it again")
    lit: Any = np.isfinite(stored.shape).any(axis=0)
    used = region & np.take(np.isfinite(stored.shape[:, lit]).all(axis=1), stored.group)
    if not (used.any() and lit.any()):
        found = ", ".join(STATUS_NAMES[kind] for kind in np.unique(result.status[region]))
        raise InputError(f"no pixel there has a trusted spectrum; it holds {found or 'none'}")
    albedo = result.albedo[used].astype(float)
    share = np.bincount(stored.group[used], luminance(albedo)) / len(albedo)
    noisy = share[share != 0] @ stored.shape[np.flatnonzero(share)][:, lit]
    reflectance, deviation = _smoothed(stored.wavelength_nm[lit], noisy)
    # A pixel may differ from its group, as their colours show.
    colour = albedo.mean(axis=0)
    unlike = np.abs(noisy @ rgb_weights(stored.wavelength_nm)[lit] - colour).max()
    bound = np.nan if result.uncertainty is None else result.uncertainty[used].mean()
    level = bound / ciede2000_per_log_step(colour)
    relative = np.hypot(level, 2 * unlike / max(luminance(colour), 1e-3))
    values = np.full((2, len(lit)), np.nan)
    values[:, lit] = reflectance, np.hypot(1.96 * deviation, relative * reflectance)
    return Spectrum(stored.wavelength_nm, *values)


def _smoothed(wavelength_nm: Array, noisy: Array) -> tuple[Array, Array]:
    """A smoothing spline with its standard error, as stiff as the data makes most likely.

    Reflectance hardly bends from band to band, so each band's noise shows in the bends around it.
    """
    bends = np.pad(np.abs(np.diff(noisy, 2)), NOISE_REACH_BANDS + 1, "symmetric")
    usual = np.median(sliding_window_view(bends, 2 * NOISE_REACH_BANDS + 1), axis=1)
    weight = np.maximum(1.4826 * usual / np.sqrt(6), 1e-4) ** -2
    slopes = np.diff(np.eye(len(noisy)), axis=0) / np.diff(wavelength_nm)[:, None]
    turns = np.diff(slopes, axis=0) / np.sqrt(np.gradient(wavelength_nm)[1:-1, None])
    precision = np.diag(weight) + turns.T @ turns / BENDINGS[:, None, None]
    covariance = np.linalg.inv(precision)
    fits = covariance @ (weight * noisy)
    cost = (noisy - fits) @ (weight * noisy) + np.linalg.slogdet(precision)[1]
    best = np.argmin(cost + len(turns) * np.log(BENDINGS))
    return fits[best], np.sqrt(np.diag(covariance[best]))
