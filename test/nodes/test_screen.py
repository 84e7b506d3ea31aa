"""What the operator and an IID method get from a running rig."""

import subprocess
import sys

import numpy as np
import pytest

pytest.importorskip(
    "hsi_lidar_albedo.msg", reason="the messages are not built: run 'make messages'"
)

from rclpy.qos import QoSProfile
from ros_rig import ROOT, copy_capture, latest, rviz_displays, sweeps_at
from sensor_msgs.msg import Image, PointCloud2
from simulated import small

from hsi_lidar_albedo.formats.points.records import stamp_ns
from hsi_lidar_albedo.msg import Scores
from hsi_lidar_albedo.nodes.parts.messages import image_pixels, sweep_message
from hsi_lidar_albedo.report.screen_pictures import BAD, GOOD


@pytest.fixture(scope="module")
def rig(running):
    with running("specim", "fusion", "densifier", "screen") as rig:
        yield rig


def has_colour(image, colour):
    return (image_pixels(image) == colour).all(axis=2).sum() > 500


def test_no_panel_is_blank_before_the_first_capture_and_the_cloud_is_live(rig):
    for shown in rviz_displays():
        if shown["Enabled"] and shown["Class"].endswith("Image"):
            assert np.ptp(image_pixels(latest(rig.probe, Image, shown["Topic"]["Value"]))) > 100
    clouds = rig.probe.listen(PointCloud2, "screen/live_cloud", QoSProfile(depth=1))
    timer = rig.probe.node.create_timer(
        0.2, lambda: rig.clouds.publish(sweep_message(sweeps_at(0)[0], "intensity"))
    )
    assert rig.probe.wait(lambda: clouds)[0].header.frame_id == "specim_optical"
    timer.cancel()


def test_the_notice_tells_the_last_outcome(rig):
    notices = rig.probe.listen(Image, "screen/notice")
    rig.expose()
    rig.capture("good")
    rig.assert_measured("good")
    rig.probe.wait(lambda: "Saved good" in rig.probe.says("screen"))
    rig.probe.wait(lambda: notices and has_colour(notices[-1], GOOD))
    rig.capture("late", clock_error_s=-3600)
    rig.probe.wait(lambda: "Refused late: no sweeps match" in rig.probe.says("screen"))
    assert "still that of good" in rig.probe.says("screen")
    rig.probe.wait(lambda: has_colour(notices[-1], BAD) and not has_colour(notices[-1], GOOD))


def test_a_capture_that_cannot_be_read_has_an_outcome_too(rig, tmp_path):
    (white,) = copy_capture(tmp_path / "glare", 7).glob("capture/WHITEREF_*.raw")
    white.write_bytes(b"\xff\x0f" * (white.stat().st_size // 2))
    (tmp_path / "glare").rename(rig.captures / "glare")
    assert "saturated" in rig.outcome("glare", saved=False).detail
    rig.probe.wait(lambda: "Refused glare" in rig.probe.says("screen"))


def test_a_viewer_that_comes_back_never_gets_the_preview_of_an_earlier_result(rig):
    node, topic = rig.probe.node, "albedo/dense_preview"
    for name in ("seen", "missed"):
        rig.expose()
        rig.capture(name)
        rig.assert_measured(name)
        heard = rig.probe.listen(Image, topic)
        first = rig.probe.wait(heard.copy)[0]
        assert stamp_ns(first.header) == small().cube.start_ns + rig.shift_s * 10**9
        node.destroy_subscription(next(s for s in node.subscriptions if s.topic == topic))


def test_the_example_method_is_scored(rig):
    command = [sys.executable, ROOT / "examples" / "iid_node.py", "--ros-args"]
    command += ["--disable-external-lib-logs", "-r", f"__ns:={rig.graph.namespace}"]
    predictions = rig.probe.listen(Image, "prediction")
    scores = rig.probe.listen(Scores, "evaluation/scores")

    def expose(name):
        rig.expose()
        rig.capture(name)
        return small().cube.start_ns + rig.shift_s * 10**9

    def of(messages, began_ns):
        return rig.probe.wait(lambda: [m for m in messages if stamp_ns(m.header) == began_ns], 60)

    with subprocess.Popen(command) as example:
        try:
            of(predictions, early_ns := expose("before the evaluator"))
            rig.start("evaluator", encoding="linear")
            of(scores, early_ns)
            later_ns = expose("scored")
            of(scores, later_ns)
            of(scores, expose("last"))
        finally:
            example.kill()
    (heard,) = of(scores, later_ns)
    assert 1 < heard.scaled[heard.names.index("ciede2000")] < 50
    assert latest(rig.probe, Image, "evaluation/error_preview").encoding == "rgb8"
