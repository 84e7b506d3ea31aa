"""The spectrum of a second light, such as the sky or a wall, from shadows.

Relative to the white reference, the light on a surface is `shading * (1 + mix * cast)`. `shading`
is its level at the laser's wavelength, where `cast` is zero. `mix` is `strength / shading - 1`,
where `strength` is the second light's, and 1 at the white panel: zero in full light, large in
shadow. A shadow's edge shows `strength * contrast`, where `contrast` is `cast / (1 - cast)`.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.method.pooled.channels import LASER
from hsi_lidar_albedo.method.pooled.readings import Measured
from hsi_lidar_albedo.method.pooled.relief import Relief
from hsi_lidar_albedo.method.pooled.shadow_pairs import shadow_pairs
from hsi_lidar_albedo.method.pooled.strength_law import fit_law, law_terms
from hsi_lidar_albedo.method.pooled.superpixels import Superpixels

_MIN_VOTE, _MIN_SHARE = 1.5, 0.25
_INFRARED_REACH_NM = 125.0
_MAX_CAST = 0.6  # beyond this, the second light would be most of the white reference
_MAX_CONTRAST = _MAX_CAST / (1 - _MAX_CAST)
_LAW_SPREAD = np.array([1.0, 0.1, 0.6])
_STRENGTH_SCATTER, _INDEPENDENT_PAIRS = 0.15, 40


@dataclass(frozen=True, eq=False)
class Lights:
    cast: Array  # (k,) all zero under one light
    strength: Array | float = 1.0  # of the second light, as far as the scene's shape tells
    max_mix: float = 0.0  # in full shadow
    known: bool = True  # False where the scene gave no evidence either way
    even_mix: Array | None = None  # for each superpixel, where the mix does not follow shading
    panel_mix: Array | None = None  # for each superpixel: as measured on a panel, else NaN

    def usual_mix(self, shading: Array) -> Array:
        if self.even_mix is not None:
            return self.even_mix
        return np.asarray(np.minimum(self.strength / shading - 1, self.max_mix))


class _Agreement(NamedTuple):
    contrast: Array  # (k,)
    support: Array  # each pair's vote, if it agrees
    strength: Array  # each pair's multiple of the contrast
    strength_variance: Array


def most_mix(cast: Array) -> float:
    """With much more, the light would be negative in some band."""
    return 0.9 / max(-float(cast.min()), 1e-9)


def lights_from_shadows(
    superpixels: Superpixels, relief: Relief, measured: Measured, offset_nm: Array, panel: Array
) -> Lights:
    """`offset_nm` is each broad band's distance from the laser.

    `panel` lists the white panel's superpixels. One out of view is taken to stand upright and free.
    """
    spectrum, variance = superpixels.spectrum, superpixels.variance
    unknown = Lights(np.zeros(spectrum.shape[1]), known=False)
    # The laser's own band is too noisy in a deep shadow, so the bands around it stand in.
    precision = 1 / np.median(variance, axis=0)
    share = precision * (np.abs(offset_nm) < _INFRARED_REACH_NM)
    share /= share.sum()
    infrared, infrared_variance = spectrum @ share, variance @ share**2
    usable = superpixels.solid & (measured.variance < 0.15**2)
    usable &= infrared > 6 * np.sqrt(infrared_variance)
    if not usable.any():
        return unknown
    infrared = np.where(usable, infrared, 1)
    shading = infrared / np.exp(measured.log_reflectance)
    darkest, brightest = np.percentile(shading[usable], [0.5, 98])
    lit = float(np.clip(1, brightest / 1.5, brightest / 0.5))
    dark, bright, vote = shadow_pairs(superpixels, relief, measured, infrared, usable)

    level = (infrared[dark] / infrared[bright])[:, None]
    clear = np.maximum(spectrum[bright], np.sqrt(variance[bright]))
    ratio = spectrum[dark] / clear / level
    ratio_variance = (variance[dark] / level**2 + variance[bright]) / clear**2
    ratio_variance += (infrared_variance / infrared**2)[dark, None] + 0.003**2
    lever = np.maximum(1 / level - ratio, 0.2 * (1 / level - 1)) * lit / shading[bright, None]
    agreed = _consensus((ratio - 1) / lever, ratio_variance / lever**2, vote)
    if agreed is None:
        return unknown

    terms = law_terms(relief)
    doubt = (
        agreed.strength_variance
        + _STRENGTH_SCATTER**2
        + (0.3 * relief.doubt[dark].clip(max=1)) ** 2
    )
    say = agreed.support * min(1, _INDEPENDENT_PAIRS / agreed.support.sum())
    law = fit_law(terms[dark], agreed.strength, doubt, say, _LAW_SPREAD)
    at_panel = terms[panel].mean(axis=0) @ law if len(panel) else law[0]
    contrast = agreed.contrast * np.exp(at_panel)
    cast = contrast / np.maximum(1 + contrast, 0.1)
    if np.abs(cast).max() > _MAX_CAST:
        return unknown
    cast = _zero_at_laser(cast, offset_nm, precision)
    panel_mix = np.full(len(usable), np.nan)
    panel_mix[panel] = 0
    return Lights(
        cast,
        strength=lit * np.exp(terms @ law - at_panel),
        max_mix=min(max(lit / darkest - 1, 0.5), most_mix(cast)),
        panel_mix=panel_mix,
    )


def _zero_at_laser(cast: Array, offset_nm: Array, precision: Array) -> Array:
    near = np.abs(offset_nm) < _INFRARED_REACH_NM / 2
    degree = int(near.sum() > 2)
    at_laser = np.polyfit(offset_nm[near], cast[near], degree, w=np.sqrt(precision[near]))[-1]
    return np.where(np.arange(len(cast)) == LASER, 0, cast - at_laser)


def _consensus(contrasts: Array, variance: Array, vote: Array) -> _Agreement | None:
    """The contrast that wins the vote, if one does. It is zero if it is lost in the noise."""
    vote = vote * ((np.abs(contrasts) - 2 * np.sqrt(variance)).max(axis=1) < 1.6 * _MAX_CONTRAST)
    if vote.sum() < _MIN_VOTE:
        return None
    # Each pair sets its own tolerance, or the largest contrast would be the easiest to agree with.
    size = np.maximum(contrasts**2 - variance, 0).mean(axis=1, keepdims=True)
    weight = 1 / (variance + 0.06**2 * size)

    def strengths(contrast: Array) -> tuple[Array, Array]:
        information = weight @ contrast**2 + 1e-12
        return (contrasts * weight) @ contrast / information, 3 / information

    def misfit(contrast: Array) -> Array:
        """Per band. The second light may be stronger or weaker at each pair."""
        expected = strengths(contrast)[0].clip(0.5, 2)[:, None] * contrast
        return np.asarray((weight * (contrasts - expected) ** 2).mean(axis=1))

    ranks = np.cumsum(vote / (variance.mean(axis=1) + 0.02**2))
    trials = contrasts[np.searchsorted(ranks, np.linspace(0.02, 0.98, 24) * ranks[-1])]
    contrast = max(trials, key=lambda trial: vote @ np.exp(-misfit(trial) / 4))
    for _ in range(3):
        support = vote * (misfit(contrast) < 3)
        if support.sum() < max(_MIN_VOTE, _MIN_SHARE * vote.sum()):
            return None
        say = support / (variance.mean(axis=1) + 0.05**2 * np.mean(contrast**2))
        say /= say.sum()
        contrast = say @ contrasts
    # Pairs share superpixels and the dark frame, so no more than a few are independent.
    error = say**2 @ variance * max(1, 1 / (say @ say) / 12)
    return _Agreement(contrast * (np.mean(contrast**2 / error) > 1), support, *strengths(contrast))
