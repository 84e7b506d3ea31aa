"""The colour of the light on each superpixel, relative to the white panel's.

Light adds. To the main light come the bounce from things in view, ambient light and other lamps.
Their shares follow from the surroundings, and their spectra are unknown. So is the lens's glare.
"""

from typing import NamedTuple

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.method.pooled import priors
from hsi_lidar_albedo.method.pooled.lighting.surroundings import Surroundings
from hsi_lidar_albedo.method.pooled.picture.channels import ANCHOR

AMBIENT, LAMPS = 0, slice(1, 7)  # among the sources; daylight's two follow
_LEAST_TINT = 0.1
_OXYGEN_DEPTH = 0.2  # about that of the line in daylight


class Light(NamedTuple):
    spectra: Array  # (sources, k), less their value at the anchor
    bounce: float  # the share of what the rays gathered
    glare: float  # the share of the light that the lens spreads


class Sources(NamedTuple):
    """Each is 0 on the white panel."""

    share: Array  # (n, sources) of each unknown spectrum
    bounce: Array  # (n, k) less its value at the anchor
    error: Array  # (n,) the light error that no choice of spectra removes

    def tint(self, light: Light) -> Array:
        """(n, k), and 1 at the anchor."""
        added = self.share @ light.spectra + light.bounce * self.bounce
        return np.asarray(np.maximum(1 + added, _LEAST_TINT))


def source_spreads() -> Array:
    """The standard deviation of each source's spectrum, in the order of `Sources.share`."""
    return np.array([priors.AMBIENT, *[priors.LAMP] * 6, *[priors.DAYLIGHT] * 2])


def usual_light(bands: int) -> Light:
    return Light(np.zeros((len(source_spreads()), bands)), priors.BOUNCE, 0.0)


def light_sources(around: Surroundings, shading: Array, bounce_share: float) -> Sources:
    """`shading` is the light at the anchor, where the white reference had 1."""
    relief, bounce, pixels = around.relief, around.bounce, around.superpixels.pixels
    normal = relief.normal * np.exp(-(relief.error_rad[:, None] ** 2))
    place = 4 * relief.xyz_m / (relief.xyz_m[:, 2:] + np.median(relief.xyz_m[:, 2]))
    panel = around.reference if around.reference.any() else _likest_panel(shading, normal, pixels)
    real = min(2 * bounce_share / priors.BOUNCE, 1)  # things block only as much light as they throw
    # No part of the light can be more than all of it.
    bounced, order = priors.BOUNCE * real * bounce.light[:, ANCHOR], np.argsort(shading)
    lit = shading[order[np.searchsorted(np.cumsum(pixels[order]), 0.9 * pixels.sum())]]
    weak = lit / np.sqrt(shading**2 + bounced**2 + (priors.DEEP_SHADE * lit) ** 2)
    thrown = bounce.light / np.sqrt(np.hypot(shading**2, bounced**2))[:, None]
    daylight = around.daylight - panel @ around.daylight
    share = np.column_stack(
        [
            weak * (1 - real * (1 - bounce.open)),
            normal,
            place,
            daylight,
            daylight**2 / _OXYGEN_DEPTH,
        ]
    )
    coloured = thrown - thrown[:, [ANCHOR]]

    shade = priors.SHADE_LIGHT * np.abs(weak - lit)
    errors = (
        shade / (1 + shade / priors.MOST_SHADE_LIGHT),
        priors.BOUNCE_LIGHT * np.minimum(thrown[:, ANCHOR], 2) * (1 + real) / 2,
    )
    error = np.sqrt(priors.ANY_LIGHT**2 + np.square(errors).sum(axis=0))
    on_panel = panel @ share
    # Its own shading is 1, and one out of view is taken to have stood in the open.
    on_panel[AMBIENT] = panel @ (share[:, AMBIENT] * shading) if around.reference.any() else lit
    return Sources(share - on_panel, coloured - panel @ coloured, error)


def _likest_panel(shading: Array, normal: Array, pixels: Array) -> Array:
    """A panel out of view is taken to have stood upright, like what gets as much light."""
    like = np.exp(-((np.log(shading) / 0.2) ** 2) - (normal[:, 1] / 0.3) ** 2)
    weight = pixels * (like + 1e-6 * np.minimum(shading, 1) ** 2)
    return np.asarray(weight / weight.sum())


def unveiled(spectrum: Array, variance: Array, veil: Array | float) -> Array:
    """The spectra without the glare, and no lower than their errors."""
    return np.asarray(np.maximum(spectrum - veil, np.sqrt(variance) + 0.2 * np.abs(spectrum)))
