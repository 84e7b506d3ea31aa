"""Nodes that start late, die or run on another clock."""

import signal
import subprocess
import sys
import time
from dataclasses import replace

import pytest

pytest.importorskip(
    "hsi_lidar_albedo.msg", reason="the messages are not built: run 'make messages'"
)

from rclpy.qos import qos_profile_sensor_data
from ros_rig import assert_same, copy_capture, expected, sweeps_at
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import PointCloud2
from simulated import small_folder
from simulated_packets import puck_scene

from hsi_lidar_albedo.formats.result_folder import read_result
from hsi_lidar_albedo.method.scan import crop_to_view
from hsi_lidar_albedo.msg import Fusion, SpectralCube
from hsi_lidar_albedo.nodes.parts.messages import sweep_message, time_message


def restart(rig, node, **changes):
    rig.graph.stop(node, by=signal.SIGKILL)
    rig.start(node, **changes)


def test_each_capture_gives_one_result_whoever_is_late_or_killed(running):
    with running("specim", "fusion") as rig:
        cubes, fusions = rig.probe.listen(SpectralCube, "cube"), rig.probe.listen(Fusion, "fusion")
        rig.expose()
        rig.capture("one")
        rig.expose()
        rig.probe.wait(lambda: fusions and rig.received() == 10)
        rig.graph.stop("fusion", by=signal.SIGKILL)
        rig.capture("two")
        restart(rig, "specim")
        rig.start("fusion", wait_s=0.5)  # its sweeps are on disk, and no more will come
        rig.start("densifier")
        rig.assert_measured("one")
        rig.assert_measured("two")

        rig.probe.wait(lambda: rig.probe.figures("specim").get("saved") == "2")
        rig.probe.wait(lambda: cubes and cubes[-1].name == "two")  # a cube can trail its news
        sent = len(cubes)
        for node in ("densifier", "specim"):
            restart(rig, node)
        rig.assert_measured("two")  # found on disk, and shown again
        rig.capture("two again")  # a second copy off the card
        rig.probe.wait(lambda: rig.probe.figures("specim").get("saved") == "3")
        assert len(cubes) == sent
        assert len({cube.delivery_id for cube in cubes}) == 2
        assert sorted(path.name for path in rig.results.iterdir()) == ["one", "two"]


def test_a_paused_player_keeps_a_cube_waiting(running):
    with running("specim", "densifier") as rig:
        rig.start("fusion", use_sim_time=True, pairing="afterwards", wait_s=0.2)
        clock, sweeps = rig.probe.node.create_publisher(Clock, "/clock", 1), sweeps_at(0)
        now = Clock(clock=time_message(sweeps[1].stamp_ns))
        rig.probe.node.create_timer(0.05, lambda: clock.publish(now))
        rig.probe.wait(lambda: rig.received() == 0 and clock.get_subscription_count())
        rig.capture("paused")
        rig.probe.wait(lambda: "waiting for the sweeps of paused" in rig.probe.says("fusion"))
        rig.send(sweeps[:2])
        for _ in range(2):  # diagnostics come once a second, so wait_s has long gone by
            rig.probe.statuses.clear()
            rig.probe.wait(lambda: rig.received() == 2)
        assert "waiting for the sweeps" in rig.probe.says("fusion")
        rig.send(sweeps[2:])
        rig.assert_measured("paused")


def test_a_best_effort_driver_that_stamps_with_its_time_since_boot(running, puck):
    """As ouster-ros does. The clouds are small, since local discovery would lose large ones."""
    sweeps = [crop_to_view(sweep, puck_scene().rig) for sweep in puck_scene().sweeps]
    with running("specim", "densifier") as rig:
        rig.start("fusion", rig=puck / "rig.yaml")
        rig.probe.node.destroy_publisher(rig.clouds)
        clouds = rig.probe.node.create_publisher(
            PointCloud2, "velodyne_points", qos_profile_sensor_data
        )
        booted_ns = time.time_ns() - 250 * 10**9

        def publish():
            sweeps.append(replace(sweeps.pop(0), stamp_ns=time.time_ns() - booted_ns))
            clouds.publish(sweep_message(sweeps[-1], "intensity"))

        rig.probe.node.create_timer(0.1, publish)
        rig.probe.wait(lambda: rig.received() > 40)
        shift_s = (time.time_ns() - puck_scene().cube.end_ns) // 10**9
        copy_capture(rig.captures / "ouster", shift_s, puck / "capture")
        assert read_result(rig.outcome("ouster").detail).figures["exposure_covered_percent"] > 50


def test_the_demo_runs_the_four_nodes(local_ros, tmp_path):
    command = [sys.executable, "-m", "hsi_lidar_albedo.nodes.harness.demo", tmp_path, "128"]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    result = read_result(tmp_path / "chart")
    assert f"{result.figures['chart_ciede2000']:.2f} CIEDE2000" in printed
    assert f"Report: {tmp_path / 'chart' / 'report.html'}" in printed


def test_the_lidar_node_plays_what_the_command_line_reads(running):
    with running("densifier", "specim") as rig:
        rig.capture("played")
        rig.start("lidar", loop=True)
        rig.start("fusion", pairing="static", static_sweeps=4, wait_s=3600)
        result = read_result(rig.outcome("played").detail)
        assert_same(result, expected())


@pytest.mark.parametrize(
    ("node", "parameter", "complaint"),
    [
        ("lidar", "rate:=0", "rate must be from"),
        ("lidar", "lop:=true", "did you mean 'loop'"),
        ("specim", "settle_s:=1", "'rig' is required"),
    ],
)
def test_a_bad_parameter_stops_the_node_with_a_message(local_ros, node, parameter, complaint):
    command = [sys.executable, "-m", "hsi_lidar_albedo.nodes", node, "--ros-args", "-p", parameter]
    command += ["-p", f"source:={small_folder() / 'lidar'}", "--disable-external-lib-logs"]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert ended.returncode == 1
    assert complaint in ended.stderr
    assert "Traceback" not in ended.stderr
