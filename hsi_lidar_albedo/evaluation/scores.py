"""Scores of a predicted albedo against a true one, on arrays of linear sRGB."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.errors import InputError, naming
from hsi_lidar_albedo.evaluation.decoding import decode, fit_size
from hsi_lidar_albedo.evaluation.maw import maw_scores, uniform_regions
from hsi_lidar_albedo.evaluation.metrics import ALIGNMENTS, METRICS
from hsi_lidar_albedo.evaluation.pixel_scores import (
    correlation,
    lab_of_pixels,
    least_squares_scale,
    pixel_scores,
)
from hsi_lidar_albedo.evaluation.structure import lmse, ssim
from hsi_lidar_albedo.method.colour import ciede2000, lab, luminance
from hsi_lidar_albedo.threads import thread_count
from hsi_lidar_albedo.validation import one_of

MAX_PSNR_DB = 120.0  # of identical images, since JSON has no infinity
MAX_MAGNITUDE = 1e6  # no albedo in any unit; its squares would overflow
MIN_ALBEDO = 0.005  # under the photograph, where shading is derived

Scores = dict[str, float]


def score(
    truth: Array,
    prediction: Array,
    mask: Array | None = None,
    alignment: str = "absolute",
    image: Array | None = None,
) -> Scores:
    """Every metric that the input defines, with `scale`, `pixels` and `missing_pixels`.

    Images are linear floats, with channels last or first. A prediction of another size is
    resampled. NaN in `truth` is left out; NaN in `prediction` is charged the worst error. 'scaled'
    first multiplies the prediction by its least-squares scale. With the photograph as `image`, the
    shading that the prediction implies is scored too.
    """
    alignment, scorer = one_of(ALIGNMENTS, alignment, "alignment"), Scorer(truth, mask, image)
    prediction = fit_size(_rgb(prediction, "prediction"), scorer.truth.shape)
    return scorer.score(prediction, scorer.fit_scale(prediction) if alignment == "scaled" else 1.0)


def error_map(truth: Array, prediction: Array) -> Array:
    """CIEDE2000 of each pixel: NaN where the truth is, and the worst where the prediction is."""
    truth, prediction = _rgb(truth, "truth"), _rgb(prediction, "prediction", truth.shape)
    error = np.where(
        usable(prediction), ciede2000(lab(truth), lab(prediction)), METRICS["ciede2000"].worst
    )
    return np.where(usable(truth), error, np.nan).astype(np.float32)


def fit_scale(truth: Array, prediction: Array) -> float:
    """The least-squares factor for a prediction: one for all channels, so a colour cast counts."""
    both = usable(truth) & usable(prediction)
    if not both.all():
        truth, prediction = truth[both], prediction[both]
    return least_squares_scale(truth, prediction)


def usable(rgb: Array) -> Array:
    within = np.abs(rgb) < MAX_MAGNITUDE
    return np.asarray(within[..., 0] & within[..., 1] & within[..., 2])


class Scorer:
    """One truth and mask, prepared once for any number of predictions.

    `regions` labels areas of one albedo for MAW's scores, with -1 for none; by default they are
    found in the truth.
    """

    def __init__(
        self,
        truth: Array,
        mask: Array | None = None,
        image: Array | None = None,
        regions: Array | None = None,
    ) -> None:
        self.truth = _rgb(truth, "truth")
        self.mask = usable(self.truth)
        if mask is not None:
            if np.shape(mask) != self.mask.shape:
                raise InputError(f"the mask has the shape {np.shape(mask)}, not {self.mask.shape}")
            self.mask &= np.asarray(mask, bool)
        if not self.mask.any():
            raise InputError("no trusted pixel of the truth is left to score")
        self.image = None if image is None else _rgb(image, "image", self.truth.shape)
        self.regions = uniform_regions(self.truth) if regions is None else regions
        self._true_rgb = self._pixels(self.truth)
        self._true_lab = lab_of_pixels(self._true_rgb)

    def fit_scale(self, prediction: Array) -> float:
        rgb = self._pixels(_rgb(prediction, "prediction", self.truth.shape))
        return fit_scale(self._true_rgb, rgb)

    def score(self, prediction: Array, scale: float = 1.0) -> Scores:
        prediction = _rgb(prediction, "prediction", self.truth.shape)
        present = usable(prediction)
        pixels, missing = int(self.mask.sum()), int((self.mask & ~present).sum())
        if missing == pixels:
            raise InputError("the prediction has no finite value on the pixels to score")
        if not present.all():
            prediction = np.where(present[..., None], prediction, np.float32(0))
        aligned = prediction * np.float32(scale)
        scores = (
            self._charged(aligned, present, missing / pixels) if missing else self._all(aligned)
        )
        scores["psnr"] = -10 * np.log10(max(scores["mse"], 10 ** (-MAX_PSNR_DB / 10)))
        if "shading_lmse" in scores:
            scores["mit_lmse"] = (scores["lmse"] + scores["shading_lmse"]) / 2
        defined = {n: float(scores[n]) for n in METRICS if np.isfinite(scores.get(n, np.nan))}
        return {**defined, "scale": scale, "pixels": pixels, "missing_pixels": missing}

    def _charged(self, prediction: Array, present: Array, missing_share: float) -> Scores:
        """The worse of two accounts of missing pixels: each at the metric's worst, and each black
        or white, whichever is further from the truth. Fitted scores can gain from either alone.
        """
        rest = Scorer(self.truth, self.mask & present, self.image, self.regions)._all(prediction)
        furthest = (_grey(self.truth) < 0.5)[..., None].astype(np.float32)
        scores = self._all(np.where(present[..., None], prediction, furthest))
        # A correlation is worst where the fill is on the other side of the truth's mean.
        level = luminance(self.truth)
        opposed = np.where(present, luminance(prediction), level < level[self.mask].mean())
        scores["luminance_correlation"] = correlation(
            np.array([level, opposed], float)[:, self.mask]
        )
        for name, value in rest.items():
            blend = (1 - missing_share) * value + missing_share * METRICS[name].worst
            worse = np.fmin if METRICS[name].higher_is_better else np.fmax
            scores[name] = worse(scores[name], blend)
        return scores

    def _all(self, prediction: Array) -> Scores:
        rgb = self._pixels(prediction)
        scale = least_squares_scale(self._true_rgb, rgb)
        with ThreadPoolExecutor(thread_count()) as pool:
            structure = pool.submit(ssim, self.truth, prediction, self.mask)
            maw = pool.submit(maw_scores, self._true_rgb, rgb, self.regions[self.mask])
            local = pool.submit(self._local_errors, _grey(prediction), scale)
            scores = pixel_scores(self._true_rgb, self._true_lab, rgb, scale)
        scores["maw_intensity"], scores["maw_chromaticity"] = maw.result()
        return {**scores, "ssim": structure.result(), **local.result()}

    def _local_errors(self, grey: Array, scale: float) -> Scores:
        true_grey = _grey(self.truth)
        scores = {"lmse": lmse(true_grey, grey, self.mask)}
        if self.image is not None:
            light = _grey(self.image)
            true_shading = light / np.maximum(true_grey, MIN_ALBEDO)
            shading = light / np.maximum(scale * grey, MIN_ALBEDO)
            scores["shading_lmse"] = lmse(true_shading, shading, self.mask & np.isfinite(light))
        return scores

    def _pixels(self, image: Array) -> Array:
        return np.compress(self.mask.ravel(), image.reshape(-1, 3), axis=0)


def _rgb(image: Array, name: str, shape: tuple[int, ...] | None = None) -> Array:
    image = np.asarray(image)
    if image.dtype.kind != "f":
        raise InputError(f"the {name} must be linear floats, where 1 is white, not {image.dtype}")
    with naming(f"the {name}"):
        image = decode(image, "linear")
    if shape and image.shape != shape:
        raise InputError(f"the {name} has the shape {image.shape}, not {shape}")
    return image


def _grey(rgb: Array) -> Array:
    with np.errstate(invalid="ignore"):
        return np.asarray((rgb[..., 0] + rgb[..., 1] + rgb[..., 2]) / np.float32(3))
