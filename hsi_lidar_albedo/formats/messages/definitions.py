"""Decoding a bag's messages, by the definitions that it carries or by the standard ones."""

from collections.abc import Mapping
from typing import Any

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.bags.storage import Topic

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


class MessageTypes:
    """Each type is prepared when its first message comes, since most topics are never read."""

    def __init__(self, definitions: Mapping[str, str]) -> None:
        self._definitions = {**DRIVER_DEFINITIONS, **definitions}
        self._stores: dict[str, Typestore] = {}

    def decode(self, data: bytes, topic: Topic, ros1: bool) -> Any:
        if topic.name not in self._stores:
            self._stores[topic.name] = self._store(topic)
        store = self._stores[topic.name]
        return (store.deserialize_ros1 if ros1 else store.deserialize_cdr)(data, topic.message_type)

    def _store(self, topic: Topic) -> Typestore:
        if topic.definition:
            store = get_typestore(Stores.EMPTY)
            store.register(get_types_from_msg(topic.definition, topic.message_type))
            return store
        store = get_typestore(Stores.ROS2_JAZZY)
        for name, text in self._definitions.items():
            store.register(get_types_from_msg(text, name))
        if topic.message_type not in store.types:
            raise InputError(
                f"the bag has no definition of {topic.message_type}, the type of {topic.name}"
            )
        return store
