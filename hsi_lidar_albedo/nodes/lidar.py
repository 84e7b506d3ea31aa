"""The LiDAR node: plays any source that the command line reads, as a driver would."""

from collections.abc import Iterator
from dataclasses import replace

from rclpy.qos import QoSProfile
from sensor_msgs.msg import PointCloud2

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.lidar import read_sweeps
from hsi_lidar_albedo.formats.rig_file import read_rig
from hsi_lidar_albedo.method.sweep import Sweep
from hsi_lidar_albedo.nodes.parts.base import OK, AlbedoNode, Status, required_path
from hsi_lidar_albedo.nodes.parts.messages import sweep_message
from hsi_lidar_albedo.nodes.parts.parameters import Parameters
from hsi_lidar_albedo.settings import declared, setting
from hsi_lidar_albedo.timing.pairing import SECOND_NS
from hsi_lidar_albedo.validation import Number, Text

USUAL_PERIOD_NS = SECOND_NS // 10


@declared
class LidarSettings:
    source: Text = setting("", "A bag, a pcap file, or point cloud files. Required.")
    source_topic: Text = setting("", "The topic to play, from a bag that has several.")
    rig: Text = setting("", "A rig file, for a LiDAR whose model or field the source leaves open.")
    rate: Number = setting(1.0, "Speed of playing; 1 is as recorded.", (0.001, 1000.0))
    loop: bool = setting(False, "Start again at the end.")
    restamp: bool = setting(False, "Stamp sweeps with this node's clock, not the recorded time.")
    frame_id: Text = setting("velodyne", "The frame of sweeps whose source names none.")


class LidarNode(AlbedoNode):
    def __init__(self) -> None:
        super().__init__("lidar")
        settings = self._settings = Parameters(self, LidarSettings, fixed=True).value
        self._source = required_path(settings.source, "source")
        self._profile = read_rig(required_path(settings.rig, "rig")).lidar if settings.rig else None
        self._sweeps = self._read()
        self._next: Sweep | None = next(self._sweeps)
        self._sent, self._due_ns = 0, 0
        self._clouds = self.output(PointCloud2, "velodyne_points", QoSProfile(depth=30))
        self._timer = self.create_timer(USUAL_PERIOD_NS / SECOND_NS, self._play)

    def status(self) -> Status:
        state = "playing" if self._sent else "waiting for a subscriber"
        return OK, "finished" if self._next is None else state, {"sweeps": self._sent}

    def _read(self) -> Iterator[Sweep]:
        while True:
            sweep = None
            for sweep in read_sweeps(
                self._source, self._profile, self._settings.source_topic or None
            ):
                yield sweep
            if sweep is None:
                raise InputError(f"{self._source} holds no sweeps")
            if not self._settings.loop:
                return

    def _play(self) -> None:
        if self._next is None or not (self._sent or self._clouds.get_subscription_count()):
            return
        sweep, self._next = self._next, None
        with self.reporting(str(self._source)):
            self._send(sweep)
            self._next = next(self._sweeps, None)
        if self._next is None:
            self._timer.cancel()
            return
        step_ns = (self._next.stamp_ns or 0) - (sweep.stamp_ns or 0)
        self._schedule(min(step_ns, SECOND_NS) if step_ns > 0 else USUAL_PERIOD_NS)

    def _send(self, sweep: Sweep) -> None:
        if self._settings.restamp or sweep.stamp_ns is None:
            sweep = replace(sweep, stamp_ns=self.get_clock().now().nanoseconds)
        sweep = replace(sweep, frame_id=sweep.frame_id or self._settings.frame_id)
        field = self._profile.field if self._profile else "intensity"
        self._clouds.publish(sweep_message(sweep, field))
        self._sent += 1

    def _schedule(self, step_ns: int) -> None:
        """Count from when the last sweep was due, so that reading time does not slow the play."""
        now_ns, step_ns = self.get_clock().now().nanoseconds, round(step_ns / self._settings.rate)
        self._due_ns = min(max(self._due_ns + step_ns, now_ns), now_ns + step_ns)
        self._timer.timer_period_ns = max(self._due_ns - now_ns, 1)
        self._timer.reset()
