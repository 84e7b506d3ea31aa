"""`hsi-albedo compute BAG`, on bags of what the nodes send."""

import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

pytest.importorskip(
    "hsi_lidar_albedo.msg", reason="the messages are not built: run 'make messages'"
)

from rclpy.serialization import deserialize_message, serialize_message
from relit import relit, relit_folder
from ros_bags import recorded_clouds, recorded_cube, write_bag
from ros_rig import ROOT, assert_same, expected, sweeps_at
from rosbags.rosbag2 import Reader
from simulated import small, small_folder
from std_msgs.msg import Header

from hsi_lidar_albedo import msg
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.capture import read_cube
from hsi_lidar_albedo.formats.messages.cube import FORMAT_VERSION, cube_from_message
from hsi_lidar_albedo.formats.result_folder import read_result
from hsi_lidar_albedo.formats.rig_file import read_rig
from hsi_lidar_albedo.method.pipeline import fuse
from hsi_lidar_albedo.method.scan import accumulate
from hsi_lidar_albedo.nodes.parts.messages import sweep_message
from hsi_lidar_albedo.nodes.parts.own_messages import (
    cube_message,
    fusion_from_message,
    fusion_message,
)
from hsi_lidar_albedo.settings import Settings
from hsi_lidar_albedo.timing.pairing import Pairing
from hsi_lidar_albedo.version import VERSION
from hsi_lidar_albedo.workflow.measure import measure
from hsi_lidar_albedo.workflow.recording import measure_recording


def test_every_cube_gives_the_nodes_result_or_an_error_without_ros(tmp_path):
    records = [
        *recorded_clouds(0),
        recorded_cube("a", 0, 1, "1"),
        recorded_cube("a", 0, 2, "1"),
        *recorded_clouds(100),
    ]
    records += [recorded_cube("wrong clock", -500, 101, "2"), recorded_cube("a", 100, 102, "3")]
    bag, out = write_bag(tmp_path / "bag", records), tmp_path / "out"
    no_ros = "import sys; sys.modules['rclpy'] = sys.modules['hsi_lidar_albedo.msg'] = None"
    script = f"{no_ros}; from hsi_lidar_albedo.cli.main import main; sys.exit(main())"
    words = ["compute", bag, "--rig", small_folder() / "rig.yaml", "--out", out]
    ended = subprocess.run([sys.executable, "-c", script, *words], capture_output=True, check=False)
    assert ended.returncode == 1
    assert b"wrong clock" in ended.stderr
    assert b"clock_offset_s = 600.0 would match" in ended.stderr
    assert sorted(path.name for path in out.iterdir()) == ["a", "a-2"]
    for folder in out.iterdir():
        assert_same(read_result(folder), expected())


def test_the_cubes_of_a_marked_scene_give_one_result(tmp_path):
    led, paths = relit_folder("led"), [relit_folder(name) / "capture" for name in ("led", "lamp")]
    sweeps = sweeps_at(0, relit("led"))
    records = [("/points", s.stamp_ns, sweep_message(s, "intensity")) for s in sweeps]
    for number, cube in enumerate(map(read_cube, paths)):
        message = cube_message(cube, small().rig.camera, Header(), str(number), {"scene": "s"})
        records.append(("/rig/cube", cube.end_ns + 10**9, message))
    records += [*recorded_clouds(200), recorded_cube("after", 200, 201, "3")]
    found = list(measure_recording(write_bag(tmp_path / "bag", records), small().rig))
    assert [name for name, _ in found] == [read_cube(paths[0]).name, "after"]
    assert_same(found[0][1], measure(paths, led / "lidar", led / "rig.yaml"))
    assert_same(found[1][1], expected())


def test_a_cube_too_late_for_the_history_is_still_measured_offline(tmp_path):
    bag = write_bag(
        tmp_path / "bag",
        [*recorded_clouds(0), *recorded_clouds(100), recorded_cube("late", 0, 101, "1")],
    )
    rig = read_rig(small_folder() / "rig.yaml")
    ((_, result),) = measure_recording(bag, rig, pairing=Pairing(history_sweeps=7))
    assert_same(result, expected())


def test_todays_message_still_replays_a_bag_of_format_1():
    with Reader(Path(__file__).parents[1] / "formats/stored/cube_format_1.mcap") as reader:
        ((_, _, data),) = reader.messages()
    message = deserialize_message(bytes(data), msg.SpectralCube)
    assert cube_from_message(message).counts.sum() == sum(range(300, 360))
    assert message.notes[0].key == "capture"
    assert msg.SpectralCube.FORMAT_VERSION == FORMAT_VERSION


@pytest.mark.parametrize("method", ["pooled", "paper"])
def test_the_evidence_reaches_the_densifier_unchanged(method):
    rig = small().rig
    sent = fuse(small().cube, accumulate(small().sweeps, rig), rig, Settings(method=method))
    data = serialize_message(fusion_message(sent, {"delivery_id": "1"}, Header(), "velodyne"))
    got, _ = fusion_from_message(deserialize_message(data, msg.Fusion))
    assert (got.settings, got.figures) == (sent.settings, sent.figures)
    assert got.evidence.keys() == sent.evidence.keys()
    for name, array in sent.evidence.items():
        np.testing.assert_array_equal(got.evidence[name], array, strict=True)


def test_a_fusion_of_another_release_is_refused():
    with pytest.raises(InputError, match=r"release '0\.2\.0'"):
        fusion_from_message(msg.Fusion(release="0.2.0"))


def test_package_xml_has_this_release():
    assert ElementTree.parse(ROOT / "package.xml").findtext("version") == VERSION
