"""The spectra's shapes, on axes along which the light's errors and the noise are independent."""

from dataclasses import dataclass

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.method.pooled import priors
from hsi_lidar_albedo.method.pooled.lighting.light import Light, Sources, unveiled
from hsi_lidar_albedo.method.pooled.lighting.surroundings import Surroundings
from hsi_lidar_albedo.method.pooled.picture.superpixels import Superpixels

_MOST_SAMPLES = 1000


@dataclass(frozen=True, eq=False)
class Shapes:
    """A log spectrum under the panel's light is `brightness + place @ axes`."""

    axes: Array  # (d, k)
    brightness: Array  # (n,)
    place: Array  # (n, d)
    noise: Array  # (n, d) its variance
    sway: Array  # (d,) the variance that a light error of 1 has along each axis
    light_error: Array  # (n,) shared with the superpixels around
    blur_error: Array  # (n,) a light error of its own, since a lens blurs each colour differently
    tint: Array  # (n, k) the light's colour, which was divided out


def spectral_shapes(
    superpixels: Superpixels, around: Surroundings, sources: Sources, light: Light, centre_nm: Array
) -> Shapes:
    clear = unveiled(superpixels.spectrum, superpixels.variance, light.glare * around.veil)
    tint, noise = sources.tint(light), superpixels.variance / clear**2 + priors.SPECTRUM**2
    log_tint, some = np.log(tint), slice(None, None, 1 + len(clear) // _MOST_SAMPLES)
    whitened = 1 / np.sqrt(np.median(noise[some], axis=0))
    mean = whitened**2 / (whitened**2).sum()
    centred = np.eye(len(mean)) - mean[:, None]

    # Light that was missed is smooth, comes from things like those in view, or is more of the tint.
    apart = np.abs(centre_nm[:, None] - centre_nm) / priors.LIGHT_SMOOTH_NM
    covariance = _unit(centred.T @ ((1 + apart) * np.exp(-apart)) @ centred)
    for spectra in (clear[some] @ centred, log_tint[some] @ centred):
        covariance += _unit(spectra.T * superpixels.pixels[some] @ spectra)
    sway, vectors = np.linalg.eigh(whitened[:, None] * _unit(covariance) * whitened)
    sway, vectors = sway[:0:-1].copy(), vectors[:, :0:-1]  # the axis of brightness has no sway

    log_spectrum, onto = np.log(clear) - log_tint, whitened[:, None] * vectors
    return Shapes(
        vectors.T / whitened,
        log_spectrum @ mean,
        log_spectrum @ onto,
        noise @ onto**2,
        sway,
        np.hypot(sources.error, priors.CORRECTION * log_tint.std(axis=1)),
        priors.BLUR * superpixels.contrast,
        tint,
    )


def _unit(covariance: Array) -> Array:
    return np.asarray(covariance / (np.trace(covariance) / len(covariance) + 1e-9))
