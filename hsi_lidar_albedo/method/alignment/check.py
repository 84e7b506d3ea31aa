"""The check of the rig's pose in every run: small drift is corrected, a gross error refused."""

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.method.alignment.causes import (
    CLEARLY_BETTER,
    likely_cause,
    looks_inverted,
    require_upright,
)
from hsi_lidar_albedo.method.alignment.edge_match import changed, reprojection_px
from hsi_lidar_albedo.method.alignment.edge_view import COARSEST, View
from hsi_lidar_albedo.method.alignment.fit_evidence import Fit
from hsi_lidar_albedo.method.alignment.pose_search import GUESS_DEG, GUESS_M, PoseSearch, spread_of
from hsi_lidar_albedo.method.result import Figures
from hsi_lidar_albedo.method.rig import Rig
from hsi_lidar_albedo.method.scan import Scan
from hsi_lidar_albedo.method.scan.surface import Surface
from hsi_lidar_albedo.settings import Settings

DRIFT_SPREAD, GROSS_SPREAD = spread_of(0.8, 0.025), spread_of(GUESS_DEG, GUESS_M)
MAX_DRIFT_DEG, MAX_DRIFT_M = 1.6, 0.06  # 1 degree and 3 cm, with room for the estimate's error
# A correct pose is a little short of the best gain too, since beams blur and round.
CLEAR_IMPROVEMENT, NEARLY_BEST, NEARLY_BEST_IN_CLUTTER = 3.5, 0.85, 0.5
ROUGH_AGREEMENT = 3.0  # standard errors at any coarseness: a wide beam blurs the finest
FEW_CLEAR_TILES, ENOUGH_PAINTED_TILES = 10, 20


def align(
    image: Array, scan: Scan, surface: Surface, rig: Rig, settings: Settings
) -> tuple[Rig, Figures]:
    """The rig to use, which is `rig` itself unless a drift is clear.

    `image` is (rows, columns, channels): I / e at the laser's wavelength, then any colours, with
    NaN where unusable. The figure `alignment` is good, corrected, drifted, undetermined or trusted.
    """
    view = View(image, scan, surface, rig)
    if not view.usable:
        return rig, {"alignment": "undetermined"}
    near = PoseSearch([view], rig, DRIFT_SPREAD)
    given = near.judged(np.zeros(6))
    if settings.alignment == "trust":
        return rig, {"alignment": "trusted", "alignment_score": given.score}
    fit = _best_fit(near, given)
    if not fit.found and _contradicts(near, given):
        raise InputError(f"the edges that the LiDAR sees are not in the image: {likely_cause(rig)}")
    if not (fit.found and _is_drift(fit, view)):
        better_elsewhere = (
            fit.improvement > CLEAR_IMPROVEMENT and fit.gain > CLEARLY_BETTER * given.gain
        )
        if better_elsewhere or not (given.confirmed or fit.found):
            return rig, {"alignment": "undetermined", "alignment_score": given.score}
        return rig, _figures("good", given, view)
    figures = _figures("corrected" if settings.alignment == "correct" else "drifted", fit, view)
    if float(figures["drift_deg"]) > MAX_DRIFT_DEG or float(figures["drift_m"]) > MAX_DRIFT_M:
        raise InputError(
            "the rig's pose is off by {drift_deg:.1f} degrees and {drift_m:.2f} m, or "
            "{drift_px:.0f} pixels, which is more than drift: run 'hsi-albedo calibrate "
            "extrinsics'".format_map(figures)
        )
    return changed(rig, fit.change) if settings.alignment == "correct" else rig, figures


def _best_fit(near: PoseSearch, given: Fit) -> Fit:
    """The nearest fit that no farther one clearly beats: a repeating pattern has many."""
    (view,) = near.views
    wide = PoseSearch(near.views, near.guess, GROSS_SPREAD)
    local = near.refine(given.change, roughly=True)
    if given.confirmed and not _is_drift(local, view) and wide.coarse_top()[1] < 1:
        return local
    if given.clear_tiles < FEW_CLEAR_TILES:
        return local
    fits = [local, near.search(), wide.search()]
    best = max(fit.gain for fit in fits)
    nearest = next(fit for fit in fits if fit.gain * CLEARLY_BETTER >= best or fit.gain == best)
    require_upright(wide, max(fits, key=lambda fit: fit.gain))
    if not (nearest.found and _is_drift(nearest, view)):
        return nearest
    start = fits[1] if nearest is local and fits[1].gain > local.gain else nearest
    closer = PoseSearch([view.thorough()], near.guess, DRIFT_SPREAD).refine(start.change)
    # Holding a gross error to the spread of a drift can pull it off its peak.
    return closer if closer.found else nearest


def _is_drift(fit: Fit, view: View) -> bool:
    nearly_best = NEARLY_BEST_IN_CLUTTER if view.cluttered else NEARLY_BEST
    return fit.improvement > CLEAR_IMPROVEMENT and fit.gain_at_guess < nearly_best * fit.gain


def _contradicts(near: PoseSearch, given: Fit) -> bool:
    """Whether there is so much to align on that a lack of agreement means an error.

    Even light can hide every silhouette, but not a step in reflectance. Foliage proves nothing.
    """
    view, levels = near.views[0], (near.judged(given.change, k) for k in range(COARSEST + 1))
    if any(fit.significance > ROUGH_AGREEMENT for fit in levels):
        return False
    if view.cluttered and not looks_inverted(view.rig):
        return False
    coarse = view.level(COARSEST).image
    steps = np.abs(coarse[2:, 2:] / coarse[:-2, :-2] - 1) > 0.2
    if steps.any(axis=2).mean() > 0.03 and (given.contradicted or looks_inverted(view.rig)):
        return True
    return given.painted_tiles >= ENOUGH_PAINTED_TILES


def _figures(word: str, fit: Fit, view: View) -> Figures:
    moved = changed(view.rig, fit.change)
    return {
        "alignment": word,
        "alignment_score": fit.score,
        "drift_deg": float(np.degrees(np.linalg.norm(fit.change[:3]))),
        "drift_m": float(np.linalg.norm(fit.change[3:])),
        "drift_px": round(reprojection_px(view.scene_m, view.rig, moved), 3),
    }
