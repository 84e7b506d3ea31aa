"""How much of the second light falls on each superpixel."""

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.groups import mean_by
from hsi_lidar_albedo.method.pooled.links import Links
from hsi_lidar_albedo.method.pooled.materials import Materials
from hsi_lidar_albedo.method.pooled.network import Ties, solve
from hsi_lidar_albedo.method.pooled.relief import Relief
from hsi_lidar_albedo.method.pooled.second_light import Lights, most_mix
from hsi_lidar_albedo.method.pooled.shading import Shading

# Standard errors of the second light's strength, which is 1 at the white panel.
_SPREAD, _NEIGHBOURS_PER_VOTE = 0.2, 100
_PER_LINK, _PER_BORDER, _PER_RADIAN, _PER_SHADING_STEP = 0.008, 0.15, 0.2, 0.15


def tint_of(mix: Array, cast: Array) -> Array:
    """The light's spectrum over the white's, on a new last axis."""
    return np.asarray(np.maximum(1 + mix[..., None] * cast, 0.05))


def solve_mix(
    lights: Lights, materials: Materials, links: Links, relief: Relief, shading: Shading
) -> Array:
    """A material's colour shows how the mix changes across it, but not where it starts.

    The second light's strength, `(1 + mix) * shading`, carries on across a shadow's edge. So the
    change of colour there gives the strength, and with it the mix on the lit side too.
    The unknowns are the strengths, then the mix in each material's own spectrum.
    """
    level = np.exp(shading.log_shading)
    if not lights.cast.any():
        return np.zeros(len(level))
    usual, fit, material = lights.usual_mix(level), materials.fit, materials.of
    size, strength = 1 + np.maximum(usual, 0), (1 + usual) * level
    own, weight = np.flatnonzero(material >= 0), level**2 * materials.sure
    start = mean_by(material[own], (usual - fit.mix)[own], weight[own], materials.count)
    # The fit is to a spectrum that has some of the cast in it already.
    seen = fit.mix * np.maximum(1 + start[material] * lights.cast.mean(), 0.2)
    noise = fit.mix_variance * np.maximum(fit.misfit, 1) + (1 - materials.sure) * size**2
    slack = (0.02**2 + 2 * shading.variance) * size**2 + (0.05 * seen) ** 2
    within = Ties(
        own, len(level) + material[own], seen[own] + 1, (noise + slack)[own], 1 / level[own]
    )

    prior = np.r_[strength, start]
    prior_variance = np.full(len(prior), 1e4)
    prior_variance[: len(level)] = _NEIGHBOURS_PER_VOTE * _SPREAD**2
    if lights.panel_mix is not None:
        on_panel = np.flatnonzero(~np.isnan(lights.panel_mix))
        prior[on_panel], prior_variance[on_panel] = ((1 + lights.panel_mix) * level)[on_panel], 1e-4
    nearby = _carries_on(strength, links, relief, shading.log_shading)
    solved, start = np.split(
        solve([nearby, within], prior, prior_variance, prior, 0.01), [len(level)]
    )
    mix = solved / level - 1
    mix += (material >= 0) * slack / (slack + noise) * (seen + start[material] - mix)
    return np.asarray(mix.clip(-0.8, min(2 * lights.max_mix, most_mix(lights.cast))))


def _carries_on(usual: Array, links: Links, relief: Relief, log_shading: Array) -> Ties:
    first, second = links.first, links.second
    turn_rad = np.linalg.norm(relief.normal[first] - relief.normal[second], axis=1)
    step = np.minimum(np.abs(log_shading[first] - log_shading[second]), 0.5)
    variance = _PER_LINK**2 + (_PER_BORDER * (1 - links.alike)) ** 2
    variance += (_PER_RADIAN * turn_rad) ** 2 + (_PER_SHADING_STEP * step) ** 2
    return Ties(first, second, usual[first] - usual[second], variance)
