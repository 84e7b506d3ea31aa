"""The page of an evaluation: the ranking, and each method beside the truth."""

from collections.abc import Iterable, Iterator, Mapping

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.chart.layout import Chart
from hsi_lidar_albedo.chart.tabulated import tabulated_chart
from hsi_lidar_albedo.evaluation.metrics import METRICS
from hsi_lidar_albedo.evaluation.ranking import COMPARABLE, Row, grouped
from hsi_lidar_albedo.evaluation.scores import error_map, fit_scale
from hsi_lidar_albedo.evaluation.targets import shadow_mask
from hsi_lidar_albedo.method.result import Result, trusted_albedo
from hsi_lidar_albedo.report.page import page
from hsi_lidar_albedo.report.swatches import swatches
from hsi_lidar_albedo.report.tables import display_cells, printable

RANKING_COLUMNS = (  # two tables, since one would be wider than the page
    ("rank", "prediction", "encoding", "scale", *list(METRICS)[:7]),
    ("rank", "prediction", *list(METRICS)[7:]),
)
Pictured = tuple[str, Result, Chart | None, Mapping[str, Array]]  # with predictions by method


def evaluation_page(
    rows: list[Row], scene_rows: list[Row], notes: list[str], pictured: Iterable[Pictured]
) -> str:
    groups = grouped(scene_rows, COMPARABLE) if len(scene_rows) > len(rows) else {}
    return page(
        "evaluation.html",
        rankings=grouped(rows, COMPARABLE),
        columns=RANKING_COLUMNS,
        cells=display_cells,
        notes=map(printable, notes),
        by_scene={group: _by_scene(scored) for group, scored in groups.items()},
        scenes=(_scene(*scene) for scene in pictured),
    )


def _by_scene(rows: list[Row]) -> tuple[list[str], list[list[str]]]:
    names = [printable(name) for (name,) in grouped(rows, ("prediction",))]
    return ["Scene", *names], [
        [printable(scene), *(f"{row['ciede2000']:.2f}" for row in scored)]
        for (scene,), scored in grouped(rows, ("scene",)).items()
    ]


def _scene(
    name: str, result: Result, chart: Chart | None, predictions: Mapping[str, Array]
) -> dict[str, object]:
    truth, spectra = trusted_albedo(result), result.patch_spectra
    albedos = {"measured": truth} | {f"method {printable(k)}": p for k, p in predictions.items()}
    curves = (spectra, tabulated_chart()) if spectra else ()
    return {
        "name": printable(name),
        "result": result,
        "truth": truth,
        "shadow": truth * shadow_mask(result)[..., None],
        "methods": [(printable(k), p, _compared(truth, p)) for k, p in predictions.items()],
        "chart": chart and swatches(chart, result.settings.chart_edition, albedos, *curves),
    }


def _compared(truth: Array, prediction: Array) -> Iterator[tuple[str, Array, Array]]:
    scale = fit_scale(truth, prediction)
    for label, factor in {"absolute": 1, f"scaled by {scale:.3f}": scale}.items():
        yield label, factor * prediction, error_map(truth, factor * prediction)
