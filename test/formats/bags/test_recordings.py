"""Bags and pcap files, as recorders leave them."""

import shutil
import sqlite3
from contextlib import closing

import dpkt
import numpy as np
import pytest
from input_files import (
    CLOUD,
    START_NS,
    cloud,
    some_points,
    timed,
    typestore,
    vlp16_packets,
    write_bag,
    write_pcap,
    xyz_of,
)
from mcap.reader import make_reader
from mcap.writer import CompressionType, IndexType, Writer

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.bags.bag import Bag
from hsi_lidar_albedo.formats.lidar import open_lidar, read_sweeps
from hsi_lidar_albedo.method.lidar_profile import PROFILES

SWEEPS = [some_points(seed) for seed in range(4)]


def assert_holds(path, expected=SWEEPS, topic=None):
    sweeps = list(read_sweeps(path, topic=topic))
    assert [s.stamp_ns for s in sweeps] == [START_NS + n * 10**8 for n in range(len(expected))]
    for sweep, points in zip(sweeps, expected, strict=True):
        assert np.array_equal(sweep.xyz_m, xyz_of(points))
        assert np.array_equal(sweep.intensity, points["intensity"])


def storage_file(bag):
    return next(file for file in bag.iterdir() if file.suffix != ".yaml")


@pytest.mark.parametrize(
    ("storage", "compression"),
    [(s, c) for s in ("MCAP", "SQLITE3") for c in (None, "FILE", "MESSAGE")]
    + [("MCAP", "STORAGE")],
)
def test_ros2_with_and_without_metadata(tmp_path, storage, compression):
    bag = write_bag(tmp_path / "bag", timed(SWEEPS), storage, compression)
    bag = bag.rename(tmp_path / "50% of #1?")
    before = sorted(bag.iterdir())
    for path in (bag, storage_file(bag), bag / "metadata.yaml"):
        assert_holds(path)
    assert sorted(bag.iterdir()) == before
    (bag / "metadata.yaml").unlink()
    assert_holds(bag)


@pytest.mark.parametrize("compression", [None, "BZ2", "LZ4"])
def test_ros1_whole_and_cut_off(tmp_path, compression, caplog):
    bag = write_bag(tmp_path / "a.bag", timed(SWEEPS), compression=compression)
    assert_holds(bag)
    content = bag.read_bytes()
    cut = tmp_path / "b.bag.active"
    cut.write_bytes(content[: content.rindex(b"compression=") + 100])
    count = len(list(read_sweeps(cut)))
    assert 0 < count < 4
    assert_holds(cut, SWEEPS[:count])
    assert "cut off" in caplog.text


def write_mcap(path, profile="ros2", **options):
    """With the reference library, whose every option gives a valid file."""
    ros1 = profile == "ros1"
    store = typestore(ros1)
    serialise = store.serialize_ros1 if ros1 else store.serialize_cdr
    definition = store.generate_msgdef(CLOUD, ros_version=1 if ros1 else 2)[0].encode()
    name, language = ("sensor_msgs/PointCloud2", "ros1msg") if ros1 else (CLOUD, "ros2msg")
    with path.open("wb") as file:
        writer = Writer(file, chunk_size=1000, **options)
        writer.start(profile)
        schema = writer.register_schema(name, language, definition)
        channel = writer.register_channel("/points", "ros1" if ros1 else "cdr", schema)
        for _, stamp_ns, points, _ in timed(SWEEPS):
            data = bytes(serialise(cloud(points, stamp_ns, ros1=ros1), CLOUD))
            writer.add_message(channel, stamp_ns, data, stamp_ns)
        writer.finish()
    return path


@pytest.mark.parametrize(
    "options",
    [
        {"profile": ""},
        {"profile": "ros1"},
        {"use_statistics": False},
        {"use_chunking": False},
        {"use_summary_offsets": False},
        {"repeat_channels": False, "repeat_schemas": False},
        {"index_types": IndexType.NONE},
        {"index_types": IndexType.CHUNK},
        {"compression": CompressionType.LZ4},
    ],
    ids=str,
)
def test_every_valid_kind_of_mcap(tmp_path, options, caplog):
    assert_holds(write_mcap(tmp_path / "a.mcap", **options))
    assert not caplog.text


def test_mcap_with_space_that_was_never_written_or_a_flipped_bit(tmp_path, caplog):
    file = write_mcap(tmp_path / "a.mcap", compression=CompressionType.NONE)
    whole = file.read_bytes()
    with file.open("rb") as opened:
        last = make_reader(opened).get_summary().chunk_indexes[-1].chunk_start_offset
    file.write_bytes(whole[:last] + bytes(10**6))
    assert_holds(file, SWEEPS[:3])
    assert "cut off" in caplog.text
    at = whole.index(SWEEPS[1].tobytes())
    file.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
    with pytest.raises(InputError, match=r"a\.mcap is damaged.*crc"):
        list(read_sweeps(file))


def test_without_type_definitions(tmp_path):
    bag = write_bag(tmp_path / "bag", timed(SWEEPS), "SQLITE3")
    with closing(sqlite3.connect(storage_file(bag))) as database:
        database.execute("DROP TABLE message_definitions")
    assert_holds(bag)


def test_a_split_bag_is_read_in_order_of_time_and_a_lost_file_is_noticed(tmp_path):
    bag = write_bag(tmp_path / "bag", timed(SWEEPS))
    storage_file(bag).unlink()
    for name, entries in (("bag_9", timed(SWEEPS)[:2]), ("bag_10", timed(SWEEPS)[2:])):
        shutil.move(storage_file(write_bag(tmp_path / name, entries)), bag)
    (bag / "bag_11.mcap").touch()
    assert_holds(bag)
    (bag / "bag_10.mcap").unlink()
    with pytest.raises(InputError, match="holds 2 of the 4 messages on /points"):
        list(read_sweeps(bag))


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_a_power_loss_leaves_what_was_written(tmp_path, storage, caplog):
    large = [some_points(seed, 50_000) for seed in range(4)]  # a chunk each
    bag = write_bag(tmp_path / "bag", timed(large), storage)
    file = storage_file(bag)
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 7 // 8])
    with pytest.raises(InputError, match=r"holds \d of the 4 messages"):
        list(read_sweeps(bag))
    (bag / "metadata.yaml").unlink()
    assert_holds(bag, large[:3])
    assert "cut off" in caplog.text


def test_messages_that_are_only_in_the_write_ahead_log(tmp_path):
    bag = write_bag(tmp_path / "bag", timed(SWEEPS), "SQLITE3")
    with closing(sqlite3.connect(storage_file(bag), isolation_level=None)) as database:
        rows = database.execute("SELECT * FROM messages").fetchall()
        database.execute("DELETE FROM messages")
        database.execute("PRAGMA journal_mode = WAL")
        database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", rows)
        crashed = shutil.copytree(bag, tmp_path / "crashed")
    before = {file: file.read_bytes() for file in crashed.iterdir()}
    assert_holds(crashed)
    assert {file: file.read_bytes() for file in crashed.iterdir()} == before


@pytest.mark.parametrize("name", ["a.mcap", "a.db3", "a.bag", "a.pcap", "a.db3.zstd", "a.doc"])
@pytest.mark.parametrize("content", [b"", b"not a recording" * 99], ids=["empty", "text"])
def test_other_files_are_refused_by_name(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        list(read_sweeps(tmp_path / name))


def test_several_topics(tmp_path):
    no_intensity = [points[["x", "y", "z"]].astype(points.dtype.descr[:3]) for points in SWEEPS]
    entries = timed(no_intensity, topic="/albedo") + timed(SWEEPS, topic="/top")
    assert_holds(write_bag(tmp_path / "one", entries))
    two = write_bag(tmp_path / "two", entries + timed(SWEEPS[::-1], topic="/rear", frame="rear"))
    assert_holds(two, SWEEPS[::-1], topic="rear")
    with pytest.raises(InputError, match=r"/top, /rear.*--topic"):
        list(read_sweeps(two))
    with pytest.raises(InputError, match="no LiDAR data on /front"):
        list(read_sweeps(two, topic="/front"))


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_an_interval_is_found_by_stamps_and_the_rest_is_skipped(tmp_path, storage):
    entries = timed(SWEEPS, step_s=100)
    bag = write_bag(tmp_path / "bag", entries, storage, delay_ns=10**15)
    with open_lidar(bag) as source:
        assert source.span_ns == pytest.approx((entries[0][1], entries[3][1]), abs=1000, rel=0)
        assert [s.stamp_ns for s in source.sweeps((entries[2][1],) * 2)] == [entries[2][1]]


def test_pcap_and_dual_returns(tmp_path):
    single = list(read_sweeps(write_pcap(tmp_path / "a.pcap", vlp16_packets())))
    dual = list(read_sweeps(write_pcap(tmp_path / "b.pcap", vlp16_packets(dual=True))))
    for sweeps in (single, dual):
        xyz_m = np.concatenate([sweep.xyz_m for sweep in sweeps])
        assert len(xyz_m) == 3 * 900 * 32
        np.testing.assert_allclose(np.linalg.norm(xyz_m, axis=1), 2, atol=0.005)
        assert all((sweep.intensity == 40).all() for sweep in sweeps)
        assert abs(sweeps[0].stamp_ns - START_NS) < 0.11e9


def test_pcapng(tmp_path):
    with write_pcap(tmp_path / "a.pcap", vlp16_packets(1)).open("rb") as source:
        frames = list(dpkt.pcap.Reader(source))
    with (tmp_path / "a.pcapng").open("wb") as target:
        dpkt.pcapng.Writer(target).writepkts(frames)
    assert sum(len(sweep.xyz_m) for sweep in read_sweeps(tmp_path / "a.pcapng")) == 75 * 384


@pytest.mark.parametrize("kind", ["MCAP", "SQLITE3", "ROS1"])
def test_a_damaged_bag_is_read_or_refused_by_name(tmp_path, kind):
    if kind == "ROS1":
        file = write_bag(tmp_path / "a.bag", timed(SWEEPS))
    else:
        file = storage_file(write_bag(tmp_path / "a", timed(SWEEPS), kind))
    whole, rng = file.read_bytes(), np.random.default_rng(0)
    for at in rng.integers(0, len(whole), 20):
        for damaged in (whole[:at], whole[:at] + b"\xff" * 8 + whole[at + 8 :]):
            file.write_bytes(damaged)
            try:
                outcome = len(list(read_sweeps(file))) <= len(SWEEPS)
            except InputError as error:
                outcome = file.name in str(error)
            assert outcome, at


def test_pcap_of_another_model_two_sensors_or_cut_off(tmp_path, caplog):
    path = write_pcap(tmp_path / "a.pcap", vlp16_packets(1), senders=(201, 202))
    with pytest.raises(InputError, match=r"192\.0\.2\.201, 192\.0\.2\.202"):
        list(read_sweeps(path))
    with pytest.raises(InputError, match="VLP16, but the rig file says VLS128"):
        list(read_sweeps(path, PROFILES["VLS128"], "192.0.2.202"))
    path.write_bytes(path.read_bytes()[:-100])
    assert sum(len(s.xyz_m) for s in read_sweeps(path, topic="192.0.2.202")) == 74 * 384
    assert "cut off" in caplog.text


def test_real_alpha_prime_packets_agree_with_nebulas_decoding(shared):
    from pypcd4 import PointCloud
    from scipy.spatial import KDTree

    folder = shared / "data/lidar/nebula_vls128"
    sweeps = list(read_sweeps(folder / "bag", PROFILES["VLS128"]))
    reference = xyz_of(PointCloud.from_path(next(folder.glob("*.pcd"))).pc_data)
    distance_m, _ = KDTree(sweeps[1].xyz_m).query(reference[::100])
    assert len(sweeps) == 4
    assert np.median(distance_m) < 0.02


@pytest.mark.parametrize("name", ["mcap_talker", "sqlite3_talker"])
def test_rosbag2s_own_bags_give_all_their_messages(shared, name):
    with Bag(shared / "data/rosbag2" / name) as bag:
        said = [recorded.message.data for recorded in bag.messages(["/topic"])]
    assert said == [f"Hello, world! {n}" for n in range(10)]
    with pytest.raises(InputError, match="no PointCloud2 or VelodyneScan"):
        list(read_sweeps(shared / "data/rosbag2" / name))
