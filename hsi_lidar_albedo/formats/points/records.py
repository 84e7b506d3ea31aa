"""Points with named fields as a `Sweep`: from a PointCloud2 of any layout, or from a file."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.errors import InputError, require_at_most
from hsi_lidar_albedo.formats.points.alpha_prime_repair import with_firings_in_place
from hsi_lidar_albedo.formats.points.dual_returns import strongest_echoes
from hsi_lidar_albedo.method.sweep import Sweep

MAX_POINTS = 50_000_000
FIELD_TYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 8: "f8"}
RING_FIELDS = ("ring", "channel", "laser_id", "laser_number")
# Nebula's codes for the weaker echo of a pulse: first weak, last weak, second, second strongest.
NEBULA_WEAK_RETURNS = (4, 5, 7, 8)


class NoIntensityError(InputError):
    """The cloud has positions, and lacks the field that was asked for."""


def sweep_from_cloud(message: Any, field: str = "intensity") -> Sweep:
    """From rclpy's or rosbags' PointCloud2. The arrays are views of the message where possible."""
    return sweep_from_points(
        cloud_points(message), field, stamp_ns(message.header), message.header.frame_id
    )


def stamp_ns(header: Any) -> int:
    return int(header.stamp.sec) * 10**9 + int(header.stamp.nanosec)


def cloud_points(message: Any) -> Array:
    """A PointCloud2's points as a flat record array."""
    height, width, step = int(message.height), int(message.width), int(message.point_step)
    require_at_most(height * width, MAX_POINTS, "points", "the cloud")
    order = ">" if message.is_bigendian else "<"
    known = {f.name: f for f in message.fields if f.datatype in FIELD_TYPES and f.name != "_"}
    layout = {name: (order + FIELD_TYPES[f.datatype], int(f.offset)) for name, f in known.items()}
    for name, (kind, offset) in layout.items():
        if offset + np.dtype(kind).itemsize > step:
            raise InputError(f"the cloud's field '{name}' ends beyond its {step}-byte points")
    if not 0 < step <= 2**16:
        raise InputError(f"the cloud's points have {step} bytes each; the limits are 1 to 65536")
    kinds, offsets = [kind for kind, _ in layout.values()], [at for _, at in layout.values()]
    dtype = np.dtype({"names": [*layout], "formats": kinds, "offsets": offsets, "itemsize": step})
    if height * width == 0:
        return np.empty(0, dtype)
    data = np.frombuffer(message.data, np.uint8)
    # Some drivers leave row_step at 0, or at the size of the whole cloud.
    row_step = width * step if len(data) == height * width * step else int(message.row_step)
    needed = (height - 1) * max(row_step, width * step) + width * step
    if len(data) < needed or (height > 1 and row_step < width * step):
        raise InputError(
            f"the cloud claims {height} x {width} points of {step} bytes in rows of "
            f"{message.row_step} bytes, but holds {len(data)} bytes"
        )
    return np.ndarray((height, width), dtype, data, 0, (row_step, step)).reshape(-1)


def sweep_from_points(
    points: Array, field: str, stamp_ns: int | None = None, frame_id: str = ""
) -> Sweep:
    """From a flat record array. Of a pulse with two echoes, the stronger is kept."""
    names = {name.lower().removeprefix("scalar_"): name for name in points.dtype.names or ()}
    if not names.keys() >= {"x", "y", "z"}:
        raise InputError(f"the cloud has no fields x, y and z, only {', '.join(names.values())}")
    if field.lower() not in names:
        raise NoIntensityError(
            f"the cloud has no field '{field}', only {', '.join(names.values())}: lidar.field in "
            "the rig file names the one that holds the intensity"
        )
    if "channel" in names and "return_type" in names:
        weak = np.isin(points[names["return_type"]], NEBULA_WEAK_RETURNS)
        points = points[~weak] if weak.any() else points
    ring = next((_native(points[names[name]]) for name in RING_FIELDS if name in names), None)
    if ring is not None and ring.dtype.kind == "f":
        ring = np.nan_to_num(ring, nan=-1).clip(-1, 2**15 - 1).astype(np.int16)
    xyz_m = _side_by_side(*(points[names[axis]] for axis in "xyz"))
    sweep = Sweep(xyz_m, _native(points[names[field.lower()]]), ring, stamp_ns, frame_id)
    return sweep if "return_type" in names else strongest_echoes(with_firings_in_place(sweep))


def as_records(columns: Mapping[str, Array]) -> Array:
    layout = [(name, column.dtype.newbyteorder("<")) for name, column in columns.items()]
    return np.asarray(np.rec.fromarrays(list(columns.values()), dtype=layout))


def cloud_fields(points: Array) -> list[dict[str, Any]]:
    """What each PointField of a record array holds."""
    codes = {kind: code for code, kind in FIELD_TYPES.items()}
    return [
        {"name": name, "offset": offset, "datatype": codes[kind.str[1:]], "count": 1}
        for name, (kind, offset, *_) in (points.dtype.fields or {}).items()
    ]


def _side_by_side(x: Array, y: Array, z: Array) -> Array:
    """(n, 3) float32, without a copy where the three follow one another in memory."""
    start = x.ctypes.data
    adjacent = (y.ctypes.data - start, z.ctypes.data - start) == (4, 8)
    if adjacent and x.dtype == y.dtype == z.dtype == np.float32:
        return as_strided(x, (len(x), 3), (x.strides[0], 4), writeable=False)
    with np.errstate(over="ignore", invalid="ignore"):
        return np.stack([x, y, z], axis=1, dtype=np.float32, casting="unsafe")


def _native(values: Array) -> Array:
    return values.astype(values.dtype.newbyteorder("="), copy=False)
