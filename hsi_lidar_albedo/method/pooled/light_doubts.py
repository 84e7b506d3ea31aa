"""The ways in which the light's colour on a superpixel can be misjudged."""

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.method.pooled.scene_fit import SceneFit
from hsi_lidar_albedo.method.pooled.strength_law import USUAL_LAW, fit_law, law_terms

_LAW_SPREAD = np.full(3, 0.11)


def light_doubts(fit: SceneFit) -> tuple[dict[str, Array], dict[str, Array]]:
    """Each (n,), up to its weight: in the squared mix, then in a squared tint of another light."""
    links, materials, shading = fit.links, fit.materials, np.exp(fit.shading.log_shading)
    first, second, everywhere = links.first, links.second, np.ones(len(shading))
    depth = (fit.lights.strength / shading).clip(1, 8)
    usual = fit.lights.usual_mix(shading)
    # Neighbours share what is uneven in the light, and not their noise.
    surplus = ((fit.mix - usual) / (1 + np.abs(usual))).clip(-1, 1)
    smooth = (links.solid & (links.alike > 0.9)) + 1e-9
    surplus -= np.average(surplus, weights=fit.area_px * shading**2)
    unevenness = max(np.average(surplus[first] * surplus[second], weights=smooth), 0)
    # A light that the two do not cover breaks one smooth surface into several materials.
    broken = (materials.of[first] != materials.of[second]) * materials.sure[[first, second]].prod(0)
    splitting = np.average(broken, weights=smooth)
    misfit = np.where(materials.of >= 0, materials.fit.misfit, 3).clip(0)
    # The more the scene's shape moves the second light, the less is known of it at the panel.
    law = _law_in_shadows(fit, shading)
    of_mix = {
        "any_mix": everywhere * 0.1**2,
        "blocked": everywhere * np.clip(-law[2], 0, 1) ** 2,
        "unusual_floor": everywhere * (law[1] - USUAL_LAW[1]) ** 2,
        "uneven": everywhere * unevenness,
        "split": everywhere * splitting**2,
        "unusual_mix": (fit.mix - usual).clip(-3, 3) ** 4,
    }
    of_tint = {
        "any_tint": everywhere * 0.003**2,
        "misfit": (0.002 * depth * np.average(misfit, weights=fit.area_px)) ** 2,
        "bounce": splitting**2 * fit.relief.occlusion * depth,
        "unsorted": everywhere * np.average(materials.of < 0, weights=fit.area_px) ** 2,
        "unknown_light": (not fit.lights.known) * (0.03 * (depth - 0.85)) ** 2,
    }
    return of_mix, of_tint


def _law_in_shadows(fit: SceneFit, shading: Array) -> Array:
    """In a full shadow, the shading is all the second light's."""
    superpixels, mix = fit.superpixels, fit.mix
    deep = max(0.7 * np.percentile(mix * superpixels.solid, 98.5), 0.5)
    own = superpixels.solid & (mix > deep) & (fit.materials.of >= 0) & (fit.relief.doubt < 0.3)
    blocks = superpixels.pixels[own] / superpixels.block_px**2
    strength, variance = ((1 + mix) * shading)[own], np.full(len(blocks), 0.05**2)
    return fit_law(law_terms(fit.relief)[own], strength, variance, blocks, _LAW_SPREAD)
