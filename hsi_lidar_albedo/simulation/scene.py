"""Everything that a simulation depends on. The noise levels are assumptions, not measurements."""

from dataclasses import dataclass
from typing import Literal

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.method.rig import Rig
from hsi_lidar_albedo.simulation.shapes import Shape, Vector


@dataclass(frozen=True, eq=False)
class Lamp:
    """A small source. The sun is one that stands far away."""

    spectrum: Array  # on `spectra.GRID_NM`, at any scale
    position_m: Vector
    strength: float = 1.0  # mean irradiance over the visible bands, face on at the scene's focus
    radius_m: float = 0.03  # softens shadows
    added: bool = False  # after the camera's aperture was set


@dataclass(frozen=True, eq=False)
class Ambient:
    """Light from every open direction: the sky, or the rest of a room."""

    spectrum: Array
    strength: float


@dataclass(frozen=True)
class Imager:
    """The camera's sensor, after the SPECIM IQ."""

    bands: int = 204
    exposure_ms: float = 20.0  # of one line; at 20 the white panel peaks at 3000 counts
    white_mode: Literal["simultaneous", "custom"] = "simultaneous"
    counts_per_electron: float = 0.15
    read_noise_counts: float = 3.5  # as a real Specim FX10 shows; its shot noise is lower
    ideal: bool = False  # no noise and no rounding
    wavelength_offset_nm: float = 0.0  # by which the stated wavelengths are too high
    blur_px: float = 0.0  # a Gaussian's deviation in the green; twice that at 1000 nm
    glare: float = 0.0  # the share of the light that the lens spreads over the picture


@dataclass(frozen=True)
class Scanner:
    """How the LiDAR really behaves. The rig's profile does not know its errors."""

    sweeps: int = 10  # at 10 Hz, from the start of the capture
    full_circle: bool = False  # else only a sector round the camera's view is recorded
    gain: float = 1.0  # these four multiply or add to the profile's own
    response_exponent: float = 1.0
    extra_range_exponent: float = 0.0
    extra_incidence_exponent: float = 0.0
    ring_gain_sd: float = 0.04
    ring_range_sd_m: float = 0.0  # a fixed offset in each ring
    intensity_sd: float = 0.03  # relative
    range_sd_m: float = 0.015
    glow: float = 0.0  # the lasers' light in their own band, over the white panel's there
    beam_rad: float = 0.003  # full divergence
    ideal: bool = False  # no ring gains, noise, footprint or rounding


@dataclass(frozen=True, eq=False)
class Scene:
    name: str
    rig: Rig  # the true camera and pose, and the LiDAR's data sheet
    shapes: tuple[Shape, ...]
    lamps: tuple[Lamp, ...]  # the first is the main light
    ambient: Ambient
    focus_m: Vector  # where the white reference is taken, facing the main light
    interreflection: bool = False  # one bounce of the main light
    imager: Imager = Imager()
    scanner: Scanner = Scanner()
    seed: int = 0  # of the noise
    start_ns: int = 1_767_268_800 * 10**9  # 2026-01-01 12:00 UTC; the IQ keeps whole seconds
