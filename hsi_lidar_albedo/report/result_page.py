"""A result's report.html."""

from dataclasses import asdict

import numpy as np

from hsi_lidar_albedo.chart.check import recorded_chart, trusted_albedo
from hsi_lidar_albedo.method.result import Result, Status
from hsi_lidar_albedo.report.figures import (
    colour_figure,
    embedded,
    figure,
    legend,
    plane,
    ramp_figure,
    thinned,
)
from hsi_lidar_albedo.report.page import Html, gallery, headline, note, page, section, table, tag
from hsi_lidar_albedo.report.pictures import STATUS_COLOURS, UNCERTAINTY_LIMIT, status_picture
from hsi_lidar_albedo.report.swatches import swatches

HEADLINE = {
    "measured_percent": ("{:.0f} %", "measured by the LiDAR"),
    "trusted_percent": ("{:.1f} %", "trusted"),
    "held_out_ciede2000": ("{:.2f}", "CIEDE2000 on held-out pixels"),
    "chart_ciede2000": ("{:.2f}", "CIEDE2000 from the chart"),
    "scale_uncertainty_percent": ("\N{PLUS-MINUS SIGN}{:.1f} %", "overall scale"),
}
STATUS_NAMES = [kind.name.lower().replace("_", " ") for kind in Status]


def result_page(result: Result) -> str:
    cards = {
        caption: form.format(result.figures[name])
        for name, (form, caption) in HEADLINE.items()
        if name in result.figures
    }
    return page(
        f"Albedo of {result.name}",
        headline(cards),
        _scale_note(result),
        _pictures(result),
        _chart(result),
        section("Figures", table(["Figure", "Value"], result.figures.items())),
        section(
            "Inputs and settings",
            table(["Name", "Value"], [*result.inputs.items(), *asdict(result.settings).items()]),
        ),
    )


def _scale_note(result: Result) -> Html:
    source = result.figures.get("scale_source", "not recorded")
    text = (
        f"Source of the LiDAR's scale: {source}. An error in it multiplies every pixel alike, "
        "so it is not part of the per-pixel uncertainty, and averaging does not shrink it."
    )
    if result.rig.lidar.calibrated:
        return note(text)
    return note(f"{text} 'hsi-albedo calibrate intensity' measures it.", warning=True)


def _pictures(result: Result) -> Html:
    planes = {
        "albedo": plane("albedo", "albedo", result.albedo),
        "status": plane("status", "status", result.status, STATUS_NAMES),
    }
    if result.uncertainty is not None:
        planes["bound"] = plane("bound", "uncertainty", result.uncertainty)
    probe = " ".join(planes)
    figures = [
        colour_figure(result.image, "Photograph", probe),
        colour_figure(result.albedo_sparse, "Albedo where the LiDAR measured it", probe),
        colour_figure(result.albedo, "Dense albedo", probe),
        colour_figure(result.shading, "Shading", probe),
        status_figure(result, probe),
    ]
    if result.uncertainty is not None:
        caption = "Uncertainty: CIEDE2000 at 95 %"
        figures.append(ramp_figure(result.uncertainty, UNCERTAINTY_LIMIT, caption, probe))
    return section(
        "Pictures",
        note("Point at a picture for its values. Albedo is linear sRGB; 1 is a perfect diffuser."),
        tag("div", gallery(*figures), class_="large"),
        *planes.values(),
    )


def status_figure(result: Result, probe: str) -> Html:
    percent = 100 * np.bincount(result.status.ravel(), minlength=len(Status)) / result.status.size
    keys = (
        (STATUS_COLOURS[kind], f"{STATUS_NAMES[kind]} {percent[kind]:.1f} %")
        for kind in Status
        if percent[kind]
    )
    picture = embedded(status_picture(thinned(result.status)), "Status", lossless=True)
    return figure(picture, "Status", legend(keys), probe=probe)


def _chart(result: Result) -> str:
    chart = recorded_chart(result)
    if chart is None:
        problem = result.figures.get("chart")
        return section("Chart", note(str(problem), warning=True)) if problem else ""
    albedos = {"measured": trusted_albedo(result)}
    edition = result.settings.chart_edition
    return section("Chart", swatches(chart, edition, albedos, result.patch_spectra))
