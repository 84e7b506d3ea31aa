"""What is known of the light on each superpixel before anything is fitted."""

from dataclasses import dataclass

import cv2
import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.groups import sum_by
from hsi_lidar_albedo.method.pooled import priors
from hsi_lidar_albedo.method.pooled.lidar.relief import Relief
from hsi_lidar_albedo.method.pooled.lighting.bounce import Bounce, gather_bounce
from hsi_lidar_albedo.method.pooled.network import Ties, solve
from hsi_lidar_albedo.method.pooled.picture.neighbours import Neighbours, differences
from hsi_lidar_albedo.method.pooled.picture.superpixels import Superpixels


@dataclass(frozen=True, eq=False)
class Surroundings:
    """Under one lighting."""

    superpixels: Superpixels
    relief: Relief
    bounce: Bounce
    daylight: Array  # (n,) the depth of oxygen's line, beyond that in the white reference
    veil: Array  # (n, k) the picture, blurred as glare is
    reference: Array  # (n,) weights that add up to 1 on the white's panel; 0 if it is not in view
    on_panel: Array  # (n,) bool: on one of several panels, which are all one paint


def survey(
    superpixels: Superpixels, near: Neighbours, relief: Relief, panels: Array
) -> Surroundings:
    label, count = superpixels.label, len(superpixels.pixels)
    reference = np.bincount(label[panels == 1], minlength=count)
    return Surroundings(
        superpixels,
        relief,
        gather_bounce(superpixels, near, relief),
        _daylight(superpixels, near),
        _veil(superpixels),
        reference / max(reference.sum(), 1),
        np.bincount(label[(panels > 0) & (panels.max() > 1)], minlength=count) > 0,
    )


def _veil(superpixels: Superpixels) -> Array:
    rows, columns = superpixels.slots.shape[:2]
    block = superpixels.block @ [columns, 1]
    sums = sum_by(block, superpixels.spectrum * superpixels.pixels[:, None], rows * columns)
    coarse = sums.reshape(rows, columns, -1).astype(np.float32) / superpixels.block_px**2
    width = priors.GLARE_WIDTH * max(rows, columns)
    wide = cv2.GaussianBlur(coarse, (0, 0), width, borderType=cv2.BORDER_REFLECT)
    return np.asarray(wide.reshape(rows * columns, -1)[block])


def _daylight(superpixels: Superpixels, near: Neighbours) -> Array:
    """No paint has oxygen's narrow line, so its depth gives daylight's share whatever the paint."""
    (within, around), noise = superpixels.oxygen.T, superpixels.oxygen_variance
    level = np.sqrt(around**2 + noise)
    depth, variance = (around - within) / level, noise / level**2 + priors.SPECTRUM**2 / 4
    step = differences(np.log(superpixels.brightness), near)
    change = priors.DAYLIGHT_STEP**2 * (priors.SAME_BRIGHTNESS**2 + step**2)
    return solve(
        [Ties(near.first, near.second, 0 * step, change)], depth, variance, depth, 10.0
    ).values
