"""What the LiDARs' drivers record: packets in any bundles, faulty clouds, and their own clocks."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import velodyne_decoder
from input_files import (
    LIVOX,
    START_NS,
    VELODYNE_POINT,
    cloud,
    driver_types,
    header,
    scans,
    some_points,
    timed,
    vlp16_packets,
    write_bag,
    write_messages,
    write_pcap,
    xyz_of,
)
from real_street import BAG, real_packets
from simulated import small

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.lidar import open_lidar, read_sweeps
from hsi_lidar_albedo.formats.points.records import sweep_from_cloud
from hsi_lidar_albedo.method.lidar_profile import PROFILES
from hsi_lidar_albedo.method.scan import accumulate


def assert_same_sweeps(got, expected):
    for one, other in zip(got, expected, strict=True):
        np.testing.assert_array_equal(one.xyz_m, other.xyz_m)
        assert one.stamp_ns == other.stamp_ns


@pytest.mark.parametrize("size", [1, 76, 1000])
def test_packets_give_the_same_sweeps_however_they_are_bundled(tmp_path, size):
    packets = vlp16_packets()
    bag = write_messages(tmp_path / "bag", scans(packets, size))
    assert_same_sweeps(read_sweeps(bag), read_sweeps(write_pcap(tmp_path / "a.pcap", packets)))


def test_real_packets_that_loop_count_once(shared, tmp_path):
    payloads = [payload for _, payload in real_packets(shared)]
    looped = [(START_NS + n * 160_000, payload) for n, payload in enumerate(3 * payloads)]
    bag, rig = write_messages(tmp_path / "bag", scans(looped, 626)), small().rig
    once, again = (accumulate(read_sweeps(path), rig) for path in (shared / BAG, bag))
    assert once.sweeps == 4
    for name, values in vars(once).items():
        np.testing.assert_array_equal(getattr(again, name), values, name)


def test_packets_go_before_clouds_and_name_their_own_model(tmp_path):
    hi_res = list(scans(vlp16_packets(1, model=0x24), 75))
    bag = write_messages(tmp_path / "bag", [*hi_res, ("/points", START_NS, cloud(some_points()))])
    (sweep,) = read_sweeps(bag, PROFILES["VLP16"])
    assert np.degrees(np.arcsin(sweep.xyz_m[:, 2].max() / 2)) == pytest.approx(10, abs=0.3)
    with pytest.raises(InputError, match="PuckHiRes, but the rig file says HDL32E"):
        list(read_sweeps(bag, PROFILES["HDL32E"]))
    assert [len(sweep.xyz_m) for sweep in read_sweeps(bag, PROFILES["R_SQUARED"])] == [48]


def test_a_run_on_packets_ends_quietly(tmp_path):
    command = [sys.executable, "-m", "hsi_lidar_albedo", "inspect"]
    pcap = write_pcap(tmp_path / "a.pcap", vlp16_packets(1))
    assert not subprocess.run([*command, pcap], capture_output=True, check=True).stderr


def as_cloud(payloads, layout):
    """In one of velodyne_pointcloud's layouts."""
    vector = [velodyne_decoder.VelodynePacket(0.0, payload) for payload in payloads]
    decoded = velodyne_decoder.ScanDecoder().decode(velodyne_decoder.PacketVector(vector), True)[1]
    points = np.zeros(len(decoded), VELODYNE_POINT)
    for name in VELODYNE_POINT.names:
        points[name] = decoded[name]
    if layout == "unorganised":
        return points
    grid = np.zeros((decoded["column"].max() + 1, 128), VELODYNE_POINT)
    grid["x"] = grid["y"] = grid["z"] = grid["intensity"] = np.nan
    grid["ring"] = np.arange(128)
    grid[decoded["column"], decoded["ring"]] = points
    return grid.ravel() if layout == "organised" else grid[np.isfinite(grid["x"])]


@pytest.mark.parametrize("layout", ["organised", "unorganised", "without its gaps"])
def test_real_alpha_prime_clouds_with_misplaced_firings_are_repaired(shared, layout):
    sound = [payload for _, payload in real_packets(shared)[383:986]]
    faulty = [bytearray(payload) for payload in sound]
    for payload in faulty:
        for block in range(8, 12):
            payload[100 * block + 2 : 100 * block + 4] = payload[402:404]
    expected, misplaced = as_cloud(sound, layout), as_cloud(map(bytes, faulty), layout)

    def miss_deg(xyz_m):
        level, true = xyz_m[:, 0] + 1j * xyz_m[:, 1], expected["x"] + 1j * expected["y"]
        return np.abs(np.angle(level * true.conj(), deg=True))[np.isfinite(true)]

    assert np.mean(miss_deg(xyz_of(misplaced)) > 0.15) == pytest.approx(1 / 3, abs=0.01)
    assert miss_deg(sweep_from_cloud(cloud(misplaced)).xyz_m).max() < 0.025
    np.testing.assert_array_equal(sweep_from_cloud(cloud(expected)).xyz_m, xyz_of(expected))


def test_a_sector_with_misplaced_firings_is_repaired():
    sweep = small("room").sweeps[0]
    points = np.zeros(len(sweep.ring), VELODYNE_POINT)
    third = np.arange(len(points)) // 128 % 3 == 2
    level = (sweep.xyz_m[:, 0] + 1j * sweep.xyz_m[:, 1]) * np.exp(1j * np.radians(0.192) * third)
    points["x"], points["y"], points["z"] = level.real, level.imag, sweep.xyz_m[:, 2]
    points["ring"] = sweep.ring
    np.testing.assert_allclose(sweep_from_cloud(cloud(points)).xyz_m, sweep.xyz_m, atol=1e-4)


def test_second_echoes_of_some_pulses_are_not_taken_for_misplaced_firings():
    sweep = small("room").sweeps[0]
    first = np.zeros((len(sweep.ring) // 128, 128), VELODYNE_POINT)
    for axis, values in zip("xyz", sweep.xyz_m.T, strict=True):
        first[axis].flat = values
    first["ring"], first["intensity"] = np.arange(128), 50
    second, none = first.copy(), np.random.default_rng(0).random(first.shape) > 0.4
    for axis in "xyz":
        second[axis] *= np.where(none, np.nan, 2)
    second["intensity"] = 5
    both = np.stack([first, second], axis=1).ravel()
    read = sweep_from_cloud(cloud(both[np.isfinite(both["x"])]))
    np.testing.assert_array_equal(read.xyz_m, sweep.xyz_m[np.isfinite(sweep.intensity)])


@pytest.mark.parametrize(("stamp_s", "delay_ns"), [(250, START_NS), (0, START_NS), (250, 0)])
def test_stamps_since_the_sensors_boot_give_way_to_recording_times(tmp_path, stamp_s, delay_ns):
    entries = timed([some_points(seed) for seed in range(3)], stamp_s * 10**9, step_s=100)
    recorded_ns = [stamp_ns + delay_ns for _, stamp_ns, *_ in entries]
    with open_lidar(write_bag(tmp_path / "bag", entries, delay_ns=delay_ns)) as source:
        assert source.span_ns == pytest.approx(recorded_ns[::2], abs=1000, rel=0)
        assert [sweep.stamp_ns for sweep in source.sweeps(None)] == recorded_ns
        assert [s.stamp_ns for s in source.sweeps((recorded_ns[1],) * 2)] == recorded_ns[1:2]


@pytest.mark.parametrize("with_definitions", [True, False])
def test_livoxs_own_message(tmp_path, with_definitions):
    types, points = driver_types().types, some_points()
    point = types["livox_ros_driver2/msg/CustomPoint"]
    listed = [point(9, x, y, z, int(level), 16, ring % 4) for x, y, z, level, ring, _ in points]
    message = types[LIVOX](header(START_NS, "livox"), START_NS, 48, 1, np.zeros(3, "u1"), listed)
    empty = replace(message, points=[])
    bag = write_messages(tmp_path / "bag", [("/livox", START_NS, m) for m in (message, empty)])
    if not with_definitions:
        with closing(sqlite3.connect(next(bag.glob("*.db3")))) as database:
            database.execute("DROP TABLE message_definitions")
    sweep, none = read_sweeps(bag, PROFILES["LIVOX"])
    np.testing.assert_array_equal(sweep.xyz_m, xyz_of(points))
    np.testing.assert_array_equal(sweep.intensity, points["intensity"])
    assert (sweep.ring, sweep.stamp_ns, sweep.frame_id) == (None, START_NS, "livox")
    assert none.xyz_m.shape == (0, 3)
