"""The error that each superpixel is expected to have, in CIEDE2000.

The fit gives the variances of the shape and of the level. Allowances cover what it cannot see.
"""

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.groups import mean_by
from hsi_lidar_albedo.method.colour import ciede2000_terms, lab
from hsi_lidar_albedo.method.pooled import priors
from hsi_lidar_albedo.method.pooled.lighting.light import AMBIENT, LAMPS
from hsi_lidar_albedo.method.pooled.picture.channels import ANCHOR
from hsi_lidar_albedo.method.pooled.picture.neighbours import differences
from hsi_lidar_albedo.method.pooled.scene_fit import Fit, Scene

_NUDGE = 1e-4


def squared_errors(scene: Scene, before: Fit, fit: Fit, pixel_noise: Array) -> dict[str, Array]:
    """Each is (n,), by the name of its weight in `priors`. Those under "" need none."""
    shapes, to_rgb, near = fit.shapes, scene.bands.to_rgb, scene.near
    albedo = fit.spectrum @ to_rgb
    colour = lab(albedo)
    nudged = (ciede2000_terms(colour, lab(albedo + step))[:, 1:] for step in _NUDGE * np.eye(3))
    metric = np.stack(list(nudged), axis=2) / _NUDGE

    def squared(change: Array) -> Array:
        terms = np.einsum("ijk,ik->ij", metric, change)
        return np.asarray(np.einsum("ij,ij->i", terms, terms))

    # The LiDAR holds the anchor, so an error in the shape moves the lightness too.
    axes = shapes.axes - shapes.axes[:, [ANCHOR]]
    moves = fit.spectrum @ (axes.T[:, None] * to_rgb[:, :, None]).reshape(len(to_rgb), -1)
    moves = metric @ moves.reshape(len(albedo), 3, -1)
    change = shapes.place - fit.pooled.place
    change *= change**2 / (change**2 + priors.OUTLIER**2 * shapes.noise)  # noise was rightly lost
    pooled_away = np.expm1((change @ axes).clip(-1, 1))
    step, ends = differences(colour, near), np.r_[near.first, near.second]
    inside = np.tile(fit.paint[near.first] == fit.paint[near.second], 2)

    noise = np.einsum("ijk,ijk,ik->i", metric, metric, pixel_noise)
    sheen = squared(np.full_like(albedo, priors.SHEEN)) * fit.response.finish.coated[fit.paint]
    unsettled = squared(before.spectrum @ to_rgb - albedo)
    lamps = guessed = np.zeros(len(albedo))
    for view, light in zip(scene.views, fit.lights, strict=True):
        spectra = light.spectra / len(fit.lights)
        # Light that changes over the view may change unseen too.
        lamps = lamps + sum(squared(fit.spectrum * lamp @ to_rgb) for lamp in spectra[LAMPS])
        if not view.reference.any():  # how much ambient light the panel had can only be guessed
            guessed = guessed + squared(fit.spectrum * spectra[AMBIENT] @ to_rgb)
    # Lightings that disagree beyond their errors may show two things.
    disputed = np.maximum(shapes.discord - priors.OUTLIER, 0) * shapes.light_error**2
    disputed = disputed[:, None] * shapes.sway
    return {
        "": noise + sheen + unsettled + priors.CORRECTION**2 * guessed,
        "SHAPE_WEIGHT": np.einsum("ijk,ijk,ik->i", moves, moves, fit.pooled.variance + disputed),
        "LEVEL_WEIGHT": squared(albedo) * fit.levels.variance,
        "LAMP_WEIGHT": lamps,
        "POOLING_WEIGHT": squared(fit.spectrum * pooled_away @ to_rgb),
        "GRAIN_WEIGHT": mean_by(
            ends, np.tile(np.einsum("ij,ij->i", step, step), 2), inside, len(albedo)
        ),
    }


def expected_error(squared: dict[str, Array]) -> Array:
    weighted = (values * (getattr(priors, name) if name else 1) for name, values in squared.items())
    return np.asarray(np.sqrt(sum(weighted)))
