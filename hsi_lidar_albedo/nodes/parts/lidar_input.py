"""A subscription to any LiDAR driver's clouds or packets, and a count of what arrives."""

import statistics
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.qos_overriding_options import QoSOverridingOptions
from sensor_msgs.msg import PointCloud2

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.messages.definitions import Topic, decode
from hsi_lidar_albedo.formats.messages.lidar import LIDAR_TYPES, SCAN_TYPE, SweepReader
from hsi_lidar_albedo.formats.points.records import stamp_ns
from hsi_lidar_albedo.method.lidar_profile import LidarProfile
from hsi_lidar_albedo.method.sweep import Sweep
from hsi_lidar_albedo.nodes.parts.base import OVERRIDES, QUEUE_POLICIES, AlbedoNode
from hsi_lidar_albedo.nodes.parts.messages import message_class, sweep_message
from hsi_lidar_albedo.timing.pairing import SECOND_NS

CLOUDS, PACKETS = "velodyne_points", "velodyne_packets"
DEPTH = 30  # three seconds, to ride out the arrival of a cube
LONGEST_DROP_NS = 10 * SECOND_NS  # a longer gap is a stop, or a jump of the clock
LONGEST_QUEUE_NS = 3 * SECOND_NS
TICK_S, QUIET_TICKS = 0.25, 3  # after these, the rest of a turn is not coming


class LidarInput:
    """Reliable where the driver allows it, since best effort loses clouds of several megabytes.

    Messages are taken as bytes and decoded as a bag's are, so that both give the same sweeps.
    """

    def __init__(
        self,
        node: AlbedoNode,
        message_type: str,
        profile: LidarProfile,
        receive: Callable[[Sweep], None],
        fail: Callable[[str], None],
    ) -> None:
        self._node, self._profile, self._receive, self._fail = node, profile, receive, fail
        self.received, self.dropped = 0, 0
        self._last_ns, self._delay_ns, self._quiet_ticks = 0, 0, 0
        self._steps_ns: deque[int] = deque(maxlen=21)
        self._arrivals_s: deque[float] = deque(maxlen=200)
        self._topic, self._decoded = CLOUDS, None
        if message_type == SCAN_TYPE:
            self._topic = PACKETS
            self._decoded = node.output(PointCloud2, CLOUDS, QoSProfile(depth=10))
        self._message_type, self._best_effort = message_type, False
        self._subscribe()
        node.every(TICK_S, self._follow_driver)

    @property
    def has_driver(self) -> bool:
        return bool(self._subscription and self._subscription.get_publisher_count())

    @property
    def rate_hz(self) -> float:
        now_s, window_s = time.monotonic(), 3.0
        return sum(now_s - arrival_s < window_s for arrival_s in self._arrivals_s) / window_s

    def _subscribe(self) -> None:
        qos, overrides = QoSProfile(depth=DEPTH), OVERRIDES
        if self._best_effort:
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
            overrides = QoSOverridingOptions(QUEUE_POLICIES)
        self._reader = SweepReader(self._message_type, self._profile)
        self._subscription: Any = self._node.input(
            message_class(self._message_type), self._topic, self._take, qos, overrides, raw=True
        )

    def _take(self, data: bytes) -> None:
        self._quiet_ticks = 0
        with self._noting_faults():
            message = decode(data, Topic(self._topic, self._message_type))
            self._pass_on(self._reader.add(message, self._received_ns(stamp_ns(message.header))))

    def _received_ns(self, stamped_ns: int) -> int:
        """By this node's clock, less any wait in the queue, which the stamps' own steps reveal."""
        delay_ns = self._node.get_clock().now().nanoseconds - stamped_ns
        if not (stamped_ns and 0 <= delay_ns - self._delay_ns < LONGEST_QUEUE_NS):
            self._delay_ns = delay_ns
        return stamped_ns + self._delay_ns

    def _pass_on(self, sweeps: Iterator[Sweep]) -> None:
        for sweep in sweeps:
            self._count(sweep.stamp_ns or 0)
            if self._decoded and self._decoded.get_subscription_count():
                self._decoded.publish(sweep_message(sweep, "intensity"))
            self._receive(sweep)

    @contextmanager
    def _noting_faults(self) -> Iterator[None]:
        with self._node.reporting(self._topic, for_s=10):
            try:
                yield
            except InputError as error:
                self._fail(str(error))
                raise

    def _count(self, stamp_ns: int) -> None:
        """Drops show as gaps in the stamps, wherever between the sensor and here they happened."""
        self.received += 1
        self._arrivals_s.append(time.monotonic())
        step_ns, self._last_ns = stamp_ns - self._last_ns, stamp_ns
        if 0 < step_ns < LONGEST_DROP_NS:
            self._steps_ns.append(step_ns)
            self.dropped += max(round(step_ns / statistics.median_high(self._steps_ns)) - 1, 0)

    def _follow_driver(self) -> None:
        """Take up the driver's type of message and its reliability."""
        with self._noting_faults():
            if self._subscription is None:
                self._subscribe()
            self._quiet_ticks += 1  # not seconds, which pass while this node is stalled too
            if self._quiet_ticks == QUIET_TICKS:
                self._pass_on(self._reader.finish())
        if self._subscription is None:
            return
        offered = self._node.get_publishers_info_by_topic(self._subscription.topic_name)
        drivers = [driver for driver in offered if driver.topic_type in LIDAR_TYPES]
        types = [driver.topic_type for driver in drivers] or [self._message_type]
        best_effort = ReliabilityPolicy.BEST_EFFORT in (d.qos_profile.reliability for d in drivers)
        if self._message_type not in types or best_effort > self._best_effort:
            self._message_type, self._best_effort = types[0], best_effort
            # The next tick subscribes again: until then, the topic still has its old type.
            self._node.destroy_subscription(self._subscription)
            self._subscription = None
            manner = "best effort" if best_effort else "reliable"
            self._node.get_logger().info(f"following the LiDAR's driver: {types[0]}, {manner}")
