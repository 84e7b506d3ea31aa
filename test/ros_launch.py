"""The launch files, run through the real `ros2` as a user runs them."""

import os
import secrets
import shutil
import signal
import subprocess
from contextlib import contextmanager
from importlib.util import find_spec

import psutil
import pytest

PATIENCE_S = 180


def require_installation():
    """Skip the calling module outside a sourced workspace, as `colcon test` has one."""
    if not (shutil.which("ros2") and find_spec("ament_index_python")):
        pytest.skip("only a ROS installation has ros2 launch", allow_module_level=True)
    from ament_index_python import get_packages_with_prefixes

    if "hsi_lidar_albedo" not in get_packages_with_prefixes():
        pytest.skip("no workspace is sourced", allow_module_level=True)


class Launch:
    def __init__(self, name, folder, arguments):
        self.namespace, self._log = f"/rig_{secrets.token_hex(4)}", folder / f"{name}.log"
        arguments = {"results": "results", "namespace": self.namespace} | arguments
        command = ["ros2", "launch", "hsi_lidar_albedo", f"{name}.launch.py"]
        command += [f"{key}:={value}" for key, value in arguments.items()]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                command,
                cwd=folder,
                env=os.environ | {"ROS_HOME": str(folder), "HOME": str(folder)},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    @property
    def output(self):
        return self._log.read_text()

    def children(self, name=""):
        children = psutil.Process(self.process.pid).children(recursive=True)
        return [child for child in children if child.name().startswith(name)]

    def status(self):
        """Once it has ended by itself."""
        return self.process.wait(PATIENCE_S)

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        return self.status()


@contextmanager
def launch(name, folder, **arguments):
    running = Launch(name, folder, arguments)
    try:
        yield running
    finally:
        running.stop()
        print(running.output)
    assert "Traceback" not in running.output


@contextmanager
def launched_rig(name, folder, **arguments):
    """With a probe. The launch must last until the end, and then stop cleanly."""
    from ros_rig import Rig

    from hsi_lidar_albedo.nodes.harness.probe import Probe

    (folder / "captures").mkdir(exist_ok=True)
    with launch(name, folder, **arguments) as running, Probe(running.namespace) as probe:
        rig = Rig(probe, folder)
        rig.launch = running
        yield rig
        assert running.process.poll() is None
        assert running.stop() == 0
