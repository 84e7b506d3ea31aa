"""From light to counts: a model of the SPECIM IQ's sensor and of its references."""

from dataclasses import dataclass

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.simulation.scene import Imager

DARK_COUNTS, CEILING_COUNTS = 239.0, 4095.0
WHITE_PEAK_COUNTS_PER_MS = 150.0
REFERENCE_LINES = 64  # a reference is the mean of many lines, so it has little noise
CUSTOM_WHITE_MS = 14.0

# A smooth guess through published ratios: 6, 10 and 14 times weaker at 400, 865 and 902 nm.
SENSITIVITY = {397: 0.15, 440: 0.55, 480: 0.87, 531: 1.0, 600: 0.88, 700: 0.52, 800: 0.2,
               865: 0.1, 902: 1 / 14, 950: 0.04, 1004: 0.018}  # fmt: skip


@dataclass(frozen=True, eq=False)
class References:
    """The single lines that the IQ stores beside a cube, upright: (rows, 1, bands)."""

    dark: Array
    white: Array
    white_dark: Array
    white_exposure_ms: float


def band_centres_nm(bands: int) -> Array:
    """The IQ's 204 bands, or the same span cut into another number."""
    index = np.linspace(0, 203, bands)
    return np.round(397.32 + 2.8825 * index + 5.123e-4 * index**2, 2)


def counts_per_ms(wavelength_nm: Array, white_irradiance: Array) -> Array:
    """Each band's response to unit radiance, at an aperture that suits the white panel."""
    log_sensitivity = np.interp(wavelength_nm, list(SENSITIVITY), np.log([*SENSITIVITY.values()]))
    sensitivity = np.exp(log_sensitivity)
    return np.asarray(sensitivity * WHITE_PEAK_COUNTS_PER_MS / max(sensitivity * white_irradiance))


def read_out(signal: Array, imager: Imager, random: np.random.Generator, lines: int = 1) -> Array:
    """Counts for a float32 signal: shot noise, read noise, the dark level and 12 bits."""
    if imager.ideal:
        return np.asarray(np.minimum(signal + DARK_COUNTS, CEILING_COUNTS))
    variance = (imager.counts_per_electron * signal + imager.read_noise_counts**2) / lines
    counts = random.standard_normal(signal.shape, np.float32) * np.sqrt(variance)
    counts += signal
    counts += DARK_COUNTS + 0.5
    return np.asarray(np.clip(counts, 0, CEILING_COUNTS, out=counts).astype(np.uint16))


def take_references(
    white_counts_per_ms: Array, rows: int, imager: Imager, random: np.random.Generator
) -> References:
    def line(exposure_ms: float) -> Array:
        signal = np.tile(exposure_ms * white_counts_per_ms, (rows, 1, 1)).astype(np.float32)
        return read_out(signal, imager, random, REFERENCE_LINES)

    dark = line(0)
    if imager.white_mode == "custom":
        return References(dark, line(CUSTOM_WHITE_MS), line(0), CUSTOM_WHITE_MS)
    return References(dark, line(imager.exposure_ms), dark, imager.exposure_ms)
