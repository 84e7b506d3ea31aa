"""Checking a rig: the albedo that it measured on a ColorChecker, against the published colours."""

from dataclasses import replace

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.chart.finder import find_chart
from hsi_lidar_albedo.chart.layout import PATCH_NAMES, Chart, parse_corners, reference_rgb
from hsi_lidar_albedo.chart.match import chart_at
from hsi_lidar_albedo.groups import label_means
from hsi_lidar_albedo.method.camera.wavelengths import at_true_wavelengths
from hsi_lidar_albedo.method.colour import ciede2000, lab, luminance
from hsi_lidar_albedo.method.cube import Cube
from hsi_lidar_albedo.method.result import Figures, Fusion, Result, Spectra, trusted
from hsi_lidar_albedo.method.spectra import reflectance_spectra

IN_FRONT_OF_CHART = 0.03  # of the depth: more than range noise, or than a bent card
SPECTRUM_ROWS = 4  # through each patch; all of its rows would read most of the cube


def with_chart_figures(
    result: Result, cube: Cube | None = None, fusion: Fusion | None = None
) -> Result:
    """Add the figures that `settings.chart` asks for and, given the cube, the patches' spectra.

    Where there is no chart, the figure `chart` says so, and the measurement is kept.
    """
    request = result.settings.chart.strip()
    if not request:
        return result
    chart = locate_chart(result, request)
    if chart is None:
        return replace(result, figures={**result.figures, "chart": not_found(request)})
    spectra = _patch_spectra(chart, result, cube, fusion) if cube and fusion else None
    figures = {**result.figures, **_figures(chart, result)}
    return replace(result, figures=figures, patch_spectra=spectra)


def locate_chart(result: Result, request: str = "auto") -> Chart | None:
    """The chart that 'auto' or four corners ask for, with the patches that something hides."""
    if request.lower() == "auto":
        # The photograph is the sharper; the albedo helps where shadows cut most patches.
        chart = find_chart(result.image) or find_chart(result.albedo)
    else:
        corners_xy = parse_corners(request)
        chart = chart_at(result.image, corners_xy) or chart_at(result.albedo, corners_xy)
    if chart is None:
        return None
    return replace(chart, hidden=tuple(sorted({*chart.hidden, *_covered(chart, result)})))


def not_found(request: str) -> str:
    if request.lower() == "auto":
        return "no ColorChecker was found; if the image shows one, give its four corners"
    return f"there is no ColorChecker at the corners {request}"


def recorded_chart(result: Result) -> Chart | None:
    """The chart that `with_chart_figures` scored."""
    if "chart_corners" not in result.figures:
        return None
    hidden = str(result.figures.get("chart_hidden_patches", "")).split(", ")
    return Chart(
        parse_corners(str(result.figures["chart_corners"])),
        tuple(patch for patch, name in enumerate(PATCH_NAMES) if name in hidden),
    )


def _figures(chart: Chart, result: Result) -> Figures:
    labels = chart.labels(result.albedo.shape)
    on_chart = labels >= 0
    scored = on_chart & trusted(result.status)
    scored[scored] = np.isfinite(result.albedo[scored]).all(axis=1)
    if not scored.any():
        return {"chart": "the ColorChecker has no trusted pixel"}
    patch, albedo, sparse = labels[scored], result.albedo[scored], result.albedo_sparse[scored]
    reference, means = reference_rgb(result.settings.chart_edition), label_means(albedo, patch, 24)
    seen, measured = np.isfinite(means[:, 0]), np.isfinite(sparse).all(axis=1)
    figures: dict[str, float | str] = {
        "chart_ciede2000": _mean_error(albedo, reference[patch]),
        "chart_patch_ciede2000": _mean_error(means[seen], reference[seen]),
        "chart_brightness_ratio": float(np.nanmedian(luminance(means) / luminance(reference))),
        "chart_patches": int(seen.sum()),
        "chart_trusted_percent": float(100 * scored.sum() / on_chart.sum()),
        "chart_corners": chart.corners_text(),
    }
    if measured.any():
        figures["chart_sparse_ciede2000"] = _mean_error(
            sparse[measured], reference[patch[measured]]
        )
    if chart.hidden:
        figures["chart_hidden_patches"] = ", ".join(PATCH_NAMES[index] for index in chart.hidden)
    return figures


def _mean_error(rgb: Array, reference: Array) -> float:
    return float(ciede2000(lab(rgb), lab(reference)).mean())


def _covered(chart: Chart, result: Result) -> list[int]:
    """Patches with LiDAR returns in front of the chart's plane, whatever their colour."""
    xyz_m = result.rig.camera_from_lidar.apply(result.points.xyz_m)
    patch = chart.patch_at(result.rig.camera.project(xyz_m), half_width=0.3)
    xyz_m, patch = xyz_m[patch >= 0], patch[patch >= 0]
    if len(np.unique(patch)) < 12:
        return []
    # A plane is n . x = 1. Starting from the typical depth keeps what is in front out of the fit.
    ahead = xyz_m[:, 2] / np.median(xyz_m[:, 2]) - 1
    for _ in range(5):
        near = np.abs(ahead) <= np.quantile(np.abs(ahead), 0.7)
        ahead = xyz_m @ np.linalg.lstsq(xyz_m[near], np.ones(near.sum()), rcond=None)[0] - 1
    limit = max(IN_FRONT_OF_CHART, 8 * float(np.median(np.abs(ahead))))
    share = label_means((ahead < -limit)[:, None], patch, 24)[:, 0]
    return [int(index) for index in np.flatnonzero(share > 0.03)]


def _patch_spectra(chart: Chart, result: Result, cube: Cube, fusion: Fusion) -> Spectra:
    labels = np.where(trusted(result.status), chart.labels(result.albedo.shape), -1)
    values, patches = [np.empty((0, cube.shape[2]))], [np.empty(0, int)]
    waiting = set(np.unique(labels[labels >= 0]).tolist())
    while waiting:
        middle = int(np.median(np.nonzero(labels == waiting.pop())[0]))
        start = max(0, middle - SPECTRUM_ROWS // 2)
        rows = slice(start, min(start + SPECTRUM_ROWS, len(labels)))
        on_chart = labels[rows] >= 0
        values.append(reflectance_spectra(cube, fusion, result, rows)[on_chart])
        patches.append(labels[rows][on_chart])
        waiting -= set(np.flatnonzero(np.bincount(patches[-1]) >= 30).tolist())
    means = label_means(np.concatenate(values), np.concatenate(patches), 24)
    return Spectra(at_true_wavelengths(cube, fusion.rig).wavelength_nm, means.astype(np.float32))
