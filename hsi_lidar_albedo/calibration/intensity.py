"""The LiDAR's response. In logarithms it is linear, so one fit takes all the evidence:

log intensity = scale + ring + response * log echo + incidence * log cos - falloff * log R

The echo is the reflectance with the profile's own geometry, which the last two terms correct.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.calibration.observation import Observation
from hsi_lidar_albedo.calibration.panels import Panel, PanelReading, read_panel
from hsi_lidar_albedo.calibration.scene_clues import even_patches, response_exponent, ring_steps
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.method.alignment.check import align
from hsi_lidar_albedo.method.lidar_profile import LidarProfile
from hsi_lidar_albedo.method.rig import Rig
from hsi_lidar_albedo.settings import Settings

TERMS = ("scale", "non-linearity", "angle response", "range response")
# Standard deviations, all assumed. The first: how far a sensor may be from its profile.
TERM_DEVIATION = np.array([100.0, 0.1, 0.06, 0.03])
CERTIFICATE, PLACEMENT, CAMERA_LINEARITY = 0.01, 0.005, 0.008
RING_STEP, USUAL_RING_GAIN = 0.002, 0.15
DETERMINED = 0.5  # a term is fitted if the data leaves less than this of its deviation
MAX_MISFIT = 0.06


@dataclass(frozen=True)
class Intensity:
    lidar: LidarProfile
    fitted: tuple[str, ...]
    assumed: tuple[str, ...]  # left as they were, and counted in the scale's uncertainty


def calibrate_intensity(
    observations: Sequence[Observation], panels: Sequence[Panel], rig: Rig
) -> Intensity:
    if not panels:
        raise InputError("the LiDAR's scale needs a panel of known reflectance")
    rigs = [align(each.image, each.scan, each.surface, rig, Settings())[0] for each in observations]
    readings = [read_panel(p, observations[p.capture], rigs[p.capture]) for p in panels]
    patches = [even_patches(*pair) for pair in zip(observations, rigs, strict=True)]
    ring = np.concatenate([each.scan.ring for each in observations])
    steps = [step for each in patches for step in ring_steps(each)]
    model = _Model(rig.lidar, readings, int(ring.max()) + 1, _gain_spread(steps))
    if model.rings:
        for low, high, step, deviation in steps:
            model.observe({model.ring(high): 1, model.ring(low): -1}, step, deviation + RING_STEP)
    lit = [each for each, seen in zip(patches, observations, strict=True) if seen.laser_lit]
    for exponent, deviation in filter(None, map(response_exponent, lit)):
        model.observe({1: 1}, exponent, float(np.hypot(deviation, CAMERA_LINEARITY)))
    covariance = model.solve(np.ones(4, bool))[1]
    # The echo carries the profile's geometry, so judge those terms with the response held.
    held = model.solve(np.array([True, False, True, True]))[1]
    variance = np.array([*np.diag(covariance)[:2], *np.diag(held)[2:4]])
    free = np.sqrt(variance) < DETERMINED * model.term_deviation
    values = model.solve(free)[0]
    model.require_agreement(values)
    range_m = np.linalg.norm(np.concatenate([each.scan.xyz_m for each in observations]), axis=1)
    deviation = model.scale_deviation(covariance, ring, range_m) / values[1]
    gains = ("ring gains",) if model.rings else ()
    return Intensity(
        _profile(rig.lidar, values[:4], values[4 : 4 + model.rings], 2 * deviation),
        fitted=(*(term for term, fit in zip(TERMS, free, strict=True) if fit), *gains),
        assumed=tuple(term for term, fit in zip(TERMS, free, strict=True) if not fit),
    )


class _Model:
    """The unknowns: the four terms, each ring's log gain, and the errors of the panels."""

    def __init__(
        self, profile: LidarProfile, readings: list[PanelReading], rings: int, gain_spread: float
    ) -> None:
        # Rings above the camera's view must have an entry too.
        self.rings = 1 << max(rings - 1, 15).bit_length() if rings else 0
        kinds = sorted({reading.panel.reflectance for reading in readings})
        # Without ring numbers, gains are no part of the fit, and add to each panel's error.
        placement = PLACEMENT if rings else gain_spread / 3
        errors = [gain_spread] * self.rings + [CERTIFICATE] * len(kinds)
        # A raw signal strays further from its law than a compensated one.
        self.term_deviation = TERM_DEVIATION * [1, 1, 1, 1 + abs(profile.range_exponent)]
        self._deviation = np.array([*self.term_deviation, *errors, *[placement] * len(readings)])
        self._expected = np.zeros(len(self._deviation))
        self._expected[1] = profile.response_exponent
        self._profile = profile
        self._rows: list[tuple[Array, float, float]] = []
        self._panel_rows: list[tuple[Panel, slice]] = []
        for index, reading in enumerate(readings):
            kind = 4 + self.rings + kinds.index(reading.panel.reflectance)
            self._add_panel(reading, (kind, 4 + len(errors) + index))

    def ring(self, ring: int) -> int:
        return 4 + ring

    def observe(self, factors: dict[int, float], value: float, deviation: float) -> None:
        row = np.zeros(len(self._expected))
        row[list(factors)] = list(factors.values())
        self._rows.append((row, value, deviation))

    def _terms(self, log_reflectance: float, log_cosine: float, log_range: float) -> list[float]:
        profile = self._profile
        geometry = profile.incidence_exponent * log_cosine - profile.range_exponent * log_range
        return [1.0, log_reflectance + geometry, log_cosine, -log_range]

    def _add_panel(self, reading: PanelReading, errors: tuple[int, int]) -> None:
        first, log_reflectance = len(self._rows), np.log(reading.panel.reflectance)
        for i, ring in enumerate(reading.ring.tolist()):
            terms = self._terms(log_reflectance, reading.log_cosine[i], reading.log_range[i])
            offsets = (*errors, self.ring(ring)) if self.rings else errors
            factors = dict(enumerate(terms)) | dict.fromkeys(offsets, 1.0)
            self.observe(factors, reading.log_intensity[i], reading.deviation[i])
        self._panel_rows.append((reading.panel, slice(first, len(self._rows))))

    def solve(self, free_terms: Array) -> tuple[Array, Array]:
        """The most probable values and their covariance."""
        design, value, deviation = map(np.array, zip(*self._rows, strict=True))
        prior = self._deviation.copy()
        prior[:4] *= free_terms
        scaled = design * prior / deviation[:, None]
        covariance = np.linalg.inv(scaled.T @ scaled + np.eye(len(prior)))
        change = covariance @ scaled.T @ ((value - design @ self._expected) / deviation)
        return self._expected + prior * change, covariance * np.outer(prior, prior)

    def require_agreement(self, values: Array) -> None:
        sensor = np.where(np.arange(len(values)) < 4 + self.rings, values, 0)
        misfit = np.array([value - row @ sensor for row, value, _ in self._rows])
        worst = max(abs(misfit[rows].mean()) for _, rows in self._panel_rows)
        strained = np.abs(values - self._expected)[1:4] > 4 * self.term_deviation[1:]
        if worst > MAX_MISFIT or strained.any():
            raise InputError(
                "no plausible response fits all the panels: check their reflectances at the "
                "laser's wavelength, that they are matte, and the rig's lidar.model"
            )

    def scale_deviation(self, covariance: Array, ring: Array, range_m: Array) -> float:
        """Root mean square, over usual reflectances and angles and these scenes' ranges."""
        usual = list(product([0.15, 0.4, 0.8], [0.6, 0.95], np.percentile(range_m, [10, 90])))
        rows = np.zeros((len(usual), len(covariance)))
        rows[:, :4] = [self._terms(*logs) for logs in np.log(usual)]
        if self.rings:
            rows[:, 4 : 4 + self.rings] = np.bincount(ring[ring >= 0], None, self.rings) / len(ring)
        return float(np.sqrt(((rows @ covariance) * rows).sum(axis=1).mean()))


def _gain_spread(steps: list[tuple[int, int, float, float]]) -> float:
    if len(steps) < 8:
        return USUAL_RING_GAIN
    return max(float(np.sqrt(np.mean([step[2] ** 2 for step in steps]) / 2)), 0.005)


def _profile(old: LidarProfile, terms: Array, log_gains: Array, uncertainty: float) -> LidarProfile:
    scale, response, incidence, falloff = terms.tolist()
    if old.full_scale and not 0.4 < np.exp(scale) / old.full_scale < 2.5:
        raise InputError(
            f"white would read {np.exp(scale):.3g}, where the rig has {old.full_scale:.3g}: check "
            "the panel's place and reflectance, or set 'lidar.full_scale: null' to accept it"
        )
    return replace(
        old,
        full_scale=float(f"{np.exp(scale):.5g}"),
        response_exponent=round(response, 4),
        incidence_exponent=round(old.incidence_exponent + incidence / response, 4),
        range_exponent=round(old.range_exponent + falloff / response, 4),
        ring_gains=tuple(np.exp(log_gains / response).round(4).tolist()),
        scale_uncertainty=round(float(uncertainty), 4),
        calibrated=True,
    )
