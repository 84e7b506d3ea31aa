"""This package's messages from the method's types, and back."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from std_msgs.msg import Header
from visualization_msgs.msg import Marker

from hsi_lidar_albedo import msg
from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.messages.arrays import array_fields, arrays_from_messages
from hsi_lidar_albedo.formats.messages.cube import (
    ARRAYS,
    FORMAT_VERSION,
    cube_from_arrays,
    delivery_id_of,
)
from hsi_lidar_albedo.formats.rig_file import rig_from_dict, rig_to_dict
from hsi_lidar_albedo.method.cube import Cube
from hsi_lidar_albedo.method.result import Fusion, Points, Result
from hsi_lidar_albedo.method.rig import Camera
from hsi_lidar_albedo.nodes.parts.messages import camera_info, key_values, time_message
from hsi_lidar_albedo.report.headline import headline_text
from hsi_lidar_albedo.settings import Settings
from hsi_lidar_albedo.version import VERSION

IMAGES = ("image", "albedo_sparse", "status")
LATER, SOURCE = "later/", "cube/"  # they begin the names of arrays


def cube_message(
    cube: Cube, camera: Camera, header: Any, delivery_id: str, notes: Mapping[str, str]
) -> Any:
    return msg.SpectralCube(
        header=header,
        format_version=FORMAT_VERSION,
        name=cube.name,
        delivery_id=delivery_id,
        exposure_start=time_message(cube.start_ns or 0),
        exposure_end=time_message(cube.end_ns or 0),
        camera_info=camera_info(camera, header),
        arrays=_arrays({name: getattr(cube, name) for name in ARRAYS}),
        notes=key_values(notes),
    )


def fusion_message(
    fusion: Fusion,
    inputs: Mapping[str, str],
    header: Any,
    lidar_frame_id: str,
    source: Cube | None = None,
) -> Any:
    """`source` is the cube for the spectra, where that is not the one with this delivery's id."""
    cube = {f"{SOURCE}{name}": getattr(source, name, None) for name in ARRAYS}
    description = {
        "rig": rig_to_dict(fusion.rig),
        "settings": asdict(fusion.settings),
        "figures": dict(fusion.figures),
        "inputs": dict(inputs),
    }
    return msg.Fusion(
        header=header,
        release=VERSION,
        name=fusion.name,
        delivery_id=inputs["delivery_id"],
        lidar_frame_id=lidar_frame_id,
        description_json=json.dumps(description, default=float),
        images=_arrays({name: getattr(fusion, name) for name in IMAGES})
        + _arrays({LATER + name: image for name, image in fusion.later_images.items()}),
        points=_arrays(vars(fusion.points)),
        evidence=_arrays({**fusion.evidence, **cube}),
    )


def fusion_from_message(message: Any) -> tuple[Fusion, dict[str, str]]:
    """The fusion, and where its data came from."""
    if message.release != VERSION:
        raise InputError(f"the fusion node is release {message.release!r}, and this is {VERSION}")
    description = json.loads(message.description_json)
    images = arrays_from_messages(message.images)
    fusion = Fusion(
        message.name,
        images["image"],
        images["albedo_sparse"],
        images["status"],
        Points(**arrays_from_messages(message.points)),
        rig_from_dict(description["rig"]),
        Settings(**description["settings"]),
        description["figures"],
        arrays_from_messages(message.evidence),
        _beginning(LATER, images),
    )
    return fusion, description["inputs"]


def source_cube(fusion: Fusion) -> Cube | None:
    """The one that came with a fusion's message."""
    arrays = _beginning(SOURCE, fusion.evidence)
    return cube_from_arrays(fusion.name, arrays) if arrays else None


def _beginning(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    return {k.removeprefix(prefix): v for k, v in arrays.items() if k.startswith(prefix)}


def outcome_message(about: Any, detail: str, *, saved: bool = False) -> Any:
    """`about` is a message with a header, a name and a delivery_id."""
    return msg.Outcome(
        header=about.header,
        name=about.name,
        delivery_id=delivery_id_of(about),
        saved=saved,
        detail=detail,
    )


def metrics_message(result: Result, folder: str, header: Any) -> Any:
    numbers = [
        k for k, kind in msg.Metrics.get_fields_and_field_types().items() if kind == "double"
    ]
    return msg.Metrics(
        header=header,
        name=result.name,
        result_folder=folder,
        figures=key_values(result.figures),
        **{name: float(result.figures.get(name, math.nan)) for name in numbers},
    )


def metrics_marker(result: Result, header: Header) -> Any:
    """The headline figures as text, above the middle of the camera's view."""
    marker = Marker(header=header, ns="metrics", type=Marker.TEXT_VIEW_FACING)
    marker.text = "\n".join([result.name, headline_text(result.figures, "\n")])
    marker.pose.position.y, marker.pose.position.z, marker.scale.z = -0.35, 1.0, 0.025
    marker.color.r = marker.color.g = marker.color.b = marker.color.a = 1.0
    return marker


def _arrays(arrays: Mapping[str, Array | float | None]) -> list[Any]:
    known = ((name, values) for name, values in arrays.items() if values is not None)
    return [msg.NumericArray(**array_fields(name, values)) for name, values in known]
