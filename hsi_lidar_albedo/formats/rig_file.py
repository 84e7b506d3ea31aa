"""`rig.yaml`: the camera, the LiDAR and the pose between them."""

import math
import re
import reprlib
from collections.abc import Callable, Mapping
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.atomic import whole_file
from hsi_lidar_albedo.formats.text.plain import number, numbers, positive, truth, whole_number
from hsi_lidar_albedo.formats.text.yaml_file import check_keys, read_yaml, yaml_text
from hsi_lidar_albedo.formats.versions import check_version
from hsi_lidar_albedo.method.lidar_profile import PROFILES, LidarProfile
from hsi_lidar_albedo.method.rig import Camera, Pose, Rig

FORMAT_VERSION = 1
MAX_IMAGE_SIDE = 65536
SECTIONS = ("camera", "lidar", "camera_from_lidar")
MODEL_ALIASES = {"ALPHAPRIME": "VLS128", "PUCK": "VLP16", "32C": "VLP32C", "32E": "HDL32E"}


def read_rig(path: Path | str) -> Rig:
    return rig_from_dict(read_yaml(path), str(path))


def write_rig(rig: Rig, path: Path | str, replace: bool = False) -> None:
    with whole_file(path, replace) as draft:
        draft.write_text(yaml_text(rig_to_dict(rig)), encoding="utf-8")


def rig_to_dict(rig: Rig, *, whole: bool = False) -> dict[str, Any]:
    """Plain values. Of the LiDAR, only what differs from its profile, unless `whole` is set."""
    profile = asdict(PROFILES[rig.lidar.model])
    lidar = {key: v for key, v in asdict(rig.lidar).items() if whole or v != profile[key]}
    return {
        "format_version": FORMAT_VERSION,
        "camera": _plain(asdict(rig.camera)),
        "lidar": _plain({"model": rig.lidar.model, **lidar}),
        "camera_from_lidar": _plain(asdict(rig.camera_from_lidar)),
    }


def rig_from_dict(content: Mapping[str, Any], where: str = "the rig") -> Rig:
    check_version(content.get("format_version", 1), FORMAT_VERSION, where)
    check_keys(dict(content), ("format_version", *SECTIONS), where, required=SECTIONS)
    return Rig(
        _camera(content["camera"], f"{where}: camera"),
        _lidar(content["lidar"], f"{where}: lidar"),
        _pose(content["camera_from_lidar"], f"{where}: camera_from_lidar"),
    )


def lidar_profile(model: object, where: str = "the LiDAR model") -> LidarProfile:
    """The profile of a model, however its name is spelled: `VLS-128`, `vls128`, `Alpha Prime`."""

    def bare(name: str) -> str:
        return re.sub(r"[\s_-]", "", name).upper()

    typed = model if isinstance(model, str) else reprlib.repr(model)
    name = ({bare(name): name for name in PROFILES} | MODEL_ALIASES).get(bare(typed))
    if name is None:
        raise InputError(f"{where} must be one of {', '.join(PROFILES)}, not {typed!r}")
    return PROFILES[name]


def _camera(value: object, where: str) -> Camera:
    names = [declared.name for declared in fields(Camera)]
    given = check_keys(value, names, where, required=names[:6])
    width, height = (whole_number(given[key], f"{where}.{key}") for key in ("width", "height"))
    if not (0 < width <= MAX_IMAGE_SIDE and 0 < height <= MAX_IMAGE_SIDE):
        raise InputError(f"{where}: width and height must be from 1 to {MAX_IMAGE_SIDE}")
    fx, fy = (positive(given[key], f"{where}.{key}") for key in ("fx", "fy"))
    cx, cy = (number(given[key], f"{where}.{key}") for key in ("cx", "cy"))
    distortion = numbers(given.get("distortion") or [0] * 5, f"{where}.distortion", (4, 5))
    return Camera(width, height, fx, fy, cx, cy, (*distortion, 0.0)[:5])


def _lidar(value: object, where: str) -> LidarProfile:
    names = [declared.name for declared in fields(LidarProfile)]
    given = check_keys({"model": value} if isinstance(value, str) else value, names, where)
    profile = lidar_profile(given.get("model"), f"{where}.model")
    overrides = {
        key: _LIDAR_VALUES.get(key, _not_negative)(given[key], f"{where}.{key}")
        for key in given
        if key != "model"
    }
    return replace(profile, **overrides)


def _pose(value: object, where: str) -> Pose:
    names = ("translation", "rotation_xyzw")
    given = check_keys(value, names, where, required=names)
    tx, ty, tz = numbers(given["translation"], f"{where}.translation", (3,))
    x, y, z, w = numbers(given["rotation_xyzw"], f"{where}.rotation_xyzw", (4,))
    if abs(math.hypot(x, y, z, w) - 1) > 0.02:
        raise InputError(
            f"{where}.rotation_xyzw must be a quaternion of length 1, "
            f"not {math.hypot(x, y, z, w):.3g}"
        )
    if math.hypot(tx, ty, tz) > 10:
        raise InputError(f"{where}.translation puts the sensors over 10 m apart: give it in metres")
    return Pose((tx, ty, tz), (x, y, z, w))


def _not_negative(value: object, where: str) -> float:
    return 0.0 if number(value, where) == 0 else positive(value, where)


def _positive_or_none(value: object, where: str) -> float | None:
    return None if value is None else positive(value, where)


def _gains(value: object, where: str) -> tuple[float, ...]:
    return tuple(positive(gain, f"each of {where}") for gain in numbers(value or [], where))


def _name(value: object, where: str) -> str:
    if not isinstance(value, str):
        raise InputError(f"{where} must be a name, not {reprlib.repr(value)}")
    return value


def _plain(section: dict[str, Any]) -> dict[str, Any]:
    """Lists for tuples, and Python's numbers for NumPy's."""
    return {key: np.asarray(value).tolist() for key, value in section.items()}


_LIDAR_VALUES: dict[str, Callable[[object, str], Any]] = {
    "wavelength_nm": positive,
    "full_scale": _positive_or_none,
    "retro_above": _positive_or_none,
    "max_intensity": _positive_or_none,
    "field": _name,
    "range_exponent": number,
    "response_exponent": positive,
    "ring_gains": _gains,
    "calibrated": truth,
}
