"""`NumericArray` messages, from rclpy or from a bag."""

import array
import math
import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.errors import InputError

NUMERIC_TYPE = re.compile(r"[<>|](b1|[iu][1248]|f[248])")


def byte_array(values: Array) -> "array.array[int]":
    """The one type that rclpy takes for a `uint8[]` without checking each element."""
    data = array.array("B")
    data.frombytes(np.ascontiguousarray(values).reshape(-1).view(np.uint8).data)
    return data


def array_fields(name: str, values: Any) -> dict[str, Any]:
    """The fields of a message. The bytes keep their order, so a turned cube is copied straight."""
    values = np.asarray(values)
    flips: Any = (*(slice(None, None, -1 if stride < 0 else 1) for stride in values.strides), ...)
    order = np.argsort([-abs(stride) for stride in values.strides], kind="stable")
    stored = np.require(values[flips].transpose(order), requirements="C")
    view = stored.transpose(np.argsort(order))[flips]
    return {
        "name": name,
        "dtype": values.dtype.str,
        "shape": list(view.shape),
        "strides": list(view.strides),
        "offset": view.ctypes.data - stored.ctypes.data if view.size else 0,
        "data": byte_array(stored),
    }


def arrays_from_messages(messages: Iterable[Any]) -> dict[str, Array]:
    return {message.name: _array(message) for message in messages}


def _array(message: Any) -> Array:
    """A view of the message, where its bytes are aligned and in this machine's order."""
    if not NUMERIC_TYPE.fullmatch(message.dtype):
        raise InputError(f"the array '{message.name}' has type {message.dtype!r}, not a number's")
    dtype, data = np.dtype(message.dtype), np.frombuffer(message.data, np.uint8)
    shape, strides = ([int(n) for n in numbers] for numbers in (message.shape, message.strides))
    claim = f"the array '{message.name}' claims {shape} values of {dtype.itemsize} bytes"
    if math.prod(shape) * dtype.itemsize != len(data):
        raise InputError(f"{claim}, but holds {len(data)} bytes")
    if data.ctypes.data % dtype.itemsize:
        data = data.copy()
    try:
        values = np.ndarray(shape, dtype, data, int(message.offset), strides)
    except (ValueError, TypeError, OverflowError) as error:
        raise InputError(f"{claim}, with strides {strides} that do not fit them") from error
    return values.astype(dtype.newbyteorder("="), copy=False)
