"""Standard messages from arrays, and back."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import KeyValue
from sensor_msgs.msg import CameraInfo, Image, PointCloud2, PointField
from std_msgs.msg import Header

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.messages.arrays import byte_array
from hsi_lidar_albedo.formats.points.records import as_records, cloud_fields
from hsi_lidar_albedo.method.colour import srgb_bytes
from hsi_lidar_albedo.method.result import Points
from hsi_lidar_albedo.method.rig import Camera
from hsi_lidar_albedo.method.sweep import Sweep
from hsi_lidar_albedo.timing.pairing import SECOND_NS

ENCODINGS = {  # the type of a value, and the number of channels
    "mono8": ("u1", 1),
    "rgb8": ("u1", 3),
    "32FC1": ("f4", 1),
    "32FC3": ("f4", 3),
    "64FC3": ("f8", 3),
    "mono16": ("u2", 1),
    **{order + "8": ("u1", len(order)) for order in ("bgr", "rgba", "bgra")},
    **{order + "16": ("u2", len(order)) for order in ("rgb", "bgr", "rgba", "bgra")},
}


def time_message(stamp_ns: int) -> Any:
    seconds, nanoseconds = divmod(stamp_ns, SECOND_NS)
    if not -(2**31) <= seconds < 2**31:
        raise InputError(f"a time {seconds} s from 1970 does not fit in a ROS message")
    return Time(sec=seconds, nanosec=nanoseconds)


def key_values(values: Mapping[str, object]) -> list[Any]:
    return [KeyValue(key=key, value=str(value)) for key, value in values.items()]


def camera_info(camera: Camera, header: Any) -> Any:
    k = np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]], float)
    return CameraInfo(
        header=header,
        width=camera.width,
        height=camera.height,
        distortion_model="plumb_bob",
        d=[float(coefficient) for coefficient in camera.distortion],
        k=k.ravel(),
        r=np.eye(3).ravel(),
        p=np.column_stack([k, np.zeros(3)]).ravel(),
    )


def image_message(pixels: Array, header: Any) -> Any:
    """Bytes become mono8 or rgb8, and real numbers 32FC1 or 32FC3."""
    pixels = np.atleast_3d(pixels if pixels.dtype == np.uint8 else pixels.astype("<f4", copy=False))
    height, width, channels = pixels.shape
    kind = pixels.dtype.str[1:], channels
    return Image(
        header=header,
        height=height,
        width=width,
        encoding=next(name for name, layout in ENCODINGS.items() if layout == kind),
        step=width * channels * pixels.itemsize,
        data=byte_array(pixels),
    )


def image_pixels(message: Any) -> Array:
    """(rows, columns), or (rows, columns, channels) with red first."""
    if message.encoding not in ENCODINGS:
        raise InputError(f"images must be {', '.join(ENCODINGS)}, not {message.encoding!r}")
    kind, channels = ENCODINGS[message.encoding]
    dtype = np.dtype((">" if message.is_bigendian else "<") + kind)
    height, width, pixel_bytes = message.height, message.width, channels * dtype.itemsize
    if not (0 < width * pixel_bytes <= message.step <= len(message.data) // max(height, 1)):
        raise InputError(
            f"the image claims {height} x {width} pixels in rows of {message.step} bytes, "
            f"but holds {len(message.data)} bytes"
        )
    strides = message.step, pixel_bytes, dtype.itemsize
    pixels = np.ndarray((height, width, channels), dtype, message.data, 0, strides).astype(kind)
    if message.encoding.startswith("bgr"):
        pixels[..., :3] = pixels[..., 2::-1]
    return pixels[..., 0] if channels == 1 else pixels


def cloud_message(columns: Mapping[str, Array], header: Any) -> Any:
    """An unorganised cloud with one field for each column."""
    points = as_records(columns)
    return PointCloud2(
        header=header,
        height=1,
        width=len(points),
        fields=[PointField(**field) for field in cloud_fields(points)],
        point_step=points.itemsize,
        row_step=points.nbytes,
        data=byte_array(points),
    )


def sweep_message(sweep: Sweep, field: str) -> Any:
    columns = dict(zip("xyz", sweep.xyz_m.T, strict=True))
    columns[field] = sweep.intensity.astype(np.float32, copy=False)
    if sweep.ring is not None:
        columns["ring"] = sweep.ring.astype(np.int16 if (sweep.ring < 0).any() else np.uint16)
    header = Header(stamp=time_message(sweep.stamp_ns or 0), frame_id=sweep.frame_id)
    return cloud_message(columns, header)


def coloured_cloud(xyz_m: Array, rgb8: Array, header: Any, **more: Array) -> Any:
    """All fields are float32. `rgb` is packed in one, as PCL has it."""
    packed = rgb8.astype(np.uint32) @ np.array([2**16, 2**8, 1], np.uint32)
    columns = dict(zip("xyz", xyz_m.T, strict=True)) | {"rgb": packed.view(np.float32)} | more
    return cloud_message({name: c.astype(np.float32) for name, c in columns.items()}, header)


def points_message(points: Points, header: Any) -> Any:
    """`rgb` is sRGB for viewers. The albedo fields are linear."""
    more = {"reflectance": points.reflectance}
    more |= {f"albedo_{channel}": points.albedo[:, i] for i, channel in enumerate("rgb")}
    more |= {f"normal_{axis}": points.normal[:, i] for i, axis in enumerate("xyz")}
    return coloured_cloud(points.xyz_m, srgb_bytes(points.albedo), header, **more)


def message_class(message_type: str) -> Any:
    """For packages that only some rigs need."""
    package, _, name = message_type.split("/")
    try:
        return getattr(import_module(f"{package}.msg"), name)
    except ImportError:
        raise InputError(f"{name} messages need the ROS package {package}") from None
