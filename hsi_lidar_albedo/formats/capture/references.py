"""The dark and white references of a raw cube, and the white panel's own reflectance."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.capture.envi import header_of
from hsi_lidar_albedo.formats.capture.files import CaptureFiles
from hsi_lidar_albedo.formats.capture.metadata import integration_ms
from hsi_lidar_albedo.formats.capture.stored_cube import StoredCube
from hsi_lidar_albedo.formats.text.tables import read_spectrum
from hsi_lidar_albedo.validation import number

MAX_CLIPPED_SHARE = 0.01  # of a white reference's samples in one band: room for hot pixels
MAX_TYPICAL_REFLECTANCE = 2.0  # of a whole scene, which may be better lit than its white
MAX_WAVELENGTH_GAP_NM = 10.0  # that a spectrum's end may be carried over


def read_dark(scene: StoredCube, files: CaptureFiles, given: str) -> Array:
    """(1, samples or 1, bands), in the stored orientation."""
    if given and Path(given).is_file():
        return reference_like(scene, Path(given)).mean_line()
    level = 0.0
    if given:
        level = number(given, "dark, which names no file,")
    elif files.dark:
        return reference_like(scene, files.dark).mean_line()
    elif scene.all_values.dtype.kind != "f" or files.white:
        raise InputError(
            f"{files.scene} has no dark reference (DARKREF_{files.name}.hdr) beside it: give one "
            "with --dark, or --dark 0 if it is subtracted, or --reflectance-scale for reflectance"
        )
    gain, offset = scene.gain_and_offset()
    return np.asarray((level - offset) / gain, np.float32).reshape(1, 1, -1)


def white_above_dark(white: StoredCube, dark: Array, saturation: float | None) -> Array:
    """The mean line of a white reference, at its own exposure."""
    if saturation is not None:
        clipped = sum(((line >= saturation) & white.measured(line)).sum(0) for line in white.counts)
        share = np.asarray(clipped) / (white.counts.shape[0] * white.counts.shape[1])
        if (bands_nm := white.wavelength_nm[share > MAX_CLIPPED_SHARE]).size:
            raise InputError(
                f"the white reference {white.header.path} is saturated from {bands_nm[0]:.0f} to "
                f"{bands_nm[-1]:.0f} nm: record it again with a shorter integration time"
            )
    return np.asarray(white.mean_line() - dark)


def exposure_ratio(
    scene: StoredCube, keys: Mapping[str, str], white_ms: float | None, *, same_shot: bool
) -> float:
    """What brings a white reference to the scene's exposure."""
    scene_ms = integration_ms(scene.header, keys)
    if scene_ms and white_ms:
        return scene_ms / white_ms
    if same_shot or not (scene_ms or white_ms):
        return 1.0
    raise InputError(
        f"{scene.header.path} and its white reference were exposed apart, and only one of their "
        "headers gives the integration time: add 'tint' to the other"
    )


def reference_like(scene: StoredCube, path: Path) -> StoredCube:
    """A reference file, with the scene's choice and order of bands."""
    header_path = header_of(path)
    if header_path is None:
        raise InputError(f"{path} is not an ENVI file: there is no {path.stem}.hdr beside it")
    reference = StoredCube.open(header_path, like=scene)
    samples, scene_samples = reference.all_values.shape[1], scene.all_values.shape[1]
    if samples not in (1, scene_samples):
        raise InputError(
            f"{path} has {samples} samples in a line and {scene.header.path.name} has "
            f"{scene_samples}: they are not from one camera at one binning"
        )
    if not np.allclose(reference.gain_and_offset(), scene.gain_and_offset(), atol=0):
        raise InputError(
            f"{path} and {scene.header.path.name} differ in their 'data gain values' or 'data "
            "offset values': export both in the same units"
        )
    return reference


def spectrum_at(path: Path, wavelength_nm: Array) -> Array:
    """A CSV spectrum at a cube's bands."""
    known_nm, values = read_spectrum(path)
    if (
        max(known_nm[0] - wavelength_nm[0], wavelength_nm[-1] - known_nm[-1])
        > MAX_WAVELENGTH_GAP_NM
    ):
        raise InputError(
            f"{path} covers {known_nm[0]:.0f} to {known_nm[-1]:.0f} nm, but the cube needs "
            f"{wavelength_nm[0]:.0f} to {wavelength_nm[-1]:.0f} nm"
        )
    return np.asarray(np.interp(wavelength_nm, known_nm, values), np.float32)


def read_panel_reflectance(given: str, wavelength_nm: Array) -> Array | float:
    """A fraction or a percentage: no reference panel is darker than 1.5 %."""
    values: Array | float
    if Path(given).is_file():
        values = spectrum_at(Path(given), wavelength_nm)
    else:
        values = number(given.rstrip("% "), "panel_reflectance, which names no file,")
    if np.median(values) > 1.5:
        values = values / 100
    if np.min(values) <= 0 or np.max(values) > 1.1:
        raise InputError(f"the panel's reflectance ({given}) must lie between 0 and 1, or 100 %")
    return values


def require_fractions(scene: StoredCube, dark: Array, white: Array) -> None:
    """Refuse a cube of reflectance in percent, or at another scale, that does not say so."""
    some = scene.counts[:: 1 + len(scene.counts) // 4, :: 1 + scene.counts.shape[1] // 64]
    values = ((some - dark) / white)[scene.measured(some)]
    if values.size and (typical := np.median(values)) > MAX_TYPICAL_REFLECTANCE:
        raise InputError(
            f"{scene.header.path} would have a typical reflectance of {typical:.3g}: give the "
            "value that means 1, such as 100 for percent, with --reflectance-scale"
        )
