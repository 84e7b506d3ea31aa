"""A ColorChecker's patches on a page: swatches beside the published colours, and spectra."""

from collections.abc import Mapping

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.chart.layout import PATCH_NAMES, Chart, reference_rgb
from hsi_lidar_albedo.method.colour import ciede2000, lab, srgb_bytes
from hsi_lidar_albedo.method.result import Spectra
from hsi_lidar_albedo.report.figures import css_colour
from hsi_lidar_albedo.report.page import Html, note, tag

PLOT_NM = (400, 1000)
PLOT_HEIGHT = 250  # of a reflectance of 1, with a nanometre as the unit


def swatches(
    chart: Chart,
    edition: str,
    albedos: Mapping[str, Array],
    measured: Spectra | None = None,
    tabulated: Spectra | None = None,
) -> Html:
    """Each patch's published colour, then its mean in each of the named images."""
    published = reference_rgb(edition)
    colours = np.stack([published, *(chart.patch_means(image) for image in albedos.values())], 1)
    errors = ciede2000(lab(colours[:, 1:]), lab(np.repeat(colours[:, :1], len(albedos), axis=1)))
    labels = [f"published ({edition})", *albedos]
    patches = [
        tag(
            "div",
            tag("b", name),
            _swatch(colours[patch], labels),
            " / ".join(f"{e:.1f}" if np.isfinite(e) else "left out" for e in errors[patch]),
            _plot(patch, measured, tabulated) if measured else "",
        )
        for patch, name in enumerate(PATCH_NAMES)
    ]
    text = f"Left to right: {', '.join(labels)}. Below: each mean's CIEDE2000 from the first."
    if measured:
        text += f" Curves: measured reflectance, 0 to 1, from {PLOT_NM[0]} to {PLOT_NM[1]} nm."
    if measured and tabulated:
        text += " Dashed: BabelColor's average of charts made before 2014."
    return tag("div", note(text), tag("div", *patches, class_="patches"))


def _swatch(colours: Array, labels: list[str]) -> Html:
    parts = (
        tag("span", style=f"background: {css_colour(rgb8)}", title=f"{label}: {rgb.round(3)}")
        for label, rgb, rgb8 in zip(labels, colours, srgb_bytes(colours), strict=True)
        if np.isfinite(rgb).all()
    )
    return tag("div", *parts, class_="swatch")


def _plot(patch: int, measured: Spectra, tabulated: Spectra | None) -> Html:
    start_nm, end_nm = PLOT_NM
    grid = "".join(f"M{nm} 0V{PLOT_HEIGHT}" for nm in range(start_nm + 100, end_nm, 100))
    return tag(
        "svg",
        tag("path", d=f"{grid}M{start_nm} {PLOT_HEIGHT / 2}H{end_nm}", stroke="#ccc"),
        _curve(measured, patch, stroke="#1c1c1c"),
        _curve(tabulated, patch, stroke="#d55e00", stroke_dasharray="14") if tabulated else "",
        viewBox=f"{start_nm} 0 {end_nm - start_nm} {PLOT_HEIGHT}",
    )


def _curve(spectra: Spectra, patch: int, **style: str) -> Html:
    xy = np.column_stack([spectra.wavelength_nm, PLOT_HEIGHT * (1 - spectra.reflectance[patch])])
    points = " ".join(f"{x:.0f},{y:.0f}" for x, y in xy[np.isfinite(xy).all(axis=1)].tolist())
    return tag("polyline", points=points, fill="none", stroke_width=4, **style)
