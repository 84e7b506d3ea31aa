"""The diffuse colour beneath a sheen, which adds the light's own colour to a paint's."""

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.groups import sum_by
from hsi_lidar_albedo.method.pooled import priors
from hsi_lidar_albedo.method.pooled.network import nearest_anchors
from hsi_lidar_albedo.method.pooled.picture.channels import ANCHOR
from hsi_lidar_albedo.method.pooled.scene_fit import Fit, Scene

_HIGHLIGHT_BLOCKS = 48  # a larger paint is no highlight
_FLANK_STEPS = 3


def without_sheen(spectrum: Array, coated: Array) -> Array:
    """The level stays, since the LiDAR's glint is already out of it."""
    sheen, most = priors.SHEEN * coated, 0.6 * spectrum.min(axis=1)
    sheen *= most / np.hypot(sheen, most)
    return np.asarray((spectrum - sheen[:, None]) / (1 - sheen / spectrum[:, ANCHOR])[:, None])


def highlights(scene: Scene, fit: Fit) -> Array:
    """(n,) bool: where a superpixel is the paint around it, with some of the light's colour added.

    A paler paint has such a spectrum too, but the LiDAR sees that it is paler.
    """
    superpixels, near, shapes = scene.superpixels, scene.near, fit.shapes
    area = np.bincount(fit.paint, superpixels.pixels)
    large = area[fit.paint] > _HIGHLIGHT_BLOCKS * superpixels.block_px**2
    length = 0.1 + scene.relief.turn
    reach, host = nearest_anchors(near.first, near.second, length, np.where(large, 0, 1e3))
    usual = (
        sum_by(fit.paint, fit.spectrum * superpixels.pixels[:, None], len(area)) / area[:, None]
    )[fit.paint[host]]
    seen = np.exp(shapes.brightness).mean(axis=0)[:, None] * np.exp(shapes.place @ shapes.axes)
    weight = 1 / (superpixels.variance + (priors.PIGMENT / 2 * seen) ** 2)
    one, x, y, xx, xy, yy = (
        np.einsum("ij,ij->i", weight, v)
        for v in (0 * seen + 1, usual, seen, usual**2, usual * seen, seen**2)
    )
    shading = (xy - x * y / one) / (xx - x * x / one + 1e-9)
    white = (y - shading * x) / one
    misfit, without = yy - shading * xy - white * y, yy - xy * xy / xx
    fits = (
        (misfit < priors.PAINT_MISFIT * seen.shape[1]) & (without > 5 * misfit + 20) & (shading > 0)
    )
    added = np.where(fits, white / np.maximum(shading, 1e-9), 0)
    rise = np.log1p(np.maximum(added, 0) / usual[:, ANCHOR])
    paler = fit.echoes.log_reflectance - np.log(usual[:, ANCHOR]) - rise / 2
    paler = paler * np.sqrt(fit.echoes.precision) > priors.OUTLIER
    smooth = (
        (superpixels.contrast < 3 * priors.SAME_BRIGHTNESS)
        & (reach < 1.5)
        & (scene.relief.tangled < 0.5)
    )
    where = (added > priors.SHEEN * np.where(large, 6, 1)) & smooth & ~paler
    # Its flanks are too faint to be told by themselves.
    faint = (white > priors.SHEEN / 2 * shading) & (shading > 0) & (without > 2 * misfit) & smooth
    for _ in range(_FLANK_STEPS):
        beside = np.r_[near.first[where[near.second]], near.second[where[near.first]]]
        where[beside] |= (faint & ~large)[beside]
    return np.asarray(where)
