#!/usr/bin/env python3
"""An intrinsic image decomposition node to copy. Put your method in `decompose`.

python3 iid_node.py
ros2 run hsi_lidar_albedo evaluator --ros-args -p encoding:=linear
"""

import array
import contextlib

import cv2
import numpy as np
import rclpy
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import Image, PointCloud2

FIELD_TYPES = (None, "i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8")  # by PointField.datatype


def decompose(photograph, lidar_points):
    """Linear RGB in and out. Shading is taken to be the blurred brightness.

    The LiDAR's raw intensity sets the scale. Leave it out for a method that sees only the image.
    """
    shading = cv2.GaussianBlur(photograph.mean(axis=2), (0, 0), photograph.shape[1] / 8)
    albedo = photograph / np.maximum(shading, 1e-3)[..., None]
    typical = 0.3 if lidar_points is None else np.nanmedian(lidar_points["intensity"]) / 100
    return albedo * typical


def points_of(cloud):
    """A record array with the cloud's fields, such as x, y, z and intensity."""
    fields = {field.name: (FIELD_TYPES[field.datatype], field.offset) for field in cloud.fields}
    strides = cloud.row_step, cloud.point_step
    return np.ndarray((cloud.height, cloud.width), fields, cloud.data, 0, strides).ravel()


class IidNode(Node):
    def __init__(self):
        super().__init__("iid")
        self.cloud = None
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.predictions = self.create_publisher(Image, "prediction", latched)
        self.create_subscription(Image, "camera/image", self.on_photograph, latched)
        self.create_subscription(
            PointCloud2, "velodyne_points", self.on_cloud, qos_profile_sensor_data
        )

    def on_cloud(self, cloud):
        self.cloud = cloud

    def on_photograph(self, image):
        photograph = np.frombuffer(image.data, np.float32).reshape(image.height, image.width, 3)
        albedo = decompose(np.nan_to_num(photograph), self.cloud and points_of(self.cloud))
        height, width, _ = albedo.shape
        prediction = Image(height=height, width=width, encoding="32FC3", step=12 * width)
        prediction.header = image.header  # the evaluator finds the truth by this stamp
        prediction.data = array.array("B", albedo.astype(np.float32).tobytes())
        self.predictions.publish(prediction)


if __name__ == "__main__":
    # Python's own signal handling, since rclpy's can miss a signal that comes during a callback.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node = IidNode()
    with contextlib.suppress(KeyboardInterrupt):
        while True:
            rclpy.spin_once(node, timeout_sec=0.2)
