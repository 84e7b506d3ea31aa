"""A simulated rig that runs in real time, for the benchmarks of the node graph."""

import itertools
import re
import shutil
import time
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from rclpy.qos import QoSProfile
from rclpy.serialization import deserialize_message
from rosbags.rosbag2 import Reader
from sensor_msgs.msg import PointCloud2

from hsi_lidar_albedo.formats.capture import read_cube
from hsi_lidar_albedo.formats.points.records import cloud_points
from hsi_lidar_albedo.method.pipeline import warm_up
from hsi_lidar_albedo.nodes.harness.graph import Graph, keep_discovery_local
from hsi_lidar_albedo.nodes.harness.probe import Probe
from hsi_lidar_albedo.simulation.files import write_simulated
from hsi_lidar_albedo.simulation.render import simulate
from hsi_lidar_albedo.simulation.scenes import make_scene
from hsi_lidar_albedo.simulation.variations import with_scanner

MEASURING_NODES = ("specim", "fusion", "densifier")


class Stage:
    def __init__(self, folder, graph, size, full_circle):
        self.folder, self.graph, self.rig = folder, graph, folder / "rig"
        self.captures, self.results = folder / "captures", folder / "results"
        self.captures.mkdir()
        scene = with_scanner(make_scene("chart", size=size), sweeps=10, full_circle=full_circle)
        write_simulated(simulate(scene), self.rig)
        cube = read_cube(self.rig / "capture")
        self.exposure_s = (cube.end_ns - cube.start_ns) / 1e9
        self.clouds_sent = 0

    def start(self, node, **changes):
        rig_file = self.rig / "rig.yaml"
        usual = {
            "lidar": {"source": self.rig / "lidar", "loop": True},
            "specim": {"rig": rig_file, "captures": self.captures, "ledger_folder": self.folder},
            "fusion": {"rig": rig_file, "history_folder": self.folder},
            "densifier": {"results": self.results},
        }
        self.graph.start(node, **usual[node] | changes)

    def drive_lidar(self, probe):
        """The Velodyne driver's own layout and QoS, at 10 Hz, stamped now. Gives the timer."""
        with Reader(self.rig / "lidar") as bag:
            clouds = [deserialize_message(bytes(data), PointCloud2) for *_, data in bag.messages()]
        self.points = clouds[0].width * clouds[0].height
        publisher = probe.node.create_publisher(
            PointCloud2, "velodyne_points", QoSProfile(depth=10)
        )
        probe.wait(publisher.get_subscription_count)
        turns = itertools.cycle(clouds)

        def publish():
            cloud = next(turns)
            cloud_points(cloud)["intensity"] += 1e-3  # or it would be skipped as a repeat
            cloud.header.stamp = probe.node.get_clock().now().to_msg()
            publisher.publish(cloud)
            self.clouds_sent += 1

        return probe.node.create_timer(0.1, publish)

    def capture(self, name):
        """A capture whose exposure has just ended. Gives the moment that it was whole on disk."""
        draft = shutil.copytree(self.rig / "capture", self.captures / f".{name}")
        began = datetime.fromtimestamp(time.time() - self.exposure_s, UTC)
        (xml,) = draft.glob("metadata/*.xml")
        xml.write_text(
            re.sub(r"\d\d \w{3} \d{4} [\d:]{8}", f"{began:%d %b %Y %T}", xml.read_text())
        )
        draft.rename(self.captures / name)
        return time.monotonic()


@contextmanager
def staged(size, full_circle):
    keep_discovery_local()
    warm_up()
    with TemporaryDirectory(prefix="hsi-albedo-") as folder, Graph() as graph:
        yield Stage(Path(folder), graph, size, full_circle)


@contextmanager
def running(size, full_circle):
    """The stage with its three nodes warmed up, and a probe."""
    with ExitStack() as stack:
        stage = stack.enter_context(staged(size, full_circle))
        probe = stack.enter_context(Probe(stage.graph.namespace))
        for node in MEASURING_NODES:
            stage.start(node)
        probe.wait(
            lambda: all(probe.says(node).startswith("ready") for node in MEASURING_NODES[1:])
        )
        yield stage, probe


def run_for(probe, seconds):
    end_s = time.monotonic() + seconds
    probe.wait(lambda: time.monotonic() >= end_s, seconds + 60)


def verdict(text, met):
    print(f"{'ok    ' if met else 'MISSED'} {text}", flush=True)
    return met
