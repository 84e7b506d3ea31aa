"""Topics for viewers, which cost nothing while nobody looks."""

from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.event_handler import PublisherEventCallbacks
from sensor_msgs.msg import Image

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.method.colour import srgb_bytes
from hsi_lidar_albedo.nodes.parts.base import AlbedoNode
from hsi_lidar_albedo.nodes.parts.messages import image_message


class OnDemand:
    """A latched topic whose message is made only once someone listens."""

    def __init__(self, node: AlbedoNode, message_type: type, topic: str) -> None:
        events = PublisherEventCallbacks(matched=lambda _: self._serve())
        self._node, self._open = node, partial(node.output, message_type, topic, events=events)
        self._publisher, self._holds_one = self._open(), False
        self._make: Callable[[], Any] | None = None

    def offer(self, make: Callable[[], Any]) -> None:
        """Replace the last message. Any thread may call this."""
        self._node.soon(partial(self._replace, make))

    def _replace(self, make: Callable[[], Any]) -> None:
        self._make = make
        self._serve()
        if self._make is not None and self._holds_one:  # or a later listener would get the old one
            self._node.destroy_publisher(self._publisher)
            self._publisher, self._holds_one = self._open(), False

    def _serve(self) -> None:
        if self._make and self._publisher.get_subscription_count():
            make, self._make, self._holds_one = self._make, None, True
            with self._node.reporting(self._publisher.topic_name, for_s=10):
                self._publisher.publish(make())


class Layer:
    """An image, latched as numbers on `topic`, and as an rgb8 picture on `topic`_preview."""

    def __init__(
        self, node: AlbedoNode, topic: str, picture: Callable[[Array], Array] = srgb_bytes
    ) -> None:
        self._values = node.output(Image, topic)
        self._preview, self._picture = OnDemand(node, Image, f"{topic}_preview"), picture

    def publish(self, values: Array, header: Any) -> None:
        self._values.publish(image_message(values, header))
        self._preview.offer(lambda: image_message(self._picture(values), header))
