"""The densifier node: albedo at every pixel, published and saved exactly once."""

from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sensor_msgs.msg import PointCloud2
from visualization_msgs.msg import Marker

from hsi_lidar_albedo import msg
from hsi_lidar_albedo.formats.messages.cube import cube_from_message, delivery_id_of, result_names
from hsi_lidar_albedo.formats.result_folder import (
    is_result,
    read_result,
    read_summary,
    write_result,
)
from hsi_lidar_albedo.method.pipeline import warm_up
from hsi_lidar_albedo.method.result import Result
from hsi_lidar_albedo.nodes.parts.base import (
    OK,
    AlbedoNode,
    Status,
    explain,
    keep_newest,
    latched,
    required_path,
)
from hsi_lidar_albedo.nodes.parts.layers import Layer, OnDemand
from hsi_lidar_albedo.nodes.parts.messages import coloured_cloud
from hsi_lidar_albedo.nodes.parts.own_messages import (
    fusion_from_message,
    metrics_marker,
    metrics_message,
    outcome_message,
    source_cube,
)
from hsi_lidar_albedo.nodes.parts.parameters import Parameters
from hsi_lidar_albedo.report.clouds import albedo_surface
from hsi_lidar_albedo.report.pictures import status_picture, uncertainty_picture
from hsi_lidar_albedo.settings import declared, setting
from hsi_lidar_albedo.validation import Text
from hsi_lidar_albedo.workflow.measure import complete
from hsi_lidar_albedo.workflow.open_scene import DELIVERIES, grew_from

MAX_UNPAIRED = 10  # cubes without their fusion, or the reverse


@declared
class DensifierSettings:
    results: Text = setting("", "Each result is saved in a new folder inside this one. Required.")


class DensifierNode(AlbedoNode):
    def __init__(self) -> None:
        super().__init__("densifier")
        settings = Parameters(self, DensifierSettings, fixed=True).value
        self._results = required_path(settings.results, "results")
        self._results.mkdir(parents=True, exist_ok=True)
        self._cubes: dict[str, Any] = {}  # these four are keyed by delivery id
        self._fusions: dict[str, Any] = {}
        self._taken: dict[str, Any] = {}  # the outcome, or None until the work is done
        self._refused: set[str] = set()
        self._dense, self._shading = Layer(self, "albedo/dense"), Layer(self, "albedo/shading")
        self._uncertainty = Layer(self, "albedo/uncertainty", uncertainty_picture)
        self._status = Layer(self, "albedo/status", status_picture)
        self._surface = OnDemand(self, PointCloud2, "screen/albedo_surface")
        self._metrics = self.output(msg.Metrics, "albedo/metrics")
        self._text = self.output(Marker, "albedo/metrics_text")
        self._outcomes = self.output(msg.Outcome, "outcome", latched(50))
        self.input(msg.Outcome, "outcome", self._hear, latched(50))
        self.input(msg.SpectralCube, "cube", self._take_cube, latched(MAX_UNPAIRED))
        self.input(msg.Fusion, "fusion", self._take_fusion, latched(MAX_UNPAIRED))
        self.in_background(warm_up)

    def status(self) -> Status:
        done = [outcome.saved for outcome in self._taken.values() if outcome]
        state = "working" if self.busy else "ready"
        if waiting := [fusion.name for fusion in self._fusions.values()]:
            state += f"; waiting for the cube of {', '.join(waiting)}"
        return OK, state, {"saved": sum(done), "failed": len(done) - sum(done)}

    def _hear(self, outcome: Any) -> None:
        if not outcome.saved:
            self._refused.add(outcome.delivery_id)

    def _take_cube(self, message: Any) -> None:
        # A refused cube is kept until the next one, as a restarted fusion node may yet accept it.
        self._cubes = {key: cube for key, cube in self._cubes.items() if key not in self._refused}
        if (delivery_id := delivery_id_of(message)) not in self._taken:
            self._cubes[delivery_id] = message
            self._start(delivery_id)

    def _take_fusion(self, message: Any) -> None:
        if message.delivery_id not in self._taken:
            self._fusions[message.delivery_id] = message
            self._start(message.delivery_id)
        elif outcome := self._taken[message.delivery_id]:
            self._outcomes.publish(outcome)

    def _start(self, delivery_id: str) -> None:
        keep_newest(self._cubes, MAX_UNPAIRED)
        keep_newest(self._fusions, MAX_UNPAIRED)
        if (message := self._fusions.get(delivery_id)) is None:
            return
        try:
            if delivery_id not in self._cubes and not self._folder_for(message)[1]:
                return
        except Exception as error:
            self._conclude(message, explain(error), saved=False)
            return
        self._taken[delivery_id] = None
        work = partial(self._densify, message, self._cubes.pop(delivery_id, None))
        self.in_background(work, partial(self._finish, self._fusions.pop(delivery_id)))

    def _folder_for(self, message: Any) -> tuple[Path, bool]:
        """A free name or the scene's own; and whether this job was saved there before a restart."""
        inputs = fusion_from_message(message)[1]
        for name in result_names(message.name):
            if (folder := self._results / name).is_symlink():
                continue
            if not folder.exists():
                break
            stored = read_summary(folder)["inputs"] if is_result(folder) else {}
            if stored == inputs or grew_from(stored, inputs):
                return folder, True
            if grew_from(inputs, stored):
                break
        return folder, False

    def _densify(self, message: Any, cube_message: Any) -> Path:
        header, (folder, saved) = message.header, self._folder_for(message)
        grown = folder.exists()  # and not a folder that appears during the work
        if saved:
            result = read_result(folder)
        else:
            fusion, inputs = fusion_from_message(message)
            cube = source_cube(fusion) or cube_from_message(cube_message)
            result = complete(cube, fusion, inputs)
        self._show(result, header)
        if not saved:
            write_result(result, folder, replace=grown)
        self._metrics.publish(metrics_message(result, str(folder), header))
        return folder

    def _show(self, result: Result, header: Any) -> None:
        self._dense.publish(result.albedo, header)
        self._status.publish(result.status, header)
        unknown = np.full(result.status.shape, np.nan, np.float32)  # replaces a latched one
        self._uncertainty.publish(
            unknown if result.uncertainty is None else result.uncertainty, header
        )
        self._shading.publish(result.shading, header)
        self._surface.offer(lambda: coloured_cloud(*albedo_surface(result), header))
        self._text.publish(metrics_marker(result, header))

    def _finish(self, message: Any, job: Future[Path]) -> None:
        error = job.exception()
        self._conclude(message, explain(error) if error else str(job.result()), saved=not error)

    def _conclude(self, message: Any, detail: str, saved: bool) -> None:
        self._fusions.pop(message.delivery_id, None)
        outcome = self._taken[message.delivery_id] = outcome_message(message, detail, saved=saved)
        if saved:
            self.clear(message.name)
            self.get_logger().info(f"saved {detail}")
            # A capture without infrared was refused, until this one came.
            scene = fusion_from_message(message)[1].get(DELIVERIES, "").split()
            for earlier in self._refused.intersection(scene):
                self._refused.remove(earlier)
                self._outcomes.publish(
                    msg.Outcome(name=message.name, delivery_id=earlier, saved=True, detail=detail)
                )
        else:
            self.report(message.name, detail)
        self._outcomes.publish(outcome)
