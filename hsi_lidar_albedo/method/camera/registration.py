"""How the camera moved between two captures of one scene."""

import cv2
import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.method.camera.mixing import UNMOVED, moved

_LEAST_MOVE_PX = 0.2  # resampling for less would only blur
_FALSE_MOVE_PX = 1.4  # what a change of light can feign, times the edges' unlikeness


def edge_map(image: Array) -> Array:
    """How steep the picture is, over its level nearby. In a logarithm, light would move edges."""
    steps = [cv2.Sobel(image, -1, dx, 1 - dx, scale=1 / 8) for dx in (0, 1)]
    steep = np.sqrt(steps[0] ** 2 + steps[1] ** 2)
    level = cv2.blur(cv2.dilate(image, np.ones((9, 9))), (3, 3)).clip(0) + 0.05 * image.mean()
    return np.asarray((steep / level) @ np.ones(3, np.float32))


def register(first: Array, other: Array, reach_px: int) -> tuple[Array, float]:
    """`Term.from_first` for two edge maps, and the correlation that it gives them."""
    reach = min(reach_px, min(first.shape) // 4)
    inner = first[reach : len(first) - reach, reach : first.shape[1] - reach]
    _, likeness, _, corner = cv2.minMaxLoc(cv2.matchTemplate(other, inner, cv2.TM_CCOEFF_NORMED))
    start = np.column_stack([np.eye(2), np.subtract(corner, reach)]).astype(np.float32)
    stop = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 1e-5
    try:
        likeness, found = cv2.findTransformECC(first, other, start, cv2.MOTION_EUCLIDEAN, stop)
        # A shadow's edge that only one of them has would pull its neighbours towards it.
        back, around = cv2.invertAffineTransform(found), np.ones((3, 3))
        other, first = (
            np.minimum(other, moved(cv2.dilate(first, around), back)),
            np.minimum(first, moved(cv2.dilate(other, around), found)),
        )
        whole = np.ones(first.shape, np.uint8)
        _, found = cv2.findTransformECC(first, other, found, cv2.MOTION_EUCLIDEAN, stop, whole, 1)
    except cv2.error:  # they have too little in common to refine
        return UNMOVED, likeness
    is_move = move_px(found, first.shape) > max(_LEAST_MOVE_PX, _FALSE_MOVE_PX * (1 - likeness))
    return found.astype(float) if is_move else UNMOVED, likeness


def move_px(from_first: Array, shape: tuple[int, ...]) -> float:
    """The most, which is at a corner."""
    corners = np.array([(x, y, 1) for x in (0, shape[1]) for y in (0, shape[0])])
    return float(np.linalg.norm(corners @ (from_first - UNMOVED).T, axis=1).max())
