"""The ColorChecker Classic: its published colours, and where its patches lie in an image.

Chart coordinates count patches: dark skin is centred on (0, 0), and black on (5, 3).
"""

import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.groups import label_means
from hsi_lidar_albedo.method.colour import D50_XYZ, rgb_from_lab

_TEXT = files("hsi_lidar_albedo.chart").joinpath("reference.csv").read_text("utf-8")
_TABLE = [line.split(",") for line in _TEXT.splitlines() if not line.startswith("#")]
PATCH_NAMES = tuple(row[0] for row in _TABLE)
EDITION_COLUMNS = {"after-2014": slice(1, 4), "before-2014": slice(4, 7)}

PATCH_CENTRES = np.array([(column, row) for row in range(4) for column in range(6)], float)
PATCH_HALF_WIDTH = 0.435  # patches are 40 mm wide, and 46 mm apart
SCORED_HALF_WIDTH = 0.25  # the middle of a patch, clear of blur and of the laser's footprint
OUTWARD = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
CORNERS = PATCH_CENTRES[[0, 5, 23, 18]] + PATCH_HALF_WIDTH * OUTWARD


@cache
def reference_rgb(edition: str = "after-2014") -> Array:
    """(24, 3) linear sRGB, adapted from D50 with Bradford's transform. Cyan's red is negative."""
    rgb = rgb_from_lab(np.array([row[EDITION_COLUMNS[edition]] for row in _TABLE], float), D50_XYZ)
    rgb.setflags(write=False)
    return rgb


@dataclass(frozen=True, eq=False)
class Chart:
    """A chart's place in an image."""

    corners_xy: Array  # (4, 2): the outer corners of dark skin, bluish green, black and white
    hidden: tuple[int, ...] = ()  # patches that something covers; they are never scored

    def to_pixels(self, chart_xy: Array) -> Array:
        return transformed(fit_homography(CORNERS, self.corners_xy), chart_xy)

    def patch_at(self, pixel_xy: Array, half_width: float = SCORED_HALF_WIDTH) -> Array:
        """The patch whose middle holds each point, or -1."""
        chart_xy = transformed(fit_homography(self.corners_xy, CORNERS), pixel_xy)
        nearest = np.clip(np.rint(chart_xy), 0, [5, 3])
        patch = nearest @ [1, 6]
        inside = (np.abs(chart_xy - nearest) <= half_width).all(axis=-1)
        return np.where(inside & ~np.isin(patch, self.hidden), patch, -1).astype(np.int8)

    def labels(self, shape: tuple[int, ...]) -> Array:
        """(rows, columns): the patch that each pixel is scored as, or -1."""
        labels = np.full(shape[:2], -1, np.int8)
        left, top = np.maximum(self.corners_xy.min(axis=0).astype(int), 0)
        right, bottom = np.maximum(self.corners_xy.max(axis=0).astype(int) + 1, 0)
        box = labels[top:bottom, left:right]
        box[:] = self.patch_at(
            np.moveaxis(np.indices(box.shape)[::-1], 0, -1) + np.array([left, top])
        )
        return labels

    def reference_image(self, shape: tuple[int, ...], edition: str = "after-2014") -> Array:
        """(rows, columns, 3): the published colours on the scored pixels, and NaN elsewhere."""
        palette = np.vstack([reference_rgb(edition), np.full(3, np.nan)]).astype(np.float32)
        return np.take(palette, self.labels(shape), axis=0)

    def patch_means(self, image: Array) -> Array:
        """(24, channels), over finite pixels. NaN for a patch that has none."""
        return label_means(image, self.labels(image.shape), len(PATCH_NAMES))

    def corners_text(self) -> str:
        return ";".join(f"{x:.2f},{y:.2f}" for x, y in self.corners_xy)


def parse_corners(text: str) -> Array:
    """(4, 2), from 'x,y;x,y;x,y;x,y'."""
    try:
        corners = np.array(re.findall(r"[^\s,;()\[\]]+", text), float).reshape(4, 2)
    except ValueError:
        raise InputError(
            f"chart must be 'auto' or four corners as 'x,y;x,y;x,y;x,y', not {text!r}"
        ) from None
    dx, dy = (np.roll(corners, -1, axis=0) - corners).T
    turns = dx * np.roll(dy, -1) - dy * np.roll(dx, -1)
    if not np.isfinite(corners).all() or not ((turns > 0).all() or (turns < 0).all()):
        raise InputError(f"the chart's corners {text!r} must go round it in order")
    return corners


def fit_homography(source_xy: Array, target_xy: Array) -> Array:
    """(3, 3), by least squares over four or more points."""
    source = np.column_stack([source_xy, np.ones(len(source_xy))])
    none = np.zeros_like(source)
    x, y = target_xy[:, :1], target_xy[:, 1:]
    system = np.block([[source, none, -x * source_xy], [none, source, -y * source_xy]])
    solution = np.linalg.lstsq(system, np.vstack([x, y]), rcond=None)[0]
    return np.append(solution, 1).reshape(3, 3)


def transformed(homography: Array, xy: Array) -> Array:
    mapped = xy @ homography[:, :2].T + homography[:, 2]
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(mapped[..., :2] / mapped[..., 2:])
