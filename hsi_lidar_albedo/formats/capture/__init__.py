"""A capture folder, or any ENVI cube, as an upright `Cube` with its references."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.capture import metadata, references
from hsi_lidar_albedo.formats.capture.envi import open_envi
from hsi_lidar_albedo.formats.capture.files import CaptureFiles, find_capture, split_role
from hsi_lidar_albedo.formats.capture.stored_cube import StoredCube, matching_bands
from hsi_lidar_albedo.formats.input_settings import CaptureSettings
from hsi_lidar_albedo.formats.text.tables import SPECTRUM_SUFFIXES
from hsi_lidar_albedo.method.camera.light import balanced
from hsi_lidar_albedo.method.cube import Cube
from hsi_lidar_albedo.settings import Settings
from hsi_lidar_albedo.validation import positive

# In a cube that is said to show only the panel. Along the slit, the lens adds its own fall-off.
MAX_UNEVENNESS_ALONG_SCAN, MAX_UNEVENNESS_ALONG_SLIT = 1.25, 2.0


def read_cube(
    path: Path | str, settings: CaptureSettings | None = None, *, with_white: bool = True
) -> Cube:
    """Read a capture from its folder, its `capture/`, its header or its data file.

    Say `with_white=False` where a panel in the scene is the white reference. The capture's own
    is then left out if it is saturated or pre-defined, instead of being refused.
    """
    return Capture.open(path, settings).cube(with_white)


def missing_from_capture(path: Path | str) -> str:
    """What a folder that is being copied still lacks, or '' once it is whole."""
    try:
        capture = Capture.open(path)
        files = capture.files
        for reference in filter(None, (files.dark, files.white, files.white_dark)):
            open_envi(reference)
    except (InputError, OSError) as error:
        return str(error)
    in_camera_layout = files.scene.parent != files.folder
    raw = in_camera_layout and not files.is_reflectance
    lacks = {
        "its raw cube": files.is_reflectance and (files.folder / "capture").is_dir(),
        "its XML metadata": in_camera_layout and capture.is_iq and not files.metadata,
        "its dark reference": raw and not files.dark,
        "its white reference": raw and capture.is_iq and not files.white,
        "its WHITEDARKREF": raw and capture.white_mode == "custom" and not files.white_dark,
    }
    missing = [what for what, lacking in lacks.items() if lacking]
    return f"{path} lacks {' and '.join(missing)}" if missing else ""


@dataclass(frozen=True, eq=False)
class Capture:
    """The files of a capture, opened and not yet read."""

    files: CaptureFiles
    scene: StoredCube
    keys: dict[str, str]  # of the XML
    settings: CaptureSettings

    @classmethod
    def open(cls, path: Path | str, settings: CaptureSettings | None = None) -> "Capture":
        files = find_capture(path)
        scene, keys = StoredCube.open(files.scene), metadata.read_iq_keys(files.metadata)
        return cls(files, scene, keys, settings or CaptureSettings())

    @property
    def is_iq(self) -> bool:
        return metadata.is_specim_iq(self.scene.header, self.keys)

    @property
    def white_mode(self) -> str:
        return metadata.white_mode(self.keys)

    @property
    def interval_ns(self) -> tuple[int, int] | None:
        return metadata.exposure_interval_ns(self.scene.header, self.keys)

    def upright(self, stored: Array) -> Array:
        rotation = self.settings.rotation
        degrees = (90 if self.is_iq else 0) if rotation == "auto" else int(rotation)
        return np.rot90(stored, -degrees // 90)

    def cube(self, with_white: bool = True) -> Cube:
        scene, settings, saturation = self.scene, self.settings, self.settings.saturation or None
        white: Array | None = None
        if scale := self._reflectance_scale(with_white):
            gain, offset = scene.gain_and_offset()
            dark, white = (np.float32(x / gain).reshape(1, 1, -1) for x in (-offset, scale))
            references.require_fractions(scene, dark, white)
        else:
            saturation = saturation or scene.saturation(twelve_bit=self.is_iq)
            dark = references.read_dark(scene, self.files, settings.dark)
            white = self._other_white(dark) if settings.white else self._own_white(dark, with_white)
        if white is not None:  # the method passes over sensor elements whose white is 0
            white = np.where(np.isfinite(white + dark), white, 0)
        start_ns, end_ns = self.interval_ns or (None, None)
        return Cube(
            self.files.name,
            self.upright(scene.counts),
            scene.wavelength_nm,
            np.ascontiguousarray(self.upright(np.nan_to_num(dark)), np.float32),
            None if white is None else np.ascontiguousarray(self.upright(white), np.float32),
            references.read_panel_reflectance(settings.panel_reflectance, scene.wavelength_nm),
            saturation,
            scene.no_data,
            start_ns,
            end_ns,
            metadata.integration_ms(scene.header, self.keys),
        )

    def _reflectance_scale(self, with_white: bool) -> float | None:
        """The stored value that means 1, for a cube that holds reflectance."""
        header, key = self.scene.header, "reflectance scale factor"
        scale = self.settings.reflectance_scale or None
        if not scale and key in header and not self.files.white:
            scale = positive(header.text(key), f"{header.path}: '{key}'")
        if not scale and self.files.is_reflectance:
            if self.scene.all_values.dtype.kind != "f" and "data gain values" not in header:
                raise InputError(
                    f"{header.path} holds reflectance as whole numbers, with no '{key}': give the "
                    "value that means 1 with --reflectance-scale"
                )
            scale = 1.0
        if scale and self.settings.white:
            raise InputError(f"{header.path} holds reflectance already: leave out --white")
        if with_white and not self.settings.white and self.white_mode == "predefined":
            raise InputError(
                f"{self.files.name} was taken with the camera's pre-defined white, which is not "
                "this scene's light: give a measured one with --white or --white-regions"
            )
        return scale

    def _own_white(self, dark: Array, required: bool) -> Array | None:
        if not self.files.white or self.white_mode == "predefined":
            return None
        try:
            return self._white_from(self, dark)
        except InputError:
            if required:
                raise
            return None

    def _white_from(self, source: "Capture", dark: Array) -> Array:
        """The white reference that `source` recorded, at this capture's exposure."""
        files = source.files
        white = references.reference_like(self.scene, files.white or files.scene)
        white_dark = None if source.white_mode == "simultaneous" else files.white_dark
        if dark_path := white_dark or (files.dark if source is not self else None):
            dark = references.reference_like(self.scene, dark_path).mean_line()
        saturation = self.settings.saturation or white.saturation(twelve_bit=self.is_iq)
        own_shot = source.white_mode != "custom"
        white_ms = metadata.integration_ms(white.header, {})
        if white_ms is None and own_shot:
            white_ms = metadata.integration_ms(source.scene.header, source.keys)
        same_shot = own_shot and source is self
        ratio = references.exposure_ratio(self.scene, self.keys, white_ms, same_shot=same_shot)
        return references.white_above_dark(white, dark, saturation) * ratio

    def _other_white(self, dark: Array) -> Array:
        path, regions = Path(self.settings.white), self.settings.white_capture_regions
        if path.suffix.lower() in SPECTRUM_SUFFIXES:
            above_dark = references.spectrum_at(path, self.scene.wavelength_nm)
            return np.asarray(above_dark / self.scene.gain_and_offset()[0]).reshape(1, 1, -1)
        source = Capture.open(path, replace(self.settings, white="", white_capture_regions=""))
        if source.files.is_reflectance:
            raise InputError(f"{path} holds reflectance: a white reference needs raw counts")
        if regions:
            return self._white_in_regions(source, regions)
        if source.white_mode == "predefined" or not source.files.white:
            _require_only_panel(source, dark)
        return self._white_from(source, dark)

    def _white_in_regions(self, source: "Capture", regions: str) -> Array:
        cube = balanced(source.cube(with_white=False), Settings(white_regions=regions))
        assert cube.white is not None
        bands = matching_bands(cube.wavelength_nm, self.scene, source.files.scene)
        white_ms = metadata.integration_ms(source.scene.header, source.keys)
        ratio = references.exposure_ratio(self.scene, self.keys, white_ms, same_shot=False)
        return np.asarray(cube.white.mean((0, 1), keepdims=True)[..., bands] * ratio)


def _require_only_panel(source: Capture, dark: Array) -> None:
    """Refuse to take the mean of an ordinary scene for white."""
    if split_role(source.files.scene)[0] == "whiteref_":
        return
    brightness = source.scene.counts.mean(2) - dark.mean()
    slit = brightness.mean(0)
    even = _is_even(slit, MAX_UNEVENNESS_ALONG_SLIT)
    if source.files.white or not (even and _is_even(brightness / slit, MAX_UNEVENNESS_ALONG_SCAN)):
        raise InputError(
            f"{source.files.scene} has no measured white reference, and shows more than a white "
            "panel: say where the panel is with --white-capture-regions"
        )


def _is_even(brightness: Array, ratio: float) -> bool:
    low, high = np.percentile(brightness, [1, 99])
    return bool(high < ratio * low)
