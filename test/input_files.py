"""Tiny captures and recordings with known contents, written without the product's writers."""

import struct
from functools import cache
from types import SimpleNamespace

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

WAVELENGTH_NM = np.linspace(400.0, 1000.0, 13)
START_NS = 1_798_804_800 * 10**9  # 1 January 2027, noon UTC
CLOUD = "sensor_msgs/msg/PointCloud2"
SCAN, LIVOX = "velodyne_msgs/msg/VelodyneScan", "livox_ros_driver2/msg/CustomMsg"
VELODYNE_POINT = np.dtype(
    [*((name, "<f4") for name in ("x", "y", "z", "intensity")), ("ring", "<u2"), ("time", "<f4")]
)
ENVI_TYPES = {"u1": 1, "i2": 2, "i4": 3, "f4": 4, "f8": 5, "u2": 12, "u4": 13, "i8": 14, "u8": 15}
CLOUD_TYPES = {"i1": 1, "u1": 2, "i2": 3, "u2": 4, "i4": 5, "u4": 6, "f4": 7, "f8": 8}

# Upright, 6 rows by 5 columns. Every count is a whole number, so recovery is exact.
REFLECTANCE = np.random.default_rng(0).integers(1, 20, (6, 5, 13)) / 20
LIGHT = 40.0 * np.arange(40, 79, 3) + 40 * np.arange(6)[:, None, None]
DARK = 230.0 + np.arange(6)[:, None, None] + np.zeros(13)


def write_envi(path, values, dtype="<u2", interleave="bil", offset=0, **keys):
    """`values` is (lines, samples, bands). A key's underscores are spaces, and None omits it."""
    dtype = np.dtype(dtype)
    order = {"bil": "lbs", "bip": "lsb", "bsq": "bls"}[interleave.lower()]
    values = np.round(values) if dtype.kind != "f" else values
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(bytes(offset) + np.einsum(f"lsb->{order}", values).astype(dtype).tobytes())
    keys = {
        **dict(zip(("lines", "samples", "bands"), values.shape, strict=True)),
        "header_offset": offset,
        "data_type": ENVI_TYPES[dtype.str[1:]],
        "interleave": interleave,
        "byte_order": int(dtype.str[0] == ">"),
        "wavelength": WAVELENGTH_NM,
        **keys,
    }
    text = "ENVI\n"
    for key, value in keys.items():
        if np.ndim(value):
            value = "{\n" + ",\n".join(map(str, value)) + "\n}"
        text += "" if value is None else f"{key.replace('_', ' ')} = {value}\n"
    path.with_suffix(".hdr").write_text(text)
    return path.with_suffix(".hdr")


def write_iq(folder, mode="Simultaneous", white_tint=20, bands=slice(None), **keys):
    """A SPECIM IQ folder of REFLECTANCE at 20 ms, lying on its side as the camera stores it."""
    white_dark = DARK + 7 * (mode == "Custom")
    cubes = {"": (DARK + REFLECTANCE * LIGHT, 20), "DARKREF_": (DARK, 20)}
    cubes["WHITEREF_"] = (white_dark + LIGHT * white_tint / 20, white_tint)
    if mode == "Custom":
        cubes["WHITEDARKREF_"] = (white_dark, white_tint)
    keys = {"sensor_type": "SPECIM IQ", "wavelength": WAVELENGTH_NM[bands], **keys}
    for prefix, (counts, tint) in cubes.items():
        stored = np.rot90(counts)[..., bands]
        write_envi(folder / "capture" / f"{prefix}7.raw", stored, tint=tint, **keys)
    (folder / "metadata").mkdir(exist_ok=True)
    (folder / "metadata" / "7.xml").write_text(
        '<?xml version="1.0" encoding="UTF-8"?>\n<properties><header>'
        '<key field="datetime">01 Jan 2027 12:00:00 +0000</key>'
        f'<key field="WR_mode">{mode}</key></header></properties>'
    )
    return folder


def normalised(cube):
    return (cube.counts - cube.dark) / cube.white * cube.panel_reflectance


def some_points(seed=0, count=48):
    """On a 4 mm grid, which every file format holds exactly enough."""
    rng, points = np.random.default_rng(seed), np.zeros(count, VELODYNE_POINT)
    for axis in "xyz":
        points[axis] = rng.integers(100, 1000, count) * 0.004
    points["intensity"], points["ring"] = rng.integers(0, 111, count), np.arange(count) % 16
    return points


def xyz_of(points):
    return np.column_stack([points[axis] for axis in "xyz"])


@cache
def typestore(ros1=False):
    return get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY)


def cloud(points, stamp_ns=START_NS, frame="velodyne", height=1, padding=0, ros1=False):
    types = SimpleNamespace(**{k.split("/")[-1]: v for k, v in typestore(ros1).types.items()})
    stamp = typestore(ros1).types["builtin_interfaces/msg/Time"](*divmod(stamp_ns, 10**9))
    layout = points.dtype.fields
    fields = [types.PointField(k, at, CLOUD_TYPES[t.str[1:]], 1) for k, (t, at) in layout.items()]
    rows = np.pad(points.view("u1").reshape(height, -1), ((0, 0), (0, padding)))
    return types.PointCloud2(
        types.Header(0, stamp, frame) if ros1 else types.Header(stamp, frame),
        height,
        len(points) // height,
        fields,
        any(kind.str[0] == ">" for kind, _ in layout.values()),
        points.itemsize,
        rows.shape[1],
        rows.ravel(),
        False,
    )


def timed(sweeps, start_ns=START_NS, topic="/points", frame="velodyne", step_s=0.1):
    """Entries for `write_bag`."""
    return [
        (topic, start_ns + round(n * step_s * 1e9), points, frame)
        for n, points in enumerate(sweeps)
    ]


def write_bag(path, entries, storage="MCAP", compression=None, delay_ns=0):
    """A ROS 1 bag where the path ends in .bag. `delay_ns` is from a stamp to its recording."""
    ros1 = path.suffix == ".bag"
    store = typestore(ros1)
    if ros1:
        writer = rosbag1.Writer(path)
        writer.chunk_threshold = 2000
        if compression:
            writer.set_compression(writer.CompressionFormat[compression])
    else:
        writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage])
        if compression:
            mode = rosbag2.CompressionMode[compression]
            writer.set_compression(mode, rosbag2.CompressionFormat.ZSTD)
    serialise = store.serialize_ros1 if ros1 else store.serialize_cdr
    with writer:
        topics = dict.fromkeys(topic for topic, *_ in entries)
        links = {topic: writer.add_connection(topic, CLOUD, typestore=store) for topic in topics}
        for topic, stamp_ns, points, frame in entries:
            data = serialise(cloud(points, stamp_ns, frame, ros1=ros1), CLOUD)
            writer.write(links[topic], stamp_ns + delay_ns, data)
    return path


def vlp16_packets(turns=3, dual=False, model=0x22):
    """A cylinder of 2 m radius with intensity 40. A dual pulse's last echo is 3 m, at 5."""
    strongest, last = (struct.pack("<HB", *echo) * 32 for echo in ((1000, 40), (1500, 5)))
    blocks = [
        b"\xff\xee" + struct.pack("<H", step * 40 % 36000) + returns
        for step in range(900 * turns)
        for returns in ((last, strongest) if dual else (strongest,))
    ]
    packets = []
    for first in range(0, len(blocks), 12):
        time_us = round(first / len(blocks) * turns * 1e5)
        tail = struct.pack("<IBB", time_us, 0x39 if dual else 0x37, model)
        packets.append((START_NS + 1000 * time_us, b"".join(blocks[first : first + 12]) + tail))
    return packets


def write_pcap(path, packets, senders=(201,)):
    """`senders` are the last bytes of the addresses that each packet comes from."""
    content = [struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65535, 1)]
    for time_ns, payload in packets:
        for sender in senders:
            ip = struct.pack(">BBHIBBH", 0x45, 0, 28 + len(payload), 0, 64, 17, 0)
            ip += bytes([192, 0, 2, sender, 255, 255, 255, 255])
            udp = struct.pack(">HHHH", 2368, 2368, 8 + len(payload), 0)
            frame = bytes(12) + b"\x08\x00" + ip + udp + payload
            seconds, micros = divmod(time_ns // 1000, 10**6)
            content.append(struct.pack("<IIII", seconds, micros, len(frame), len(frame)) + frame)
    path.write_bytes(b"".join(content))
    return path


@cache
def driver_types():
    """With the drivers' own messages, as their packages define them."""
    store = get_typestore(Stores.ROS2_JAZZY)
    texts = {
        "velodyne_msgs/msg/VelodynePacket": "builtin_interfaces/Time stamp;uint8[1206] data",
        SCAN: "std_msgs/Header header;velodyne_msgs/VelodynePacket[] packets",
        "livox_ros_driver2/msg/CustomPoint": "uint32 offset_time;float32 x;float32 y;float32 z;"
        "uint8 reflectivity;uint8 tag;uint8 line",
        LIVOX: "std_msgs/Header header;uint64 timebase;uint32 point_num;uint8 lidar_id;"
        "uint8[3] rsvd;livox_ros_driver2/CustomPoint[] points",
    }
    for name, text in texts.items():
        store.register(get_types_from_msg(text.replace(";", "\n"), name))
    return store


def header(stamp_ns, frame="velodyne"):
    types = driver_types().types
    stamp = types["builtin_interfaces/msg/Time"](*divmod(stamp_ns, 10**9))
    return types["std_msgs/msg/Header"](stamp, frame)


def scans(packets, size):
    """As velodyne_driver bundles them: each with its time, for `write_messages`."""
    types = driver_types().types
    packet = types["velodyne_msgs/msg/VelodynePacket"]
    for first in range(0, len(packets), size):
        some = packets[first : first + size]
        bundle = [packet(header(ns).stamp, np.frombuffer(data, "u1")) for ns, data in some]
        yield "/velodyne_packets", some[-1][0], types[SCAN](header(some[-1][0]), bundle)


def write_messages(path, entries):
    """Each entry is a topic, a time of recording, and a message of `driver_types`."""
    store, links = driver_types(), {}
    with rosbag2.Writer(path, version=8) as writer:
        for topic, time_ns, message in entries:
            kind = message.__msgtype__
            if topic not in links:
                links[topic] = writer.add_connection(topic, kind, typestore=store)
            writer.write(links[topic], time_ns, store.serialize_cdr(message, kind))
    return path
