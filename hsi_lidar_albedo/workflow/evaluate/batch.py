"""Scoring methods on scenes. Each thread holds one scene and one prediction at a time."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.chart.check import locate_chart, not_found, recorded_chart
from hsi_lidar_albedo.chart.layout import Chart
from hsi_lidar_albedo.errors import InputError, naming
from hsi_lidar_albedo.evaluation.decoding import fit_size
from hsi_lidar_albedo.evaluation.metrics import ALIGNMENTS
from hsi_lidar_albedo.evaluation.targets import Target, targets
from hsi_lidar_albedo.evaluation.whdr import Judgements, whdr
from hsi_lidar_albedo.formats.judgements import pictures_judged, read_judgements
from hsi_lidar_albedo.formats.predictions import read_mask, read_prediction
from hsi_lidar_albedo.formats.result_folder import read_result
from hsi_lidar_albedo.method.result import Result
from hsi_lidar_albedo.progress import Track, untracked
from hsi_lidar_albedo.threads import thread_count
from hsi_lidar_albedo.workflow.evaluate.methods import Method
from hsi_lidar_albedo.workflow.scenes import Scene

Row = dict[str, Any]


@dataclass(frozen=True)
class Evaluation:
    scenes: Sequence[Scene]
    methods: Sequence[Method]
    references: Sequence[str] = ("dense",)
    regions: Sequence[str] = ("image",)
    masks: Mapping[str, Path] = field(default_factory=dict)  # by the scene's name
    judgements: Mapping[str, Path] = field(default_factory=dict)
    chart: str = ""  # 'auto' or corners, in place of the chart that a result records
    chart_edition: str = ""

    def rows(self, track: Track = untracked) -> list[Row]:
        """One for each scene, method, truth, region and alignment."""
        pool = ThreadPoolExecutor(thread_count())
        try:
            with threadpool_limits(1):
                done = track(pool.map(self._scene_rows, self.scenes), "scenes", len(self.scenes))
                return [row for rows in done for row in rows]
        finally:
            pool.shutdown(cancel_futures=True)

    def result(self, scene: Scene) -> tuple[Result, Chart | None]:
        result = read_result(scene.folder)
        if self.chart_edition:
            settings = replace(result.settings, chart_edition=self.chart_edition)
            result = replace(result, settings=settings)
        chart = None if self.chart else recorded_chart(result)
        if chart is None and (self.chart or "chart" in self.references):
            chart = locate_chart(result, self.chart or "auto")
            if chart is None:
                raise InputError(f"{scene.folder}: {not_found(self.chart or 'auto')}")
        return result, chart

    def _scene_rows(self, scene: Scene) -> list[Row]:
        result, chart = self.result(scene)
        scene_targets = self._targets(scene, result, chart)
        judgements = None
        if scene.name in self.judgements:
            judgements = scene_judgements(
                self.judgements[scene.name], scene, result, len(self.scenes)
            )
        rows = []
        for method in self.methods:
            file, encoding = method.files[scene.name], method.encodings[scene.name]
            native = read_prediction(file, encoding)
            labels = {"scene": scene.name, "prediction": method.name}
            details: Row = {"whdr": whdr(native, judgements)} if judgements else {}
            details |= {"encoding": encoding, "file": str(file)}
            with naming(file):
                prediction = fit_size(native, result.albedo.shape)
                rows += [labels | row | details for row in _rows(prediction, scene_targets)]
        return rows

    def _targets(self, scene: Scene, result: Result, chart: Chart | None) -> list[Target]:
        mask_file = self.masks.get(scene.name)
        mask = read_mask(mask_file, result.albedo.shape) if mask_file else None
        found = list(targets(result, self.references, self.regions, mask, chart))
        if mask_file and "mask" in self.regions and all(t.region != "mask" for t in found):
            raise InputError(f"the mask {mask_file} covers no trusted pixel of {scene.folder}")
        return found


def scene_judgements(path: Path, scene: Scene, result: Result, scene_count: int = 1) -> Judgements:
    """A CSV's rows go by the result's name, unless there is only one picture that they can mean."""
    if scene_count == 1 and len(pictures_judged(path)) == 1:
        return read_judgements(path, result.albedo.shape)
    return read_judgements(path, result.albedo.shape, sorted({scene.name, result.name}))


def _rows(prediction: Array, scene_targets: list[Target]) -> list[Row]:
    return [
        {"against": target.against, "region": target.region, "alignment": alignment}
        | target.score(prediction, alignment)
        for target in scene_targets
        for alignment in ALIGNMENTS
    ]
