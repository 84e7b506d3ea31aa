"""The vertices of a PLY file, as a record array."""

from pathlib import Path
from typing import BinaryIO

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.errors import InputError, require_at_most
from hsi_lidar_albedo.formats.points.records import MAX_POINTS

TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2"}
TYPES |= {"int": "i4", "uint": "u4", "float": "f4", "double": "f8"}
BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
MAX_HEADER_LINES = 1000


def write_ply(path: Path, vertices: Array) -> None:
    names = {code: name for name, code in TYPES.items()}
    fields = [(name, vertices.dtype[name].str[1:]) for name in vertices.dtype.names or ()]
    lines = ["ply", "format binary_little_endian 1.0", f"element vertex {len(vertices)}"]
    lines += [f"property {names[code]} {name}" for name, code in fields]
    packed = vertices.astype([(name, "<" + code) for name, code in fields], copy=False)
    path.write_bytes("\n".join([*lines, "end_header\n"]).encode() + packed.tobytes())


def read_ply(path: Path) -> Array:
    with path.open("rb") as file:
        try:
            encoding, count, dtype = _read_header(file)
        except (ValueError, TypeError, LookupError) as error:
            raise InputError(f"{path} is not a PLY point cloud: {error}") from None
        require_at_most(count, MAX_POINTS, "points", path)
        left = path.stat().st_size - file.tell()
        missing = (
            count * (2 * len(dtype.names or ()) if encoding == "ascii" else dtype.itemsize) - left
        )
        if missing > (encoding == "ascii"):
            raise InputError(f"{path} is truncated: at least {missing} bytes are missing")
        if encoding != "ascii" or count == 0:
            return np.frombuffer(file.read(count * dtype.itemsize), dtype)
        try:
            vertices = np.loadtxt(file, dtype, max_rows=count, ndmin=1)
        except ValueError as error:
            raise InputError(f"{path}: {error}") from None
    if len(vertices) < count:
        raise InputError(f"{path} is truncated: it has {len(vertices)} of {count} points")
    return vertices


def _read_header(file: BinaryIO) -> tuple[str, int, np.dtype[np.void]]:
    lines: list[list[str]] = []
    while lines[-1:] != [["end_header"]]:
        if len(lines) > MAX_HEADER_LINES:
            raise ValueError("its header does not end")
        lines.append(file.readline(4096).decode(errors="replace").split())
    if lines[0] != ["ply"]:
        raise ValueError("its first line is not 'ply'")
    encoding = [words[1] for words in lines if words[:1] == ["format"]][0]  # noqa: RUF015
    layout = [words for words in lines if words[:1] in (["element"], ["property"], ["end_header"])]
    if layout[0][:2] != ["element", "vertex"] or int(layout[0][2]) < 0:
        raise ValueError("it does not start with its vertices")
    end = next(i for i, words in enumerate(layout) if i and words[0] != "property")
    fields = [
        (name, np.dtype(BYTE_ORDERS[encoding] + np.dtype(TYPES.get(kind, kind)).str[1:]))
        for _, kind, name in layout[1:end]
    ]
    if not fields or any(kind.kind not in "iuf" for _, kind in fields):
        raise ValueError("its vertices are not plain numbers")
    return encoding, int(layout[0][2]), np.dtype(fields)
