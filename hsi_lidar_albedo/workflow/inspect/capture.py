"""What a capture is, and whether its exposure and light are good enough to measure with."""

from pathlib import Path

import numpy as np

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.capture import Capture
from hsi_lidar_albedo.formats.capture.envi import open_envi
from hsi_lidar_albedo.formats.capture.files import find_capture
from hsi_lidar_albedo.formats.capture.metadata import integration_ms
from hsi_lidar_albedo.formats.input_settings import CaptureSettings
from hsi_lidar_albedo.method.camera.light import balanced, laser_band_signal, require_laser_light
from hsi_lidar_albedo.method.cube import Cube
from hsi_lidar_albedo.method.lidar_profile import PROFILES
from hsi_lidar_albedo.method.rig import Rig
from hsi_lidar_albedo.settings import Settings
from hsi_lidar_albedo.workflow.inspect.findings import Findings

MAX_SATURATED_PERCENT = 5.0
MIN_EXPOSURE_PERCENT = 10.0


def inspect_capture(
    path: Path, rig: Rig | None, settings: Settings, capture_settings: CaptureSettings
) -> Findings:
    """A cube that cannot be opened is refused. One that cannot be measured with is described."""
    files = find_capture(path)
    stored = open_envi(files.scene).values
    found = Findings(
        {"kind": "cube", "name": files.name, "shape": stored.shape, "type": stored.dtype.name}
    )
    for reference in filter(None, (files.dark, files.white, files.white_dark)):
        open_envi(reference)
    with found.noting_problems():
        capture = Capture.open(path, capture_settings)
        _describe(capture, found)
        cube = capture.cube(with_white=not settings.white_regions)
        _check_exposure(capture, cube, found)
        laser_nm = (rig.lidar if rig else PROFILES["VLS128"]).wavelength_nm
        cube = balanced(cube, settings)
        found.facts |= {"laser_nm": laser_nm, "laser_band_snr": laser_band_signal(cube, laser_nm)}
        require_laser_light(cube, laser_nm)
        if rig and cube.shape[:2] != (rig.camera.height, rig.camera.width):
            raise InputError(f"the rig file is for {rig.camera.width} x {rig.camera.height} pixels")
    return found


def _describe(capture: Capture, found: Findings) -> None:
    scene = capture.scene
    found.facts |= {
        "shape": capture.upright(scene.all_values).shape,
        "bad_bands": scene.all_values.shape[2] - len(scene.wavelength_nm) or None,
        "wavelength_nm": scene.wavelength_nm[[0, -1]].tolist(),
        "camera": scene.header.text("sensor type", "") or None,
        "integration_ms": integration_ms(scene.header, capture.keys),
        "white_mode": capture.white_mode or None,
    }
    found.add_times(capture.interval_ns)


def _check_exposure(capture: Capture, cube: Cube, found: Findings) -> None:
    """Levels are shares of the range from the dark level to saturation."""
    if cube.saturation is None:
        return
    peak = np.fmax.reduce(cube.counts, axis=2)
    peak = peak[capture.scene.measured(peak)]
    if not peak.size:
        raise InputError("the cube has no valid pixels")
    dark = float(np.nanmedian(cube.dark))
    exposure = 100 * (float(np.percentile(peak, 99)) - dark) / max(cube.saturation - dark, 1)
    saturated = 100 * float(np.mean(peak >= cube.saturation))
    found.facts |= {"exposure_percent": min(exposure, 100.0), "saturated_percent": saturated}
    if saturated > MAX_SATURATED_PERCENT:
        found.problems.append(f"{saturated:.0f} % of the pixels are saturated: expose for less")
    if exposure < MIN_EXPOSURE_PERCENT:
        found.problems.append(f"the cube uses {exposure:.0f} % of its range: expose for longer")
