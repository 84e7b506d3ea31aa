"""The paper's Fig. 5 (b): the luminance ratio of two points, as estimated against as published."""

from collections.abc import Mapping
from io import StringIO

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.method.colour import luminance

PAIRS = 300
DECADES = 2.0  # each axis runs this far to both sides of a ratio of 1
COLOURS = ("#0072b2", "#d55e00", "#009e73")


def log_ratios(truth: Array, estimates: Mapping[str, Array]) -> tuple[Array, dict[str, Array]]:
    """log10 of A over B, for the same random pairs of pixels in every image."""
    known = np.logical_and.reduce(
        [np.isfinite(each[..., 0]) for each in (truth, *estimates.values())]
    )
    pairs = np.random.default_rng(0).choice(np.flatnonzero(known), (2, PAIRS))

    def log_ratio(image: Array) -> Array:
        first, second = np.log10(np.maximum(luminance(image.reshape(-1, 3)[pairs]), 1e-4))
        return np.asarray(first - second)

    return log_ratio(truth), {name: log_ratio(image) for name, image in estimates.items()}


def ratio_plot(truth: Array, estimates: Mapping[str, Array]) -> str:
    """An SVG document. Its key gives each image's median error of the ratio."""
    from matplotlib.figure import Figure

    true_ratio, ratios = log_ratios(truth, estimates)
    figure, ends = Figure((5, 5), layout="constrained"), (10**-DECADES, 10**DECADES)
    axes = figure.add_subplot(xscale="log", yscale="log", xlim=ends, ylim=ends, aspect=1)
    axes.set(xlabel="Published luminance ratio, A / B", ylabel="Estimated luminance ratio, A / B")
    axes.plot(ends, ends, "k", linewidth=0.8)
    for (name, ratio), colour in zip(ratios.items(), COLOURS, strict=False):
        label = f"{name}: median error {10 ** np.median(np.abs(ratio - true_ratio)) - 1:.0%}"
        x, y = np.clip(10 ** np.array([true_ratio, ratio]), *ends)
        axes.scatter(x, y, 10, colour, alpha=0.6, linewidths=0, label=label)
    axes.legend(loc="upper left")
    figure.savefig(svg := StringIO(), format="svg", metadata={"Date": None, "Creator": None})
    return svg.getvalue()
