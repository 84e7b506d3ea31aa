"""One graph, fed in turn with everything that a rig may give it."""

import shutil

import numpy as np
import pytest

pytest.importorskip(
    "hsi_lidar_albedo.msg", reason="the messages are not built: run 'make messages'"
)

from diagnostic_msgs.msg import KeyValue
from rcl_interfaces.srv import DescribeParameters, ListParameters, SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from relit import relit, relit_folder
from ros_rig import assert_late_viewer_sees, assert_same, copy_capture, expected, latest, sweeps_at
from sensor_msgs.msg import Image, PointCloud2
from simulated import small, small_scene
from std_msgs.msg import Header

from hsi_lidar_albedo.evaluation.scores import score
from hsi_lidar_albedo.formats.result_folder import read_result
from hsi_lidar_albedo.method.colour import srgb_encode
from hsi_lidar_albedo.method.result import Status, trusted
from hsi_lidar_albedo.method.scan import crop_to_view
from hsi_lidar_albedo.msg import Metrics, Scores, SpectralCube
from hsi_lidar_albedo.nodes.parts.base import latched
from hsi_lidar_albedo.nodes.parts.messages import (
    cloud_message,
    image_message,
    image_pixels,
    sweep_message,
    time_message,
)
from hsi_lidar_albedo.simulation.render import simulate
from hsi_lidar_albedo.simulation.variations import with_moving_object, with_scanner
from hsi_lidar_albedo.srv import MarkScene, ProcessCapture
from hsi_lidar_albedo.workflow.measure import measure


@pytest.fixture(scope="module")
def rig(running):
    with running("specim", "fusion", "densifier", "evaluator", "screen") as rig:
        yield rig


def set_parameter(rig, node, name, value):
    parameters = [Parameter(name, value=value).to_parameter_msg()]
    return rig.probe.call(SetParameters, f"{node}/set_parameters", parameters=parameters).results[0]


def test_the_nodes_give_the_command_lines_albedo_and_a_late_viewer_sees_it(rig):
    rig.expose()
    rig.capture("first")
    rig.assert_measured("first")
    assert_late_viewer_sees(rig.probe, rig.results / "first")
    figures = rig.probe.wait(lambda: "laser_band_snr" in (f := rig.probe.figures("fusion")) and f)
    assert float(figures["laser_band_snr"]) == expected().figures["laser_band_snr"]
    assert any(name.startswith("alignment") for name in figures)


def test_the_evaluator_scores_only_against_the_truth_with_the_same_stamp(rig):
    truth, scores = expected(), rig.probe.listen(Scores, "evaluation/scores")
    predictions = rig.probe.node.create_publisher(Image, "prediction", 10)
    rig.probe.wait(predictions.get_subscription_count)
    rig.expose()
    stamp_ns = small().cube.start_ns + rig.shift_s * 10**9
    for scale, shift_ns in ((0.9, 1), (0.5, 0)):  # both before their truth exists
        header = Header(stamp=time_message(stamp_ns + shift_ns))
        predictions.publish(image_message(srgb_encode(truth.albedo * scale), header))
    rig.capture("scored")
    (heard,) = rig.probe.wait(lambda: scores)
    absolute, scaled = (
        dict(zip(heard.names, v, strict=True)) for v in (heard.absolute, heard.scaled)
    )
    offline = score(truth.albedo, truth.albedo * 0.5, trusted(truth.status))
    assert absolute["ciede2000"] == pytest.approx(offline["ciede2000"], rel=1e-3)
    assert scaled["ciede2000"] < 0.01 < 5 < absolute["ciede2000"]
    assert scaled["scale"] == pytest.approx(2, rel=1e-3)
    error = image_pixels(latest(rig.probe, Image, "evaluation/error"))
    assert np.nanmean(error) == pytest.approx(offline["ciede2000"], rel=1e-3)
    rig.probe.wait(lambda: "no measured albedo" in rig.probe.says("evaluator"))
    rig.assert_measured("scored")


def test_a_half_copied_capture_waits_until_it_is_whole(rig, tmp_path):
    rig.expose()
    source, target = copy_capture(tmp_path / "card", rig.shift_s), rig.captures / "slow"
    raw = max(source.rglob("*.raw"), key=lambda path: path.stat().st_size)
    whole = raw.read_bytes()
    raw.write_bytes(whole[:100_000])
    shutil.move(source, target)
    raw = target / raw.relative_to(source)
    rig.probe.wait(lambda: "bytes" in rig.probe.says("specim: slow"))
    with raw.open("r+b") as file:
        file.truncate(len(whole))  # as Windows does before it copies
    rig.probe.wait(lambda: "blank" in rig.probe.says("specim: slow"))
    raw.write_bytes(whole)
    rig.assert_measured("slow")


def test_a_wrong_clock_is_reported_with_the_offset_that_then_works(rig):
    rig.expose()
    rig.capture("behind", clock_error_s=-3600)
    assert "clock_offset_s = 3600.0 would match" in rig.outcome("behind", saved=False).detail
    rig.probe.wait(lambda: "3600.0" in rig.probe.says("fusion: behind"))
    assert not (rig.results / "behind").exists()
    assert set_parameter(rig, "fusion", "clock_offset_s", 3600).successful
    for folder in ("behind", "behind-2"):
        assert rig.probe.call(ProcessCapture, "process_capture", name="behind").accepted
        rig.assert_measured("behind", folder)
    set_parameter(rig, "fusion", "clock_offset_s", 0)


@pytest.mark.parametrize("name", ["absent", "", "..", "../results", "first/capture"])
def test_the_service_takes_only_a_capture_in_the_watched_folder(rig, name):
    response = rig.probe.call(ProcessCapture, "process_capture", name=name)
    assert not response.accepted
    assert "not a folder directly inside" in response.message


def test_malformed_input_gives_a_diagnostic_and_the_nodes_go_on(rig):
    cloud = sweep_message(sweeps_at(0)[0], "intensity")
    cloud.width *= 2
    rig.send([cloud], lambda cloud, _: cloud)
    cubes = rig.probe.node.create_publisher(SpectralCube, "cube", latched())
    cubes.publish(SpectralCube(name="hollow", format_version=1))
    (rig.captures / "holiday photos").mkdir()
    rig.probe.wait(lambda: "claims" in rig.probe.says("fusion: velodyne_points"))
    assert "no counts" in rig.outcome("hollow", saved=False).detail
    rig.probe.wait(lambda: "not a capture" in rig.probe.says("specim: holiday photos"))
    rig.probe.node.destroy_publisher(cubes)
    rig.expose()
    rig.capture("after")
    rig.assert_measured("after")


def test_parameters_are_described_and_checked(rig):
    for node in ("specim", "fusion", "densifier", "evaluator"):
        names = rig.probe.call(ListParameters, f"{node}/list_parameters").result.names
        assert any(name.startswith("qos_overrides.") for name in names)
        ours = [name for name in names if name != "use_sim_time"]
        described = rig.probe.call(DescribeParameters, f"{node}/describe_parameters", names=ours)
        assert all(descriptor.description for descriptor in described.descriptors)
    assert "from 1 to 64" in set_parameter(rig, "fusion", "neighbours", 0).reason
    assert "one of pooled, paper" in set_parameter(rig, "fusion", "method", "best").reason
    assert not set_parameter(rig, "densifier", "results", "elsewhere").successful


def test_what_moves_during_the_scan_is_flagged_and_the_chart_is_scored(rig):
    moving = simulate(with_scanner(with_moving_object(small_scene()), sweeps=12))
    assert set_parameter(rig, "fusion", "chart", "auto").successful
    rig.shift_s += 100
    rig.send(sweeps_at(rig.shift_s, moving))
    rig.capture("moved")
    result = read_result(rig.outcome("moved").detail)
    set_parameter(rig, "fusion", "chart", "")
    moved = image_pixels(latest(rig.probe, Image, "albedo/status")) == Status.MOVED
    assert 0.002 < moved.mean() < 0.5
    metrics = latest(rig.probe, Metrics, "albedo/metrics")
    assert metrics.chart_ciede2000 == result.figures["chart_ciede2000"]


def test_a_scene_grows_into_one_result_with_each_capture(rig):
    led, lamp = relit_folder("led"), relit_folder("lamp")
    assert not rig.probe.call(MarkScene, "end_scene").accepted
    assert rig.probe.call(MarkScene, "start_scene").accepted
    rig.shift_s += 100
    rig.send(sweeps_at(rig.shift_s, relit("led")))
    copy_capture(rig.captures / "room", rig.shift_s, led / "capture")
    assert "add a halogen lamp" in rig.outcome("room", saved=False).detail
    rig.capture("stray")
    assert "stray" in rig.outcome("stray", saved=False).detail
    shown, paths = rig.probe.listen(Metrics, "albedo/metrics"), [led / "capture"]
    for folder in (lamp, relit_folder("left")):
        paths.append(folder / "capture")
        copy_capture(rig.captures / folder.name, rig.shift_s, paths[-1])
        count = KeyValue(key="captures", value=str(len(paths)))
        rig.probe.wait(lambda count=count: shown and count in shown[-1].figures)
        result = read_result(rig.results / "room")
        assert_same(result, measure(paths, led / "lidar", led / "rig.yaml"))
        assert [own.name for own in result.later] == [path.parent.name for path in paths[1:]]
    assert not [path for path in rig.results.iterdir() if path.name in ("room-2", "lamp", "left")]
    assert rig.probe.call(MarkScene, "end_scene").accepted
    rig.expose()
    rig.capture("alone")
    rig.assert_measured("alone")


def nebula_cloud(sweep):
    """Byte intensity, `channel` for the ring, and rows with padding at their end."""
    sweep = crop_to_view(sweep, small().rig)  # best effort loses most clouds over 512 KiB
    columns = dict(zip("xyz", sweep.xyz_m.T, strict=True))
    columns |= {"intensity": sweep.intensity.astype(np.uint8), "channel": sweep.ring}
    columns = {name: np.pad(values, (0, len(values) % 2)) for name, values in columns.items()}
    cloud = cloud_message(columns, Header(stamp=time_message(sweep.stamp_ns), frame_id="velodyne"))
    rows = np.pad(np.frombuffer(cloud.data, np.uint8).reshape(2, -1), ((0, 0), (0, 7)))
    cloud.height, cloud.width, cloud.row_step = 2, cloud.width // 2, rows.shape[1]
    cloud.data = rows.tobytes()
    return cloud


def test_a_best_effort_driver_with_another_layout(rig):
    rig.probe.node.destroy_publisher(rig.clouds)
    rig.clouds = rig.probe.node.create_publisher(
        PointCloud2, "velodyne_points", qos_profile_sensor_data
    )
    rig.shift_s += 100
    sweeps, held = (
        sweeps_at(rig.shift_s),
        lambda: int(rig.probe.figures("fusion")["history_sweeps"]),
    )
    rig.probe.statuses.clear()
    rig.probe.wait(lambda: rig.received() >= 0)
    target = held() + len(sweeps)
    clouds = [nebula_cloud(sweep) for sweep in sweeps]
    repeat = rig.probe.node.create_timer(  # until none is missing; a repeat adds nothing
        0.05, lambda: (clouds.append(clouds.pop(0)), rig.clouds.publish(clouds[-1]))
    )
    rig.probe.wait(lambda: held() == target)
    repeat.cancel()
    rig.capture("nebula")
    rig.assert_measured("nebula")
