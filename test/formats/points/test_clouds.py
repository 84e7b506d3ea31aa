"""PointCloud2 layouts and point files give the points that went into them."""

import array
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from input_files import CLOUD_TYPES, START_NS, cloud, some_points, xyz_of

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.lidar import read_sweeps
from hsi_lidar_albedo.formats.points.ply import read_ply, write_ply
from hsi_lidar_albedo.formats.points.records import sweep_from_cloud

POINTS = some_points()
seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)


def assert_same(sweep, points=POINTS):
    assert sweep.xyz_m.dtype == np.float32
    np.testing.assert_allclose(sweep.xyz_m, xyz_of(points), atol=1e-6)
    assert np.array_equal(sweep.intensity, points["intensity"])


def test_a_velodyne_cloud_is_not_copied():
    message = cloud(POINTS, height=3)
    sweep = sweep_from_cloud(message)
    assert_same(sweep)
    assert np.shares_memory(sweep.xyz_m, message.data)
    assert (sweep.stamp_ns, sweep.frame_id) == (START_NS, "velodyne")
    assert_same(sweep_from_cloud(replace(message, data=array.array("B", message.data))))
    assert_same(sweep_from_cloud(replace(message, row_step=0)))


@seeded
@given(
    names=st.permutations(["x", "y", "z", "reflectivity", "channel", "other"]),
    gaps=st.lists(st.sampled_from([0, 0, 1, 4]), min_size=6, max_size=6),
    order=st.sampled_from("<>"),
    position=st.sampled_from(["f4", "f8"]),
    whole=st.sampled_from(sorted(CLOUD_TYPES)),
    height=st.sampled_from([1, 3, 48]),
    padding=st.integers(0, 5),
)
def test_any_layout(names, gaps, order, position, whole, height, padding):
    kinds = [np.dtype(order + (position if name in "xyz" else whole)) for name in names]
    ends = np.cumsum([kind.itemsize + gap for kind, gap in zip(kinds, gaps, strict=True)]).tolist()
    layout = {"names": names, "formats": kinds, "offsets": [0, *ends[:-1]], "itemsize": ends[-1]}
    points = np.zeros(len(POINTS), layout)
    for name in names:
        points[name] = POINTS[
            {"reflectivity": "intensity", "channel": "ring", "other": "time"}.get(name, name)
        ]
    sweep = sweep_from_cloud(cloud(points, height=height, padding=padding), "reflectivity")
    assert_same(sweep)
    assert np.array_equal(sweep.ring, POINTS["ring"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"width": 2**31, "height": 2**31}, "the limit is"),
        ({"width": 49}, "holds 1056 bytes"),
        ({"point_step": 12}, "ends beyond"),
        ({"fields": []}, "no fields x, y and z"),
        ({"fields": cloud(POINTS).fields[:3]}, "no field 'intensity', only x, y, z"),
    ],
)
def test_a_malformed_cloud_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        sweep_from_cloud(replace(cloud(POINTS), **change))


def test_an_empty_cloud_and_one_without_rings():
    assert sweep_from_cloud(replace(cloud(POINTS), width=0)).xyz_m.shape == (0, 3)
    assert sweep_from_cloud(replace(cloud(POINTS), fields=cloud(POINTS).fields[:4])).ring is None


def test_nebulas_weaker_echoes_are_left_out():
    layout = [
        *POINTS.dtype.descr[:3],
        ("intensity", "u1"),
        ("channel", "u2"),
        ("return_type", "u1"),
    ]
    points = POINTS.astype(layout)
    points["return_type"] = np.resize([6, 9, 5], 48)
    assert_same(sweep_from_cloud(cloud(points)), POINTS[np.arange(48) % 3 < 2])


def turn(noise_m=0.0, seed=0):
    """16 rings and 400 firings in a round room."""
    rng, points = np.random.default_rng(seed), np.zeros((400, 16), POINTS.dtype)
    azimuth, range_m = np.linspace(-3, 3, 400)[:, None], rng.normal(4, noise_m, points.shape)
    points["x"], points["y"] = range_m * np.cos(azimuth), range_m * np.sin(azimuth)
    points["z"], points["ring"] = range_m * np.linspace(-0.3, 0.3, 16), np.arange(16)
    points["intensity"] = rng.integers(20, 90, points.shape)
    return points


@pytest.mark.parametrize("range_ratio", [0.7, 1.3])
def test_unmarked_dual_returns_give_the_strongest_return_modes_cloud(range_ratio):
    strongest = turn()
    other, split = strongest.copy(), np.random.default_rng(1).random(strongest.shape) < 0.2
    for axis in "xyz":
        other[axis][split] *= range_ratio
    other["intensity"][split] = 5
    blocks = np.stack([other, strongest], axis=1).ravel()
    sweep = sweep_from_cloud(cloud(blocks))
    found = np.column_stack([sweep.xyz_m, sweep.intensity]).tolist()
    clean = np.column_stack([xyz_of(strongest.ravel()), strongest["intensity"].ravel()])
    assert sorted(found) == sorted(clean.tolist())


def test_sweeps_that_were_merged_are_not_taken_for_dual_returns():
    merged = np.stack([turn(0.02, seed) for seed in range(3)], axis=1).ravel()
    assert_same(sweep_from_cloud(cloud(merged)), merged)


def write_points(path, points=POINTS):
    """By the format's own library, where it has one. The name's stem is the encoding."""
    columns = np.column_stack([xyz_of(points), points["intensity"]])
    if path.suffix == ".pcd":
        from pypcd4 import Encoding, PointCloud

        PointCloud.from_xyzi_points(columns).save(path, Encoding(path.stem))
    elif path.suffix in (".las", ".laz"):
        import laspy

        header = laspy.LasHeader(point_format=1)
        header.scales = [0.001] * 3
        las = laspy.LasData(header)
        las.x, las.y, las.z = columns.T[:3].astype(float)
        las.intensity = points["intensity"].astype("u2")
        las.write(path)
    elif path.suffix == ".ply":
        text = f"ply\r\nformat {path.stem} 1.0\r\ncomment a\r\nelement vertex {len(points)}\r\n"
        text += "".join(
            f"property float32 {name}\r\n" for name in ("x", "y", "z", "scalar_Intensity")
        )
        text += "element face 0\r\nproperty list uchar int vertex_indices\r\nend_header\r\n"
        rows = "".join(" ".join(map(str, row)) + "\r\n" for row in columns).encode()
        binary = columns.astype(">f4" if "big" in path.stem else "<f4").tobytes()
        path.write_bytes(text.encode() + (rows if path.stem == "ascii" else binary))
    else:
        columns.tofile(path)
    return path


FILES = ["ascii.pcd", "binary.pcd", "binary_compressed.pcd", "a.las", "a.laz", "kitti.bin"]
FILES += ["ascii.ply", "binary_little_endian.ply", "binary_big_endian.ply"]


@pytest.mark.parametrize("name", FILES)
def test_point_files_whole_and_truncated(tmp_path, name):
    path = write_points(tmp_path / name)
    (sweep,) = read_sweeps(path)
    assert_same(sweep)
    path.write_bytes(path.read_bytes()[:-84])
    with pytest.raises(InputError, match=name):
        list(read_sweeps(path))


def test_a_folder_is_read_in_natural_order(tmp_path):
    for seed in (9, 10, 11):
        write_points(tmp_path / f"{seed}.bin", some_points(seed))
    for seed, sweep in zip((9, 10, 11), read_sweeps(tmp_path), strict=True):
        assert_same(sweep, some_points(seed))


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("binary.pcd", b"POINTS 48", b"POINTS 99999999999", "the limit is"),
        ("binary.pcd", b"VIEWPOINT 0", b"VIEWPOINT 5", "sensor's frame"),
        ("ascii.ply", b"vertex 48", b"vertex 99999999999", "the limit is"),
        ("ascii.ply", b"vertex 48", b"vertex 4000000", "truncated"),
    ],
)
def test_false_claims_are_refused_at_once(tmp_path, name, old, new, message):
    path = write_points(tmp_path / name)
    path.write_bytes(path.read_bytes().replace(old, new))
    with pytest.raises(InputError, match=message):
        list(read_sweeps(path))


def test_a_laz_with_a_damaged_chunk_table(tmp_path):
    path = write_points(tmp_path / "a.laz")
    content = path.read_bytes()
    at = content.rindex(bytes([0, 0, 0, 0, 1, 0, 0, 0])) + 4
    path.write_bytes(content[:at] + b"\xff" * 4 + content[at + 4 :])
    with pytest.raises(InputError, match="more chunks than points"):
        list(read_sweeps(path))


@seeded
@given(st.integers(0, 190), st.integers(0, 6), st.binary(max_size=4))
def test_a_damaged_ply_opens_or_is_refused_by_name(tmp_path_factory, at, cut, inserted):
    path = tmp_path_factory.mktemp("ply") / "a.ply"
    write_ply(path, POINTS)
    assert np.array_equal(read_ply(path), POINTS)
    content = path.read_bytes()
    path.write_bytes(content[:at] + inserted + content[at + cut :])
    try:
        outcome = len(read_ply(path)) <= len(POINTS)
    except InputError as error:
        outcome = "a.ply" in str(error)
    assert outcome
