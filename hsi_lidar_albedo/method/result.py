"""What `fuse` and `densify` give. Colour is absolute linear sRGB under D65."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.method.rig import Rig
from hsi_lidar_albedo.settings import Settings

Figures = Mapping[str, float | str]  # finite numbers and short text, named with their units
TRUSTED_BOUND = 7.0  # CIEDE2000: the paper's threshold of acceptance


class Status(IntEnum):
    """Where a pixel's albedo came from, or why it is not to be trusted. Results store these."""

    MEASURED = 0
    FILLED = 1
    FAR = 2  # nothing near it pins it down: its bound is over TRUSTED_BOUND
    DARK = 3
    SATURATED = 4
    GLOSSY = 5
    RETROREFLECTIVE = 6
    MOVED = 7
    NO_DATA = 8


STATUS_NAMES = [kind.name.lower().replace("_", " ") for kind in Status]


def trusted(status: Array) -> Array:
    return status <= Status.FILLED


@dataclass(frozen=True, eq=False)
class Points:
    """The LiDAR returns that measured albedo, in the LiDAR's frame."""

    xyz_m: Array  # (n, 3) float32
    normal: Array  # (n, 3) float32, towards the LiDAR
    reflectance: Array  # (n,) float32, at the laser's wavelength
    albedo: Array  # (n, 3) float32


@dataclass(frozen=True, eq=False)
class Spectra:
    wavelength_nm: Array  # (bands,)
    reflectance: Array  # (n, bands), NaN where it is not known


@dataclass(frozen=True, eq=False)
class GroupSpectra:
    """The shapes of the spectra, each averaged over a small group of like pixels."""

    wavelength_nm: Array  # (bands,)
    shape: Array  # (groups, bands) float16, of luminance 1; NaN where it is not known
    group: Array  # (rows, columns) int32; 0 holds the untrusted pixels


@dataclass(frozen=True, eq=False)
class Relit:
    """A further capture of the scene, on the first one's pixels."""

    name: str
    image: Array  # (rows, columns, 3) float32
    shading: Array  # image = albedo * shading


@dataclass(frozen=True, eq=False)
class Fusion:
    """Albedo where the LiDAR measured it."""

    name: str
    image: Array  # (rows, columns, 3) float32: the photograph, balanced on the white reference
    albedo_sparse: Array  # (rows, columns, 3) float32, NaN where not measured
    status: Array  # (rows, columns) uint8; FILLED marks what `densify` has yet to fill
    points: Points
    rig: Rig  # as used, after any correction of drift
    settings: Settings
    figures: Figures
    evidence: Mapping[str, Array]  # numeric arrays that the method hands on to `densify`
    later_images: Mapping[str, Array] = field(default_factory=dict)  # by the capture's name


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Everything that a result folder holds."""

    name: str
    image: Array  # (rows, columns, 3) float32
    albedo: Array  # (rows, columns, 3) float32
    albedo_sparse: Array
    shading: Array  # (rows, columns, 3) float32: image = albedo * shading
    uncertainty: Array | None  # (rows, columns) float32, CIEDE2000 at 95 %; not in 'paper'
    status: Array
    points: Points
    rig: Rig
    settings: Settings
    figures: Figures
    inputs: Mapping[str, str] = field(default_factory=dict)  # where the data came from
    patch_spectra: Spectra | None = None  # of a ColorChecker's 24 patches, where one was scored
    group_spectra: GroupSpectra | None = None
    later: tuple[Relit, ...] = ()  # the captures after the first

    def __repr__(self) -> str:
        rows, columns = self.status.shape
        return f"<{self.name!r}: {columns} x {rows}, {trusted(self.status).mean():.0%} trusted>"


def trusted_albedo(result: Result) -> Array:
    """The dense albedo, with NaN where it is not to be trusted."""
    return np.where(trusted(result.status)[..., None], result.albedo, np.float32(np.nan))


def error_bound(result: Result) -> Array:
    """Each pixel's CIEDE2000 bound. The paper's method has none, so its worst check stands in."""
    if result.uncertainty is not None:
        return result.uncertainty
    checks = (result.figures.get(name) for name in ("held_out_ciede2000", "chart_ciede2000"))
    return np.full(result.status.shape, max((float(c) for c in checks if c), default=np.nan))


def each_capture(result: Result) -> list[Result]:
    """The one albedo, with each capture's name, photograph and shading."""
    return [
        replace(result, later=()),
        *(replace(result, later=(), **vars(own)) for own in result.later),
    ]
