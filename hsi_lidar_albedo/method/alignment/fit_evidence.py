"""What a match of edges proves. Each tile of the scene counts as one independent witness."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.method.alignment.edge_match import Match

# A search over unrelated scenes reaches about 5 standard errors and a score of 0.1.
FOUND_SIGNIFICANCE, FOUND_SCORE = 5.5, 0.14
UNSEARCHED_SIGNIFICANCE = 4.0
LEAST_TILE_STRENGTH, ENOUGH_CLEAR_TILES = 0.4, 40
LEAST_FALL = 0.04  # of the gain
SHARED_ERROR = 1.7  # tiles along one outline err alike, which widens the deviations by this


@dataclass(frozen=True, eq=False)
class Fit:
    change: Array  # of the guess; see `edge_match.changed`
    covariance: Array  # of `change`; the guess's own along directions that the scene leaves open
    gain: float
    gain_at_guess: float
    score: float  # of the LiDAR's clear edges: 0 by chance, 1 if the image shows each perfectly
    clear_tiles: int  # how many tiles the score rests on
    painted_tiles: int  # those with a step in reflectance, which no light can hide
    significance: float  # of the match, in standard errors
    improvement: float  # over the guess, in standard errors

    @property
    def found(self) -> bool:
        return self.significance > FOUND_SIGNIFICANCE and self.score > FOUND_SCORE

    @property
    def confirmed(self) -> bool:
        """For a pose that no search chose: a single try needs less than the best of many."""
        return self.significance > UNSEARCHED_SIGNIFICANCE

    @property
    def contradicted(self) -> bool:
        """For such a pose: there is plenty to align on, and it does not agree."""
        return self.clear_tiles >= ENOUGH_CLEAR_TILES and not self.confirmed


def judged_fit(match: Match, change: Array, covariance: Array) -> Fit:
    """`match` is made at the changed rig."""
    gains, at_guess = match.gains(np.array([0 * change, -change]))
    earned, possible = match.clear_edges()
    return Fit(
        change,
        covariance,
        gain=float(gains.sum()),
        gain_at_guess=float(at_guess.sum()),
        score=float(earned.sum() / max(possible.sum(), 1.0)),
        clear_tiles=int((possible > LEAST_TILE_STRENGTH).sum()),
        painted_tiles=int((match.clear_edges(outlines=False)[1] > 3 * LEAST_TILE_STRENGTH).sum()),
        significance=float(significance(gains)),
        improvement=float(significance(gains - at_guess)),
    )


def significance(per_tile: Array) -> Array:
    """How far sums over the last axis lie from what random signs would give."""
    return np.asarray(per_tile.sum(axis=-1) / np.sqrt((per_tile**2).sum(axis=-1) + 1e-9))


def length(changes: Array, metric: Array) -> Array:
    return np.asarray(np.sqrt(np.maximum(((changes @ metric) * changes).sum(axis=-1), 0)))


def derivatives(match: Match, axes: Array) -> tuple[Array, Array]:
    """Slope of each tile's gain (axes, tiles), and the total's downward curvature."""
    size = len(axes)
    first, second = np.array(list(combinations(range(size), 2))).T
    probes = np.vstack([axes, (axes[first] + axes[second]) / np.sqrt(2)])
    gains = match.gains(np.vstack([probes, -probes, 0 * axes[0]]))
    ahead, behind = gains[: len(probes)], gains[len(probes) : -1]
    bend = (2 * gains[-1] - ahead - behind).sum(axis=1)
    curvature = np.diag(bend[:size])
    mixed = bend[size:] - (bend[first] + bend[second]) / 2
    curvature[first, second] = curvature[second, first] = mixed
    return (ahead - behind)[:size] / 2, curvature


def information(match: Match, axes: Array) -> Array:
    """The inverse covariance of a best fit, from how much the tiles disagree about it."""
    _, directions = np.linalg.eigh(derivatives(match, axes)[1])
    axes = directions.T @ axes
    gains = match.gains(np.vstack([axes, -axes, 4 * axes, -4 * axes, 0 * axes[0]]))
    ahead, behind, far_ahead, far_behind = np.split(gains[:-1] - gains[-1], 4)
    # Noise alone makes small peaks. A real one falls away on both sides, in many tiles.
    fall = np.minimum(significance(-far_ahead), significance(-far_behind))
    deep = -(far_ahead + far_behind).sum(axis=1) / 2 > LEAST_FALL * gains[-1].sum()
    bend = np.maximum(-(ahead + behind).sum(axis=1), 1e-9)
    variance = SHARED_ERROR**2 * (((ahead - behind) / 2) ** 2).sum(axis=1) / bend**2 + 0.05**2
    back = np.linalg.inv(axes)
    return np.asarray(back * (((fall > 2) & deep) / variance) @ back.T)
