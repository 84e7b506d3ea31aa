"""The pose between two frames of /tf_static."""

import math
from typing import Any

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.method.rig import Pose

Tree = dict[str, tuple[str, Pose]]  # for each child: its parent, and parent_from_child


def camera_from_lidar_in(tree: Tree, camera: str, lidar: str) -> Pose:
    camera_root, root_from_camera = _to_root(tree, camera)
    lidar_root, root_from_lidar = _to_root(tree, lidar)
    if camera_root != lidar_root:
        raise InputError(f"no chain of static transforms joins {camera} and {lidar}")
    pose = root_from_camera.inverse() @ root_from_lidar
    if "optical" not in camera and abs(pose.rotation[2, 2]) > 0.7:
        raise InputError(
            f"the z axis of {camera} points along the LiDAR's own, so it is a body frame: name "
            "the optical frame, which has z forward, x right and y down"
        )
    return pose


def add_transforms(tree: Tree, message: Any) -> None:
    """From a TFMessage. A later transform of a frame replaces the earlier one, as in tf2."""
    for link in message.transforms:
        t, q = link.transform.translation, link.transform.rotation
        child, parent = link.child_frame_id.lstrip("/"), link.header.frame_id.lstrip("/")
        length = math.hypot(q.x, q.y, q.z, q.w)
        if not (abs(length - 1) < 0.02 and math.isfinite(t.x + t.y + t.z)):
            raise InputError(f"the static transform of {child} is not a valid pose")
        tree[child] = parent, Pose((t.x, t.y, t.z), (q.x, q.y, q.z, q.w))


def _to_root(tree: Tree, frame: str) -> tuple[str, Pose]:
    root_from_frame = Pose((0.0, 0.0, 0.0), (0.0, 0.0, 0.0, 1.0))
    for _ in range(len(tree) + 1):
        if frame not in tree:
            return frame, root_from_frame
        frame, parent_from_child = tree[frame]
        root_from_frame = parent_from_child @ root_from_frame
    raise InputError(f"the transforms on /tf_static form a loop through {frame}")
