"""The paper's Fig. 7, with a score: ways to fill sparse albedo, tried where the answer is known.

The LiDAR's returns in strips of the picture are withheld from every method. Strips are like the
gaps between rings; scattered pixels would be too easy, since each has a measured neighbour.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any

import numpy as np
from scipy.ndimage import distance_transform_edt

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.evaluation.scores import error_map
from hsi_lidar_albedo.experiments.options import ExperimentSettings
from hsi_lidar_albedo.method.cube import Cube
from hsi_lidar_albedo.method.pipeline import densify, fuse
from hsi_lidar_albedo.method.result import Result
from hsi_lidar_albedo.method.scan import Scan
from hsi_lidar_albedo.progress import Track

STRIPS_PER_PICTURE, STRIP_PERIOD = 64, 5  # every fifth strip is withheld

Window = tuple[slice, slice]
Row = dict[str, str | float | None]


@dataclass(frozen=True, eq=False)
class Densification:
    sparse: Array  # what the methods were given
    filled: Mapping[str, Array]
    rows: list[Row]
    left_out: str  # why the deep image priors did not run, if they did not


def compare_fills(
    cube: Cube,
    scan: Scan,
    results: Mapping[str, Result],
    published: Array,
    window: Window,
    options: ExperimentSettings,
    track: Track,
) -> Densification:
    """`results` are by method, from the whole scan. Only the `window` is filled and scored."""
    paper, pooled = (_without_strips(cube, scan, results[name]) for name in ("paper", "pooled"))
    sparse, measured = paper.albedo_sparse[window], results["paper"].albedo_sparse[window]
    unknown = np.isnan(sparse[..., 0])
    in_strip = _in_strip(np.arange(cube.shape[0]), cube.shape[0])[window[0], None]
    held_out = in_strip & unknown & np.isfinite(measured[..., 0])
    if unknown.all() or not held_out.any():
        raise InputError("too few of the LiDAR's rings cross the chart to hold some of them out")
    filled = {"nearest neighbour": nearest_fill(sparse)}
    if not (left_out := _why_no_priors(options)):
        filled |= _priors(sparse, paper.image[window], options, track)
    filled |= {"spectral similarity (paper)": paper.albedo[window], "pooled": pooled.albedo[window]}
    rows: list[Row] = [
        {
            "method": name,
            "held_out_vs_measured": _mean_error(measured, albedo, held_out),
            "held_out_vs_chart": _mean_error(published[window], albedo, held_out),
            "filled_vs_chart": _mean_error(published[window], albedo, unknown),
            "held_out_pixels": int(held_out.sum()),
        }
        for name, albedo in filled.items()
    ]
    return Densification(sparse, filled, rows, left_out)


def nearest_fill(sparse: Array) -> Array:
    """Fill the NaN pixels of (rows, columns, 3)."""
    missing = np.isnan(sparse).any(axis=2)
    rows, columns = distance_transform_edt(missing, return_distances=False, return_indices=True)
    return np.asarray(sparse[rows, columns])


def _in_strip(row: Array, height: int) -> Array:
    return np.asarray(np.rint(row) // max(2, height // STRIPS_PER_PICTURE) % STRIP_PERIOD == 0)


def _without_strips(cube: Cube, scan: Scan, whole: Result) -> Result:
    rig = whole.rig
    row = rig.project(scan.xyz_m)[:, 1]
    kept = ~_in_strip(row, rig.camera.height)
    cells: dict[str, Any] = {
        name: each[kept] for name, each in vars(scan).items() if isinstance(each, np.ndarray)
    }
    settings = replace(whole.settings, alignment="trust")  # the whole scan has settled the pose
    return densify(cube, fuse(cube, replace(scan, **cells), rig, settings))


def _why_no_priors(options: ExperimentSettings) -> str:
    if options.dip_steps == 0:
        return "The deep image priors were left out on request."
    if find_spec("torch") is None:
        return "The deep image priors need PyTorch: install the package's 'dip' extra."
    return ""


def _priors(
    sparse: Array, photograph: Array, options: ExperimentSettings, track: Track
) -> dict[str, Array]:
    from hsi_lidar_albedo.experiments.deep_image_prior import deep_image_prior

    guides = {"deep image prior": None, "deep image prior with RGB": photograph}
    return {
        name: deep_image_prior(sparse, guide, options.dip_steps, options.dip_channels, track)
        for name, guide in guides.items()
    }


def _mean_error(truth: Array, albedo: Array, mask: Array) -> float | None:
    errors = error_map(truth, albedo)[mask]
    return float(np.nanmean(errors)) if np.isfinite(errors).any() else None
