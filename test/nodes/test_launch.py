"""The rig and the demo under `ros2 launch`, with ROS's own driver, viewer and converters."""

import os
import socket
import subprocess
import sys
from itertools import cycle

import numpy as np
import pytest
import yaml
from ros_launch import launch, launched_rig, require_installation

require_installation()

from cv_bridge import CvBridge
from geometry_msgs.msg import TransformStamped
from input_files import vlp16_packets, write_pcap
from rclpy.qos import QoSProfile
from ros_rig import ROOT, assert_late_viewer_sees, copy_capture, rviz_displays
from sensor_msgs.msg import PointCloud2, PointField
from sensor_msgs_py.point_cloud2 import create_cloud, read_points
from simulated import small, small_folder
from simulated_packets import puck_packets
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from hsi_lidar_albedo.formats.result_folder import read_result
from hsi_lidar_albedo.nodes.parts.base import latched
from hsi_lidar_albedo.nodes.parts.messages import time_message

pytestmark = pytest.mark.usefixtures("local_ros")
decode = CvBridge().imgmsg_to_cv2


@pytest.fixture
def on_rig(tmp_path):
    return {"rig": small_folder() / "rig.yaml", "captures": "captures", "driver": "none"}


def upstream_cloud(sweep, field):
    names = ("x", "y", "z", field)
    fields = [
        PointField(name=name, offset=4 * i, datatype=PointField.FLOAT32, count=1)
        for i, name in enumerate(names)
    ]
    fields.append(PointField(name="ring", offset=16, datatype=PointField.UINT16, count=1))
    points = list(zip(*sweep.xyz_m.T, sweep.intensity, sweep.ring, strict=True))
    header = Header(stamp=time_message(sweep.stamp_ns), frame_id=sweep.frame_id)
    return create_cloud(header, fields, points)


@pytest.mark.parametrize("name", ["rig", "replay", "demo"])
def test_every_argument_is_described(name, tmp_path):
    command = ["ros2", "launch", "hsi_lidar_albedo", f"{name}.launch.py", "--show-args"]
    shown = subprocess.check_output(
        command, env=os.environ | {"ROS_HOME": str(tmp_path)}, text=True
    )
    assert all(f"'{argument}':" in shown for argument in ("results", "namespace", "clock_offset_s"))
    assert "no description given" not in shown


def test_a_rig_with_its_own_driver(tmp_path, on_rig):
    with launched_rig("rig", tmp_path, **on_rig, clock_offset_s=7) as rig:
        rig.expose(upstream_cloud)
        rig.capture("shot", clock_error_s=-7)  # the launch argument must override the config's 0
        rig.assert_measured("shot")
        assert_late_viewer_sees(rig.probe, rig.results / "shot", decode)


def test_the_pose_from_tf(tmp_path, on_rig):
    """TF has the pose a little off the file's, so the result shows which was used."""
    pose, link = small().rig.camera_from_lidar.inverse(), TransformStamped()
    link.header.frame_id, link.child_frame_id = "velodyne", "specim_optical"
    t, q = link.transform.translation, link.transform.rotation
    (t.x, t.y, t.z), (q.x, q.y, q.z, q.w) = np.add(pose.translation, 1e-4), pose.rotation_xyzw
    with launched_rig("rig", tmp_path, **on_rig, extrinsics="tf") as rig:
        rig.expose()
        rig.probe.wait(lambda: "no chain" in rig.probe.says("fusion: velodyne_points"))
        transforms = rig.probe.node.create_publisher(TFMessage, "/tf_static", latched())
        transforms.publish(TFMessage(transforms=[link]))
        while not int(rig.probe.figures("fusion")["history_sweeps"]):
            rig.expose()
            rig.probe.wait(lambda: rig.received() == rig.shift_s // 20)
        rig.expose()
        rig.capture("shot")
        used = read_result(rig.outcome("shot").detail).rig.camera_from_lidar.inverse()
    np.testing.assert_allclose(np.subtract(used.translation, pose.translation), 1e-4, rtol=0.01)


@pytest.fixture
def sensor(tmp_path):
    """A driver's config for a free port, and a function that has a probe send packets there."""
    with socket.socket(type=socket.SOCK_DGRAM) as free:
        free.bind(("127.0.0.1", 0))
        address = free.getsockname()
    config = yaml.safe_load((ROOT / "config" / "velodyne.yaml").read_bytes())
    config["/**/velodyne_driver_node"]["ros__parameters"]["port"] = address[1]
    (tmp_path / "driver.yaml").write_text(yaml.safe_dump(config))
    packets = cycle(packet for _, packet in puck_packets())
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        yield lambda probe: probe.node.create_timer(
            0.02, lambda: [sender.sendto(next(packets), address) for _ in range(15)]
        )


def test_live_packets_become_clouds_and_a_dead_driver_is_restarted(tmp_path, puck, sensor):
    given = {"rig": puck / "rig.yaml", "captures": "captures", "velodyne_config": "driver.yaml"}
    with launched_rig("rig", tmp_path, **given) as rig:
        sensor(rig.probe)
        clouds = rig.probe.listen(PointCloud2, "velodyne_points", QoSProfile(depth=1))
        points = read_points(rig.probe.wait(lambda: clouds[2:])[-1])
        assert set(points["ring"]) == set(range(16))
        (driver,) = rig.launch.children("velodyne_driver")
        driver.kill()
        before = len(clouds)
        rig.probe.wait(lambda: len(clouds) > before + 40, 60)  # more than any queue holds


def test_packets_of_another_model_refuse_the_capture_by_name(tmp_path, puck, sensor):
    (tmp_path / "rig.yaml").write_text((puck / "rig.yaml").read_text().replace("VLP16", "HDL32E"))
    given = {"rig": "rig.yaml", "captures": "captures", "velodyne_config": "driver.yaml"}
    with launched_rig("rig", tmp_path, **given, pairing="static", wait_s=1) as rig:
        sensor(rig.probe)
        copy_capture(rig.captures / "shot", source=puck / "capture")
        assert "VLP16, but the rig file says HDL32E" in rig.outcome("shot", saved=False).detail


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"pcap": "absent.pcap"}, "No such file"),
        ({"pcap": "puck.pcap"}, "VLP16, but the rig file says VLS128"),
        ({"record": "."}, "never overwritten"),
        ({"record": "puck.pcap/bag"}, "the recorder has stopped"),
        ({"model": "VLP16"}, "contradicts the rig file"),
        ({"wait_s": "soon"}, "wait_s must be a number"),
        ({"config": "misspelt.yaml"}, "did you mean 'pairing'"),
    ],
)
def test_what_cannot_work_ends_the_launch_with_its_cause(tmp_path, on_rig, changes, cause):
    write_pcap(tmp_path / "puck.pcap", vlp16_packets(1))
    (tmp_path / "misspelt.yaml").write_text("/**/fusion: {ros__parameters: {paring: static}}")
    with launch("rig", tmp_path, **on_rig | {"driver": "velodyne"} | changes) as running:
        assert running.status() == 1
        assert cause in running.output


@pytest.fixture
def display(monkeypatch):
    with subprocess.Popen(
        ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1600x1000x24"],
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        monkeypatch.setenv("DISPLAY", f":{server.stdout.readline().strip()}")
        yield
        server.terminate()


def test_the_demo_with_rviz(tmp_path, display):
    given = {"size": 128, "domain_id": os.environ["ROS_DOMAIN_ID"], "rviz": "true"}
    with launched_rig("demo", tmp_path, **given) as rig:
        folder = rig.results / rig.outcome("chart").detail
        assert "chart_ciede2000" in read_result(folder).figures
        for shown in rviz_displays():  # RViz listens to what is ticked, and to nothing else
            topic = f"{rig.launch.namespace}/{shown['Topic']['Value']}"
            listeners = rig.probe.node.count_subscribers
            rig.probe.wait(lambda t=topic, s=shown: listeners(t) == s["Enabled"], 60)  # noqa: B023
        assert_late_viewer_sees(rig.probe, folder, decode)


def test_the_launch_files_import_none_of_the_nodes_libraries():
    """`ros2` runs on ROS's own Python, which may happen to have them here."""
    script = "import sys, hsi_lidar_albedo.nodes.launching; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert [name for name in modules if name.startswith("hsi_lidar_albedo.")] == [
        "hsi_lidar_albedo.nodes",
        "hsi_lidar_albedo.nodes.launching",
    ]
