"""What an estimator provides. `paper` and `pooled` are the two."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Protocol, cast

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.method.camera.bands import Projected
from hsi_lidar_albedo.method.cube import Cube
from hsi_lidar_albedo.method.result import Figures, Fusion
from hsi_lidar_albedo.method.rig import Rig
from hsi_lidar_albedo.method.scan.ground import Ground
from hsi_lidar_albedo.method.scan.returns import Returns
from hsi_lidar_albedo.settings import Settings


@dataclass(frozen=True, eq=False)
class Lighting:
    """The scene under one light that has infrared."""

    cube: Cube  # for its bands: its pixels may lie a little beside the channels'
    channels: Projected  # the cube through the estimator's `channel_weights`
    laser_band_snr: float
    panels: Array  # (rows, columns): see `white_panels`


@dataclass(frozen=True, eq=False)
class Observations:
    lightings: Sequence[Lighting]  # on the same pixels. The spectra are taken from the first
    picture: Array  # like their channels: the mean of the captures, before any was subtracted
    returns: Returns
    ground: Ground | None
    status: Array  # FILLED, or what is already known to be wrong
    rig: Rig
    settings: Settings


@dataclass(frozen=True, eq=False)
class Sparse:
    albedo: Array  # (rows, columns, 3), NaN where no return is of use
    status: Array  # with the estimator's own flags
    reflectance: Array  # of each return, after the estimator's corrections
    figures: Figures
    evidence: Mapping[str, Array]


@dataclass(frozen=True, eq=False)
class Dense:
    albedo: Array
    uncertainty: Array | None
    status: Array
    figures: Figures
    group: Array  # (rows, columns): numbers small groups of pixels that share a spectrum


class Estimator(Protocol):
    def channel_weights(self, cube: Cube, rig: Rig) -> Array:
        """(bands, k): what to read from the cube. The first four are R, G, B and the laser."""

    def measure(self, seen: Observations) -> Sparse:
        """Albedo at the returns' pixels."""

    def fill(self, cube: Cube, fusion: Fusion) -> Dense:
        """Albedo everywhere."""

    def light_colour(self, cube: Cube, fusion: Fusion, pixels: Any) -> Array | float:
        """(..., bands) at an index of the image: the light over the white's, up to scale."""


def estimator(settings: Settings) -> Estimator:
    return cast(Estimator, import_module(f"hsi_lidar_albedo.method.{settings.method}.estimator"))
