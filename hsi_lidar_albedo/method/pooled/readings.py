"""The LiDAR's returns, pooled into one reading for each ring in each superpixel."""

from dataclasses import dataclass

import numpy as np

from hsi_lidar_albedo.arrays import Array, kernel
from hsi_lidar_albedo.method.pooled.channels import LASER
from hsi_lidar_albedo.method.pooled.noise import fit_variance
from hsi_lidar_albedo.method.pooled.superpixels import Superpixels
from hsi_lidar_albedo.method.scan.returns import MAX_CLIPPED_SHARE, Returns

_MIN_REFLECTANCE = 0.003
_MAX_REFLECTANCE = 1.6  # beyond noise and gain: a rough surface at a grazing angle, or a glint
_FLOOR = 0.01  # relative: what no amount of averaging removes from one reading
_MIXING_DOUBT = 0.7  # of the contrast under a beam: how well its footprint is known
_EDGE_DOUBT = 0.5
_CLIPPED_DOUBT = 0.5  # relative: how far above the ceiling the truth may lie
_GRAZING_COS = 0.3
_READINGS_PER_FACET = 2  # that share one error in its normal


@dataclass(frozen=True, eq=False)
class Readings:
    superpixel: Array
    gain: Array  # which gain applies: see `gain_index`
    reflectance: Array
    relative_variance: Array
    absolute_variance: Array
    cos_incidence: Array
    roughness_m2: Array
    clipped: Array  # bool: the reflectance is only a lower bound

    def variance(self, expected: Array) -> Array:
        """Relative to the reflectance that is expected, so that low readings weigh no more."""
        return np.asarray(self.relative_variance + self.absolute_variance / expected**2)

    def subset(self, kept: Array) -> "Readings":
        return Readings(*(values[kept] for values in vars(self).values()))


@dataclass(frozen=True, eq=False)
class Measured:
    """What the LiDAR alone says of each superpixel."""

    log_reflectance: Array
    variance: Array  # infinite where it says nothing


def gain_index(returns: Returns) -> Array:
    """Twice the ring, or 0 for a LiDAR without rings; plus 1 for a grazing return."""
    return np.asarray(2 * np.maximum(returns.laser, 0) + (returns.cos_incidence < _GRAZING_COS))


def pool_returns(returns: Returns, superpixels: Superpixels, beam_px: int) -> Readings:
    noise = np.sqrt(superpixels.variance[:, LASER])
    laser_value = np.hypot(np.maximum(superpixels.spectrum[:, LASER], 0), 2 * noise)
    superpixel, gain = superpixels.label.ravel()[returns.pixel], gain_index(returns)
    # A beam sees the mean over its footprint, which the image shows.
    mixed, contrast = _footprints(returns.pixel, superpixels.label, laser_value, beam_px)
    reflectance = returns.reflectance / mixed
    gains = gain.max() + 1
    keys, first, group = np.unique(
        superpixel * gains + gain, return_index=True, return_inverse=True
    )
    cells = np.bincount(group)
    doubt = (_MIXING_DOUBT * contrast) ** 2 + _EDGE_DOUBT**2 * returns.on_edge
    doubt += _READINGS_PER_FACET * returns.cos_error.astype(np.float64) ** 2
    doubt += np.maximum(returns.reflectance - _MAX_REFLECTANCE, 0) ** 2
    weight = 1 / (1e-2 / returns.averaged + doubt * cells[group])
    weight /= np.bincount(group, weight)[group]
    mean = np.bincount(group, weight * reflectance)
    per_count = 1 / (returns.cos_incidence * mixed) ** 2 / returns.averaged
    relative, absolute = _lidar_noise(
        returns, reflectance, mean[group], per_count, cells[group], doubt
    )
    # Judged as a whole: leaving out only the returns that clipped would darken the rest.
    clipped = np.bincount(group, weight * returns.clipped) > MAX_CLIPPED_SHARE
    return Readings(
        keys // gains,
        keys % gains,
        mean,
        np.bincount(group, weight**2 * (relative / returns.averaged + doubt * cells[group]))
        + _FLOOR**2
        + _CLIPPED_DOUBT**2 * clipped,
        np.bincount(group, weight**2 * absolute * per_count),
        returns.cos_incidence[first],
        np.bincount(group, weight * returns.roughness_m2),
        clipped,
    )


def _lidar_noise(
    returns: Returns, reflectance: Array, mean: Array, per_count: Array, cells: Array, doubt: Array
) -> tuple[float, float]:
    """The relative and the absolute variance of one return, from the scatter within readings."""
    candidates = np.flatnonzero((cells > 1) & (returns.clipped == 0))
    if len(candidates) < 30:
        return 0.1**2, 0.01**2
    clean = candidates[doubt[candidates] <= max(np.median(doubt[candidates]), 1e-4)]
    clean = clean[:: 1 + len(clean) // 8000]
    squared = (reflectance - mean)[clean] ** 2 * cells[clean] / (cells[clean] - 1)
    columns = (mean**2 / returns.averaged)[clean], per_count[clean], squared
    relative, absolute = fit_variance(*(column[:, None] for column in columns))
    return float(relative[0]), float(absolute[0])


def measured_alone(readings: Readings, log_gain: Array, superpixels: int) -> Measured:
    def total(values: Array) -> Array:
        return np.bincount(readings.superpixel, values, superpixels)

    reflectance = readings.reflectance / np.exp(log_gain)[readings.gain]
    mean = np.full(superpixels, 0.3)
    for _ in range(2):
        weight = 1 / readings.variance(mean[readings.superpixel])
        precision = total(weight)
        mean = np.maximum(
            total(weight * reflectance) / np.maximum(precision, 1e-12), _MIN_REFLECTANCE
        )
    variance = np.divide(1, precision, out=np.full(superpixels, np.inf), where=precision > 0)
    return Measured(np.log(mean), variance)


@kernel
def _footprints(pixel: Array, label: Array, value: Array, beam_px: int) -> tuple[Array, Array]:
    """The mean and the spread of `value` around each pixel, relative to the pixel's own."""
    rows, columns = label.shape
    mixed, contrast = np.empty(len(pixel)), np.empty(len(pixel))
    stride = max(1, beam_px // 2)
    for i in range(len(pixel)):
        y0, x0 = pixel[i] // columns, pixel[i] % columns
        own = value[label[y0, x0]]
        total = step = squared = 0.0
        for dy in range(-beam_px, beam_px + 1, stride):
            for dx in range(-beam_px, beam_px + 1, stride):
                other = label[min(max(y0 + dy, 0), rows - 1), min(max(x0 + dx, 0), columns - 1)]
                share = (beam_px + 1 - abs(dx)) * (beam_px + 1 - abs(dy))
                excess = value[other] / own - 1 if other >= 0 else 0.0
                total, step = total + share, step + share * excess
                squared += share * (excess * excess if other >= 0 else 1.0)
        mixed[i] = 1 + step / total
        contrast[i] = np.sqrt(squared / total) / mixed[i]
    return mixed, contrast
