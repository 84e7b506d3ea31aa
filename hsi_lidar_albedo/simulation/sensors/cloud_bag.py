"""Writing simulated sweeps as a rosbag2 of the Velodyne driver's organised clouds."""

from pathlib import Path
from typing import Any

import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from hsi_lidar_albedo.formats.points.records import as_records, cloud_fields
from hsi_lidar_albedo.method.sweep import Sweep
from hsi_lidar_albedo.progress import Track, untracked
from hsi_lidar_albedo.simulation.sensors.lidar import SWEEP_NS, Sweeps

TOPIC, CLOUD = "/velodyne_points", "sensor_msgs/msg/PointCloud2"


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
    floats: Any = dict(zip([*"xyz", field], [*sweep.xyz_m.T, sweep.intensity], strict=True))
    points = as_records(floats | {"ring": sweep.ring, "time": before_stamp_s.astype(np.float32)})
    types = store.types
    stamp = types["builtin_interfaces/msg/Time"](*divmod(sweep.stamp_ns or 0, 10**9))
    return types[CLOUD](
        header=types["std_msgs/msg/Header"](stamp, sweep.frame_id),
        height=firings,
        width=rings,
        fields=[types["sensor_msgs/msg/PointField"](**each) for each in cloud_fields(points)],
        is_bigendian=False,
        point_step=points.itemsize,
        row_step=points.itemsize * rings,
        data=np.frombuffer(points, np.uint8),
        is_dense=False,
    )
