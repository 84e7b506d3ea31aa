"""The life of a node's process."""

import os
import signal
import sys
import traceback
from importlib import import_module
from typing import NoReturn

from hsi_lidar_albedo.errors import InputError

NODES = ("lidar", "specim", "fusion", "densifier", "evaluator", "screen")


def main(name: str) -> NoReturn:
    # Set before the slow imports, and proof against the second Ctrl-C that `ros2 launch` sends.
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))

    import rclpy
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.signals import SignalHandlerOptions

    from hsi_lidar_albedo.nodes.parts.parameters import refuse_misspelt

    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = getattr(
            import_module(f"hsi_lidar_albedo.nodes.{name}"), f"{name.capitalize()}Node"
        )()
        refuse_misspelt(node)
    except (InputError, OSError) as error:
        rclpy.shutdown()
        raise SystemExit(f"{name}: {error}") from None
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    try:
        while not signals:
            executor.spin_once(timeout_sec=0.2)
    except Exception:
        traceback.print_exc()
        os._exit(os.EX_SOFTWARE)  # not 1, which tells the launch files that a restart is no use
    executor.shutdown()
    node.destroy_node()
    rclpy.shutdown()
    sys.stderr.flush()
    # Work in hand is dropped, not awaited: files appear whole or not at all, and a capture without
    # an outcome is sent again. The fusion node's sweeps stay on disk for its next start.
    os._exit(0)
