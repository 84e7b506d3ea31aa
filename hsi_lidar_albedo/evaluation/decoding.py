"""From the pixels that a method wrote to linear RGB at the truth's size."""

import cv2
import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.evaluation.metrics import ENCODINGS
from hsi_lidar_albedo.method.colour import srgb_decode
from hsi_lidar_albedo.validation import one_of

MAX_STRETCH = 1.1  # networks round each side to a multiple of up to 64 pixels
MAX_MEDIAN_CODE = 2.0


def channels_last(stored: Array) -> Array:
    """Networks give (1, 3, rows, columns) as often as (rows, columns, 3)."""
    pixels = np.squeeze(stored) if stored.ndim > 3 else stored
    if pixels.ndim == 3 and pixels.shape[0] <= 4 < pixels.shape[2]:
        pixels = np.moveaxis(pixels, 0, -1)
    if pixels.ndim not in (2, 3) or not pixels.size or np.atleast_3d(pixels).shape[2] > 4:
        raise InputError(f"the shape {stored.shape} is not one image, in grey or RGB")
    return pixels


def decode(pixels: Array, encoding: str) -> Array:
    """Float32 (rows, columns, 3), from grey or RGB. Alpha is dropped: it cannot hide a pixel."""
    encoding = one_of(ENCODINGS, encoding, "the encoding")
    pixels = np.atleast_3d(channels_last(pixels))
    pixels = pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., [0, 0, 0]]
    if pixels.dtype.kind == "u" and pixels.dtype.itemsize <= 2:
        if encoding == "log":
            raise InputError("log albedo is negative, so it cannot be in unsigned integers")
        codes = np.linspace(0, 1, 256**pixels.dtype.itemsize, dtype=np.float32)
        return np.take(_linear(codes, encoding), pixels)
    if pixels.dtype.kind != "f":
        raise InputError(f"white is not defined for {pixels.dtype}: use uint8, uint16 or floats")
    if encoding in ("srgb", "gamma2.2") and (pixels > MAX_MEDIAN_CODE).mean() > 0.5:
        raise InputError(f"{encoding} floats run from 0 to 1, but most of these are above 2")
    with np.errstate(over="ignore"):
        return _linear(np.ascontiguousarray(pixels, np.float32), encoding)


def fit_size(rgb: Array, shape: tuple[int, ...]) -> Array:
    """Resample in linear light. A pixel that draws on a missing one is missing."""
    (rows, columns), (true_rows, true_columns) = rgb.shape[:2], shape[:2]
    if (rows, columns) == (true_rows, true_columns):
        return rgb
    if abs(np.log(columns * true_rows / (rows * true_columns))) > np.log(MAX_STRETCH):
        raise InputError(
            f"{columns} x {rows} pixels are not in proportion to the truth's {true_columns} x "
            f"{true_rows}: undo any crop, padding or turn, or stretch it back if that is right"
        )
    way = cv2.INTER_AREA if rows > true_rows else cv2.INTER_LINEAR
    return cv2.resize(rgb, (true_columns, true_rows), interpolation=way)


def _linear(values: Array, encoding: str) -> Array:
    if encoding == "srgb":
        return srgb_decode(values)
    if encoding == "gamma2.2":
        return np.asarray(np.copysign(np.abs(values) ** np.float32(2.2), values))
    return np.exp(values) if encoding == "log" else values
