"""The default method: albedo, shading, ring gains and a second light, fitted together."""

from dataclasses import fields
from typing import Any

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.method.colour import rgb_weights
from hsi_lidar_albedo.method.cube import Cube
from hsi_lidar_albedo.method.estimate import Dense, Observations, Sparse
from hsi_lidar_albedo.method.pooled.channels import band_tables, broad_bands
from hsi_lidar_albedo.method.pooled.held_out import held_out_error
from hsi_lidar_albedo.method.pooled.light_mix import tint_of
from hsi_lidar_albedo.method.pooled.palette import Palette, paint
from hsi_lidar_albedo.method.pooled.readings import gain_index
from hsi_lidar_albedo.method.pooled.scene_fit import fit_scene
from hsi_lidar_albedo.method.pooled.uncertainty import UNTRUSTED_BOUND, assess, find_doubts
from hsi_lidar_albedo.method.result import Fusion, Status
from hsi_lidar_albedo.method.rig import Rig


def channel_weights(cube: Cube, rig: Rig) -> Array:
    bands = broad_bands(cube, rig.lidar.wavelength_nm)
    return np.column_stack([rgb_weights(cube.wavelength_nm), bands])


def measure(seen: Observations) -> Sparse:
    bands, returns = band_tables(seen.cube, seen.rig.lidar.wavelength_nm), seen.returns
    image = np.ascontiguousarray(seen.channels.values[..., :3])
    fit = fit_scene(seen, bands, image)
    label, lights = fit.superpixels.label, fit.lights
    bound, verdict = assess(fit, find_doubts(fit, lights.cast @ bands.to_rgb))
    status = np.maximum(seen.status, verdict[label])
    albedo = np.full(image.shape, np.nan, np.float32)
    hit = returns.pixel[status.ravel()[returns.pixel] == Status.FILLED]
    paint(fit.palette, image, label, np.unique(hit), albedo)
    figures: dict[str, float | str] = {
        "second_light": "found" if lights.cast.any() else "none" if lights.known else "unknown",
        "ring_gain_spread_percent": 100 * fit.gains.spread,
        **held_out_error(fit),
    }
    evidence = {"label": label, "bound": bound, "mix": fit.mix, "cast": bands.to_cube @ lights.cast}
    reflectance = returns.reflectance / np.exp(fit.shading.log_gain)[gain_index(returns)]
    reflectance *= 1 - fit.glints.removed[label.ravel()[returns.pixel]]
    return Sparse(albedo, status, reflectance, figures, vars(fit.palette) | evidence)


def fill(cube: Cube, fusion: Fusion) -> Dense:
    evidence, albedo = fusion.evidence, fusion.albedo_sparse.copy()
    palette = Palette(*(evidence[field.name] for field in fields(Palette)))
    label = evidence["label"]
    paint(
        palette,
        fusion.image,
        label,
        np.flatnonzero(np.isnan(albedo[..., 0]) & (label >= 0)),
        albedo,
    )
    uncertainty = evidence["bound"].astype(np.float32)[label]
    np.maximum(uncertainty, UNTRUSTED_BOUND, out=uncertainty, where=fusion.status > Status.FAR)
    return Dense(albedo, uncertainty, fusion.status, {}, label)


def light_colour(cube: Cube, fusion: Fusion, pixels: Any) -> Array | float:
    evidence = fusion.evidence
    return tint_of(evidence["mix"][evidence["label"][pixels]], evidence["cast"])
