"""What one result is scored against, under the options of `evaluate`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from hsi_lidar_albedo.chart.check import locate_chart, not_found, recorded_chart
from hsi_lidar_albedo.chart.layout import Chart
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.evaluation.metrics import REFERENCES, REGIONS
from hsi_lidar_albedo.evaluation.targets import Target, targets
from hsi_lidar_albedo.evaluation.whdr import Judgements
from hsi_lidar_albedo.formats.judgements import pictures_judged, read_judgements
from hsi_lidar_albedo.formats.predictions import read_mask
from hsi_lidar_albedo.method.result import Result
from hsi_lidar_albedo.validation import listed, one_of


class Scoring:
    """`chart` is 'auto' or corners, in place of the chart that a result records."""

    def __init__(self, against: Any, region: Any, masked: bool, chart: str, edition: Any) -> None:
        against = listed(against) or ["dense"]
        region = listed(region) or ["mask" if masked else "image"]
        self.references = [one_of(REFERENCES, each, "against") for each in dict.fromkeys(against)]
        self.regions = [one_of(REGIONS, each, "region") for each in dict.fromkeys(region)]
        self._chart, self._edition = chart, edition
        if ("mask" in self.regions) != masked:
            raise InputError("--mask and --region mask go together")

    def with_chart(self, result: Result) -> tuple[Result, Chart | None]:
        if self._edition:
            result = replace(result, settings=replace(result.settings, chart_edition=self._edition))
        chart = None if self._chart else recorded_chart(result)
        if chart is None and (self._chart or "chart" in self.references):
            chart = locate_chart(result, self._chart or "auto")
            if chart is None:
                raise InputError(not_found(self._chart or "auto"))
        return result, chart

    def targets(self, result: Result, mask: Any) -> list[Target]:
        result, chart = self.with_chart(result)
        area = None if mask is None else read_mask(mask, result.albedo.shape)
        found = list(targets(result, self.references, self.regions, area, chart))
        if mask is not None and all(target.region != "mask" for target in found):
            raise InputError("the mask covers no trusted pixel")
        return found


def scene_judgements(path: Path, result: Result, scene: str, alone: bool = True) -> Judgements:
    """A CSV's rows go by the scene's name, unless there is only one picture that they can mean."""
    names = () if alone and len(pictures_judged(path)) == 1 else sorted({scene, result.name})
    return read_judgements(path, result.albedo.shape, names)
