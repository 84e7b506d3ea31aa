"""Random but plausible reflectances, all modelled.

What a surface reflects in the infrared says little about its colour, and these keep it that way.
"""

import numpy as np
from numpy.random import Generator

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.simulation.spectra import GRID_NM, bump, edge

SURFACE_REFLECTANCE = 0.025  # even a perfect absorber reflects this much at its surface


def _opaque_layer(absorption: Array) -> Array:
    """Kubelka and Munk's reflectance for a ratio of absorption to scattering."""
    body = 1 + absorption - np.sqrt(absorption**2 + 2 * absorption)
    return np.asarray(SURFACE_REFLECTANCE + (0.93 - SURFACE_REFLECTANCE) * body)


def _amount(random: Generator, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def _colourant(random: Generator) -> Array:
    if random.random() < 0.45:  # yellows, oranges and reds absorb all that is bluer than an edge
        return 1 - edge(random.uniform(460, 590), random.uniform(12, 35))
    return bump(random.uniform(500, 690), random.uniform(30, 70))


def paint(random: Generator) -> Array:
    """Titanium white with one or two colourants, some black, and a band in the infrared."""
    colourants = sum(
        _amount(random, 0.3, 8) * _colourant(random) for _ in range(random.integers(1, 3))
    )
    infrared = _amount(random, 0.005, 1.5) * bump(
        random.uniform(780, 1000), random.uniform(60, 130)
    )
    white = 3 * (1 - edge(395, 12))
    return _opaque_layer(colourants + infrared + white + _amount(random, 0.005, 0.5))


def pale_paint(random: Generator) -> Array:
    tint = _amount(random, 0.02, 0.4) * _colourant(random)
    return _opaque_layer(tint + 3 * (1 - edge(395, 12)) + _amount(random, 0.015, 0.3))


def neutral(random: Generator) -> Array:
    """Concrete, asphalt or grey paint: only its level tells it from another."""
    return np.asarray(_amount(random, 0.06, 0.75) * (GRID_NM / 550) ** random.uniform(-0.1, 0.2))


def fabric(random: Generator) -> Array:
    """Dyes are clear in the infrared, so even black cloth is bright to a LiDAR."""
    dark = _amount(random, 0.05, 8) * (1 - edge(random.uniform(650, 730), 25))
    dye = _amount(random, 0.5, 8) * _colourant(random) * (1 - edge(760, 30))
    return _opaque_layer(dark + dye + _amount(random, 0.03, 0.3))


def earth(random: Generator) -> Array:
    """Brick, soil or wood: a slow rise towards the red, with iron oxide's bands."""
    rise = _amount(random, 1, 8) * np.exp((400 - GRID_NM) / random.uniform(70, 200))
    iron = random.uniform(0, 3) * (1 - edge(565, 30) + 0.08 * bump(880, 70))
    return _opaque_layer(rise + iron + _amount(random, 0.08, 1.0))


def foliage(random: Generator) -> Array:
    """Chlorophyll's green peak, the red edge, and water's dip near 970 nm."""
    visible = random.uniform(0.03, 0.05) + random.uniform(0.04, 0.12) * bump(552, 32)
    plateau = random.uniform(0.35, 0.6) * (1 - 0.08 * bump(975, 30))
    return np.asarray(visible + (plateau - visible) * edge(random.uniform(712, 725), 22))
