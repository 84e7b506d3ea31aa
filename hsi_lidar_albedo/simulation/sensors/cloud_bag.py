"""Writing simulated sweeps as a rosbag2 of the Velodyne driver's organised clouds."""

from pathlib import Path

import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from hsi_lidar_albedo.method.sweep import Sweep
from hsi_lidar_albedo.progress import Track, untracked
from hsi_lidar_albedo.simulation.sensors.lidar import SWEEP_NS, Sweeps

TOPIC, CLOUD = "/velodyne_points", "sensor_msgs/msg/PointCloud2"
FLOAT32, UINT16 = 7, 4


def write_cloud_bag(sweeps: Sweeps, field: str, folder: Path, track: Track = untracked) -> None:
    """`field` names the intensity."""
    store = get_typestore(Stores.ROS2_JAZZY)
    with Writer(folder, version=8, storage_plugin=StoragePlugin.MCAP) as writer:
        connection = writer.add_connection(TOPIC, CLOUD, typestore=store)
        for sweep in track(sweeps, "sweeps", len(sweeps)):
            cloud = store.serialize_cdr(_cloud(store, sweep, sweeps.rings, field), CLOUD)
            writer.write(connection, sweep.stamp_ns or 0, cloud)


def _cloud(store: Typestore, sweep: Sweep, rings: int, field: str) -> object:
    firings = len(sweep.intensity) // rings
    before_stamp_s = np.repeat(np.linspace(-SWEEP_NS / 1e9, 0, firings), rings)
    floats = [(name, "<f4") for name in ("x", "y", "z", field)]
    layout = np.dtype([*floats, ("ring", "<u2"), ("time", "<f4")])
    columns = [*sweep.xyz_m.T, sweep.intensity, np.asarray(sweep.ring), before_stamp_s]
    points = np.rec.fromarrays(columns, dtype=layout)
    types = store.types
    stamp = types["builtin_interfaces/msg/Time"](*divmod(sweep.stamp_ns or 0, 10**9))
    fields = [
        types["sensor_msgs/msg/PointField"](name, at, UINT16 if name == "ring" else FLOAT32, 1)
        for name, (_, at, *_) in (layout.fields or {}).items()
    ]
    return types[CLOUD](
        header=types["std_msgs/msg/Header"](stamp, sweep.frame_id),
        height=firings,
        width=rings,
        fields=fields,
        is_bigendian=False,
        point_step=layout.itemsize,
        row_step=layout.itemsize * rings,
        data=np.frombuffer(points, np.uint8),
        is_dense=False,
    )
