"""Nodes as child processes, where there is no `ros2 launch`: for the demo, tests and benchmarks."""

import json
import os
import secrets
import signal
import subprocess
import sys
from collections.abc import Sequence
from typing import Self

EXIT_WAIT_S = 30


def keep_discovery_local() -> None:
    """Call before any node starts. By default DDS announces itself to the whole network."""
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ["ROS_DOMAIN_ID"] = str(1 + secrets.randbelow(100))
    os.environ.pop("ROS_STATIC_PEERS", None)


class Graph:
    """Use it in a `with` block. Its namespace is its own, so two graphs never hear each other."""

    def __init__(self) -> None:
        self.namespace = f"/rig_{secrets.token_hex(4)}"
        self.processes: dict[str, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop(*self.processes)

    def start(self, node: str, *, wrapper: Sequence[str] = (), **parameters: object) -> None:
        """`wrapper` is a command that runs the node, such as `ip netns exec NAME`."""
        command = [*wrapper, sys.executable, "-m", "hsi_lidar_albedo.nodes", node, "--ros-args"]
        command += ["--disable-external-lib-logs", "-r", f"__ns:={self.namespace}"]
        for name, value in parameters.items():
            command += ["-p", f"{name}:={json.dumps(value, default=str, ensure_ascii=False)}"]
        self.processes[node] = subprocess.Popen(command)

    def stop(self, *nodes: str, by: signal.Signals = signal.SIGINT) -> list[int]:
        """Gives their exit codes."""
        processes = [self.processes.pop(node) for node in nodes]
        for process in processes:
            process.send_signal(by)
        for process in processes:
            try:
                process.wait(EXIT_WAIT_S)
            except subprocess.TimeoutExpired:
                process.kill()
        return [process.wait() for process in processes]

    def ended(self) -> list[str]:
        """Nodes that have exited without being stopped."""
        return [node for node, process in self.processes.items() if process.poll() is not None]
