"""The pose between the sensors, without a target."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hsi_lidar_albedo.calibration.observation import Observation
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.method.alignment.causes import likely_cause, require_upright
from hsi_lidar_albedo.method.alignment.edge_match import (
    changed,
    motion_metric,
    pixel_motion,
    reprojection_px,
)
from hsi_lidar_albedo.method.alignment.edge_view import View
from hsi_lidar_albedo.method.alignment.fit_evidence import Fit
from hsi_lidar_albedo.method.alignment.pose_search import GUESS_DEG, GUESS_M, PoseSearch, spread_of
from hsi_lidar_albedo.method.rig import Rig

GUESS_ZOOM = 0.03
OPEN_SHARE = 0.2  # of the guess's deviation: with more than this left, a direction is open
DIRECTIONS = ("tilt", "pan", "roll", "sideways", "up-down", "forward", "focal length")
UNITS = (*[("deg", 180 / np.pi)] * 3, *[("cm", 100.0)] * 3, ("%", 100.0))


@dataclass(frozen=True, eq=False)
class Extrinsics:
    rig: Rig
    scores: tuple[float, ...]  # of each capture
    moved_px: float  # from the guess
    uncertainty_px: float  # root mean square over these scenes
    uncertainty: dict[str, str]  # at 95 %, for each direction, with its unit
    open_directions: tuple[str, ...]


def calibrate_extrinsics(
    observations: Sequence[Observation], guess: Rig, focal_length: bool = False
) -> Extrinsics:
    """The guess may be about 3 degrees and 10 cm off, and its focal length 4 %."""
    spread = spread_of(GUESS_DEG, GUESS_M, GUESS_ZOOM if focal_length else None)
    search = PoseSearch(_views(observations, guess), guess, spread)
    fit = search.search(thorough=True)
    require_upright(search, fit)
    views = [view.thorough() for view in _views(observations, changed(guess, fit.change))]
    if fit.found:
        fit = PoseSearch(views, guess, spread).polish(fit.change)
    each = [PoseSearch([view], guess, spread).judged(fit.change) for view in views]
    for observation, alone in zip(observations, each, strict=True):
        if alone.contradicted and any(other.found for other in each):
            raise InputError(
                f"{observation.name} does not fit the pose that the other captures give: its "
                "sweeps are of another scene, or the rig was changed"
            )
    if not fit.found:
        raise InputError(
            f"no pose near the guess lays the LiDAR's edges on the image's: {likely_cause(guess)}. "
            "A plain scene has too few edges: add boxes and printed sheets at several distances"
        )
    return _summary(fit, tuple(alone.score for alone in each), views, guess, spread.tolist())


def _views(observations: Sequence[Observation], rig: Rig) -> list[View]:
    views = [View(each.image, each.scan, each.surface, rig) for each in observations]
    for observation, view in zip(observations, views, strict=True):
        if not view.usable:
            raise InputError(f"{observation.name} has too few LiDAR points or pixels to align")
    return views


def _summary(
    fit: Fit, scores: tuple[float, ...], views: list[View], guess: Rig, spread: list[float]
) -> Extrinsics:
    rig, scene_m = changed(guess, fit.change), np.concatenate([view.scene_m for view in views])
    seen = rig.camera.pixel_index(rig.project(scene_m)) >= 0
    metric = motion_metric(pixel_motion(scene_m, rig, len(spread)), seen)
    deviation = dict(zip(DIRECTIONS, np.sqrt(np.diag(fit.covariance)), strict=False))
    return Extrinsics(
        rig,
        scores,
        moved_px=reprojection_px(scene_m, rig, guess),
        uncertainty_px=float(np.sqrt(np.trace(fit.covariance @ metric))),
        uncertainty={
            name: f"{2 * deviation[name] * scale:.2f} {unit}"
            for name, (unit, scale) in zip(deviation, UNITS, strict=False)
        },
        open_directions=tuple(
            name
            for name, guessed in zip(deviation, spread, strict=True)
            if deviation[name] > OPEN_SHARE * guessed
        ),
    )
