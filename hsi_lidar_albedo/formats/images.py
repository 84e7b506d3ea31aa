"""EXR for linear values, and PNG for pictures and labels."""

import os
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

import numpy as np
import OpenEXR
from PIL import Image

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.errors import InputError, require_at_most
from hsi_lidar_albedo.formats.damage import reading

MAX_PIXELS = 2**26


def write_exr(path: Path | str, image: Array) -> None:
    """Float32: channels R, G, B for (rows, columns, 3), or Y for (rows, columns).

    It is not compressed: noisy floats shrink by little, and take ten times as long.
    """
    pixels = np.ascontiguousarray(image, np.float32)
    header = {"compression": OpenEXR.NO_COMPRESSION, "type": OpenEXR.scanlineimage}
    # Through memory, since OpenEXR drops the error of a disk that fills as it closes a file.
    encoded = BytesIO()
    with OpenEXR.File(header, {"RGB" if pixels.ndim == 3 else "Y": pixels}) as file:
        file.write(encoded)
    Path(path).write_bytes(encoded.getbuffer())


def read_exr(path: Path | str) -> Array:
    """Float32 (rows, columns, 3), with a fourth channel for alpha, or (rows, columns)."""
    Path(path).stat()  # OpenEXR would print its own complaint about a missing file
    with reading(path, RuntimeError, ValueError):
        with OpenEXR.File(os.fsencode(path), header_only=True) as file:
            first, last = file.header()["dataWindow"]
            require_small(path, *(last.astype(np.int64) - first + 1).tolist())
        with OpenEXR.File(os.fsencode(path)) as file:
            layers = {name: layer.pixels for name, layer in file.channels().items()}
    name = next((name for name in ("RGB", "RGBA", "Y") if name in layers), None)
    if name is None and len(layers) != 1:
        raise InputError(f"{path} has the channels {', '.join(layers)}, and no R, G, B")
    return np.asarray(layers[name or next(iter(layers))], np.float32)


def write_png(
    path: Path | str, image: Array, palette: Sequence[Sequence[int]] | Array | None = None
) -> None:
    """8-bit RGB, or 8- or 16-bit grey. With a palette, labels show as colours and stay exact."""
    picture = Image.fromarray(np.ascontiguousarray(image))
    if palette is not None:
        picture.putpalette(np.asarray(palette, np.uint8).tobytes())
    picture.save(path, "PNG", compress_level=1)


def read_png(path: Path | str) -> Array:
    """What `write_png` wrote: of a picture with a palette, the labels."""
    with reading(path), Image.open(path, formats=["PNG"]) as picture:
        require_small(path, *picture.size)
        return np.array(picture)


def require_small(path: Path | str, width: int, height: int) -> None:
    require_at_most(width * height, MAX_PIXELS, "pixels", path)
