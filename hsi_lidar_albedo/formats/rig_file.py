"""`rig.yaml`: the camera, the LiDAR and the pose between them."""

import math
import re
import reprlib
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.atomic import whole_file
from hsi_lidar_albedo.formats.text.yaml_file import read_yaml, yaml_text
from hsi_lidar_albedo.method.lidar_profile import PROFILES, LidarProfile
from hsi_lidar_albedo.method.rig import Camera, Pose, Rig
from hsi_lidar_albedo.validation import Number, check_version, validated

FORMAT_VERSION = 1
MODEL_ALIASES = {"ALPHAPRIME": "VLS128", "PUCK": "VLP16", "32C": "VLP32C", "32E": "HDL32E"}


class _RigFile(BaseModel, extra="forbid"):
    camera: Camera
    lidar: LidarProfile
    camera_from_lidar: Pose
    wavelength_offset_nm: Annotated[Number, Field(ge=-20, le=20)] | None = None
    format_version: object = 1


def read_rig(path: Path | str | Rig) -> Rig:
    """A rig that is already read is passed on."""
    return path if isinstance(path, Rig) else rig_from_dict(read_yaml(path), str(path))


def write_rig(rig: Rig, path: Path | str, replace: bool = False) -> None:
    with whole_file(path, replace) as draft:
        draft.write_text(yaml_text(rig_to_dict(rig)), encoding="utf-8")


def rig_to_dict(rig: Rig, *, whole: bool = False) -> dict[str, Any]:
    """Plain values. Of the LiDAR, only what differs from its profile, unless `whole` is set."""
    profile = asdict(PROFILES[rig.lidar.model])
    lidar = {key: v for key, v in asdict(rig.lidar).items() if whole or v != profile[key]}
    offset_nm = rig.wavelength_offset_nm
    return {
        "format_version": FORMAT_VERSION,
        "camera": _plain(asdict(rig.camera)),
        "lidar": _plain({"model": rig.lidar.model, **lidar}),
        "camera_from_lidar": _plain(asdict(rig.camera_from_lidar)),
    } | ({} if offset_nm is None else {"wavelength_offset_nm": float(offset_nm)})


def rig_from_dict(content: Mapping[str, Any], where: str = "the rig") -> Rig:
    check_version(content.get("format_version", 1), FORMAT_VERSION, where)
    sections = {key: _without_blank_lists(section) for key, section in content.items()}
    lidar = sections.get("lidar")
    if isinstance(lidar := {"model": lidar} if isinstance(lidar, str) else lidar, dict):
        profile = lidar_profile(lidar.get("model"), f"{where}: lidar.model")
        sections["lidar"] = asdict(profile) | lidar | {"model": profile.model}
    stored: _RigFile = validated(_RigFile, sections, where)
    pose, where = stored.camera_from_lidar, f"{where}: camera_from_lidar"
    if abs((length := math.hypot(*pose.rotation_xyzw)) - 1) > 0.02:
        raise InputError(
            f"{where}.rotation_xyzw must be a quaternion of length 1, not {length:.3g}"
        )
    if math.hypot(*pose.translation) > 10:
        raise InputError(f"{where}.translation puts the sensors over 10 m apart: give it in metres")
    camera = replace(stored.camera, distortion=(*stored.camera.distortion, 0.0)[:5])
    return Rig(camera, stored.lidar, pose, stored.wavelength_offset_nm)


def lidar_profile(model: object, where: str = "the LiDAR model") -> LidarProfile:
    """The profile of a model, however its name is spelled: `VLS-128`, `vls128`, `Alpha Prime`."""

    def bare(name: str) -> str:
        return re.sub(r"[\s_-]", "", name).upper()

    typed = model if isinstance(model, str) else reprlib.repr(model)
    name = ({bare(name): name for name in PROFILES} | MODEL_ALIASES).get(bare(typed))
    if name is None:
        raise InputError(f"{where} must be one of {', '.join(PROFILES)}, not {typed!r}")
    return PROFILES[name]


def _without_blank_lists(section: Any) -> Any:
    if not isinstance(section, dict):
        return section
    return {k: v for k, v in section.items() if v or k not in ("distortion", "ring_gains")}


def _plain(section: dict[str, Any]) -> dict[str, Any]:
    """Lists for tuples, and Python's numbers for NumPy's."""
    return {key: np.asarray(value).tolist() for key, value in section.items()}
