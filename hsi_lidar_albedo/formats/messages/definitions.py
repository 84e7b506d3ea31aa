"""Decoding a bag's messages, by the definitions that it carries or by the standard ones."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from hsi_lidar_albedo.errors import InputError

LIVOX_PACKAGES = ("livox_ros_driver2", "livox_ros_driver", "livox_interfaces")
LIVOX_DEFINITIONS = {
    "CustomPoint": "uint32 offset_time\nfloat32 x\nfloat32 y\nfloat32 z\n"
    "uint8 reflectivity\nuint8 tag\nuint8 line",
    "CustomMsg": "std_msgs/Header header\nuint64 timebase\nuint32 point_num\n"
    "uint8 lidar_id\nuint8[3] rsvd\nCustomPoint[] points",
}
DRIVER_DEFINITIONS = {
    "velodyne_msgs/msg/VelodynePacket": "builtin_interfaces/Time stamp\nuint8[1206] data",
    "velodyne_msgs/msg/VelodyneScan": "std_msgs/Header header\nVelodynePacket[] packets",
    **{f"{p}/msg/{name}": text for p in LIVOX_PACKAGES for name, text in LIVOX_DEFINITIONS.items()},
}


@dataclass(frozen=True)
class Topic:
    name: str
    message_type: str
    count: int = 0
    definition: str = ""  # in .msg form, where the file has it
    ros1: bool = False


def ros2_name(message_type: str) -> str:
    return message_type if message_type.count("/") != 1 else message_type.replace("/", "/msg/")


def decode(data: bytes, topic: Topic) -> Any:
    store = _store(topic.message_type, topic.definition)
    if topic.message_type not in store.types:
        raise InputError(
            f"there is no definition of {topic.message_type}, the type of {topic.name}"
        )
    deserialize = store.deserialize_ros1 if topic.ros1 else store.deserialize_cdr
    return deserialize(data, topic.message_type)


@lru_cache(maxsize=32)
def _store(message_type: str, definition: str) -> Typestore:
    """Each type is prepared when its first message comes, since most topics are never read."""
    store = get_typestore(Stores.EMPTY if definition else Stores.ROS2_JAZZY)
    for name, text in ({message_type: definition} if definition else DRIVER_DEFINITIONS).items():
        store.register(get_types_from_msg(text, name))
    return store
