"""A result against readings from a spectrometer."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.chart.layout import Chart
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.groups import mean_by
from hsi_lidar_albedo.method.colour import lab, luminance
from hsi_lidar_albedo.method.result import STATUS_NAMES, Result, trusted
from hsi_lidar_albedo.verification.checks import (
    LEAST_COLOURS,
    Check,
    Fault,
    Kind,
    agreement,
    judged,
    kinds_of,
)

MOST_SCALE_ERROR = 0.055  # unknown finishes and bounce can move a whole scene by less


class Spot(NamedTuple):
    name: str
    where: str  # its file and line
    rgb: Array  # linear sRGB under D65
    result: str  # '' for all from the first one's place
    patch: int | None  # of a ColorChecker, from 0
    disc_px: tuple[float, float, float]  # x, y and the radius, if it is no patch


def check_spots(
    name: str, result: Result, spots: Sequence[Spot], chart: Chart | None
) -> tuple[Check | None, list[str]]:
    """The check, if a spot is trusted; and a note on those that are not."""
    used, left_out, measured, bounds = [], [], [], []
    good = trusted(result.status)
    patches = chart.labels(good.shape) if chart else np.full(good.shape, -1)
    for spot in spots:
        area = _disc(spot, good.shape) if spot.patch is None else patches == spot.patch
        if not area.any() or good[area].mean() < 0.5:
            why = STATUS_NAMES[result.status[area].max()] if area.any() else "hidden"
            left_out.append(f"{spot.name} ({why})")
            continue
        used.append(spot)
        measured.append(result.albedo[area & good].mean(axis=0, dtype=float))
        bounds.append(
            np.nan if result.uncertainty is None else result.uncertainty[area & good].mean()
        )
    notes = [f"In {name}, these spots are not trusted, and are left out: {', '.join(left_out)}."]
    notes = notes if left_out else []
    if not used:
        return None, notes
    ours, theirs, bound = (
        np.array(measured),
        np.array([spot.rgb for spot in used]),
        np.array(bounds),
    )
    figures, apart = agreement(ours, theirs, bound)
    own, (scale, interval) = {}, _scale(ours, theirs)
    figures["lighter_percent"] = 100 * np.expm1(scale)
    if np.isfinite(interval):
        figures["lighter_percent_ci95"] = 100 * interval
    if interval < max(2 * MOST_SCALE_ERROR, abs(scale)):
        own[Fault.SCALE] = abs(scale) > max(MOST_SCALE_ERROR, interval)
    rows = [
        {"spot": spot.name, "reading": _lab_text(spot.rgb), "measured": _lab_text(rgb)}
        | {"ciede2000": float(error), "bound": None if np.isnan(limit) else float(limit)}
        for spot, rgb, error, limit in zip(used, ours, apart, bound, strict=True)
    ]
    return Check(Kind.SPOTS, (name,), figures, *judged(figures, own), spots=rows), notes


def without_bounce(checks: Sequence[Check]) -> tuple[list[Check], list[str]]:
    """Bounce only darkens. So a result that is too dark has no wrong scale if another is not."""
    tested = [check for check in checks if Fault.SCALE in check.tested]
    dark = [c for c in tested if Fault.SCALE in c.faults and c.figures["lighter_percent"] < 0]
    cleared = dark if len(dark) < len(tested) else []
    notes = [
        f"{check.names[0]} is {-check.figures['lighter_percent']:.0f} % too dark on the spots. "
        "Under another light it is not, so the cause is bounce and not the LiDAR's scale."
        for check in cleared
    ]
    return [
        replace(check, faults=[f for f in check.faults if f is not Fault.SCALE])
        if check in cleared
        else check
        for check in checks
    ], notes


def _disc(spot: Spot, shape: tuple[int, ...]) -> Array:
    x, y, radius = spot.disc_px
    if not (0 <= x <= shape[1] - 1 and 0 <= y <= shape[0] - 1):
        raise InputError(f"{spot.where}: {x:g}, {y:g} is not in the {shape[1]} x {shape[0]} image")
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    return np.asarray(np.hypot(columns - x, rows - y) <= max(radius, 0.71))


def _scale(ours: Array, theirs: Array) -> tuple[float, float]:
    """The log of the factor that the spots share, and its 95 % interval.

    Spots of one paint share its error, so each colour counts once. Outliers count for less.
    """
    level = np.log(luminance(ours).clip(1e-3) / luminance(theirs).clip(1e-3))
    level = mean_by(kinds_of(theirs), level)
    if len(level) < LEAST_COLOURS:
        return float(np.median(level)), np.inf
    scale = np.median(level)
    for _ in range(5):
        weight = 1 / (1 + ((level - scale) / MOST_SCALE_ERROR) ** 2)
        weight /= weight.sum()
        scale = weight @ level
    error = np.linalg.norm(weight * (level - scale)) * np.sqrt(len(level) / (len(level) - 1))
    return float(scale), float(stdtrit(len(level) - 1, 0.975) * error)


def _lab_text(rgb: Array) -> str:
    return "L {:.1f}, a {:z.1f}, b {:z.1f}".format(*lab(rgb))
