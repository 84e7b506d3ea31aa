"""The LiDAR's returns, pooled into one reading for each ring in each superpixel."""

from dataclasses import dataclass

import numpy as np

from hsi_lidar_albedo.arrays import Array, kernel
from hsi_lidar_albedo.groups import sum_by
from hsi_lidar_albedo.method.pooled import priors
from hsi_lidar_albedo.method.pooled.picture.channels import ANCHOR
from hsi_lidar_albedo.method.pooled.picture.noise import fit_variance
from hsi_lidar_albedo.method.pooled.picture.superpixels import Superpixels
from hsi_lidar_albedo.method.scan.returns import MAX_CLIPPED_SHARE, Returns

MIN_REFLECTANCE = 0.003
# Facets that face every way show a beam this mean cosine, with this variance.
_ANY_COS, _ANY_COS_VARIANCE = 2 / 3, 1 / 18
_UNKNOWN = 0.5  # relative: of a cosine, or how far above the ceiling the truth lies
_ALONG_EDGE = 0.3  # relative: a ring that follows an edge is wrong all along it


@dataclass(frozen=True, eq=False)
class Readings:
    """In order of superpixel, then ring."""

    superpixel: Array
    ring: Array  # 0 for a LiDAR without rings
    reflectance: Array  # by the cosine law
    variance: Array  # of its logarithm, and independent of the other readings'
    cos_incidence: Array
    cos_error: Array  # relative, and shared with the readings around it
    footprint: Array  # the log of what the camera sees under the beam, over the superpixel's own
    clipped: Array  # bool: the reflectance is only a lower bound
    of_return: Array  # (returns,) the reading that each went into


def pool_returns(returns: Returns, superpixels: Superpixels, beam_px: int) -> Readings:
    noise = np.sqrt(superpixels.variance[:, ANCHOR])
    anchor = np.hypot(np.maximum(superpixels.spectrum[:, ANCHOR], 0), 2 * noise)
    superpixel, ring = superpixels.label.ravel()[returns.pixel], np.maximum(returns.laser, 0)
    mixed, contrast = _footprints(returns.pixel, superpixels.label, anchor, beam_px)
    cosine, reflectance = _likeliest_cosine(returns), likeliest_reflectance(returns)
    rings = ring.max() + 1
    keys, reading = np.unique(superpixel * rings + ring, return_inverse=True)
    cells = np.bincount(reading)[reading]
    cos_error = np.minimum(returns.cos_error, _UNKNOWN).astype(np.float64)
    shared = (priors.FOOTPRINT * contrast) ** 2 + cos_error**2
    shared += returns.on_edge  # an echo may be any part of either surface's
    weight = 1 / (1e-2 / returns.averaged + shared * cells)
    weight /= np.bincount(reading, weight)[reading]
    cos_error = np.hypot(cos_error, _ALONG_EDGE * returns.on_edge)
    columns = reflectance, cosine, cos_error, np.log(mixed), returns.clipped
    mean, cos_incidence, cos_error, footprint, clipped = sum_by(
        reading, weight[:, None] * np.column_stack(columns), len(keys)
    ).T
    per_count = 1 / cosine**2 / returns.averaged
    relative, absolute = _lidar_noise(returns, reflectance, mean[reading], per_count, cells, shared)
    # By the superpixel's mean, so that a reading which happens to be low weighs no less.
    usual = np.bincount(superpixel, reflectance) / np.maximum(np.bincount(superpixel), 1)
    noise = relative / returns.averaged + absolute * per_count / (usual[superpixel] ** 2 + 1e-6)
    # Judged as a whole: leaving out only the returns that clipped would darken the rest.
    clipped = clipped > MAX_CLIPPED_SHARE
    variance = np.bincount(reading, weight**2 * (noise + shared * cells)) + _UNKNOWN**2 * clipped
    return Readings(
        keys // rings,
        keys % rings,
        np.maximum(mean, MIN_REFLECTANCE),
        variance + priors.READING**2,
        cos_incidence,
        cos_error,
        footprint,
        clipped,
        reading,
    )


def likeliest_reflectance(returns: Returns) -> Array:
    return np.asarray(returns.reflectance * returns.cos_incidence / _likeliest_cosine(returns))


def _likeliest_cosine(returns: Returns) -> Array:
    """Where no normal could be fitted, as in foliage, the surface may face any way."""
    fitted = returns.cos_incidence.astype(np.float64)
    variance = (priors.NORMAL_ERROR * returns.cos_error * fitted) ** 2
    return np.asarray(fitted + (_ANY_COS - fitted) * variance / (variance + _ANY_COS_VARIANCE))


def _lidar_noise(
    returns: Returns, reflectance: Array, mean: Array, per_count: Array, cells: Array, shared: Array
) -> tuple[float, float]:
    """The relative and the absolute variance of one return, from the scatter within readings."""
    candidates = np.flatnonzero((cells > 1) & (returns.clipped == 0))
    if len(candidates) < 30:
        return 0.1**2, 0.01**2
    clean = candidates[shared[candidates] <= max(np.median(shared[candidates]), 1e-4)]
    clean = clean[:: 1 + len(clean) // 8000]
    squared = (reflectance - mean)[clean] ** 2 * cells[clean] / (cells[clean] - 1)
    columns = (mean**2 / returns.averaged)[clean], per_count[clean], squared
    relative, absolute = fit_variance(*(column[:, None] for column in columns))
    return float(relative[0]), float(absolute[0])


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
