"""The paper's experiments on one capture of a ColorChecker."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.chart.check import locate_chart, not_found
from hsi_lidar_albedo.chart.layout import CORNERS, OUTWARD, PATCH_HALF_WIDTH, Chart, reference_rgb
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.evaluation.metrics import ALIGNMENTS
from hsi_lidar_albedo.evaluation.scores import score
from hsi_lidar_albedo.experiments.baselines import BASELINES, baseline
from hsi_lidar_albedo.experiments.densification import Densification, Row, Window, compare_fills
from hsi_lidar_albedo.experiments.options import ExperimentSettings
from hsi_lidar_albedo.method.cube import Cube
from hsi_lidar_albedo.method.pipeline import densify, fuse
from hsi_lidar_albedo.method.result import Result
from hsi_lidar_albedo.method.rig import Rig
from hsi_lidar_albedo.method.scan import Scan
from hsi_lidar_albedo.progress import Track, untracked
from hsi_lidar_albedo.settings import Settings

TABLE_METRICS = ("cie76", "ciede2000", "luminance_correlation", "mse")  # in the paper's order
MARGIN_PATCHES = 0.45  # round the chart, in the pictures


@dataclass(frozen=True, eq=False)
class Study:
    name: str
    image: Array
    published: Array  # the chart's colours on the scored pixels, NaN elsewhere
    painted: Array  # the same on whole patches, for show
    window: Window  # round the chart
    albedos: Mapping[str, Array]  # by method
    table: list[Row]
    densification: Densification

    def table_1(self, alignment: str) -> tuple[list[Row], list[str]]:
        """The rows, and the columns to show."""
        columns = ["method", *TABLE_METRICS, "scale" if alignment == "scaled" else "pixels"]
        return [row for row in self.table if row["alignment"] == alignment], columns


def run_study(
    cube: Cube,
    scan: Scan,
    rig: Rig,
    settings: Settings,
    predictions: Mapping[str, Array],
    options: ExperimentSettings,
    track: Track = untracked,
) -> Study:
    """`predictions` are other methods' linear albedos, at the cube's size."""
    results = {
        method: densify(cube, fuse(cube, scan, rig, replace(settings, method=method)))
        for method in ("paper", "pooled")
    }
    request, image = settings.chart.strip() or "auto", results["pooled"].image
    chart = locate_chart(results["pooled"], request)
    if chart is None:
        raise InputError(f"{not_found(request)}: the experiments are scored on one")
    published, window = chart.reference_image(image.shape, settings.chart_edition), _window(chart)
    albedos = {title: baseline(key, image) for key, (title, _) in BASELINES.items()}
    albedos |= _measured(results)
    sparse = [name for name in albedos if name.endswith("sparse")]
    albedos |= {f"{name} (file)": albedo for name, albedo in predictions.items()}
    table = [
        _row(name, published, albedo, name in sparse, alignment)
        for alignment in ALIGNMENTS
        for name, albedo in albedos.items()
    ]
    densification = compare_fills(cube, scan, results, published, window, options, track)
    painted = _painted(chart, image.shape, settings.chart_edition)
    return Study(cube.name, image, published, painted, window, albedos, table, densification)


def _measured(results: Mapping[str, Result]) -> dict[str, Array]:
    return {
        f"{method}, {kind}": albedo
        for method, result in results.items()
        for kind, albedo in (("sparse", result.albedo_sparse), ("dense", result.albedo))
    }


def _row(name: str, published: Array, albedo: Array, is_sparse: bool, alignment: str) -> Row:
    """Only a sparse measurement may leave pixels out. A gap in any other is charged."""
    mask = np.isfinite(published[..., 0])
    if is_sparse and not (mask := mask & np.isfinite(albedo[..., 0])).any():
        raise InputError("the LiDAR measured no pixel of the chart's patches")
    scores = score(published, albedo, mask, alignment)
    figures = {key: scores.get(key) for key in (*TABLE_METRICS, "scale", "pixels")}
    return {"method": name, "alignment": alignment, **figures}


def _window(chart: Chart) -> Window:
    outline_xy = np.maximum(chart.to_pixels(CORNERS + MARGIN_PATCHES * OUTWARD), 0).astype(int)
    (left, top), (right, bottom) = outline_xy.min(axis=0), outline_xy.max(axis=0) + 1
    return slice(top, bottom), slice(left, right)


def _painted(chart: Chart, shape: tuple[int, ...], edition: str) -> Array:
    patch = chart.patch_at(np.indices(shape[:2])[::-1].transpose(1, 2, 0), PATCH_HALF_WIDTH)
    return np.where(patch[..., None] >= 0, reference_rgb(edition)[patch], np.nan)
