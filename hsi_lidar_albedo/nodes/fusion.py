"""The fusion node: each cube with the sweeps of its exposure, to albedo where they measured it."""

import json
from concurrent.futures import Future
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from sensor_msgs.msg import CameraInfo, PointCloud2
from std_msgs.msg import Header, String

from hsi_lidar_albedo import msg
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.messages.cube import cube_from_message, cube_notes, delivery_id_of
from hsi_lidar_albedo.method.cube import Cube
from hsi_lidar_albedo.method.pipeline import warm_up
from hsi_lidar_albedo.method.result import Figures
from hsi_lidar_albedo.method.rig import Rig
from hsi_lidar_albedo.nodes.parts.base import OK, WARN, AlbedoNode, Status, explain, latched
from hsi_lidar_albedo.nodes.parts.layers import Layer
from hsi_lidar_albedo.nodes.parts.messages import camera_info, points_message
from hsi_lidar_albedo.nodes.parts.own_messages import fusion_message, outcome_message
from hsi_lidar_albedo.nodes.parts.parameters import Parameters
from hsi_lidar_albedo.nodes.parts.sweep_keeper import SweepKeeper
from hsi_lidar_albedo.settings import Settings
from hsi_lidar_albedo.timing.history import Kept, Request
from hsi_lidar_albedo.timing.pairing import Pairing
from hsi_lidar_albedo.workflow.open_scene import OpenScene
from hsi_lidar_albedo.workflow.recording import delivery_inputs, fuse_kept

MAX_CUBES = 8  # in memory at once; the SPECIM node sends only one


@dataclass
class Delivery:
    message: Any
    cube: Cube
    request: Request | None = None
    started: bool = False


class FusionNode(AlbedoNode):
    def __init__(self) -> None:
        super().__init__("fusion")
        self._settings = Parameters(self, Settings)
        self._lidar = SweepKeeper(self)
        self._deliveries: dict[str, Delivery] = {}
        self._known: dict[str, Any] = {}  # by delivery id: the outcome, or None until it is heard
        self._scene, self._lidar_frame_id = OpenScene(), ""
        self._figures: Figures = {}
        self._camera_info: Any = None
        self._fusions = self.output(msg.Fusion, "fusion", latched(2))
        self._outcomes = self.output(msg.Outcome, "outcome", latched(50))
        self._points = self.output(PointCloud2, "albedo/points")
        self._sparse, self._photograph = Layer(self, "albedo/sparse"), Layer(self, "camera/image")
        self._camera_infos = self.output(CameraInfo, "camera/camera_info")
        self._settings_topic = self.output(String, "settings")
        self.input(msg.Outcome, "outcome", self._hear, latched(50))
        self.input(msg.SpectralCube, "cube", self._take_cube, latched(MAX_CUBES))
        self.in_background(warm_up)
        self.every(0.1, self._start_ready)
        self.every(1.0, self._repeat_camera_info)

    def status(self) -> Status:
        clouds, history = self._lidar.clouds, self._lidar.history
        figures = {
            "cloud_rate_hz": round(clouds.rate_hz, 1),
            "clouds_received": clouds.received,
            "clouds_dropped": clouds.dropped,
            "history_sweeps": len(history or ()),
            "history_mb": round(history.size_bytes / 2**20) if history else 0,
            "wait_s": self._lidar.pairing.wait_s,
            "clock_jumps": history.jumps if history else 0,
            **self._figures,
        }
        state = "working" if self.busy else "ready"
        if waiting := [d.cube.name for d in self._deliveries.values() if not d.started]:
            state += f"; waiting for the sweeps of {', '.join(waiting)}"
        return (OK, state, figures) if clouds.rate_hz else (WARN, f"{state}; no clouds", figures)

    def _hear(self, outcome: Any) -> None:
        self._known[outcome.delivery_id] = outcome
        if outcome.saved:
            self.clear(outcome.name)

    def _take_cube(self, message: Any) -> None:
        delivery_id = delivery_id_of(message)
        if delivery_id in self._known:
            if outcome := self._known[delivery_id]:
                self._outcomes.publish(outcome)  # its sender may have been down the first time
            return
        self._known[delivery_id] = None
        self._announce_settings()
        try:
            if len(self._deliveries) >= MAX_CUBES:
                raise InputError(f"{MAX_CUBES} cubes are waiting already: send them more slowly")
            self._deliveries[delivery_id] = Delivery(message, cube_from_message(message))
        except Exception as error:
            self._refuse(message, error)
        self._start_ready()

    def _announce_settings(self) -> None:
        """For a recording, so that its replay measures alike."""
        text = json.dumps(asdict(self._settings.value) | asdict(self._lidar.pairing))
        self._settings_topic.publish(String(data=text))

    def _start_ready(self) -> None:
        self._lidar.tick()
        if (history := self._lidar.history) is None:
            return
        for delivery in [d for d in self._deliveries.values() if not d.started]:
            delivery.request = delivery.request or history.request(delivery.cube)
            try:
                known = self._scene.has_sweeps_for(cube_notes(delivery.message))
                sweeps = [] if known else history.answer(delivery.request)
            except InputError as error:
                self._refuse(delivery.message, error)
                continue
            if sweeps is not None:
                delivery.started = True
                setup = self._lidar.rig, self._settings.value, history.pairing
                work = partial(self._fuse, delivery, sweeps, *setup)
                self.in_background(work, partial(self._finish, delivery.message))

    def _fuse(
        self, delivery: Delivery, sweeps: list[Kept], rig: Rig, settings: Settings, pairing: Pairing
    ) -> Figures:
        message, header = delivery.message, delivery.message.header
        inputs = delivery_inputs(message, rig, settings, pairing)
        if sweeps:
            self._lidar_frame_id = sweeps[0].load().frame_id
        source, fusion, inputs = fuse_kept(
            self._scene, delivery.cube, inputs, sweeps, rig, settings, pairing
        )
        other = None if source is delivery.cube else source
        self._fusions.publish(fusion_message(fusion, inputs, header, self._lidar_frame_id, other))
        lidar_header = Header(stamp=header.stamp, frame_id=self._lidar_frame_id)
        self._points.publish(points_message(fusion.points, lidar_header))
        self._sparse.publish(fusion.albedo_sparse, header)
        self._camera_info = camera_info(fusion.rig.camera, header)
        self._repeat_camera_info()
        self._photograph.publish(fusion.image, header)
        return fusion.figures

    def _finish(self, message: Any, job: Future[Figures]) -> None:
        if error := job.exception():
            self._refuse(message, error)
        else:
            self._figures = job.result()
            del self._deliveries[delivery_id_of(message)]

    def _refuse(self, message: Any, error: BaseException) -> None:
        self._deliveries.pop(delivery_id_of(message), None)
        outcome = outcome_message(message, explain(error))
        self.report(message.name, outcome.detail)
        self._outcomes.publish(outcome)

    def _repeat_camera_info(self) -> None:
        """RViz subscribes to it as volatile, and would miss a message that was only latched."""
        if self._camera_info is not None:
            self._camera_infos.publish(self._camera_info)
