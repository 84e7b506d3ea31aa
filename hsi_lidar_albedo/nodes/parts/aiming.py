"""The fusion node's topics for aiming the rig: the live cloud, and the camera's outline on it."""

import time

from geometry_msgs.msg import Point
from rclpy.qos import QoSProfile
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header
from visualization_msgs.msg import Marker

from hsi_lidar_albedo.method.rig import Camera, Rig
from hsi_lidar_albedo.method.sweep import Sweep
from hsi_lidar_albedo.nodes.parts.base import AlbedoNode
from hsi_lidar_albedo.nodes.parts.messages import coloured_cloud
from hsi_lidar_albedo.report.clouds import aiming_cloud, camera_outline

PERIOD_S = 0.25  # quick enough to aim by


class Aiming:
    """Both are in the camera's frame, so they need no transform from the LiDAR's."""

    def __init__(self, node: AlbedoNode, camera: Camera, camera_frame: str) -> None:
        self._header, self._shown_s = Header(frame_id=camera_frame), 0.0
        self._clouds = node.output(PointCloud2, "screen/live_cloud", QoSProfile(depth=1))
        outline = Marker(header=self._header, ns="camera", type=Marker.LINE_STRIP)
        outline.points = [Point(x=x, y=y, z=z) for x, y, z in camera_outline(camera).tolist()]
        outline.scale.x, outline.color.r, outline.color.g, outline.color.a = 0.002, 1.0, 0.8, 1.0
        node.output(Marker, "screen/camera_outline").publish(outline)

    def show(self, sweep: Sweep, rig: Rig) -> None:
        if time.monotonic() - self._shown_s > PERIOD_S and self._clouds.get_subscription_count():
            self._shown_s = time.monotonic()
            self._clouds.publish(coloured_cloud(*aiming_cloud(sweep, rig), self._header))
