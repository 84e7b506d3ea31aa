"""The default method: the paints, the light and the LiDAR's response, fitted together.

docs/method.md states the model.
"""

import logging
from typing import Any

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.groups import mean_by
from hsi_lidar_albedo.method.colour import rgb_weights
from hsi_lidar_albedo.method.cube import Cube
from hsi_lidar_albedo.method.estimate import Dense, Observations, Sparse
from hsi_lidar_albedo.method.pooled import priors
from hsi_lidar_albedo.method.pooled.lidar.readings import likeliest_reflectance
from hsi_lidar_albedo.method.pooled.palette import mix_palette, painted
from hsi_lidar_albedo.method.pooled.picture.channels import broad_bands, oxygen_bands
from hsi_lidar_albedo.method.pooled.scene_fit import Fit, Scene, fit_scene, gather
from hsi_lidar_albedo.method.pooled.uncertainty import expected_error, squared_errors
from hsi_lidar_albedo.method.pooled.verdict import verdicts
from hsi_lidar_albedo.method.result import Figures, Fusion, Status, trusted
from hsi_lidar_albedo.method.rig import Rig

_FLAGGED_BOUND = 25.0  # the least where the model does not hold
_MOST_LEVEL_ERROR = 0.5  # relative, for a return to be kept as a point
_WORST_ERROR = 25.0  # about that of a guess


def channel_weights(cube: Cube, rig: Rig) -> Array:
    bands = broad_bands(cube, rig.lidar.wavelength_nm)
    return np.column_stack([rgb_weights(cube.wavelength_nm), bands.weights, oxygen_bands(cube)])


def measure(seen: Observations) -> Sparse:
    cube = seen.lightings[0].cube
    scene, guess = gather(seen, broad_bands(cube, seen.rig.lidar.wavelength_nm))
    before, fit = fit_scene(scene, guess)
    palette, pixel_noise = mix_palette(scene, fit)
    error = np.fmin(expected_error(squared_errors(scene, before, fit, pixel_noise)), _WORST_ERROR)
    label, bound = scene.superpixels.label, priors.BOUND * error
    status = verdicts(scene, fit, palette.albedo, bound)
    status = np.maximum(seen.status, status[label])
    if not fit.levels.converged:
        logging.getLogger(__name__).warning(
            "the fit of %s did not converge, so its levels may be further off than the bound says",
            cube.name,
        )

    # A return gives the level, and the camera the colour under the light that was fitted.
    returns, readings = seen.returns, scene.readings
    reflectance = likeliest_reflectance(returns) / fit.response.factor(readings)[readings.of_return]
    own = label.ravel()[returns.pixel]
    over_fit = reflectance / np.exp(fit.levels.log_reflectance)[own]
    factor = mean_by(returns.pixel, over_fit, returns.averaged, status.size).reshape(status.shape)
    hit = np.zeros(status.shape, bool)
    hit.flat[returns.pixel] = fit.levels.variance[own] < _MOST_LEVEL_ERROR**2
    factor[~hit | (status > Status.FAR)] = np.nan
    dense = painted(palette, scene.image, label)
    tint = fit.shapes.tint[0].astype(np.float32)
    evidence = {"albedo": dense, "label": label, "bound": bound, "tint": tint}
    figures = _figures(seen, scene, fit, error, status)
    return Sparse(
        dense * factor[..., None].astype(np.float32), status, reflectance, figures, evidence
    )


def _figures(seen: Observations, scene: Scene, fit: Fit, error: Array, status: Array) -> Figures:
    """The sky has no albedo, so paints that no return fell on count in no error."""
    superpixels = scene.superpixels
    solid = np.bincount(fit.paint, fit.echoes.precision)[fit.paint] > 0
    errors = {
        "expected_ciede2000": superpixels.pixels * solid,
        "expected_trusted_ciede2000": np.bincount(
            superpixels.label[trusted(status)], minlength=len(error)
        ),
    }
    found = [lighting.panels.any() for lighting in seen.lightings]
    return {
        **{name: float(error @ area / area.sum()) for name, area in errors.items() if area.any()},
        "white_panel": "in view" if all(found) else "not in view",
        "converged": "yes" if fit.levels.converged else "no",
        "ring_gain_spread_percent": 100 * fit.response.gains.spread,
        "glare_percent": 100 * float(fit.lights[0].glare),
    }


def fill(cube: Cube, fusion: Fusion) -> Dense:
    evidence, label = fusion.evidence, fusion.evidence["label"]
    uncertainty = evidence["bound"].astype(np.float32)[label]
    np.maximum(uncertainty, _FLAGGED_BOUND, out=uncertainty, where=fusion.status > Status.FAR)
    return Dense(evidence["albedo"], uncertainty, fusion.status, {}, label)


def light_colour(cube: Cube, fusion: Fusion, pixels: Any) -> Array | float:
    to_cube = broad_bands(cube, fusion.rig.lidar.wavelength_nm).to_cube.astype(np.float32)
    return np.asarray(fusion.evidence["tint"][fusion.evidence["label"][pixels]] @ to_cube.T)
