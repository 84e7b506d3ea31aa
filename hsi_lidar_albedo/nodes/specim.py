"""The SPECIM node: publishes each finished capture in a folder, one at a time.

A cube stays latched until its outcome comes back, so a node that is late, busy or restarted still
finds it, and only one cube is in memory.
"""

import hashlib
import zlib
from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Any

from rclpy.duration import Duration
from std_msgs.msg import Header

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.atomic import require_apart
from hsi_lidar_albedo.formats.capture import read_cube
from hsi_lidar_albedo.formats.input_settings import CaptureSettings
from hsi_lidar_albedo.formats.rig_file import read_rig
from hsi_lidar_albedo.msg import Outcome, SpectralCube
from hsi_lidar_albedo.nodes.parts.base import (
    OK,
    WARN,
    AlbedoNode,
    Status,
    explain,
    latched,
    required_path,
)
from hsi_lidar_albedo.nodes.parts.ledger import Ledger
from hsi_lidar_albedo.nodes.parts.messages import time_message
from hsi_lidar_albedo.nodes.parts.own_messages import cube_message
from hsi_lidar_albedo.nodes.parts.parameters import Parameters
from hsi_lidar_albedo.nodes.parts.watch import FolderWatch, examine, signature_of
from hsi_lidar_albedo.settings import declared, setting
from hsi_lidar_albedo.srv import MarkScene, ProcessCapture
from hsi_lidar_albedo.validation import Number, Text
from hsi_lidar_albedo.workflow.open_scene import SCENE_NOTE


@declared
class SpecimSettings:
    captures: Text = setting("", "The folder to watch, with one folder for each capture. Required.")
    rig: Text = setting("", "The rig file, for the CameraInfo. Required.")
    camera_frame: Text = setting("specim_optical", "The camera's optical frame.")
    settle_s: Number = setting(
        0.5, "How long a capture's files must rest before it is read.", (0.0, 3600.0)
    )
    with_white: bool = setting(
        True, "Send the capture's white reference. Turn it off when white_regions replaces it."
    )
    await_outcome: bool = setting(
        True, "Send the next capture only when the last is done. Turn it off to record only."
    )
    ledger_folder: Text = setting(
        "~/.ros/hsi_lidar_albedo", "Where the list of captures already sent is kept."
    )


class SpecimNode(AlbedoNode):
    def __init__(self) -> None:
        super().__init__("specim")
        settings = self._settings = Parameters(self, SpecimSettings, fixed=True).value
        self._reading = Parameters(self, CaptureSettings)
        self._camera = read_rig(required_path(settings.rig, "rig")).camera
        folder = required_path(settings.captures, "captures").resolve()
        watcher = repr((self.get_fully_qualified_name(), folder)).encode()
        ledger = required_path(settings.ledger_folder, "ledger_folder")
        ledger /= f"captures-{hashlib.sha1(watcher).hexdigest()[:12]}.json"
        require_apart(ledger, [folder])
        self._ledger = Ledger(ledger)
        self._watch = FolderWatch(folder, settings.settle_s, self._ledger.is_settled)
        self._in_flight: tuple[str, str] | None = None  # the name and the delivery's id
        self._cubes = self.output(SpectralCube, "cube")
        self._refusals = self.output(Outcome, "outcome", latched(50))
        self.input(Outcome, "outcome", self._hear, latched(50))
        self.create_service(ProcessCapture, "process_capture", self._process_again)
        self.create_service(MarkScene, "start_scene", partial(self._mark_scene, True))
        self.create_service(MarkScene, "end_scene", partial(self._mark_scene, False))
        for name, entry in self._ledger.entries.items():
            if entry.state == "failed" and (folder / name).is_dir():
                self.report(name, entry.detail)
        self.every(0.1, self._poll)

    def status(self) -> Status:
        states = Counter(entry.state for entry in self._ledger.entries.values())
        figures: dict[str, object] = {key: states[key] for key in ("saved", "failed")}
        figures["waiting"] = len(self._watch.unsettled)
        figures["waiting_for"] = _text("/".join(self._watch.unsettled))  # no name holds a slash
        if self._in_flight:
            level = OK if self._cubes.get_subscription_count() else WARN
            return level, f"{self._in_flight[0]} is sent and awaits its outcome", figures
        scene = "; a scene is open" if self._ledger.scene else ""
        return OK, f"watching {self._watch.folder}{scene}", figures

    def _poll(self) -> None:
        if not self._watch.folder.is_dir():
            self.report("captures", f"{self._watch.folder} is not a folder", for_s=2)
            return
        whole = self._watch.poll()
        for name, seen in self._watch.unsettled.items():
            if seen.missing:
                self.report(_text(name), f"not whole yet: {_text(seen.missing)}", WARN, for_s=2)
        if self._in_flight and not self._settings.await_outcome and self._was_received():
            self._settle(self._in_flight[1], True, "received")
        elif whole and not self._in_flight:
            self._send(whole[0], self._watch.unsettled[whole[0]].signature)

    def _was_received(self) -> bool:
        heard = self._cubes.get_subscription_count()
        return bool(heard and self._cubes.wait_for_all_acked(Duration(nanoseconds=10**7)))

    def _send(self, name: str, signature: str) -> None:
        try:
            message = self._read(name)
        except Exception as error:
            reason = _text(explain(error))
            self.report(_text(name), reason)
            self._ledger.refuse(name, signature, reason)
            self._refusals.publish(Outcome(name=_text(name), detail=reason))
            return
        if signature_of(self._watch.folder / name) != signature:
            return  # the copy went on as we read
        entry = self._ledger.send(name, signature, _content_of(message))
        if entry.state == "sent":
            message.delivery_id = entry.delivery_id
            self._cubes.publish(message)
            self.get_logger().info(f"sent {message.name}")
            self._in_flight = message.name, entry.delivery_id

    def _read(self, name: str) -> Any:
        path, settings = self._watch.folder / name, self._settings
        cube = read_cube(path, self._reading.value, with_white=settings.with_white)
        stamp = time_message(cube.start_ns or self.get_clock().now().nanoseconds)
        header = Header(stamp=stamp, frame_id=settings.camera_frame)
        notes = {"capture": _text(str(path))}
        if self._ledger.scene:
            notes[SCENE_NOTE] = self._ledger.scene
        return cube_message(replace(cube, name=_text(name)), self._camera, header, "", notes)

    def _hear(self, outcome: Any) -> None:
        if outcome.delivery_id:  # a capture that could not be read has none
            self._settle(outcome.delivery_id, outcome.saved, outcome.detail)

    def _settle(self, delivery_id: str, saved: bool, detail: str) -> None:
        if self._in_flight and self._in_flight[1] == delivery_id:
            self._in_flight = None
        if name := self._ledger.settle(delivery_id, saved, detail):
            if saved:
                self.clear(_text(name))
            else:
                self.report(_text(name), detail)

    def _mark_scene(self, is_open: bool, request: Any, response: Any) -> Any:
        """A capture belongs to the scene in which it is sent, so none may be left behind."""
        self._watch.poll()
        sent = self._in_flight and self._in_flight[0]
        waiting = [k for k, seen in self._watch.unsettled.items() if not seen.missing and k != sent]
        if waiting:
            response.message = f"{_text(waiting[0])} is not sent yet: call again in a moment"
        elif not (is_open or self._ledger.scene):
            response.message = "no scene is open"
        else:
            self._ledger.mark_scene(is_open)
            response.accepted = True
            response.message = "the next captures are " + (
                "measured together" if is_open else "each measured alone"
            )
        return response

    def _process_again(self, request: Any, response: Any) -> Any:
        name, folder = request.name, self._watch.folder
        try:
            if name not in self._watch.names():
                raise InputError(f"{name!r} is not a folder directly inside {folder}")
            if missing := examine(folder / name)[0]:
                raise InputError(missing)
            self._ledger.send_again(name)
        except (InputError, OSError) as error:
            response.message = _text(str(error))
        else:
            response.accepted, response.message = True, f"{name} is queued"
        return response


def _content_of(message: Any) -> str:
    checksums = [zlib.crc32(array.data) for array in message.arrays]
    return repr((message.exposure_start.sec, checksums))


def _text(name: str) -> str:
    """A file's name need not be UTF-8, but a message's text must be."""
    return name.encode(errors="replace").decode()
