"""Other tools' calibrations. Each replaces the parts of a rig that it holds."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.bags.bag import Bag, bag_files
from hsi_lidar_albedo.formats.messages.transforms import Tree, add_transforms, camera_from_lidar_in
from hsi_lidar_albedo.formats.rig_file import rig_from_dict, rig_to_dict
from hsi_lidar_albedo.formats.text.plain import read_text
from hsi_lidar_albedo.formats.text.yaml_file import read_yaml
from hsi_lidar_albedo.method.rig import Pose, Rig
from hsi_lidar_albedo.validation import Number, suggestion, validated

PINHOLE_MODELS = ("plumb_bob", "rational_polynomial", "radtan", "none")
LIDAR_FRAME = r"velodyne|lidar|livox|hesai|pandar|os_sensor"


def import_calibration(path: Path, rig: Rig, camera: str = "", lidar_frame: str = "") -> Rig:
    """`camera` names one of Kalibr's cameras, or the camera's optical frame in a bag."""
    if path.name == "metadata.yaml":
        path = path.parent
    if path.is_dir() or bag_files(path):
        return replace(rig, camera_from_lidar=_from_tf_static(path, camera, lidar_frame))
    if path.suffix.lower() == ".json":
        return _from_calib_json(path, rig)
    content = read_yaml(path)
    if "camera_matrix" in content:
        return _from_ros_camera(content, rig, str(path))
    if cameras := [key for key in content if re.fullmatch(r"cam\d+", str(key))]:
        if not camera and len(cameras) > 1:
            raise InputError(f"{path} has {', '.join(cameras)}: choose one with --camera")
        if camera and camera not in cameras:
            raise InputError(f"{path} has no camera {camera!r}; {suggestion(camera, cameras)}")
        name = camera or cameras[0]
        return _from_kalibr(content[name], rig, f"{path}: {name}")
    raise InputError(
        f"{path} is not a ROS camera file (camera_matrix), a Kalibr chain (cam0), a calib.json "
        "or a bag"
    )


def _from_tf_static(path: Path, camera_frame: str, lidar_frame: str) -> Pose:
    """A frame may be left out where only one has a fitting name."""
    tree: Tree = {}
    with Bag(path) as bag:
        for recorded in bag.messages(
            [t for t in bag.topics if t.rpartition("/")[2] == "tf_static"]
        ):
            add_transforms(tree, recorded.message)
    if not tree:
        raise InputError(f"{path} has no transforms on /tf_static")
    frames = sorted({*tree, *(parent for parent, _ in tree.values())})
    camera = _chosen(frames, camera_frame, "optical", "--camera")
    lidar = _chosen(frames, lidar_frame, LIDAR_FRAME, "--lidar-frame")
    return camera_from_lidar_in(tree, camera, lidar)


def _chosen(frames: list[str], given: str, pattern: str, option: str) -> str:
    if given := given.lstrip("/"):
        if given not in frames:
            raise InputError(f"/tf_static has no frame {given!r}; {suggestion(given, frames)}")
        return given
    fitting = [frame for frame in frames if re.search(pattern, frame, re.IGNORECASE)]
    if len(fitting) != 1:
        raise InputError(f"choose a frame with {option}: /tf_static has {', '.join(frames)}")
    return fitting[0]


def _from_ros_camera(content: dict[str, Any], rig: Rig, where: str) -> Rig:
    """The cube is not rectified, so the camera matrix applies and the projection does not."""
    fx, skew, cx, _, fy, cy, *_ = _numbers(content, where, "camera_matrix.data", 9)
    if skew:
        raise InputError(f"{where}: camera_matrix has a skew, or is stored column by column")
    size = [_entry(content, where, key) for key in ("image_width", "image_height")]
    distortion = _numbers(content, where, "distortion_coefficients.data")
    model = content.get("distortion_model", "plumb_bob")
    return _with_camera(rig, where, (*size, fx, fy, cx, cy), model, distortion)


def _from_kalibr(content: object, rig: Rig, where: str) -> Rig:
    if (projection := _entry(content, where, "camera_model")) != "pinhole":
        raise InputError(f"{where}: camera_model is {projection!r}; only pinhole is supported")
    pinhole = _numbers(content, where, "resolution", 2) + _numbers(content, where, "intrinsics", 4)
    model = _entry(content, where, "distortion_model")
    distortion = () if model == "none" else _numbers(content, where, "distortion_coeffs")
    return _with_camera(rig, where, pinhole, model, distortion)


def _from_calib_json(path: Path, rig: Rig) -> Rig:
    """direct_visual_lidar_calibration's result. It has no image size, so the rig's stays."""
    where = str(path)
    try:
        content = validated(dict, json.loads(read_text(path)), where)
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None
    if "T_lidar_camera" not in validated(dict, content.get("results") or {}, f"{where}: results"):
        raise InputError(
            f"{path} has no results.T_lidar_camera, and its init_ entries are only guesses: run "
            "that tool's calibrate step first"
        )
    pinhole = (rig.camera.width, rig.camera.height, *_numbers(content, where, "camera.intrinsics"))
    distortion = _numbers(content, where, "camera.distortion_coeffs")
    rig = _with_camera(
        rig, where, pinhole, _entry(content, where, "camera.camera_model"), distortion
    )
    values = _numbers(content, where, "results.T_lidar_camera", 7)
    pose = {"translation": values[:3], "rotation_xyzw": values[3:]}
    rig = rig_from_dict(rig_to_dict(rig) | {"camera_from_lidar": pose}, where)
    # That tool's transform takes the camera's points into the LiDAR's frame.
    return replace(rig, camera_from_lidar=rig.camera_from_lidar.inverse())


def _with_camera(
    rig: Rig, where: str, pinhole: tuple[Any, ...], model: object, distortion: tuple[float, ...]
) -> Rig:
    """`pinhole` is width, height, fx, fy, cx, cy."""
    if model not in PINHOLE_MODELS or any(distortion[5:]):
        raise InputError(
            f"{where}: the lens model {model!r} does not fit in k1, k2, p1, p2, k3: calibrate with "
            "plumb_bob or radtan"
        )
    if len(pinhole) != 6:
        raise InputError(f"{where}: the intrinsics must be fx, fy, cx, cy")
    values = dict(zip(("width", "height", "fx", "fy", "cx", "cy"), pinhole, strict=True))
    values["distortion"] = (*distortion, 0, 0, 0, 0, 0)[:5]
    rig = rig_from_dict(rig_to_dict(rig) | {"camera": values}, where)
    camera = rig.camera
    if max(abs(camera.cx / camera.width - 0.5), abs(camera.cy / camera.height - 0.5)) > 0.2:
        raise InputError(
            f"{where}: the principal point {camera.cx:.0f}, {camera.cy:.0f} is far from the middle "
            f"of a {camera.width} x {camera.height} image: it is another camera, or another size"
        )
    return rig


def _entry(content: Any, where: str, dotted_key: str) -> Any:
    for key in dotted_key.split("."):
        if not isinstance(content, dict) or key not in content:
            raise InputError(f"{where} lacks {dotted_key}")
        content = content[key]
    return content


def _numbers(content: object, where: str, key: str, count: int | None = None) -> tuple[float, ...]:
    kind = Annotated[list[Number], Field(min_length=count, max_length=count)]
    return tuple(validated(kind, _entry(content, where, key), f"{where}: {key}"))
