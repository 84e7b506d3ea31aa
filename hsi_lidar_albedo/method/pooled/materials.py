"""Sort superpixels into materials: spectra of one shape, anywhere in the image."""

from dataclasses import dataclass

import numpy as np

from hsi_lidar_albedo.arrays import Array, kernel
from hsi_lidar_albedo.groups import sum_by
from hsi_lidar_albedo.method.pooled.channels import LASER
from hsi_lidar_albedo.method.pooled.likeness import Likeness, compare, fit_spectrum
from hsi_lidar_albedo.method.pooled.superpixels import Superpixels
from hsi_lidar_albedo.threads import map_chunks

_MAX_MATERIALS = 250
_SAME_MISFIT = 2.5
_SHAPE_SPREAD = 0.01  # relative: how far a member's laser band may stray from its material's


@dataclass(frozen=True, eq=False)
class Materials:
    of: Array  # (n,) each superpixel's material, -1 for none
    sure: Array  # (n,) the chance that it is that material and not another
    spectrum: Array  # (materials, k) as the brightest members show it
    fit: Likeness  # of each superpixel to its material
    laser_value: Array  # (n,) I / e at the laser's wavelength, with the material's low noise
    laser_variance: Array  # (n,) relative

    @property
    def count(self) -> int:
        return len(self.spectrum)


def find_materials(superpixels: Superpixels, cast: Array) -> Materials:
    spectrum, variance = (
        a.astype(np.float32) for a in (superpixels.spectrum, superpixels.variance)
    )
    brightness, cast32 = superpixels.brightness, cast.astype(np.float32)
    order = np.argsort(superpixels.brightness_error, kind="stable")
    founders = _founders(order[superpixels.solid[order]], spectrum, variance, brightness, cast32)
    founders = founders if len(founders) else order[:1]
    reference, reference_variance = superpixels.spectrum[founders], superpixels.variance[founders]
    level = brightness[founders]
    size: Array = np.ones(len(founders))
    of, sure = np.empty(len(order), np.int64), np.empty(len(order))
    for _ in range(2):
        known = reference.astype(np.float32), reference_variance.astype(np.float32), level, size

        def assign(part: slice, known: tuple[Array, Array, Array, Array] = known) -> None:
            _assign(
                spectrum[part],
                variance[part],
                brightness[part],
                cast32,
                *known,
                of[part],
                sure[part],
            )

        map_chunks(assign, len(of), 1024)
        of[founders] = np.where(of[founders] < 0, np.arange(len(founders)), of[founders])
        fit = _fit(superpixels, cast, of, reference, reference_variance, level)
        member = (of >= 0) & superpixels.solid
        size = np.bincount(of[member], minlength=len(founders)) + 0.1
        light = fit.scale[member, None] * (1 + fit.mix[member, None] * cast)
        precision = (
            sure[member, None] * light**2 / (variance[member] + (0.004 * spectrum[member]) ** 2)
        )
        total = sum_by(of[member], precision, len(founders)) + 1e-3 / reference_variance.clip(1e-6)
        shift = sum_by(
            of[member],
            precision * (spectrum[member] / light - reference[of[member]]),
            len(founders),
        )
        reference, reference_variance = reference + shift / total, 1 / total
    fit = _fit(superpixels, cast, of, reference, reference_variance, level)
    laser = _laser_values(superpixels, of, fit, reference, reference_variance)
    return Materials(of, sure, reference, fit, *laser)


def _fit(
    superpixels: Superpixels,
    cast: Array,
    of: Array,
    reference: Array,
    variance: Array,
    level: Array,
) -> Likeness:
    n = len(of)
    spectrum = np.concatenate([superpixels.spectrum, reference])
    return compare(
        spectrum,
        np.concatenate([superpixels.variance, variance]),
        np.concatenate([superpixels.brightness, level]),
        np.tile(cast, (len(spectrum), 1)),
        np.column_stack([n + np.maximum(of, 0), np.arange(n)]),
    )


def _laser_values(
    superpixels: Superpixels, of: Array, fit: Likeness, reference: Array, reference_variance: Array
) -> tuple[Array, Array]:
    """Eq. 4's weak band, from the whole spectrum wherever the material is known."""
    own, own_variance = superpixels.spectrum[:, LASER], superpixels.variance[:, LASER]
    pooled = fit.scale * reference[of, LASER]
    pooled_variance = pooled**2 * (fit.scale_variance + _SHAPE_SPREAD**2)
    pooled_variance += fit.scale**2 * reference_variance[of, LASER]
    share = np.where(of >= 0, own_variance / (own_variance + pooled_variance), 0)
    variance = own_variance * (1 - share)
    value = np.maximum(own + share * (pooled - own), np.sqrt(variance) + 1e-6)
    return value, variance / value**2


@kernel
def _founders(
    order: Array, spectrum: Array, variance: Array, brightness: Array, cast: Array
) -> Array:
    """In order of clarity, each spectrum that is like no founder so far becomes one."""
    founders, count = np.empty(_MAX_MATERIALS, np.int64), 0
    for own in order:
        new = count < _MAX_MATERIALS
        for f in founders[: count if new else 0]:
            ratio = brightness[own] / brightness[f]
            if (
                fit_spectrum(spectrum[own], variance[own], spectrum[f], variance[f], cast, ratio)[0]
                < _SAME_MISFIT
            ):
                new = False
                break
        if new:
            founders[count] = own
            count += 1
    return founders[:count]


@kernel
def _assign(
    spectrum: Array,
    variance: Array,
    brightness: Array,
    cast: Array,
    reference: Array,
    reference_variance: Array,
    level: Array,
    size: Array,
    of: Array,
    sure: Array,
) -> None:
    for own in range(len(spectrum)):
        of[own], best, total = -1, 0.0, 1e-300
        for m in range(len(reference)):
            ratio = brightness[own] / level[m]
            misfit = fit_spectrum(
                spectrum[own], variance[own], reference[m], reference_variance[m], cast, ratio
            )[0]
            if misfit < 1.5 * _SAME_MISFIT:
                chance = np.sqrt(size[m]) * np.exp(-misfit * len(cast) / 2)
                total += chance
                if chance > best:
                    of[own], best = m, chance
        sure[own] = best / total
