"""A result as its report.html, and as a notebook shows it."""

from dataclasses import asdict

from hsi_lidar_albedo.chart.check import recorded_chart
from hsi_lidar_albedo.method.result import Result, trusted_albedo
from hsi_lidar_albedo.report.headline import headline_text
from hsi_lidar_albedo.report.page import page, ramp_source, source
from hsi_lidar_albedo.report.pictures import UNCERTAINTY_LIMIT
from hsi_lidar_albedo.report.swatches import swatches


def result_page(result: Result) -> str:
    chart, edition = recorded_chart(result), result.settings.chart_edition
    shown = chart and swatches(
        chart, edition, {"measured": trusted_albedo(result)}, result.patch_spectra
    )
    origin = [*result.inputs.items(), *asdict(result.settings).items()]
    return page("result.html", result=result, chart=shown, origin=origin)


def result_cell(result: Result) -> str:
    pictures = {
        "Photograph": source(result.image),
        "Albedo; black if untrusted": source(trusted_albedo(result)),
        "Shading": source(result.shading),
    }
    if result.uncertainty is not None:
        caption = f"95 % bound: 0 (dark) to {UNCERTAINTY_LIMIT:g} CIEDE2000"
        pictures[caption] = ramp_source(result.uncertainty, UNCERTAINTY_LIMIT)
    summary = headline_text(result.figures)
    return page("notebook.html", result=result, summary=summary, pictures=pictures)
