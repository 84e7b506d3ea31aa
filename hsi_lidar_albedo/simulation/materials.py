"""What surfaces are made of."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.simulation.spectra import grey

Pattern = Literal["checks", "stripes", "mottle"]


@dataclass(frozen=True, eq=False)
class Texture:
    """A second reflectance, laid over a material in the shape's own axes."""

    reflectance: Array
    pattern: Pattern
    cell_m: float  # the side of a check, the width of a stripe, or the size of a blotch

    def cover(self, local_m: Array) -> Array:
        """How much of each point (n, 3) the second reflectance covers, from 0 to 1."""
        cells = local_m / self.cell_m
        if self.pattern == "checks":
            return np.asarray(np.floor(cells[:, :2]).sum(axis=1) % 2)
        if self.pattern == "stripes":
            return np.asarray(np.floor(cells[:, 0]) % 2)
        waves = np.random.default_rng(0).normal(0, 2.0, (3, 20)) * np.geomspace(0.4, 2.0, 20)
        ripple = np.sin((cells @ waves + np.arange(20)).astype(np.float32)).sum(axis=1)
        return np.asarray(np.clip(0.5 + ripple / 11, 0, 1))


@dataclass(frozen=True, eq=False)
class Material:
    reflectance: Array  # diffuse, on `spectra.GRID_NM`
    texture: Texture | None = None
    gloss: float = 0.0  # the highlight's peak, relative to a perfect diffuser
    shininess: float = 60.0  # Blinn-Phong exponent
    retroreflective: bool = False
    roughness_rad: float = 0.0  # the spread of its facets' slopes, as the LiDAR meets them

    @property
    def layers(self) -> tuple[Array, Array]:
        return self.reflectance, (self.texture or self).reflectance


def matte(reflectance: float) -> Material:
    """A Lambertian surface with the same reflectance at every wavelength."""
    return Material(grey(reflectance))
