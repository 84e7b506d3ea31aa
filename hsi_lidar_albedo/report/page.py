"""Filling the templates. A page needs no other file and no network, and text stays text in it."""

import json
from base64 import b64encode
from collections.abc import Sequence
from io import BytesIO

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.method.colour import srgb_bytes
from hsi_lidar_albedo.method.result import STATUS_NAMES
from hsi_lidar_albedo.report import pictures
from hsi_lidar_albedo.report.headline import headline
from hsi_lidar_albedo.version import VERSION

MAX_SIDE_PX = 640  # a larger image shows every n-th pixel, which bounds the size of a page


def page(template: str, /, **values: object) -> str:
    text = _templates.get_template(template).render(values)
    return text.encode(errors="replace").decode()  # a file's name need not be UTF-8


def source(linear_rgb: Array) -> str:
    """What an <img> needs to carry its own pixels."""
    return _embedded(srgb_bytes(_thinned(linear_rgb)), "jpeg")


def ramp_source(values: Array, limit: float) -> str:
    return _embedded(pictures.ramp_picture(_thinned(values), limit), "jpeg")


def _embedded(rgb8: Array, kind: str) -> str:
    Image.fromarray(rgb8).save(file := BytesIO(), kind, quality=92, subsampling=0, compress_level=1)
    return f"data:image/{kind};base64,{b64encode(file.getvalue()).decode()}"


def _packed(values: Array) -> str:
    """For page.js: half floats, or bytes that index a list of names."""
    with np.errstate(over="ignore"):
        stored = _thinned(values).astype("<f2" if values.dtype.kind == "f" else "u1")
    return b64encode(stored.tobytes()).decode()


def _grid(values: Array, names: Sequence[str] | None) -> dict[str, object]:
    shown = _thinned(values)
    grid = f"{shown.shape[0]} {shown.shape[1]} {_step(values)}"
    listed = names and json.dumps(names)
    return {"data-grid": grid, "data-channels": shown[0, 0].size, "data-names": listed}


def _thinned(image: Array) -> Array:
    return image[:: _step(image), :: _step(image)]


def _step(image: Array) -> int:
    return -(-max(int(side) for side in image.shape[:2]) // MAX_SIDE_PX)


def _cell(value: object) -> object:
    if isinstance(value, float) and abs(value) < 1e4:
        return f"{value:.4g}"
    return "\N{EN DASH}" if value is None else value


_templates = Environment(
    loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)
_templates.globals |= {"VERSION": VERSION, "STATUS_NAMES": STATUS_NAMES, "RAMP": pictures.RAMP}
_templates.globals["UNCERTAINTY_LIMIT"] = pictures.UNCERTAINTY_LIMIT
_templates.globals["ERROR_LIMIT"] = pictures.ERROR_LIMIT
_templates.filters |= {
    "cell": _cell,
    "css": lambda rgb8: "#" + bytes(map(int, rgb8)).hex(),
    "grid": _grid,
    "headline": headline,
    "packed": _packed,
    "ramp_source": ramp_source,
    "source": source,
    "status_key": pictures.status_key,
    "status_source": lambda status: _embedded(pictures.status_picture(_thinned(status)), "png"),
}
