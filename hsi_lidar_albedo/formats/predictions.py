"""Albedo that another method wrote, and masks: PNG, JPEG, TIFF, EXR and NPY."""

from os import PathLike
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageOps, TiffImagePlugin

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.errors import InputError, naming
from hsi_lidar_albedo.evaluation.decoding import channels_last, decode
from hsi_lidar_albedo.formats.damage import reading
from hsi_lidar_albedo.formats.images import read_exr, require_small

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".exr", ".npy")
BIG_TIFF = b"+"


def states_encoding(path: Path) -> bool:
    """Only EXR does: it is linear. Methods write any encoding into the others, tagged or not."""
    return path.suffix.lower() == ".exr"


def read_prediction(path: Any, encoding: str | None = None) -> Array:
    """Linear float32 (rows, columns, 3) at its own size, from a file or from anything array-like.

    An array of floats is linear unless `encoding` says otherwise.
    """
    is_file = isinstance(path, str | PathLike)
    pixels, name = _read_pixels(path), path if is_file else "the array"
    if not (encoding or (states_encoding(Path(path)) if is_file else pixels.dtype.kind == "f")):
        raise InputError(unknown_encoding(name))
    with naming(name):
        return decode(pixels, (encoding or "linear").lower())


def unknown_encoding(path: object) -> str:
    return (
        f"{path} does not say how its values are encoded, and a guess would give a wrong score: "
        "add --encoding linear, srgb, gamma2.2 or log"
    )


def read_mask(source: Any, shape: tuple[int, ...]) -> Array:
    """True where the file or array is lighter than half of its lightest value."""
    pixels = _read_pixels(source).astype(np.float32)
    if pixels.shape[:2] != shape[:2]:
        name = f"the mask {source}" if isinstance(source, str | PathLike) else "the mask"
        raise InputError(f"{name} must have the truth's {shape[1]} x {shape[0]} pixels")
    pixels = np.nan_to_num(np.atleast_3d(pixels))
    has_alpha = pixels.shape[2] in (2, 4)
    level = pixels[..., :-1].max(axis=2) * pixels[..., -1] if has_alpha else pixels.max(axis=2)
    return np.asarray(level > max(0, level.max() / 2))


def _read_pixels(source: Any) -> Array:
    if isinstance(source, Image.Image) and source.palette:
        source = source.convert("RGB")
    if not isinstance(source, str | PathLike):
        return channels_last(np.asarray(source))
    path, suffix = Path(source), Path(source).suffix.lower()
    if suffix not in IMAGE_SUFFIXES:
        raise InputError(f"{path} is not one of {', '.join(IMAGE_SUFFIXES)}")
    path.stat()
    with reading(path, cv2.error):
        if suffix == ".exr":
            return read_exr(path)
        if suffix == ".npy":
            return _read_npy(path)
        return _read_tiff(path) if suffix.startswith(".tif") else _read_picture(path)


def _read_npy(path: Path) -> Array:
    with naming(path):
        pixels = channels_last(np.asarray(np.load(path, mmap_mode="r")))
    require_small(path, pixels.shape[1], pixels.shape[0])
    return np.array(pixels)


def _read_picture(path: Path) -> Array:
    with Image.open(path) as picture:
        require_small(path, *picture.size)
        if picture.format != "PNG":
            return np.array((ImageOps.exif_transpose(picture) or picture).convert("RGB"))
        picture.verify()
    return _read_with_opencv(path)  # Pillow would cut 16-bit colour to 8 bits


def _read_tiff(path: Path) -> Array:
    """OpenCV multiplies 8-bit colour by alpha and scrambles deeper planes, without a word."""
    with path.open("rb") as file:
        start = file.read(16)
        tags = TiffImagePlugin.ImageFileDirectory_v2(start if start[2:3] == BIG_TIFF else start[:8])
        file.seek(tags.next)
        tags.load(file)
        # Pillow reads a tag's values only when they are asked for.
        require_small(path, tags[TiffImagePlugin.IMAGEWIDTH], tags[TiffImagePlugin.IMAGELENGTH])
        bits = tags.get(TiffImagePlugin.BITSPERSAMPLE) or (1,)
        in_planes = len(bits) > 1 and tags.get(TiffImagePlugin.PLANAR_CONFIGURATION) == 2
    if tags.next or (in_planes and bits[0] > 8):
        raise InputError(f"{path} holds several pages or planes: save it with channels last")
    return _read_with_opencv(path) if bits[0] > 8 else _read_picture(path)


def _read_with_opencv(path: Path) -> Array:
    pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise InputError(f"{path} is not whole, or is of a kind that OpenCV cannot read")
    return pixels if pixels.ndim == 2 else pixels[..., [2, 1, 0, 3][: pixels.shape[2]]]
