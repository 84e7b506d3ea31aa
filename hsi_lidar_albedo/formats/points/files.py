"""Files that hold one cloud: PCD, PLY, LAS, LAZ and KITTI's `.bin`."""

import math
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.errors import InputError, require_at_most
from hsi_lidar_albedo.formats.damage import reading
from hsi_lidar_albedo.formats.points.ply import read_ply
from hsi_lidar_albedo.formats.points.records import MAX_POINTS, as_records
from hsi_lidar_albedo.validation import number

MAX_POINT_BYTES = 1024


def read_points(path: Path) -> Array:
    """A flat record array with the file's own field names."""
    with reading(path):
        return POINT_READERS[path.suffix.lower()](path)


def _read_pcd(path: Path) -> Array:
    from pypcd4.pypcd4 import PointCloud

    with path.open("rb") as file:
        head = file.read(8192).decode(errors="replace")

    def stated(key: str) -> list[float]:
        line = re.search(rf"^{key}[ \t]+(.*)", head, re.MULTILINE)
        return [number(word, f"{path}: {key}") for word in line[1].split()] if line else []

    count = int(max([*stated("POINTS"), math.prod(stated("WIDTH") + stated("HEIGHT"))]))
    require_at_most(count, MAX_POINTS, "points", path)
    require_at_most(int(sum(stated("COUNT"))), MAX_POINT_BYTES, "values for each point", path)
    if np.round(stated("VIEWPOINT"), 6).tolist() not in ([], [0, 0, 0, 1, 0, 0, 0]):
        raise InputError(
            f"{path} has a VIEWPOINT away from the origin, so its points may not be in the "
            "sensor's frame: save them as the sensor gave them"
        )
    try:
        points = np.atleast_1d(PointCloud.from_path(path).pc_data)
    except ValueError as error:
        raise InputError(f"{path} is truncated, or is not a PCD file: {error}") from None
    if len(points) < count:
        raise InputError(f"{path} is truncated: it has {len(points)} of {count} points")
    return points


def _read_las(path: Path) -> Array:
    import laspy

    # The parallel decoder ends the whole process on a damaged file.
    with laspy.open(path, laz_backend=laspy.LazBackend.Lazrs, read_evlrs=False) as reader:
        count = reader.header.point_count
        require_at_most(count, MAX_POINTS, "points", path)
        if reader.header.are_points_compressed:
            _check_laz_chunks(path, reader.header.offset_to_point_data, count)
        cloud = reader.read()
    if len(cloud.points) < count:
        raise InputError(f"{path} is truncated: it has {len(cloud.points)} of {count} points")
    names = ["x", "y", "z", "intensity", *cloud.point_format.extra_dimension_names]
    columns = {name: np.asarray(cloud[name]) for name in names}
    columns = {name: column for name, column in columns.items() if column.ndim == 1}
    return np.asarray(as_records(columns)[np.asarray(cloud.return_number) <= 1])


def _check_laz_chunks(path: Path, data_start: int, point_count: int) -> None:
    """The decoder allocates for the chunks that the file claims, and aborts if it cannot."""
    with path.open("rb") as file:
        file.seek(data_start)
        if (table_start := int.from_bytes(file.read(8), "little", signed=True)) > 0:
            file.seek(table_start + 4)
            if int.from_bytes(file.read(4), "little") > point_count + 1:
                raise InputError(f"{path} is damaged: it claims more chunks than points")


def _read_kitti(path: Path) -> Array:
    """Float32 x, y, z and intensity, with no header. nuScenes' `.pcd.bin` adds the ring."""
    names = ["x", "y", "z", "intensity", "ring"][: 5 if path.name.endswith(".pcd.bin") else 4]
    count, extra = divmod(path.stat().st_size, 4 * len(names))
    require_at_most(count, MAX_POINTS, "points", path)
    points = np.fromfile(path, [(name, "<f4") for name in names])
    if extra or (points["intensity"] < 0).any():
        raise InputError(f"{path} is not a whole list of float32 {', '.join(names)}")
    return points


POINT_READERS: dict[str, Callable[[Path], Array]] = {
    ".pcd": _read_pcd,
    ".ply": read_ply,
    ".las": _read_las,
    ".laz": _read_las,
    ".bin": _read_kitti,
}
