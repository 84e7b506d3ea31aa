"""A rig played by a test, and the checks of what the nodes make of it.

The graph tests and the launch tests share these.
"""

import re
import shutil
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import numpy as np
import yaml
from rclpy.qos import QoSProfile
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from simulated import small, small_folder
from visualization_msgs.msg import Marker

from hsi_lidar_albedo.formats.points.records import cloud_points
from hsi_lidar_albedo.formats.result_folder import read_result
from hsi_lidar_albedo.method.colour import srgb_bytes
from hsi_lidar_albedo.method.result import trusted
from hsi_lidar_albedo.msg import Metrics
from hsi_lidar_albedo.nodes.parts.messages import image_pixels, sweep_message
from hsi_lidar_albedo.workflow.measure import measure

ROOT = Path(__file__).resolve().parents[1]
LAYERS = {
    "camera/image": "image",
    "albedo/sparse": "albedo_sparse",
    "albedo/dense": "albedo",
    "albedo/shading": "shading",
    "albedo/uncertainty": "uncertainty",
    "albedo/status": "status",
}


@cache
def expected():
    """What the command line measures."""
    folder = small_folder()
    return measure(folder / "capture", folder / "lidar", folder / "rig.yaml")


def sweeps_at(shift_s, simulated=None):
    """The exposure's sweeps, and one from after it, which tells fusion that they are all there."""
    simulated = simulated or small()
    sweeps = [*simulated.sweeps, replace(simulated.sweeps[0], stamp_ns=simulated.cube.end_ns + 1)]
    return [replace(sweep, stamp_ns=sweep.stamp_ns + shift_s * 10**9) for sweep in sweeps]


def copy_capture(target, shift_s=0, source=None):
    """The capture as if it were taken later. It appears all at once."""
    draft = target.with_name(f".{target.name}")
    shutil.copytree(source or small_folder() / "capture", draft)
    taken = datetime.fromtimestamp(small().cube.start_ns // 10**9 + shift_s, UTC)
    (xml,) = draft.glob("metadata/*.xml")
    xml.write_text(re.sub(r"\d\d \w{3} \d{4} [\d:]{8}", f"{taken:%d %b %Y %T}", xml.read_text()))
    return draft.rename(target)


class Rig:
    """Plays the LiDAR and the camera. Each exposure is 100 s after the last."""

    def __init__(self, probe, folder):
        self.probe, self.shift_s = probe, 0
        self.captures, self.results = folder / "captures", folder / "results"
        self.captures.mkdir(exist_ok=True)
        self.clouds = probe.node.create_publisher(
            PointCloud2, "velodyne_points", QoSProfile(depth=30)
        )

    def received(self):
        return int(self.probe.figures("fusion").get("clouds_received", -1))

    def send(self, sweeps, to_cloud=sweep_message):
        self.probe.wait(lambda: self.clouds.get_subscription_count() and self.received() >= 0)
        for sweep in sweeps:
            self.clouds.publish(to_cloud(sweep, "intensity"))

    def expose(self, to_cloud=sweep_message):
        self.shift_s += 100
        self.send(sweeps_at(self.shift_s), to_cloud)

    def capture(self, name, clock_error_s=0):
        return copy_capture(self.captures / name, self.shift_s + clock_error_s)

    def outcome(self, name, saved=True):
        heard = self.probe.wait(lambda: [o for o in self.probe.outcomes if o.name == name])
        assert heard[0].saved == saved, heard[0].detail
        self.probe.outcomes[:] = [o for o in self.probe.outcomes if o.name != name]
        return heard[0]

    def assert_measured(self, name, folder=None):
        """One result, and the command line's to the last bit."""
        assert self.outcome(name).detail == str(self.results / (folder or name))
        assert_same(read_result(self.results / (folder or name)), expected())


def assert_same(result, reference):
    for layer in LAYERS.values():
        np.testing.assert_array_equal(getattr(result, layer), getattr(reference, layer), layer)


def latest(probe, message_type, topic):
    heard = probe.listen(message_type, topic)
    return probe.wait(lambda: heard)[-1]


def assert_late_viewer_sees(probe, folder, decode=image_pixels):
    """Subscribe only now. Every topic must hold the saved result, as RViz can show it."""
    result, metrics = read_result(folder), latest(probe, Metrics, "albedo/metrics")
    assert metrics.result_folder == str(folder)
    for figure in ("measured_percent", "trusted_percent", "held_out_ciede2000", "chart_ciede2000"):
        np.testing.assert_equal(getattr(metrics, figure), result.figures.get(figure, np.nan))
    for topic, layer in LAYERS.items():
        values, preview = (latest(probe, Image, name) for name in (topic, f"{topic}_preview"))
        saved = getattr(result, layer)
        np.testing.assert_array_equal(decode(values), np.nan if saved is None else saved, topic)
        assert (preview.encoding, decode(preview).shape) == ("rgb8", result.image.shape)
        assert values.header == preview.header == metrics.header
    points = cloud_points(latest(probe, PointCloud2, "albedo/points"))
    np.testing.assert_array_equal(points["z"], result.points.xyz_m[:, 2])
    blue_green_red = points["rgb"].copy().view(np.uint8).reshape(-1, 4)[:, :3]
    np.testing.assert_array_equal(blue_green_red[:, ::-1], srgb_bytes(result.points.albedo))
    assert result.name in latest(probe, Marker, "albedo/metrics_text").text
    volatile = probe.listen(CameraInfo, "camera/camera_info", QoSProfile(depth=1))
    assert probe.wait(lambda: volatile)[0].p[0] == result.rig.camera.fx
    surface = latest(probe, PointCloud2, "screen/albedo_surface")
    assert surface.width > 0.9 * trusted(result.status).sum()
    assert latest(probe, Marker, "screen/camera_outline").header.frame_id == metrics.header.frame_id
    assert surface.header == metrics.header
    shown = probe.listen(Image, "screen/albedo")
    probe.wait(lambda: shown and shown[-1].header == metrics.header)
    np.testing.assert_array_equal(decode(shown[-1]), srgb_bytes(result.albedo))


def rviz_displays():
    view = yaml.safe_load((ROOT / "rviz" / "albedo.rviz").read_bytes())
    return view["Visualization Manager"]["Displays"]
