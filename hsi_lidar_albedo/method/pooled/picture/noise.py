"""Noise models, fitted to the data itself, so that they hold for any camera and any units."""

from dataclasses import dataclass

import numpy as np

from hsi_lidar_albedo.arrays import Array

_PAIRS = 12000
_MIN_VARIANCE = 1e-12
_PATTERN_SHARE = 0.1  # of the dark's variance: what the dark frame leaves along a scanned row


@dataclass(frozen=True, eq=False)
class CameraNoise:
    """A pixel's variance in each band is `shot * value + dark`."""

    shot: Array
    dark: Array

    def variance(self, values: Array, pixels: Array | float = 1.0) -> Array:
        """Of the mean over a compact group of pixels."""
        pattern = _PATTERN_SHARE * self.dark / np.sqrt(pixels)
        return np.asarray((self.shot * np.maximum(values, 0) + self.dark) / pixels + pattern)


def fit_variance(first: Array, second: Array, squared: Array) -> tuple[Array, Array]:
    """The a, b >= 0 for which squared residuals scatter as `a * first + b * second`.

    The arrays are (samples, k), and each column is fitted by itself. Outliers are cut at 3 sigma.
    """
    typical = np.maximum(np.median(squared[::5], axis=0) / 0.455, _MIN_VARIANCE)
    a = typical / 2 / np.maximum(first.mean(axis=0), _MIN_VARIANCE)
    b = typical / 2 / second.mean(axis=0)
    for _ in range(8):  # multiplicative updates for a gamma likelihood keep both positive
        inverse = 1 / (a * first + b * second)
        ratio = squared * inverse
        inverse *= ratio < 9
        ratio *= inverse / 0.973
        a = a * _dot(first, ratio) / np.maximum(_dot(first, inverse), _MIN_VARIANCE)
        b = b * _dot(second, ratio) / np.maximum(_dot(second, inverse), _MIN_VARIANCE)
        b = np.maximum(b, _MIN_VARIANCE / second.mean(axis=0))
    return a, b


def _dot(a: Array, b: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->j", a, b))


def camera_noise(spectra: Array, usable: Array, scan_axis: int) -> CameraNoise:
    """From neighbouring pixels, after scaling one to the other, which removes shading and texture.

    Each pair lies along the scan, and so comes from one element of the sensor.
    """
    spectra, usable = spectra.swapaxes(0, scan_axis), usable.swapaxes(0, scan_axis)
    lines, samples = usable.shape
    line, sample = np.divmod(
        np.random.default_rng(0).integers(0, (lines - 1) * samples, _PAIRS), samples
    )
    kept = usable[line, sample] & usable[line + 1, sample]
    first, second = (spectra[line[kept] + step, sample[kept]].astype(np.float64) for step in (0, 1))
    level, step = (first + second) / 2, first - second
    # The noisiest bands would otherwise set the scale, and pass their noise to the others.
    rough = step - level * (step.sum(axis=1) / np.maximum(level.sum(axis=1), 1e-6))[:, None]
    weight = 1 / np.maximum(np.median(np.abs(rough[::5]), axis=0), 1e-7)
    scale = (step @ weight) / np.maximum(level @ weight, len(weight) * 3)
    squared = (step - scale[:, None] * level) ** 2 / (2 - 2 / len(weight))
    alike = np.abs(scale) <= max(0.4, np.percentile(np.abs(scale), 10))  # not across an edge
    level = np.maximum(level[alike], 0)
    return CameraNoise(*fit_variance(level, np.ones_like(level), squared[alike]))
