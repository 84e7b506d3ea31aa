"""ENVI cubes: a text header beside a file of raw numbers."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.errors import InputError, require_at_most
from hsi_lidar_albedo.formats.capture.envi_header import Header, header_text

MAX_BANDS = 4096
MAX_PIXELS = 2**24
MAX_CUBE_BYTES = 2**34
DATA_SUFFIXES = (".raw", ".dat", ".img", ".bil", ".bip", ".bsq", ".bin", "")
DATA_TYPES = {1: "u1", 2: "i2", 3: "i4", 4: "f4", 5: "f8", 12: "u2", 13: "u4", 14: "i8", 15: "u8"}
STORED_AXES = {"bil": (0, 2, 1), "bip": (0, 1, 2), "bsq": (2, 0, 1)}  # of line, sample, band


@dataclass(frozen=True, eq=False)
class Envi:
    header: Header
    data_path: Path
    values: Array  # (lines, samples, bands): a read-only view of the file, in its byte order


def open_envi(header_path: Path) -> Envi:
    """Check the header against the limits and the data file's size, and map the data."""
    header = Header(header_path)
    shape, dtype = _shape(header), _dtype(header)
    axes = STORED_AXES.get(header.text("interleave").lower())
    if axes is None:
        raise InputError(f"{header_path}: 'interleave' must be BIL, BIP or BSQ")
    for key in ("major frame offsets", "minor frame offsets", "file compression"):
        if header.text(key, "").strip("0, "):
            raise InputError(f"{header_path} has '{key}': export the cube as plain ENVI")
    size = shape[0] * shape[1] * shape[2] * dtype.itemsize
    require_at_most(size, MAX_CUBE_BYTES, "bytes", header_path)
    offset, data_path = header.whole_number("header offset", "0"), _data_file(header_path)
    if offset < 0:
        raise InputError(f"{header_path}: 'header offset' must not be negative")
    _check_size(data_path, offset + size, line_bytes=size // shape[0])
    stored = np.memmap(data_path, dtype, "r", offset, tuple(shape[axis] for axis in axes))
    return Envi(header, data_path, np.asarray(stored).transpose(np.argsort(axes)))


def header_of(path: Path) -> Path | None:
    """The header that goes with a data file, or the header itself."""
    if path.suffix.lower() == ".hdr":
        return path
    return _sibling(path, (f"{path.name}.hdr", f"{path.stem}.hdr"))


def write_envi(
    data_path: Path,
    blocks: Array | Iterable[Array],
    wavelength_nm: Array,
    extra_keys: Mapping[str, object] | None = None,
) -> None:
    """Write (lines, samples, bands), whole or in blocks of lines, as BIL with a header beside."""
    lines = 0
    with data_path.open("wb") as file:
        for block in [blocks] if isinstance(blocks, np.ndarray) else blocks:
            stored = np.ascontiguousarray(block.transpose(0, 2, 1), block.dtype.newbyteorder("<"))
            file.write(stored.data)
            lines += len(block)
    codes = {name: code for code, name in DATA_TYPES.items()}
    keys = {
        "samples": block.shape[1],
        "lines": lines,
        "bands": block.shape[2],
        "header offset": 0,
        "file type": "ENVI Standard",
        "data type": codes[block.dtype.str[1:]],
        "interleave": "bil",
        "byte order": 0,
        **(extra_keys or {}),
        "wavelength units": "Nanometers",
        "wavelength": wavelength_nm,
    }
    data_path.with_suffix(".hdr").write_text(header_text(keys), encoding="utf-8")


def _shape(header: Header) -> tuple[int, int, int]:
    lines, samples, bands = (header.whole_number(key) for key in ("lines", "samples", "bands"))
    if min(lines, samples, bands) < 1 or bands > MAX_BANDS or lines * samples > MAX_PIXELS:
        raise InputError(
            f"{header.path} claims {lines} lines, {samples} samples and {bands} bands; the limits "
            f"are 1 to {MAX_PIXELS} pixels and 1 to {MAX_BANDS} bands"
        )
    return lines, samples, bands


def _dtype(header: Header) -> np.dtype[np.generic]:
    code, order = header.whole_number("data type"), header.whole_number("byte order", "0")
    if code not in DATA_TYPES:
        raise InputError(f"{header.path}: 'data type = {code}' is not a type of real numbers")
    if order not in (0, 1):
        raise InputError(f"{header.path}: 'byte order' must be 0 or 1, not {order}")
    return np.dtype("<>"[order] + DATA_TYPES[code])


def _data_file(header_path: Path) -> Path:
    found = _sibling(header_path, [header_path.stem + suffix for suffix in DATA_SUFFIXES])
    if found is None:
        raise InputError(f"{header_path} has no data file, such as {header_path.stem}.raw")
    return found


def _sibling(path: Path, names: Iterable[str]) -> Path | None:
    """The first of `names` in the same folder, in any case: cards and Windows change it."""
    present = {entry.name.lower(): entry for entry in path.parent.iterdir()}
    found = (present.get(name.lower()) for name in names)
    return next((entry for entry in found if entry and entry.is_file()), None)


def _check_size(data_path: Path, expected: int, line_bytes: int) -> None:
    size = data_path.stat().st_size
    if size < expected:
        raise InputError(
            f"{data_path} is truncated: {expected - size} bytes are missing "
            f"(it has {size} of {expected})"
        )
    if size >= expected + line_bytes:
        raise InputError(
            f"{data_path} has {size} bytes, but its header describes {expected}: check the "
            "header's lines, samples, bands and data type"
        )
