"""True colours, straight from colour-science, so that they check the method's own tables."""

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.chart.tabulated import colour_science, tabulated_chart
from hsi_lidar_albedo.simulation.spectra import GRID_NM


def measured_chart() -> Array:
    """BabelColor's ColorChecker as (24, grid). Past 730 nm it repeats its last value."""
    chart = tabulated_chart()
    return np.array([np.interp(GRID_NM, chart.wavelength_nm, one) for one in chart.reflectance])


def published_chart_xyz() -> Array:
    """(24, 3) under D50, for charts made since November 2014."""
    published = colour_science().CCS_COLOURCHECKERS["ColorChecker24 - After November 2014"].data
    return np.asarray(colour_science().xyY_to_XYZ([*published.values()]))


def matching_functions() -> Array:
    """The CIE 1931 observer, (3, grid)."""
    observer = colour_science().MSDS_CMFS["cie_2_1931"]
    return np.array([np.interp(GRID_NM, observer.wavelengths, one) for one in observer.values.T])


def xyz_weights(illuminant: str) -> Array:
    """(3, grid): times a reflectance, its XYZ under a CIE illuminant."""
    light = colour_science().SDS_ILLUMINANTS[illuminant]
    weights = matching_functions() * np.interp(GRID_NM, light.wavelengths, light.values, right=0)
    return np.asarray(weights / weights[1].sum())


def true_albedo(reflectance: Array) -> Array:
    """Linear sRGB under D65 for spectra (..., grid)."""
    xyz = reflectance @ xyz_weights("D65").T
    return np.asarray(colour_science().XYZ_to_sRGB(xyz, apply_cctf_encoding=False))
