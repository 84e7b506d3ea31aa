"""The fusion node's LiDAR side: the rig's pose, and the history of cropped sweeps."""

import time
import zlib
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from hsi_lidar_albedo.formats.lidar.spool import SweepSpool
from hsi_lidar_albedo.formats.messages import transforms
from hsi_lidar_albedo.formats.messages.lidar import CLOUD_TYPE, LIDAR_TYPES
from hsi_lidar_albedo.formats.rig_file import read_rig
from hsi_lidar_albedo.method.rig import Rig
from hsi_lidar_albedo.method.scan import crop_to_view
from hsi_lidar_albedo.method.sweep import Sweep
from hsi_lidar_albedo.nodes.parts.aiming import Aiming
from hsi_lidar_albedo.nodes.parts.base import AlbedoNode, latched, required_path
from hsi_lidar_albedo.nodes.parts.lidar_input import LidarInput
from hsi_lidar_albedo.nodes.parts.messages import message_class
from hsi_lidar_albedo.nodes.parts.parameters import Parameters
from hsi_lidar_albedo.settings import declared, setting
from hsi_lidar_albedo.timing.history import SweepHistory
from hsi_lidar_albedo.timing.pairing import SECOND_NS, Pairing
from hsi_lidar_albedo.validation import Text

TF_TYPE = "tf2_msgs/msg/TFMessage"


@declared
class RigSettings:
    rig: Text = setting("", "The rig file. Required.")
    extrinsics: Literal["rig", "tf"] = setting(
        "rig", "Where camera_from_lidar comes from: the 'rig' file, or 'tf' for /tf_static."
    )
    camera_frame: Text = setting("specim_optical", "The camera's optical frame.")
    lidar_type: Literal[*LIDAR_TYPES] = setting(  # type: ignore[valid-type]
        CLOUD_TYPE,
        "The LiDAR's messages. Velodyne's packets are taken from velodyne_packets, and their "
        "clouds are then published on velodyne_points. Other types need not be named.",
    )
    history_folder: Text = setting(
        "~/.ros/hsi_lidar_albedo", "Where sweeps are kept for cubes yet to arrive."
    )


class SweepKeeper:
    """`history` is None until the pose is known, since sweeps are cropped to the camera's view."""

    def __init__(self, node: AlbedoNode) -> None:
        self._node, self._pairing = node, Parameters(node, Pairing)
        settings = self._settings = Parameters(node, RigSettings, fixed=True).value
        self.rig = read_rig(required_path(settings.rig, "rig"))
        owner = f"{node.context.get_domain_id()}{node.get_fully_qualified_name()}"
        self._folder = required_path(settings.history_folder, "history_folder")
        self._folder /= "sweeps-" + owner.replace("/", "-")
        self.history: SweepHistory | None = None
        self._transforms: transforms.Tree = {}
        self._ticked = time.monotonic(), 0
        # Compiled now: later it would wait for the warm-up, and hold up the clouds.
        for floats_per_point in (3, 4):
            xyz_m = np.ones((2, floats_per_point), np.float32)[:, :3]
            crop_to_view(Sweep(xyz_m, np.ones(2, np.float32)), self.rig)
        if settings.extrinsics == "tf":
            node.input(message_class(TF_TYPE), "/tf_static", self._take_transforms, latched(100))
        else:
            self._use(self.rig)
        self._aiming = Aiming(node, self.rig.camera, settings.camera_frame)
        self.clouds = LidarInput(node, settings.lidar_type, self.rig.lidar, self._take, self._fail)

    @property
    def pairing(self) -> Pairing:
        return self._pairing.value

    def tick(self) -> None:
        """Time stands still while a player is paused, but not once it has gone."""
        (last_s, last_ns), clock = self._ticked, self._node.get_clock()
        self._ticked = now_s, now_ns = time.monotonic(), clock.now().nanoseconds
        if self.history is not None:
            self.history.pairing = self.pairing
            paused = now_ns == last_ns and self.clouds.has_driver
            # A jump of the clock is no silence, and nor is a stall of this process.
            limit_s = 0.5 if now_ns == last_ns else min(abs(now_ns - last_ns) / SECOND_NS, 0.5)
            self.history.pass_time(0 if paused else min(now_s - last_s, limit_s))

    def _take(self, sweep: Sweep) -> None:
        if self._settings.extrinsics == "tf":
            frames = self._settings.camera_frame, sweep.frame_id.lstrip("/")
            pose = transforms.camera_from_lidar_in(self._transforms, *frames)
            if self.history is None or pose != self.rig.camera_from_lidar:
                self._use(replace(self.rig, camera_from_lidar=pose))
        assert self.history is not None
        self.history.add(crop_to_view(sweep, self.rig))
        self._aiming.show(sweep, self.rig)

    def _fail(self, cause: str) -> None:
        if self.history is not None:
            self.history.note_fault(cause)

    def _take_transforms(self, message: Any) -> None:
        transforms.add_transforms(self._transforms, message)

    def _use(self, rig: Rig) -> None:
        self.rig, self.history = rig, None
        spool = SweepSpool(self._folder, f"{zlib.crc32(repr(rig).encode()):08x}")
        self.history = SweepHistory(self.pairing, spool.store, spool.restore())
