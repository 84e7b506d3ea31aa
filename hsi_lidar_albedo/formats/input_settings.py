"""How the inputs are read."""

from pathlib import Path
from typing import Annotated, Any, Literal

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.settings import declared, setting
from hsi_lidar_albedo.timing.pairing import CLOCK_OFFSET_S, Pairing
from hsi_lidar_albedo.validation import AS_TEXT, Number, Text

PATH_SETTINGS = ("white", "dark", "panel_reflectance")


@declared
class CaptureSettings:
    """What a capture's own files leave open."""

    white: Text = setting(
        "",
        "Take the white reference from another capture, an ENVI file of a white panel, or a CSV "
        "of wavelength and the panel's counts above dark at this capture's exposure.",
    )
    white_capture_regions: Text = setting(
        "",
        "Where the panel is in the capture given as 'white', as 'x,y,width,height' in upright "
        "pixels. Without it, that capture's own white reference is used.",
    )
    panel_reflectance: Text = setting(
        "1", "The white panel's own reflectance: a number, or a CSV of wavelength and reflectance."
    )
    dark: Text = setting(
        "", "The dark reference, for a capture without one: an ENVI file, or a number of counts."
    )
    reflectance_scale: Number = setting(
        0.0,
        "For a cube that holds reflectance already and does not say so: the value that means 1.",
        (0.0, 1e10),
    )
    saturation: Number = setting(
        0.0,
        "Counts at or above this are clipped. 0 takes it from the camera's bit depth.",
        (0.0, 1e10),
    )
    rotation: Annotated[Literal["auto", "0", "90", "180", "270"], AS_TEXT] = setting(
        "auto",
        "Degrees clockwise that make the stored cube upright. 'auto' is 90 for a SPECIM IQ, and "
        "0 for other cameras.",
    )

    def __post_init__(self) -> None:
        if self.white_capture_regions and not self.white:
            raise InputError(
                "white_capture_regions needs 'white': for a panel in this scene, use white_regions"
            )

    def paths(self, base: Path = Path()) -> dict[str, Path]:
        """The settings that name a file. A number is not the camera's folder of that number."""
        named = {key: base / getattr(self, key) for key in PATH_SETTINGS}
        return {
            key: path
            for key, path in named.items()
            if path.is_file() or (key == "white" and self.white and path.is_dir())
        }


@declared
class LidarSettings:
    """Which of a recording's sweeps a capture is measured with."""

    topic: Text = setting(
        "", "The LiDAR's topic in a bag, or its address in a pcap, where there are several."
    )
    pairing: Literal["auto", "exposure", "static"] = setting(
        "auto",
        "'exposure' uses the sweeps of the cube's exposure. 'static' uses all sweeps, whatever "
        "their stamps. 'auto' is 'exposure', but takes a short recording whole if the clocks "
        "disagree.",
    )
    clock_offset_s: Number = CLOCK_OFFSET_S

    def as_pairing(self) -> Pairing:
        """In a bag of cubes, 'auto' pairs them as the nodes do by default."""
        modes: Any = {"auto": "live", "exposure": "afterwards", "static": "static"}
        return Pairing(modes[self.pairing], self.clock_offset_s)
