"""The messages that LiDAR drivers send, as sweeps. Bags and the fusion node both read them here."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from hsi_lidar_albedo.formats.messages.definitions import LIVOX_PACKAGES
from hsi_lidar_albedo.formats.messages.velodyne import Turns
from hsi_lidar_albedo.formats.points.records import stamp_ns, sweep_from_cloud
from hsi_lidar_albedo.method.lidar_profile import LidarProfile
from hsi_lidar_albedo.method.sweep import Sweep
from hsi_lidar_albedo.timing.pairing import SECOND_NS

CLOUD_TYPE = "sensor_msgs/msg/PointCloud2"
SCAN_TYPE = "velodyne_msgs/msg/VelodyneScan"
LIVOX_TYPES = tuple(f"{package}/msg/CustomMsg" for package in LIVOX_PACKAGES)
LIDAR_TYPES = (CLOUD_TYPE, *LIVOX_TYPES, SCAN_TYPE)
# The profiles whose packets are decoded here, with velodyne_driver's name for each.
VELODYNE_MODELS = {"VLS128": "VLS128", "VLP16": "VLP16", "VLP32C": "32C", "HDL32E": "32E"}
FIRST_DATE_NS = 10**9 * SECOND_NS  # in 2001: a clock that reads less counts from its own start


def time_of(message: Any, received_ns: int) -> int:
    """Its stamp; or when it was received, if it has none or has the sensor's time since boot."""
    stamped_ns = stamp_ns(message.header)
    is_no_date = not stamped_ns or stamped_ns < FIRST_DATE_NS <= received_ns
    return received_ns if is_no_date else stamped_ns


class SweepReader:
    """For the messages of one topic, in order."""

    def __init__(self, message_type: str, profile: LidarProfile | None) -> None:
        self._message_type, self._field = message_type, profile.field if profile else "intensity"
        self._turns = Turns(profile) if message_type == SCAN_TYPE else None

    def add(self, message: Any, received_ns: int) -> Iterator[Sweep]:
        """The sweeps that this message completes."""
        time_ns = time_of(message, received_ns)
        if self._turns:
            yield from self._turns.add_scan(message, time_ns)
        elif self._message_type in LIVOX_TYPES:
            yield _livox_sweep(message, time_ns)
        else:
            yield replace(sweep_from_cloud(message, self._field), stamp_ns=time_ns)

    def finish(self) -> Iterator[Sweep]:
        """What is left when the messages stop."""
        if self._turns:
            yield from self._turns.finish()


def _livox_sweep(message: Any, time_ns: int) -> Sweep:
    """Its `line` is no ring: each laser wanders over the whole view."""
    rows = [(point.x, point.y, point.z, point.reflectivity) for point in message.points]
    points = np.array(rows, np.float32).reshape(-1, 4)
    return Sweep(points[:, :3], points[:, 3], None, time_ns, message.header.frame_id)
