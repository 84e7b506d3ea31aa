"""A ColorChecker's patches for a page: swatches beside the published colours, and spectra."""

from collections.abc import Mapping

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.chart.layout import PATCH_NAMES, Chart, reference_rgb
from hsi_lidar_albedo.method.colour import ciede2000, lab, srgb_bytes
from hsi_lidar_albedo.method.result import Spectra

PLOT_HEIGHT = 250  # of a reflectance of 1, with a nanometre as the unit


def swatches(
    chart: Chart, edition: str, albedos: Mapping[str, Array], *spectra: Spectra | None
) -> dict[str, object]:
    """Each patch's published colour, then its mean in each of the named images."""
    labels = [f"published ({edition})", *albedos]
    colours = np.stack([reference_rgb(edition), *map(chart.patch_means, albedos.values())], 1)
    errors = ciede2000(lab(colours[:, 1:]), lab(colours[:, :1]))
    patches = [
        (name, _known(labels, rgb), [f"{e:.1f}" if np.isfinite(e) else "left out" for e in error])
        for name, rgb, error in zip(PATCH_NAMES, colours, errors, strict=True)
    ]
    curves = [[_curve(s.wavelength_nm, one) for one in s.reflectance] for s in spectra if s]
    return {"labels": labels, "patches": patches, "curves": curves}


def _known(labels: list[str], colours: Array) -> list[tuple[str, Array]]:
    pairs = zip(labels, colours, strict=True)
    return [(f"{k}: {rgb.round(3)}", srgb_bytes(rgb)) for k, rgb in pairs if np.isfinite(rgb).all()]


def _curve(wavelength_nm: Array, reflectance: Array) -> str:
    xy = np.column_stack([wavelength_nm, PLOT_HEIGHT * (1 - reflectance)])
    return " ".join(f"{x:.0f},{y:.0f}" for x, y in xy[np.isfinite(xy).all(axis=1)].tolist())
