"""Modelled spectra of lights and surfaces, all sampled on `GRID_NM`. None is a measurement."""

import numpy as np

from hsi_lidar_albedo.arrays import Array

GRID_NM = np.arange(380.0, 1051.0, 2.0)

# Centre (nm), width (nm) and optical depth of the air's oxygen and water bands.
AIR_BANDS = ((688, 4, 0.15), (722, 8, 0.15), (762.7, 4, 0.7), (820, 10, 0.2), (905, 12, 0.3),
             (942, 17, 1.1))  # fmt: skip


def sample(spectra: Array, wavelength_nm: Array | float) -> Array:
    """Spectra (..., grid) at other wavelengths."""
    return np.apply_along_axis(lambda one: np.interp(wavelength_nm, GRID_NM, one), -1, spectra)


def bump(centre_nm: float, width_nm: float) -> Array:
    return np.asarray(np.exp(-0.5 * ((GRID_NM - centre_nm) / width_nm) ** 2))


def edge(centre_nm: float, width_nm: float) -> Array:
    """Rises from 0 to 1, as a pigment does past its absorption band."""
    return np.asarray(0.5 + 0.5 * np.tanh((GRID_NM - centre_nm) / width_nm))


def grey(reflectance: float) -> Array:
    return np.full(len(GRID_NM), reflectance)


def black_body(temperature_k: float) -> Array:
    """Planck's law; 2900 K is a halogen lamp."""
    second_constant_nm_k = 1.4388e7
    return GRID_NM**-5 / np.expm1(second_constant_nm_k / (GRID_NM * temperature_k))


def solar_lamp() -> Array:
    """A filtered xenon arc: near daylight, with xenon's lines in the infrared."""
    lines = sum(bump(centre_nm, 5) for centre_nm in (824, 882, 916, 980))
    return np.asarray(black_body(5500) * (1 + 0.35 * lines))


def sunlight(air_mass: float = 1.5) -> Array:
    """The sun's direct beam after Rayleigh scattering, haze, oxygen and water."""
    absorbed = sum(depth * bump(centre, width) for centre, width, depth in AIR_BANDS)
    scattered = 0.0088 * (GRID_NM / 1000) ** -4.05 + 0.04 * (GRID_NM / 1000) ** -1.3
    return np.asarray(black_body(5800) * np.exp(-air_mass * scattered - absorbed))


def skylight(blueness: float = 2.5) -> Array:
    """Scattered sunlight. `blueness` is 0 under cloud and near 4 in perfectly clear air."""
    return np.asarray(sunlight(1.0) * (GRID_NM / 550) ** -blueness)


def white_led() -> Array:
    """A blue diode under a phosphor: next to nothing at a LiDAR's wavelength."""
    return np.asarray(bump(450, 10) + 0.55 * bump(545, 42) + 0.45 * bump(615, 45) + 1e-5)


LIGHTS = {
    "solar": solar_lamp,
    "sun": sunlight,
    "halogen": lambda: black_body(2900),
    "led": white_led,
}
