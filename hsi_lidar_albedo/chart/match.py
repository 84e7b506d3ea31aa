"""Whether a place in a photograph shows a ColorChecker, and exactly where.

Two things decide, and shadow changes neither: the patches' chromaticities, and that each patch is
lighter than the black frame beside it.
"""

from collections.abc import Iterable
from itertools import product

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.chart.layout import (
    CORNERS,
    OUTWARD,
    PATCH_CENTRES,
    SCORED_HALF_WIDTH,
    Chart,
    reference_rgb,
)

MAX_MEDIAN_DEG = 10.0  # between a patch's RGB and its reference's, once the cast is removed
SAME_COLOUR_DEG = 22.0  # about what the blue of a shadow under open sky adds
OTHER_COLOUR_DEG = 35.0
MIN_FRAME_CONTRAST = 0.08  # (patch - frame) / (patch + frame)
MIN_FRAMED_SHARE = 0.6
MIN_MATCHING_PATCHES = 20
MIN_PITCH_PX = 5.0
DARK_PATCHES = reference_rgb().sum(axis=1) < 0.45  # blur can lift the frame above these

_SIDES = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])
_ALONG_SIDES = _SIDES[:, None, ::-1] * np.array([-0.22, 0.0, 0.22])[:, None]
_RIM_AND_FRAME = np.array(  # (2, patches, sides, samples, 2)
    [PATCH_CENTRES[:, None, None] + out * _SIDES[:, None] + _ALONG_SIDES for out in (0.36, 0.5)]
)
_GRID = np.array([*product(np.linspace(-SCORED_HALF_WIDTH, SCORED_HALF_WIDTH, 5), repeat=2)])
_MIDDLES = PATCH_CENTRES[:, None] + _GRID
_MOVED_CORNERS = np.vstack([np.eye(4) + np.roll(np.eye(4), 1, axis=1), np.eye(4)])
_MOVES = [np.outer(corners, way) for corners in _MOVED_CORNERS for way in _SIDES]


def best_match(rgb: Array, placements: Iterable[Array]) -> Chart | None:
    """Of the given sets of four corners, the one that shows a chart, if any does."""
    charts = [(_angles_deg(rgb, Chart(corners)), Chart(corners)) for corners in placements]
    charts.sort(key=lambda pair: float(pair[0].mean()))
    if not charts or np.median(charts[0][0]) > MAX_MEDIAN_DEG:
        return None
    chart = _fitted_to_frame(rgb, charts[0][1])
    angles, contrast = _angles_deg(rgb, chart), _frame_contrast(rgb, chart)
    framed = (contrast > MIN_FRAME_CONTRAST).mean(axis=1)
    hidden = (angles > OTHER_COLOUR_DEG) | ((framed < 0.5) & ~DARK_PATCHES)
    matching = (~hidden & (angles < SAME_COLOUR_DEG)).sum()
    # A fit that has slipped at one end leaves a row or a column there off its frame.
    grid = np.ma.masked_array(framed, DARK_PATCHES).reshape(4, 6)
    worst_line = min(grid.mean(axis=0).min(), grid.mean(axis=1).min())
    if matching < MIN_MATCHING_PATCHES or worst_line < MIN_FRAMED_SHARE:
        return None
    return Chart(chart.corners_xy, tuple(np.flatnonzero(hidden).tolist()))


def chart_at(rgb: Array, corners_xy: Array) -> Chart | None:
    """The chart at corners that a user gave: from any corner, in either direction, and whether
    they are those of the card, of the corner patches, or those patches' centres.
    """
    margins = np.array([*product((0.0, -0.12, -0.24, -0.36, 0.25, 0.5), repeat=2)])
    placements = []
    for turn in (0, 1):  # either side may be the long one
        options = Chart(np.roll(corners_xy, turn, axis=0)).to_pixels(
            CORNERS + OUTWARD * margins[:, None]
        )
        best = max(options, key=lambda corners: _fit(rgb, corners))
        placements += [
            best[order] for order in ([0, 1, 2, 3], [2, 3, 0, 1], [1, 0, 3, 2], [3, 2, 1, 0])
        ]
    return best_match(rgb, placements)


def _fitted_to_frame(rgb: Array, chart: Chart) -> Chart:
    """Move a corner or a side at a time, in ever smaller steps, while the frame fits better."""
    fit = _fit(rgb, chart.corners_xy)
    for step in (0.6, 0.3, 0.3, 0.15, 0.15, 0.07, 0.03):
        for move in _MOVES:
            corners = chart.to_pixels(CORNERS + step * move)
            if (moved := _fit(rgb, corners)) > fit:
                chart, fit = Chart(corners), moved
    return chart


def _fit(rgb: Array, corners_xy: Array) -> float:
    """The weaker of opposite sides counts more, or one strong edge could pull a patch off."""
    contrast = _frame_contrast(rgb, Chart(corners_xy))[:-1]  # black has no edge to fit
    return float(contrast.mean() + np.minimum(contrast[:, :2], contrast[:, 2:]).mean())


def _frame_contrast(rgb: Array, chart: Chart) -> Array:
    """(24, 4): how much lighter each side of each patch is than the frame."""
    rim, frame = np.abs(_samples(rgb, chart, _RIM_AND_FRAME)) @ np.ones(3)
    return np.asarray(((rim - frame) / (rim + frame + 1e-12)).mean(axis=-1))


def _angles_deg(rgb: Array, chart: Chart) -> Array:
    """(24,): how far each patch's chromaticity is from its reference's."""
    if not (_pitches_px(chart) >= MIN_PITCH_PX).all():
        return np.full(len(PATCH_CENTRES), 90.0)
    seen, expected = _unit(_samples(rgb, chart, _MIDDLES).mean(axis=1)), _unit(reference_rgb())
    cast = np.median(np.maximum(seen, 0.05) / np.maximum(expected, 0.05), axis=0)
    cosine = (_unit(seen / np.clip(cast, 0.5, 2.0)) * expected).sum(axis=1)
    return np.asarray(np.degrees(np.arccos(np.clip(cosine, -1, 1))))


def _samples(rgb: Array, chart: Chart, chart_xy: Array) -> Array:
    """The nearest pixels; black where there is none."""
    x, y = np.rint(chart.to_pixels(chart_xy.reshape(-1, 2))).T
    inside = (x >= 0) & (x < rgb.shape[1]) & (y >= 0) & (y < rgb.shape[0])
    values = rgb[np.where(inside, y, 0).astype(int), np.where(inside, x, 0).astype(int)]
    return np.where(inside[:, None] & np.isfinite(values), values, 0).reshape(
        *chart_xy.shape[:-1], 3
    )


def _pitches_px(chart: Chart) -> Array:
    sides = chart.corners_xy - np.roll(chart.corners_xy, -1, axis=0)
    return np.asarray(np.linalg.norm(sides, axis=1) / [6, 4, 6, 4])


def _unit(rgb: Array) -> Array:
    return np.asarray(rgb / (np.linalg.norm(rgb, axis=-1, keepdims=True) + 1e-12))
