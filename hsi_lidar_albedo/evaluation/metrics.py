"""The metrics by name."""

from dataclasses import dataclass
from typing import Literal, get_args


@dataclass(frozen=True)
class Metric:
    title: str
    worst: float  # between colours in 0 to 1: what a pixel without a prediction is charged
    decimals: int
    higher_is_better: bool = False


METRICS = {
    "ciede2000": Metric("CIEDE2000", 120, 2),
    "cie76": Metric("CIE76", 260, 2),
    "luminance_correlation": Metric("Luminance r", -1, 3, higher_is_better=True),
    "mse": Metric("MSE", 1, 5),
    "lightness_error": Metric("Lightness", 100, 2),
    "chroma_error": Metric("Chroma", 120, 2),
    "hue_error": Metric("Hue", 120, 2),
    "si_mse": Metric("si-MSE", 1, 5),
    "lmse": Metric("LMSE (albedo)", 1, 4),
    "psnr": Metric("PSNR", 0, 2, higher_is_better=True),
    "ssim": Metric("SSIM", -1, 3, higher_is_better=True),
    "maw_intensity": Metric("MAW intensity", 1, 5),
    "maw_chromaticity": Metric("MAW chromaticity", 120, 2),
    "shading_lmse": Metric("LMSE (shading)", 1, 4),
    "mit_lmse": Metric("LMSE (MIT)", 1, 4),
    "light_change": Metric("Change with the light", 120, 2),
    "whdr": Metric("WHDR", 1, 3),
}
USUAL_METRICS = ("ciede2000", "cie76", "luminance_correlation", "mse", "light_change", "whdr")
ALIGNMENTS = ("absolute", "scaled")
Encoding = Literal["linear", "srgb", "gamma2.2", "log"]
ENCODINGS = get_args(Encoding)
REFERENCES = ("dense", "measured", "chart")  # what a prediction is scored against
REGIONS = ("image", "shadow", "mask")
TABLE_FORMATS = ("text", "json", "csv", "markdown", "latex")
