"""The ways in which a superpixel's albedo can be too light or too dark, in all channels alike."""

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.groups import group_means, mean_by
from hsi_lidar_albedo.method.pooled.network import alike_within, solve
from hsi_lidar_albedo.method.pooled.scene_fit import SceneFit

_ROUGHNESS = 0.003  # times the squared tangent of the incidence: how far ground strays from Eq. 1
_BUMP_M = 0.12  # ranges that scatter by this much say nothing of the beam's incidence
_LEVEL_STEP = 0.2  # surfaces of one material that differ by more in log reflectance are two paints
_NEARBY_BLOCKS = 3


def level_doubts(fit: SceneFit) -> dict[str, Array]:
    """Each (n,), in squared log albedo, up to the weight that `uncertainty` gives it."""
    return _of_the_lidar(fit) | _of_disagreement(fit) | _of_the_filling(fit)


def _of_the_lidar(fit: SceneFit) -> dict[str, Array]:
    readings, material, reflectance = fit.glints.matte, fit.materials.of + 1, fit.log_reflectance
    level = np.round(group_means(fit.surface, reflectance, fit.area_px) / _LEVEL_STEP)
    paint = np.unique(material * 1000 + level, return_inverse=True)[1]
    variance = readings.variance(np.exp(reflectance)[readings.superpixel])
    of_gains, of_noise = fit.gains.level_variances(
        paint[readings.superpixel], readings, variance, paint.max() + 1
    )
    sure, sine_squared = 1 / (readings.relative_variance + 0.05**2), 1 - readings.cos_incidence**2

    def over(group: Array, values: Array) -> Array:
        return np.asarray(mean_by(group[readings.superpixel], values, sure, group.max() + 1)[group])

    bumps_m2 = [over(group, readings.roughness_m2 * sine_squared) for group in (fit.surface, paint)]
    # Where some things are seen to glint, so may others that show the LiDAR only one angle.
    removed, xyz_m = fit.glints.removed, fit.relief.xyz_m
    facing = -(fit.relief.normal * xyz_m).sum(axis=1) / np.linalg.norm(xyz_m, axis=1)
    unseen = np.average(removed > 0.02, weights=fit.area_px) * (removed == 0)
    return {
        "any_level": np.full(len(paint), 0.01**2),
        "ring_gains": of_gains[paint],
        "few_readings": of_noise[paint],
        "grazing": (_ROUGHNESS * over(material, sine_squared / (1 - sine_squared))) ** 2,
        "bumps": np.max(bumps_m2, axis=0).clip(0) / _BUMP_M**2,
        "glint": removed**2,
        "unseen_glint": unseen * facing.clip(0) ** 20 / np.exp(2 * reflectance).clip(0.01),
    }


def _of_disagreement(fit: SceneFit) -> dict[str, Array]:
    """Where the LiDAR and the fit disagree, one of them is wrong."""
    measured, links, surface = fit.measured, fit.links, fit.surface
    residual = fit.log_reflectance - measured.log_reflectance
    miss = residual**2 - 4 * measured.variance
    weight = fit.superpixels.solid / (measured.variance + 0.05**2)
    joined = surface[links.first] == surface[links.second]
    smooth = alike_within(links.first[joined], links.second[joined], _NEARBY_BLOCKS)

    def nearby(values: Array, weight: Array) -> Array:
        return solve([smooth], values, 1 / (weight + 1e-4), np.zeros(len(weight)), 1e-6)

    bias = nearby(residual.clip(-0.7, 0.7) * (weight > 0), 0.05**2 * weight)
    shift = (fit.shading.log_shading - fit.blind.log_shading) ** 2
    well_lit = max(np.percentile(fit.shading.log_shading, 75), 0)
    return {
        "own_miss": miss.clip(0, 1),
        "nearby_miss": bias**2,
        "material_miss": group_means(fit.materials.of + 1, miss.clip(-0.01, 0.25), weight).clip(0),
        "held_out_shift": group_means(surface, shift.clip(max=0.05**2), fit.area_px),
        "nearby_shift": nearby(shift.clip(max=0.3**2), np.ones(len(shift))).clip(0),
        "too_much_light": (fit.shading.log_shading - well_lit - 0.1).clip(0) ** 2,
    }


def _of_the_filling(fit: SceneFit) -> dict[str, Array]:
    solid, links, shading = fit.superpixels.solid, fit.links, fit.shading
    known, material = np.isfinite(fit.measured.variance), fit.materials.of + 1
    witnesses = np.bincount(material, known)[material]
    detail = fit.log_reflectance - group_means(fit.surface, fit.log_reflectance, fit.area_px)
    texture = np.sqrt(group_means(fit.surface, detail**2, fit.area_px).clip(max=0.1))
    step = (shading.log_shading[links.first] - shading.log_shading[links.second]).clip(-1, 1)
    around = mean_by(np.r_[links.first, links.second], np.tile(step**2, 2), 1.0, len(solid))
    return {
        # The shading's variance counts only the best chain of ties, and a large material has many.
        "chain": solid * shading.variance / (2 + witnesses),
        "textured_chain": solid * shading.variance * texture,
        "never_measured": 0.4**2 * (solid & ~known & ((witnesses == 0) | (material == 0))),
        "edge": 0.06**2 * ~solid,
        "edge_step": ~solid * around,
    }
