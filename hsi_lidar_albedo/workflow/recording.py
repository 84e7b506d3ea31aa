"""Every cube in a recorded bag, measured as the live nodes measure it."""

import logging
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.atomic import require_apart
from hsi_lidar_albedo.formats.bags.bag import Bag, bag_files
from hsi_lidar_albedo.formats.input_settings import CaptureSettings, LidarSettings
from hsi_lidar_albedo.formats.lidar.in_bag import lidar_topic
from hsi_lidar_albedo.formats.lidar.spool import SweepSpool
from hsi_lidar_albedo.formats.messages.cube import (
    CUBE_TYPE,
    cube_from_message,
    cube_notes,
    delivery_id_of,
    result_names,
)
from hsi_lidar_albedo.formats.messages.lidar import SweepReader
from hsi_lidar_albedo.formats.result_folder import write_result
from hsi_lidar_albedo.method.cube import Cube
from hsi_lidar_albedo.method.result import Fusion, Result
from hsi_lidar_albedo.method.rig import Rig
from hsi_lidar_albedo.method.scan import accumulate, crop_to_view
from hsi_lidar_albedo.method.sweep import Sweep
from hsi_lidar_albedo.progress import track
from hsi_lidar_albedo.settings import Settings
from hsi_lidar_albedo.timing.history import Kept, Request, SweepHistory
from hsi_lidar_albedo.timing.pairing import SECOND_NS, Pairing, exposure_ns
from hsi_lidar_albedo.workflow.measure import complete
from hsi_lidar_albedo.workflow.open_scene import SCENE_NOTE, OpenScene
from hsi_lidar_albedo.workflow.options import AllSettings
from hsi_lidar_albedo.workflow.scan_for_cube import scan_for_cube

Outcome = tuple[str, Result | InputError]  # under a folder name that no other cube has

logger = logging.getLogger(__name__)


def measure_bag(
    bag: Path, rig: Rig, settings: AllSettings, out: Path | None, replace: bool
) -> Iterator[Outcome]:
    """`measure_recording` under the options of `compute`, saving each result inside `out`."""
    method, capture, lidar = settings
    if not bag_files(bag):
        cause = "is not a bag, so it needs --lidar SOURCE" if bag.exists() else "does not exist"
        raise InputError(f"{bag} {cause}")
    if capture != CaptureSettings():
        raise InputError("the capture options apply to a capture, not to a bag")
    if out:
        require_apart(out, [bag])
    outcomes = measure_recording(bag, rig, method, lidar.as_pairing(), lidar.topic or None)
    for name, outcome in track(outcomes, "cubes"):
        try:
            if out and isinstance(outcome, Result):
                write_result(outcome, out / name, replace)
        except InputError as error:
            outcome = error
        yield name, outcome


def measure_recording(
    bag: Path | str,
    rig: Rig,
    settings: Settings | None = None,
    pairing: Pairing | None = None,
    topic: str | None = None,
) -> Iterator[Outcome]:
    """One pass over the bag. A cube that fails gives its error, and the rest go on."""
    with Bag(bag) as opened, TemporaryDirectory(prefix="hsi-albedo-") as spool:
        cube_topics = opened.topics_of(CUBE_TYPE)
        if len(cube_topics) != 1:
            raise InputError(
                f"{bag} has cubes on {' and '.join(cube_topics)}: one rig file fits only one"
                if cube_topics
                else f"{bag} holds no {CUBE_TYPE} messages: give a capture, and the bag as --lidar"
            )
        topic = lidar_topic(opened, rig.lidar, topic)
        history = SweepHistory(pairing or Pairing(), SweepSpool(Path(spool)).store)
        replay = _Replay(opened, topic, rig, settings or Settings(), history)
        reader, last_ns = SweepReader(opened.topics[topic].message_type, rig.lidar), opened.start_ns
        for recorded in opened.messages([topic, *cube_topics]):
            history.pass_time((recorded.time_ns - last_ns) / SECOND_NS)
            last_ns = recorded.time_ns
            yield from replay.measure_ready()
            if recorded.topic == topic:
                replay.take_sweeps(reader.add(recorded.message, recorded.time_ns))
            else:
                yield from replay.take_cube(recorded.message)
            yield from replay.measure_ready()
        replay.take_sweeps(reader.finish())
        yield from replay.measure_ready(last_call=True)
        yield from replay.end_scene()


def fuse_kept(
    scene: OpenScene,
    cube: Cube,
    inputs: Mapping[str, str],
    sweeps: list[Kept],
    rig: Rig,
    settings: Settings,
    pairing: Pairing,
) -> tuple[Cube, Fusion, dict[str, str]]:
    """`fuse` on sweeps from the history, noting how much of the exposure they watched."""
    source, fusion, inputs = scene.fuse(
        cube, inputs, lambda: accumulate((kept.load() for kept in sweeps), rig), rig, settings
    )
    if sweeps and pairing.pairing != "static":
        start_ns, end_ns = exposure_ns(cube, pairing)
        covered = 100 * (sweeps[-1].stamp_ns - sweeps[0].stamp_ns) / max(end_ns - start_ns, 1)
        fusion = replace(fusion, figures={**fusion.figures, "exposure_covered_percent": covered})
    return source, fusion, inputs


def delivery_inputs(message: Any, rig: Rig, settings: Settings, pairing: Pairing) -> dict[str, str]:
    """What a result records of a cube message. Equal inputs mean that the job is the same."""
    setup = rig, settings, pairing.pairing, pairing.clock_offset_s, pairing.static_sweeps
    return {
        **cube_notes(message),
        "delivery_id": delivery_id_of(message),
        "pairing": pairing.pairing,
        "clock_offset_s": str(pairing.clock_offset_s),
        "setup_checksum": f"{zlib.crc32(repr(setup).encode()):08x}",
    }


@dataclass
class _Replay:
    bag: Bag
    topic: str
    rig: Rig
    settings: Settings
    history: SweepHistory
    waiting: dict[str, tuple[Request, dict[str, str]]] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)  # by delivery id
    scene: OpenScene = field(default_factory=OpenScene)
    so_far: Outcome | None = None  # of that scene, which gives one result under its first name

    def take_sweeps(self, sweeps: Iterator[Sweep]) -> None:
        try:
            for sweep in sweeps:
                self.history.add(crop_to_view(sweep, self.rig))
        except InputError as error:
            if str(error) != self.history.fault:
                logger.warning("a sweep on %s is left out: %s", self.topic, error)
            self.history.note_fault(str(error))

    def take_cube(self, message: Any) -> Iterator[Outcome]:
        if (delivery_id := delivery_id_of(message)) in self.names:
            return
        name = next(name for name in result_names(message.name) if name not in self.names.values())
        self.names[delivery_id] = name
        inputs = delivery_inputs(message, self.rig, self.settings, self.history.pairing)
        inputs |= {"bag": str(self.bag.path.absolute()), "lidar_topic": self.topic}
        try:
            self.waiting[name] = self.history.request(cube_from_message(message)), inputs
        except InputError as error:
            yield name, error

    def measure_ready(self, last_call: bool = False) -> Iterator[Outcome]:
        for name, (request, inputs) in list(self.waiting.items()):
            if inputs.get(SCENE_NOTE, "") != self.scene.mark:
                yield from self.end_scene()
            outcome: Result | InputError
            try:
                if (fused := self._fuse(request, inputs, last_call)) is None:
                    if SCENE_NOTE in inputs:  # its later captures wait too
                        return
                    continue
                outcome = complete(*fused)
            except InputError as error:
                outcome = error
            del self.waiting[name]
            if any(cube is request.cube for cube, _ in self.scene.taken):
                self.so_far = self.so_far[0] if self.so_far else name, outcome
            else:
                yield name, outcome

    def end_scene(self) -> Iterator[Outcome]:
        if self.so_far:
            yield self.so_far
        self.so_far = None

    def _fuse(
        self, request: Request, inputs: dict[str, str], last_call: bool
    ) -> tuple[Cube, Fusion, dict[str, str]] | None:
        cube, pairing, setup = request.cube, self.history.pairing, (self.rig, self.settings)
        if self.scene.has_sweeps_for(inputs):
            return fuse_kept(self.scene, cube, inputs, [], *setup, pairing)
        if self.history.has_forgotten(cube):  # unlike a node, we can go back for the sweeps
            wanted = LidarSettings(self.topic, "exposure", pairing.clock_offset_s)
            scan, _ = scan_for_cube(cube, self.bag.path, self.rig, wanted)
            return self.scene.fuse(cube, inputs, lambda: scan, *setup)
        if (sweeps := self.history.answer(request, last_call=last_call)) is None:
            return None
        return fuse_kept(self.scene, cube, inputs, sweeps, *setup, pairing)
