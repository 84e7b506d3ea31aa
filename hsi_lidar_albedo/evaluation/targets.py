"""What a result offers to score against: its kinds of truth, over its regions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.chart.layout import Chart
from hsi_lidar_albedo.evaluation.maw import uniform_regions
from hsi_lidar_albedo.evaluation.scores import Scorer, Scores, error_map, usable
from hsi_lidar_albedo.method.colour import luminance
from hsi_lidar_albedo.method.result import Result, error_bound, trusted

LIT_PERCENTILE = 90
SHADOW_SHARE = 0.4  # of the light on a lit surface
SCALE_ERROR_SAMPLES = 4096


@dataclass(frozen=True, eq=False)
class Target:
    against: str
    region: str
    scorer: Scorer
    scale_fitter: Scorer  # the whole image's for shadow: a scale of its own would hide the shadow
    untrusted_pixels: int
    truth_error: dict[str, float]  # by alignment, as CIEDE2000 at 95 %; NaN where it is not known

    def score(self, prediction: Array, alignment: str) -> Scores:
        scale = self.scale_fitter.fit_scale(prediction) if alignment == "scaled" else 1.0
        scores = {**self.scorer.score(prediction, scale), "untrusted_pixels": self.untrusted_pixels}
        if self.against == "measured":
            scores.pop("ssim", None)  # scattered pixels have no structure to compare
        if np.isfinite(self.truth_error[alignment]):
            scores["truth_error_ciede2000"] = self.truth_error[alignment]
        return scores


def targets(
    result: Result,
    references: Sequence[str] = ("dense",),
    regions: Sequence[str] = ("image",),
    mask: Array | None = None,
    chart: Chart | None = None,
) -> Iterator[Target]:
    """One for each kind of truth and region that has a pixel to score."""
    shape, good = result.albedo.shape, trusted(result.status) & usable(result.albedo)
    uniform = uniform_regions(result.albedo)
    areas = {"image": np.ones(shape[:2], bool), "mask": mask}
    if "shadow" in regions:
        areas["shadow"] = shadow_mask(result)
    for against in references:
        truth, labels = result.albedo_sparse if against == "measured" else result.albedo, uniform
        if against == "chart":
            if chart is None:
                continue
            truth = chart.reference_image(shape, result.settings.chart_edition)
            labels = chart.labels(shape)
        known = usable(truth)
        if not (known & good).any():
            continue
        whole = Scorer(truth, good, result.image, labels)
        for region in regions:
            area = areas[region]
            if area is None or not (area & whole.mask).any():
                continue
            scorer = (
                whole if region == "image" else Scorer(truth, good & area, result.image, labels)
            )
            untrusted = int((area & ~good & (known | (against == "dense"))).sum())
            error = _truth_error(result, scorer.mask, against)
            yield Target(
                against, region, scorer, scorer if region == "mask" else whole, untrusted, error
            )


def shadow_mask(result: Result) -> Array:
    """Cast and attached shadow: where the measured shading is far below the scene's lit level."""
    # Not from `result.shading`: a saturated colour leaves one of its channels undefined.
    light = luminance(result.image) / np.maximum(luminance(result.albedo), 1e-6)
    known = light[trusted(result.status) & np.isfinite(light)]
    lit = np.percentile(known, LIT_PERCENTILE) if known.size else np.nan
    return np.asarray(light < SHADOW_SHARE * lit)


def _truth_error(result: Result, mask: Array, against: str) -> dict[str, float]:
    """The LiDAR's scale adds to an absolute score's error; a fitted scale removes it."""
    if against == "chart":
        return {"absolute": np.nan, "scaled": np.nan}
    bound = float(error_bound(result)[mask].mean(dtype=np.float64))
    pixels = np.flatnonzero(mask)
    albedo = result.albedo.reshape(1, -1, 3)[:, pixels[:: 1 + len(pixels) // SCALE_ERROR_SAMPLES]]
    scale = 1 + float(result.figures.get("scale_uncertainty_percent", 0)) / 100
    of_scale = np.nanmean(error_map(albedo, scale * albedo))
    return {"absolute": float(np.hypot(bound, of_scale)), "scaled": bound}
