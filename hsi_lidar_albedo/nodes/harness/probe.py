"""A node that listens to a graph from a script: for the demo, replays, tests and benchmarks."""

import time
from collections.abc import Callable
from typing import Any, Self, TypeVar

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor

from hsi_lidar_albedo.msg import Outcome
from hsi_lidar_albedo.nodes.parts.base import latched, own_statuses

Value = TypeVar("Value")
PATIENCE_S = 300.0


class Probe:
    """Use it in a `with` block. Messages arrive only during `wait`."""

    def __init__(self, namespace: str) -> None:
        self._context, self._namespace = rclpy.Context(), namespace
        self._context.init(args=["--ros-args", "--disable-external-lib-logs"])
        self.node = rclpy.create_node("probe", namespace=namespace, context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self.statuses: dict[str, Any] = {}  # the latest of each: 'fusion', 'fusion: cube', ...
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._take_statuses, 50)
        self.outcomes = self.listen(Outcome, "outcome", latched(100))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.try_shutdown()

    def listen(self, message_type: type, topic: str, qos: Any = None) -> list[Any]:
        """A list that grows with each message."""
        heard: list[Any] = []
        self.node.create_subscription(message_type, topic, heard.append, qos or latched(10))
        return heard

    def wait(self, condition: Callable[[], Value], timeout_s: float = PATIENCE_S) -> Value:
        deadline_s = time.monotonic() + timeout_s
        while not (value := condition()):
            if time.monotonic() > deadline_s:
                said = "; ".join(f"{name}: {s.message}" for name, s in self.statuses.items())
                raise TimeoutError(f"nothing came of {timeout_s:.0f} s. The nodes say: {said}")
            self._executor.spin_once(timeout_sec=0.02)
        return value

    def call(self, service_type: Any, name: str, /, **fields: Any) -> Any:
        client = self.node.create_client(service_type, name)
        self.wait(client.service_is_ready)
        response = client.call_async(service_type.Request(**fields))
        self.wait(response.done)
        self.node.destroy_client(client)
        return response.result()

    def figures(self, node: str) -> dict[str, str]:
        return {v.key: v.value for v in getattr(self.statuses.get(node), "values", ())}

    def says(self, name: str) -> str:
        return str(getattr(self.statuses.get(name), "message", ""))

    def _take_statuses(self, message: Any) -> None:
        fresh = own_statuses(message, self._namespace)
        for name in [name for name in self.statuses if name.partition(": ")[0] in fresh]:
            del self.statuses[name]  # a problem that its node no longer reports is over
        self.statuses |= fresh
