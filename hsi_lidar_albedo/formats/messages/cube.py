"""The `SpectralCube` message, from rclpy or from a bag."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.errors import InputError, naming
from hsi_lidar_albedo.formats.messages.arrays import arrays_from_messages
from hsi_lidar_albedo.formats.points.records import stamp_ns
from hsi_lidar_albedo.method.cube import Cube
from hsi_lidar_albedo.timing.pairing import SECOND_NS
from hsi_lidar_albedo.validation import check_version

CUBE_TYPE = "hsi_lidar_albedo/msg/SpectralCube"
FORMAT_VERSION = 1
ARRAYS = (
    "counts",
    "wavelength_nm",
    "dark",
    "white",
    "panel_reflectance",
    "saturation",
    "no_data",
    "integration_ms",
)


def cube_from_message(message: Any) -> Cube:
    """The counts are a view of the message."""
    check_version(int(message.format_version), FORMAT_VERSION, f"the cube {message.name}")
    with naming(f"the cube {message.name} is malformed"):
        return _cube(message)


def delivery_id_of(message: Any) -> str:
    """Another program's cubes may leave the field empty."""
    return str(message.delivery_id or f"{message.name}@{stamp_ns(message.header)}")


def cube_notes(message: Any) -> dict[str, str]:
    return {note.key: note.value for note in message.notes}


def result_names(cube_name: str) -> Iterator[str]:
    """Folder names for a cube's results, first choice first. None of them can leave its parent."""
    plain = re.sub(r"[/\\\x00-\x1f]", "_", cube_name).lstrip(". ")
    name = plain.encode()[:200].decode(errors="ignore") or "capture"
    yield name
    yield from (f"{name}-{number}" for number in count(2))


def _cube(message: Any) -> Cube:
    cube = cube_from_arrays(message.name, arrays_from_messages(message.arrays))
    start_ns, end_ns = (
        int(time.sec) * SECOND_NS + int(time.nanosec)
        for time in (message.exposure_start, message.exposure_end)
    )
    if end_ns < start_ns:
        raise InputError("its exposure ends before it starts")
    return replace(cube, start_ns=start_ns, end_ns=end_ns) if end_ns else cube


def cube_from_arrays(name: str, arrays: dict[str, Array]) -> Cube:
    if missing := [key for key in ARRAYS[:3] if key not in arrays]:
        raise InputError(f"it has no {' and no '.join(missing)}")
    counts, wavelength_nm = arrays["counts"], arrays["wavelength_nm"]
    if counts.ndim != 3 or not counts.size or wavelength_nm.shape != counts.shape[2:]:
        raise InputError(f"counts of shape {counts.shape} have {wavelength_nm.size} wavelengths")
    if not (np.isfinite(wavelength_nm).all() and (wavelength_nm[1:] > wavelength_nm[:-1]).all()):
        raise InputError("its wavelengths do not ascend")
    counts.flags.writeable = False  # as a mapped file is, so that the same kernels serve both
    panel = arrays.get("panel_reflectance", np.array(1.0))
    if panel.shape not in ((), wavelength_nm.shape) or not (panel > 0).all():
        raise InputError("panel_reflectance must be above 0, for each band or for all")
    return Cube(
        name,
        counts,
        wavelength_nm.astype(np.float64),
        _reference(arrays, "dark"),
        _reference(arrays, "white") if "white" in arrays else None,
        panel.copy() if panel.ndim else float(panel),
        _number(arrays, "saturation"),
        _number(arrays, "no_data"),
        integration_ms=_number(arrays, "integration_ms"),
    )


def _reference(arrays: dict[str, Array], name: str) -> Array:
    shape, whole = arrays[name].shape, arrays["counts"].shape
    if len(shape) != 3 or any(n not in (1, full) for n, full in zip(shape, whole, strict=True)):
        raise InputError(f"{name} of shape {shape} does not fit counts of shape {whole}")
    return np.array(arrays[name], np.float32, order="C")


def _number(arrays: dict[str, Array], name: str) -> float | None:
    if name in arrays and arrays[name].size != 1:
        raise InputError(f"{name} must be one number")
    return float(arrays[name].item()) if name in arrays else None
