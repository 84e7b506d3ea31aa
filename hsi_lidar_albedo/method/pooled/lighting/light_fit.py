"""The light that leaves every paint with a single colour."""

from collections.abc import Sequence
from typing import NamedTuple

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


class _Sample(NamedTuple):
    """The superpixels that are fitted, under one lighting."""

    seen: Array
    variance: Array
    veil: Array
    sources: Sources
    spread: Array  # the variance of each band's ratio to the anchor, from errors in the light
    on_panel: Array


def fit_lights(
    views: Sequence[Surroundings],
    sources: Sequence[Sources],
    paint: Array,
    centre_nm: Array,
    lights: Sequence[Light],
) -> list[Light]:
    """Gauss-Newton steps on each band's ratio to the anchor, about its mean over the paint.

    A paint has one colour under every lighting, and they all share the bounce and the glare.
    """
    on_panel = np.any([view.on_panel for view in views], axis=0)
    paint = np.where(on_panel, paint.max() + 1, paint)
    errors = np.mean([each.error for each in sources], axis=0)
    some, worth = _sample(views[0].superpixels, on_panel, paint, errors)
    paint = np.tile(np.unique(paint[some], return_inverse=True)[1], len(views))
    worth = np.tile(worth, len(views))[:, None]
    reach = np.abs(centre_nm - centre_nm[ANCHOR]) / priors.LIGHT_SMOOTH_NM + 0.1
    samples = [_sampled(*each, some, reach) for each in zip(views, sources, strict=True)]
    seen, variance, veil, spread, on_panel = (
        np.concatenate([getattr(sample, name) for sample in samples])
        for name in ("seen", "variance", "veil", "spread", "on_panel")
    )
    own = np.eye(len(views))
    share = np.vstack([np.kron(own[v], each.sources.share) for v, each in enumerate(samples)])
    bounce = np.concatenate([sample.sources.bounce for sample in samples])
    every = Sources(share, bounce, spread)
    light = lights[0]._replace(spectra=np.vstack([each.spectra for each in lights]))
    (count, bands), spreads = light.spectra.shape, np.tile(source_spreads(), len(views))
    prior = np.r_[np.outer(reach, spreads).ravel(), priors.BOUNCE_SPREAD, priors.GLARE] ** -2.0
    usual = _packed(usual_light(bands)._replace(spectra=0 * light.spectra))
    for _ in range(2):
        tint, clear = every.tint(light), unveiled(seen, variance, light.glare * veil)
        ratio, noise = np.log(clear / tint), variance / clear**2
        ratio -= ratio[:, [ANCHOR]]
        expected = noise + noise[:, [ANCHOR]] + spread
        expected += (priors.CORRECTION * np.log(tint).std(axis=1, keepdims=True) * reach) ** 2
        weight = worth / expected
        miss = _about_means(paint, ratio, weight)
        misfit = (miss**2 / expected).mean(axis=1) * ~on_panel
        weight /= 1 + misfit[:, None] / priors.OUTLIER**2
        # Over the paint's spectrum and not the superpixel's, whose noise would pass for glare.
        fitted = np.exp(ratio - miss) * tint
        veiled = veil / fitted * (fitted.sum(axis=1) / clear.sum(axis=1))[:, None]
        veiled -= veiled[:, [ANCHOR]]
        normal, pull = np.diag(prior), prior * (usual - _packed(light))
        for b in np.delete(np.arange(bands), ANCHOR):
            added = np.column_stack([share, bounce[:, b]]) / tint[:, [b]]
            columns = _about_means(
                paint, np.column_stack([added, veiled[:, b], ratio[:, b]]), weight[:, [b]]
            )
            products = columns.T @ (weight[:, [b]] * columns)
            at = np.r_[b * count : (b + 1) * count, -2, -1]
            normal[np.ix_(at, at)] += products[:-1, :-1]
            pull[at] += products[:-1, -1]
        *spectra, thrown, glare = _packed(light) + np.linalg.solve(normal, pull)
        light = Light(
            np.reshape(spectra, (bands, count)).T,
            min(max(thrown, 0), _MOST_BOUNCE),
            min(max(glare, 0), _MOST_GLARE),
        )
    return [light._replace(spectra=own) for own in np.split(light.spectra, len(views))]


def _sampled(view: Surroundings, sources: Sources, some: Array, reach: Array) -> _Sample:
    superpixels, on_panel = view.superpixels, view.on_panel[some]
    sources = Sources(*(values[some] for values in sources))
    own = np.hypot(sources.error, priors.BLUR * superpixels.contrast[some])
    spread = (np.where(on_panel, priors.SPECTRUM, own)[:, None] * reach) ** 2
    parts = superpixels.spectrum, superpixels.variance, view.veil
    seen, variance, veil = (part[some] for part in parts)
    return _Sample(seen, variance, veil, sources, spread, on_panel)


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
