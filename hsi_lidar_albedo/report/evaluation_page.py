"""The page of an evaluation: the ranking, and each method beside the truth."""

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.chart.check import trusted_albedo
from hsi_lidar_albedo.evaluation.decoding import fit_size
from hsi_lidar_albedo.evaluation.metrics import METRICS
from hsi_lidar_albedo.evaluation.ranking import COMPARABLE, caveats, grouped, summary
from hsi_lidar_albedo.evaluation.scores import error_map, fit_scale
from hsi_lidar_albedo.evaluation.targets import shadow_mask
from hsi_lidar_albedo.formats.predictions import read_prediction
from hsi_lidar_albedo.method.result import Spectra
from hsi_lidar_albedo.report.figures import colour_figure, plane, ramp_figure, wipe_figure
from hsi_lidar_albedo.report.page import Html, gallery, note, page, section, table, tag
from hsi_lidar_albedo.report.pictures import ERROR_LIMIT
from hsi_lidar_albedo.report.result_page import status_figure
from hsi_lidar_albedo.report.swatches import swatches
from hsi_lidar_albedo.report.tables import display_cells, printable
from hsi_lidar_albedo.workflow.evaluate.batch import Evaluation, Row
from hsi_lidar_albedo.workflow.evaluate.methods import Method
from hsi_lidar_albedo.workflow.scenes import Scene

MAX_PICTURED = 10  # predictions; each adds about 4 MB
RANKING_COLUMNS = (  # two tables, since one would be wider than the page
    ("rank", "prediction", "encoding", "scale", *list(METRICS)[:7]),
    ("rank", "prediction", *list(METRICS)[7:]),
)


def evaluation_page(evaluation: Evaluation, scene_rows: list[Row]) -> str:
    rows = summary(scene_rows)
    rank = {row["prediction"]: row["rank"] for row in reversed(rows)}
    methods = sorted(evaluation.methods, key=lambda method: rank[method.name])[:MAX_PICTURED]
    scenes = evaluation.scenes[: MAX_PICTURED // len(methods)]
    abridged = len(methods) * len(scenes) < len(evaluation.methods) * len(evaluation.scenes)
    return page(
        "Albedo predictions against the measurement",
        *(_ranking(group, ranked) for group, ranked in grouped(rows, COMPARABLE).items()),
        section("Before you quote this", *(note(printable(line)) for line in caveats(rows))),
        _by_scene(scene_rows) if len(evaluation.scenes) > 1 else "",
        note(f"Pictured: the best {len(methods)} methods on the first {len(scenes)} scenes.")
        if abridged
        else "",
        *(_scene(evaluation, scene, methods, f"s{index}") for index, scene in enumerate(scenes)),
    )


def _ranking(group: tuple[str, ...], rows: list[Row]) -> Html:
    against, region, alignment = group
    ranked = sorted(rows, key=lambda row: row["rank"])
    text = f"Means of {rows[0]['scenes']} scenes, with 95 % confidence intervals."
    return section(
        f"Ranking: {against} truth, {region}, {alignment}",
        note(text) if rows[0]["scenes"] > 1 else "",
        *(table(*display_cells(ranked, columns)) for columns in RANKING_COLUMNS),
    )


def _by_scene(scene_rows: list[Row]) -> Html:
    tables = []
    for group, rows in grouped(scene_rows, COMPARABLE).items():
        names = [printable(name) for (name,) in grouped(rows, ("prediction",))]
        lines = (
            [printable(scene), *(f"{row['ciede2000']:.2f}" for row in scored)]
            for (scene,), scored in grouped(rows, ("scene",)).items()
        )
        tables.append(
            tag("details", tag("summary", ", ".join(group)), table(["Scene", *names], lines))
        )
    return section("CIEDE2000 by scene", *tables)


def _scene(evaluation: Evaluation, scene: Scene, methods: list[Method], key: str) -> Html:
    result, chart = evaluation.result(scene)
    truth = trusted_albedo(result)
    predictions = {
        printable(method.name): fit_size(
            read_prediction(method.files[scene.name], method.encodings[scene.name]), truth.shape
        )
        for method in methods
    }
    parts = [
        note("Point at a picture for its values. Untrusted truth is black, and its error grey."),
        plane(key, "truth", truth),
        gallery(
            colour_figure(result.image, "Photograph", key),
            colour_figure(truth, "Measured albedo", key),
            colour_figure(truth * shadow_mask(result)[..., None], "The shadow region", key),
            status_figure(result, key),
        ),
    ]
    for index, (name, prediction) in enumerate(predictions.items()):
        parts += [tag("h3", name), _comparison(truth, prediction, key, f"{key}m{index}")]
    if chart:
        albedos = {"measured": truth, **{f"method {name}": p for name, p in predictions.items()}}
        spectra = result.patch_spectra
        edition, tabulated = result.settings.chart_edition, spectra and _tabulated_spectra()
        parts += [tag("h3", "Chart"), swatches(chart, edition, albedos, spectra, tabulated)]
    return section(f"Scene {printable(scene.name)}", *parts)


def _comparison(truth: Array, prediction: Array, truth_key: str, key: str) -> Html:
    figures, planes = [], [plane(key, "prediction, unscaled", prediction)]
    scale = fit_scale(truth, prediction)
    for index, (label, factor) in enumerate(
        {"absolute": 1, f"scaled by {scale:.3f}": scale}.items()
    ):
        aligned = factor * prediction
        error, probe = error_map(truth, aligned), f"{truth_key} {key} {key}e{index}"
        planes.append(plane(f"{key}e{index}", f"CIEDE2000, {label}", error))
        figures += [
            wipe_figure(truth, aligned, f"Truth | prediction, {label}", probe),
            ramp_figure(error, ERROR_LIMIT, f"CIEDE2000, {label}", probe),
        ]
    return tag("div", gallery(*figures), *planes)


def _tabulated_spectra() -> Spectra:
    from hsi_lidar_albedo.simulation.colorimetry import tabulated_chart  # slow to import

    return Spectra(*tabulated_chart())
