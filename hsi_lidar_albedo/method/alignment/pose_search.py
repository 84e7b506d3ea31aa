"""The search for the rig under which edges match best."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.method.alignment.edge_match import Match, changed
from hsi_lidar_albedo.method.alignment.edge_view import COARSEST, View
from hsi_lidar_albedo.method.alignment.fit_evidence import (
    Fit,
    derivatives,
    information,
    judged_fit,
    length,
    significance,
)
from hsi_lidar_albedo.method.rig import Rig

GUESS_DEG, GUESS_M = 2.5, 0.07  # the spread of a pose from a tape measure
STRIDE_CELLS = 0.6
HOLD = 2.0  # a change of one spread must gain half of this
FINEST_WIDTH = 0.25


def spread_of(turn_deg: float, shift_m: float, zoom: float | None = None) -> Array:
    """A deviation for each parameter of `changed`. Without `zoom`, the focal length is fixed."""
    return np.array([np.radians(turn_deg)] * 3 + [shift_m] * 3 + ([zoom] if zoom else []))


class PoseSearch:
    """Fits around `guess`, which is believed to within `spread`."""

    def __init__(self, views: Sequence[View], guess: Rig, spread: Array) -> None:
        self.views, self.guess, self.spread = views, guess, spread
        self.prior = np.diag(spread**-2.0)

    def refine(self, change: Array, roughly: bool = False) -> Fit:
        """The nearest best fit. A rough one is quick, and its covariance is the guess's."""
        if roughly:
            return self.judged(self._climb(change, 0, 1.0)[0])
        return self._settle(self._climb(change, 0, FINEST_WIDTH)[0])

    def search(self, thorough: bool = False) -> Fit:
        """The best fit within about twice the spread."""
        changes = [peak for peak, _ in self._peaks(self._starts(thorough), 32 if thorough else 8)]
        for level in range(COARSEST, -1, -1):
            climbed = sorted((self._climb(c, level) for c in changes), key=lambda pair: -pair[1])
            changes = self._distinct([change for change, _ in climbed], level)
            changes = changes[: max(3, len(changes) // 2)]
        return self.refine(changes[0])

    def polish(self, change: Array) -> Fit:
        """Climb again from either side along the least certain directions.

        Noise leaves small peaks there. Those as high as the best widen the covariance.
        """
        fit = self.refine(change)
        variance, directions = np.linalg.eigh(fit.covariance / np.outer(self.spread, self.spread))
        weakest = (directions * np.sqrt(variance)).T[-2:] * self.spread
        hops = [hop * axis for axis in weakest for hop in (-4, -2, 2, 4)]
        hops = [hop / max(1, float(length(hop, self.prior))) for hop in hops]
        climbed = [self._climb(fit.change + hop, 0, FINEST_WIDTH) for hop in [0 * change, *hops]]
        fit = self._settle(max(climbed, key=lambda pair: pair[1])[0])
        others = np.array([other - fit.change for other, _ in climbed])
        gains = self._match(fit.change, 0).gains(np.vstack([0 * change, others]))
        rivals = others[significance(gains[0] - gains[1:]) < 2]
        return replace(fit, covariance=fit.covariance + rivals.T @ rivals / max(len(rivals), 1))

    def judged(self, change: Array, level: int = 0) -> Fit:
        return judged_fit(self._match(change, level), change, np.diag(self.spread**2))

    def coarse_top(self) -> tuple[float, float]:
        """The gain of the best pan and tilt, and how many coarse cells that lies from the guess."""
        ((top, gain),) = self._peaks(np.zeros((1, len(self.spread))), 1)
        return gain, np.abs(top).max() * self.guess.camera.fx / self.views[0].level(
            COARSEST
        ).cell_px

    def _peaks(self, starts: Array, kept: int) -> list[tuple[Array, float]]:
        """The best of every pan and tilt from each start, at the coarsest level, best first."""
        focal_px, match = self.guess.camera.fx, self._match(starts[0], COARSEST)
        reach_px = 1.5 * (self.spread[0] * focal_px + self.spread[3] * np.sqrt(match.metric[3, 3]))
        count = min(int(reach_px / (STRIDE_CELLS * match.cell_px)) + 1, 24)
        turns = np.zeros(((2 * count + 1) ** 2, len(self.spread)))
        turns[:, :2] = np.indices((2 * count + 1,) * 2).reshape(2, -1).T - count
        turns *= STRIDE_CELLS * match.cell_px / focal_px
        found = []
        for start in starts:
            gain = self._match(start, COARSEST, count * STRIDE_CELLS).gains(turns).sum(axis=1)
            grid = np.pad(gain.reshape(2 * count + 1, -1), 1, constant_values=-np.inf)
            highest = np.lib.stride_tricks.sliding_window_view(grid, (3, 3)).max(axis=(2, 3))
            tops = np.flatnonzero(gain == highest.ravel())
            tops = tops[np.lexsort([np.abs(turns[tops]).sum(axis=1), -gain[tops]])]
            found += [(start + turns[top], float(gain[top])) for top in tops[:4]]
        return sorted(found, key=lambda pair: -pair[1])[:kept]

    def _starts(self, thorough: bool) -> Array:
        """Rolls and shifts, each with the pan and tilt that keep the edges where they were."""
        steps = np.array(list(product((0, -0.8, 0.8), repeat=3)))
        if not thorough:
            steps = steps[np.count_nonzero(steps, axis=1) < 2]
        starts = np.zeros((len(steps), len(self.spread)))
        starts[:, 2:5] = steps * self.spread[2:5]
        metric = self._match(starts[0], COARSEST).metric + self.prior
        starts[:, :2] = -np.linalg.solve(metric[:2, :2], metric[:2] @ starts.T).T
        return starts

    def _match(self, change: Array, level: int, margin: float = -0.5) -> Match:
        levels = [view.level(level) for view in self.views]
        return Match(levels, changed(self.guess, change), len(self.spread), margin)

    def _distinct(self, changes: list[Array], level: int) -> list[Array]:
        match = self._match(changes[0], level)
        kept: list[Array] = []
        for change in changes:
            if all(length(change - other, match.metric) > match.cell_px / 2 for other in kept):
                kept.append(change)
        return kept

    def _axes(self, match: Match) -> Array:
        """Rows that each move the edges by half a cell, or by half the spread if that is less."""
        metric = match.metric / (match.cell_px / 2) ** 2 + 4 * self.prior
        return np.linalg.inv(np.linalg.cholesky(metric))

    def _climb(self, change: Array, level: int, finest: float = 0.5) -> tuple[Array, float]:
        """Damped Newton steps, with differences that narrow to `finest` as the top comes near."""
        width, pull = 1.0, HOLD * self.prior
        for _ in range(20):
            match = self._match(change, level)
            axes = width * self._axes(match)
            slopes, curvature = derivatives(match, axes)
            slope = slopes.sum(axis=1) - axes @ pull @ change
            bends, directions = np.linalg.eigh(curvature + axes @ pull @ axes.T)
            dampings = (np.linalg.norm(slope) + 1e-9) * np.array([[0.1], [0.3], [1], [3], [10]])
            steps = (slope @ directions / (np.maximum(bends, 0) + dampings)) @ directions.T
            steps = np.vstack([0 * slope, steps, 2 * steps[:1], 4 * steps[:1]])
            trials = change + steps @ axes
            worth = match.gains(steps @ axes).sum(axis=1) - length(trials, pull) ** 2 / 2
            change = trials[worth.argmax()]
            if np.linalg.norm(steps[worth.argmax()]) < 0.3:
                if width <= finest:
                    break
                width /= 2
        return change, float(worth.max())

    def _settle(self, change: Array) -> Fit:
        """Go back to the guess along open directions, as far as that costs no real gain."""
        for _ in range(3):
            match = self._match(change, 0)
            covariance = np.linalg.inv(information(match, self._axes(match)) + self.prior)
            back = -covariance @ self.prior @ change
            if length(back, self.prior) < 0.03:
                break
            there, here = match.gains(np.array([back, 0 * change]))
            if significance(here - there) < 2:
                change = change + back
                break
            returned, _ = self._climb(change + back, 0, FINEST_WIDTH)
            there, here = match.gains(np.array([returned - change, 0 * change]))
            if significance(here - there) > 2:
                break
            change = returned
        return judged_fit(self._match(change, 0), change, covariance)
