"""Recording and replay under `ros2 launch`, with ROS's own driver, recorder and player."""

import shutil
import time

import psutil
import pytest
from ros_launch import launch, launched_rig, require_installation

require_installation()

from input_files import scans, write_messages, write_pcap
from real_street import real_packets, render_street
from ros_bags import recorded_clouds, recorded_cube, write_bag
from ros_rig import assert_late_viewer_sees, assert_same, copy_capture, expected
from simulated import small_folder
from simulated_packets import puck_packets

from hsi_lidar_albedo.formats.input_settings import LidarSettings
from hsi_lidar_albedo.formats.result_folder import read_result
from hsi_lidar_albedo.formats.rig_file import read_rig
from hsi_lidar_albedo.timing.pairing import Pairing
from hsi_lidar_albedo.workflow.measure import measure
from hsi_lidar_albedo.workflow.recording import measure_recording

pytestmark = pytest.mark.usefixtures("local_ros")


@pytest.mark.parametrize("sensor", ["simulated Puck", "real Alpha Prime"])
def test_the_driver_its_recording_and_compute_all_agree(tmp_path, request, sensor):
    if sensor == "simulated Puck":
        scene, packets = request.getfixturevalue("puck"), puck_packets()
    else:
        scene, packets = tmp_path, real_packets(shared := request.getfixturevalue("shared"))
        render_street(shared, scene, size=384)
    pcap, rig_file = write_pcap(tmp_path / "lidar.pcap", packets), scene / "rig.yaml"
    offline = measure(scene / "capture", pcap, rig_file, None, None, LidarSettings("", "static"))
    live = {"captures": "captures", "pcap": pcap, "record": "recording", "pairing": "static"}
    with launched_rig("rig", tmp_path, rig=rig_file, **live) as rig:
        shutil.copytree(scene / "capture", rig.captures / "shot")
        result = read_result(rig.outcome("shot").detail)
    assert_same(result, offline)
    assert result.figures["sweeps"] == offline.figures["sweeps"]

    with launch("replay", tmp_path, rig=rig_file, bag="recording", results="replayed") as replay:
        assert replay.status() == 0
    assert "As in the recording, pairing is static" in replay.output
    assert_same(read_result(tmp_path / "replayed" / "shot"), offline)
    recorded = measure_recording(
        tmp_path / "recording", read_rig(rig_file), None, Pairing("static")
    )
    assert_same(dict(recorded)["shot"], offline)


def test_a_replay_ends_by_itself_and_fails_if_a_capture_is_refused(tmp_path):
    cubes = recorded_cube("good", 0, 1, "1"), recorded_cube("wrong clock", -500, 2, "2")
    write_bag(tmp_path / "bag", [*recorded_clouds(0), *cubes])
    with launch("replay", tmp_path, bag="bag", rig=small_folder() / "rig.yaml", rate=4) as replay:
        assert replay.status() == 1
    assert "1 saved, 1 refused, 0 without" in replay.output
    assert_same(read_result(tmp_path / "results" / "good"), expected())


@pytest.mark.parametrize(("stray", "status"), [(None, 0), ("holiday photos", 1)])
def test_packets_that_end_before_the_exposure_does(tmp_path, puck, stray, status):
    write_messages(tmp_path / "bag", scans(puck_packets(), 76))
    (tmp_path / "card").mkdir()
    copy_capture(tmp_path / "card" / "shot", source=puck / "capture")
    if stray:
        (tmp_path / "card" / stray).mkdir()
    given = {"bag": "bag", "rig": puck / "rig.yaml", "captures": "card", "wait_s": 1}
    with launch("replay", tmp_path, **given) as replay:
        assert replay.status() == status
    assert f"1 saved, 0 refused, {status} without" in replay.output
    offline = measure(puck / "capture", tmp_path / "bag", puck / "rig.yaml")
    assert_same(read_result(tmp_path / "results" / "shot"), offline)


def test_a_replay_that_is_interrupted_fails_and_leaves_no_player(tmp_path):
    write_bag(tmp_path / "bag", [*recorded_clouds(0), recorded_cube("late", 0, 600, "1")])
    with launch("replay", tmp_path, bag="bag", rig=small_folder() / "rig.yaml") as replay:
        while replay.process.poll() is None and not replay.children("ros2"):
            time.sleep(0.1)
        children = replay.children()
        assert replay.stop() == 1
        assert not psutil.wait_procs(children, 10)[1]


def test_a_looping_replay_goes_on_and_saves_once(tmp_path):
    write_bag(tmp_path / "bag", [*recorded_clouds(0), recorded_cube("looped", 0, 1, "1")])
    given = {"bag": "bag", "rig": small_folder() / "rig.yaml", "loop": "true", "rate": 4}
    with launched_rig("replay", tmp_path, **given) as rig:
        rig.assert_measured("looped")
        rig.probe.wait(lambda: int(rig.probe.figures("fusion").get("clock_jumps", 0)) > 1)
        assert_late_viewer_sees(rig.probe, rig.results / "looped")
    assert [path.name for path in rig.results.iterdir()] == ["looped"]
