"""The spectra's shapes, on axes along which the light's errors and the noise are independent."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.method.pooled import priors
from hsi_lidar_albedo.method.pooled.lighting.light import Light, Sources, unveiled
from hsi_lidar_albedo.method.pooled.lighting.surroundings import Surroundings

_MOST_SAMPLES = 1000


@dataclass(frozen=True, eq=False)
class Shapes:
    """A log spectrum under a lighting's white is its `brightness + place @ axes`."""

    axes: Array  # (d, k)
    brightness: Array  # (lightings, n)
    place: Array  # (n, d)
    noise: Array  # (n, d) its variance
    sway: Array  # (d,) the variance that a light error of 1 has along each axis
    light_error: Array  # (n,) shared with the superpixels around
    blur_error: Array  # (n,) a light error of its own, since a lens blurs each colour differently
    tint: Array  # (lightings, n, k) the light's colour, which was divided out
    discord: (
        Array  # (n,) chi squared for each axis, of the lighting that is furthest from the place
    )


def spectral_shapes(
    views: Sequence[Surroundings],
    sources: Sequence[Sources],
    lights: Sequence[Light],
    centre_nm: Array,
) -> Shapes:
    """Each superpixel's shape comes mostly from the lighting that is surest there."""
    seen, variance, veil = np.stack(
        [(view.superpixels.spectrum, view.superpixels.variance, view.veil) for view in views], 1
    )
    superpixels, clear = views[0].superpixels, unveiled(seen, variance, lights[0].glare * veil)
    tint = np.stack([each.tint(light) for each, light in zip(sources, lights, strict=True)])
    noise, log_tint = variance / clear**2 + priors.SPECTRUM**2, np.log(tint)
    some = slice(None, None, 1 + len(superpixels.pixels) // _MOST_SAMPLES)
    whitened = 1 / np.sqrt(np.median(noise[:, some], axis=(0, 1)))
    mean = whitened**2 / (whitened**2).sum()
    centred = np.eye(len(mean)) - mean[:, None]

    # Light that was missed is smooth, comes from things like those in view, or is more of the tint.
    apart = np.abs(centre_nm[:, None] - centre_nm) / priors.LIGHT_SMOOTH_NM
    covariance = _unit(centred.T @ ((1 + apart) * np.exp(-apart)) @ centred)
    for spectra in (clear[:, some] @ centred, log_tint[:, some] @ centred):
        covariance += _unit((spectra.swapaxes(1, 2) * superpixels.pixels[some] @ spectra).sum(0))
    sway, vectors = np.linalg.eigh(whitened[:, None] * _unit(covariance) * whitened)
    sway, vectors = sway[:0:-1].copy(), vectors[:, :0:-1]  # the axis of brightness has no sway

    log_spectrum, onto = np.log(clear) - log_tint, whitened[:, None] * vectors
    error = np.hypot([each.error for each in sources], priors.CORRECTION * log_tint.std(axis=2))
    blur_error = priors.BLUR * superpixels.contrast
    place, noise, discord = _merged(log_spectrum @ onto, noise @ onto**2, error, blur_error, sway)
    axes, brightness = vectors.T / whitened, log_spectrum @ mean
    return Shapes(
        axes, brightness, place, noise, sway, error.min(axis=0), blur_error, tint, discord
    )


def _merged(
    place: Array, noise: Array, light: Array, blur: Array, sway: Array
) -> tuple[Array, Array, Array]:
    """Least squares over the lightings, whose light errors are partly one error.

    A shaded one can so get a weight below zero, which takes its cast out of the others.
    """
    if len(place) == 1:
        return place[0], noise[0], np.zeros(len(blur))
    error, shared = light[..., None] * np.sqrt(sway), priors.SHARED_LIGHT
    precision = 1 / (noise + (1 - shared) * error**2)
    pull = (precision * error).sum(axis=0) / (1 / shared + (precision * error**2).sum(axis=0))
    weight = precision * (1 - pull * error)
    weight /= weight.sum(axis=0)
    mean, of_mean = (weight * place).sum(axis=0), (weight**2 * noise).sum(axis=0)
    expected = noise + of_mean + error**2 + blur[:, None] ** 2 * sway
    return mean, of_mean, ((place - mean) ** 2 / expected).mean(axis=2).max(axis=0)


def _unit(covariance: Array) -> Array:
    return np.asarray(covariance / (np.trace(covariance) / len(covariance) + 1e-9))
