"""The few figures that sum up a result, wherever it is shown."""

from hsi_lidar_albedo.method.result import Figures

HEADLINE = {  # each value's form, and the words that follow it
    "captures": ("{:.0f}", "captures"),
    "sweeps": ("{:.0f}", "sweeps"),
    "measured_percent": ("{:.0f} %", "measured"),
    "trusted_percent": ("{:.1f} %", "trusted"),
    "expected_ciede2000": ("{:.1f}", "CIEDE2000 expected error"),
    "expected_trusted_ciede2000": ("{:.1f}", "where trusted"),
    "held_out_ciede2000": ("{:.2f}", "CIEDE2000 on held-out pixels"),
    "chart_ciede2000": ("{:.2f}", "CIEDE2000 on the chart"),
    "scale_uncertainty_percent": ("{:.1f} %", "uncertain in scale"),
}


def headline(figures: Figures) -> dict[str, str]:
    """Values by their captions."""
    shown = ((key, *HEADLINE[key]) for key in HEADLINE if key in figures)
    return {caption: form.format(float(figures[key])) for key, form, caption in shown}


def headline_text(figures: Figures, between: str = ", ") -> str:
    """With the scale's source, and why a chart was not scored."""
    parts = [f"{value} {caption}" for caption, value in headline(figures).items()]
    text = between.join(parts) + f" ({figures.get('scale_source', 'source not recorded')})"
    return f"{text}{between}{figures['chart']}" if "chart" in figures else text
