"""The light that leaves every paint with a single colour."""

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.groups import sum_by
from hsi_lidar_albedo.method.pooled import priors
from hsi_lidar_albedo.method.pooled.lighting.light import (
    Light,
    Sources,
    source_spreads,
    unveiled,
    usual_light,
)
from hsi_lidar_albedo.method.pooled.lighting.surroundings import Surroundings
from hsi_lidar_albedo.method.pooled.picture.channels import ANCHOR
from hsi_lidar_albedo.method.pooled.picture.superpixels import Superpixels

_MOST_MEMBERS = 2500
_MOST_BOUNCE, _MOST_GLARE = 1.5, 0.05


def fit_light(
    superpixels: Superpixels,
    around: Surroundings,
    sources: Sources,
    paint: Array,
    centre_nm: Array,
    light: Light,
) -> Light:
    """Gauss-Newton steps on each band's ratio to the anchor, about its mean over the paint."""
    paint = np.where(around.on_panel, paint.max() + 1, paint)
    some, worth = _sample(superpixels, around.on_panel, paint, sources.error)
    paint = np.unique(paint[some], return_inverse=True)[1]
    seen, variance, veil = superpixels.spectrum[some], superpixels.variance[some], around.veil[some]
    sources = Sources(*(values[some] for values in sources))
    reach = np.abs(centre_nm - centre_nm[ANCHOR]) / priors.LIGHT_SMOOTH_NM + 0.1
    own = np.hypot(sources.error, priors.BLUR * superpixels.contrast[some])
    spread = (np.where(around.on_panel[some], priors.SPECTRUM, own)[:, None] * reach) ** 2
    count, bands = light.spectra.shape
    prior = (
        np.r_[np.outer(reach, source_spreads()).ravel(), priors.BOUNCE_SPREAD, priors.GLARE] ** -2.0
    )
    for _ in range(2):
        tint, clear = sources.tint(light), unveiled(seen, variance, light.glare * veil)
        ratio, noise = np.log(clear / tint), variance / clear**2
        ratio -= ratio[:, [ANCHOR]]
        expected = noise + noise[:, [ANCHOR]] + spread
        weight = worth[:, None] / expected
        miss = _about_means(paint, ratio, weight)
        misfit = (miss**2 / expected).mean(axis=1) * ~around.on_panel[some]
        weight /= 1 + misfit[:, None] / priors.OUTLIER**2
        # Over the paint's spectrum and not the superpixel's, whose noise would pass for glare.
        fitted = np.exp(ratio - miss) * tint
        veiled = veil / fitted * (fitted.sum(axis=1) / clear.sum(axis=1))[:, None]
        veiled -= veiled[:, [ANCHOR]]
        normal, pull = np.diag(prior), prior * (_packed(usual_light(bands)) - _packed(light))
        for b in np.delete(np.arange(bands), ANCHOR):
            added = np.column_stack([sources.share, sources.bounce[:, b]]) / tint[:, [b]]
            columns = _about_means(
                paint, np.column_stack([added, veiled[:, b], ratio[:, b]]), weight[:, [b]]
            )
            products = columns.T @ (weight[:, [b]] * columns)
            at = np.r_[b * count : (b + 1) * count, -2, -1]
            normal[np.ix_(at, at)] += products[:-1, :-1]
            pull[at] += products[:-1, -1]
        *spectra, bounce, glare = _packed(light) + np.linalg.solve(normal, pull)
        light = Light(
            np.reshape(spectra, (bands, count)).T,
            min(max(bounce, 0), _MOST_BOUNCE),
            min(max(glare, 0), _MOST_GLARE),
        )
    return light


def _sample(
    superpixels: Superpixels, on_panel: Array, paint: Array, error: Array
) -> tuple[Array, Array]:
    """Which superpixels to fit, and how many independent samples each is worth.

    The shade says most about the light, so more of it is drawn.
    """
    pixels = superpixels.pixels
    area = np.bincount(paint, pixels)[paint]
    merit = pixels / area**0.3 / (1 + (superpixels.contrast / priors.SAME_BRIGHTNESS) ** 2)
    drawn_more = 1 + 2 * error / priors.SHADE_LIGHT
    total = np.cumsum(merit * drawn_more * (area > 3 * pixels) + 1e-12)
    drawn = np.searchsorted(total, (np.arange(_MOST_MEMBERS) + 0.5) * total[-1] / _MOST_MEMBERS)
    worth = (
        np.bincount(drawn, minlength=len(pixels))
        / drawn_more
        * priors.LIGHT_SAMPLES
        / _MOST_MEMBERS
    )
    worth[on_panel] = 2 / max(on_panel.sum(), 1)
    return np.flatnonzero(worth), worth[worth > 0]


def _packed(light: Light) -> Array:
    return np.asarray(np.r_[light.spectra.T.ravel(), light.bounce, light.glare])


def _about_means(paint: Array, values: Array, weight: Array) -> Array:
    paints = paint.max() + 1
    means = sum_by(paint, weight * values, paints) / sum_by(paint, weight, paints)
    return np.asarray(values - means.take(paint, axis=0))
