"""Writing rclpy's messages as a recorder does: its own bytes, with the definitions embedded."""

from dataclasses import replace
from pathlib import Path

from rclpy.serialization import serialize_message
from ros_rig import sweeps_at
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from simulated import small, small_folder
from std_msgs.msg import Header

from hsi_lidar_albedo.formats.capture import read_cube
from hsi_lidar_albedo.nodes.parts.messages import sweep_message
from hsi_lidar_albedo.nodes.parts.own_messages import cube_message


def write_bag(folder, records):
    """Each record is a topic, a time of recording and a message."""
    store, connections = get_typestore(Stores.ROS2_JAZZY), {}
    for path in (Path(__file__).resolve().parents[1] / "msg").glob("*.msg"):
        store.register(get_types_from_msg(path.read_text(), f"hsi_lidar_albedo/msg/{path.stem}"))
    with Writer(folder, version=8, storage_plugin=StoragePlugin.MCAP) as writer:
        for topic, time_ns, message in records:
            if topic not in connections:
                kind = f"{type(message).__module__.split('.')[0]}/msg/{type(message).__name__}"
                connections[topic] = writer.add_connection(topic, kind, typestore=store)
            writer.write(connections[topic], time_ns, serialize_message(message))
    return folder


def recorded_clouds(shift_s):
    return [("/points", s.stamp_ns, sweep_message(s, "intensity")) for s in sweeps_at(shift_s)]


def recorded_cube(name, shift_s, recorded_s, delivery_id):
    taken, shift_ns = read_cube(small_folder() / "capture"), shift_s * 10**9
    moved = replace(
        taken, name=name, start_ns=taken.start_ns + shift_ns, end_ns=taken.end_ns + shift_ns
    )
    header = Header(frame_id="specim_optical")
    message = cube_message(moved, small().rig.camera, header, delivery_id, {})
    return "/rig/cube", taken.end_ns + recorded_s * 10**9, message
