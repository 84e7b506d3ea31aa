"""The options that the measuring commands share, and the line that sums up a result."""

import argparse
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hsi_lidar_albedo.cli.options import add_settings, given_settings
from hsi_lidar_albedo.formats.input_settings import PATH_SETTINGS, CaptureSettings, LidarSettings
from hsi_lidar_albedo.settings import Settings

GROUPS = {Settings: "method", CaptureSettings: "capture", LidarSettings: "LiDAR source"}
HEADLINE = {
    "sweeps": "{:.0f} sweeps",
    "measured_percent": "{:.0f} % measured",
    "trusted_percent": "{:.0f} % trusted",
    "chart_ciede2000": "chart error {:.2f} CIEDE2000",
    "chart": "{}",
    "scale_source": "scale: {}",
}


def add_measuring_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rig", type=Path, required=True, help="The rig file.")
    parser.add_argument("--out", type=Path, required=True, help="The folder to write.")
    parser.add_argument("--replace", action="store_true", help="Replace existing results.")
    parser.add_argument(
        "--spectra", action="store_true", help="Also write the reflectance spectra as an ENVI cube."
    )
    add_settings_options(parser)


def add_settings_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--settings",
        type=Path,
        metavar="YAML",
        help="A file with any of the options below as keys, such as 'white_regions'. "
        "The command line overrides it.",
    )
    for declaration, title in GROUPS.items():
        add_settings(parser, declaration, title)


def chosen_settings(
    arguments: argparse.Namespace,
) -> tuple[Settings, CaptureSettings, LidarSettings]:
    """The defaults, then the settings file, then the options."""
    from hsi_lidar_albedo.formats.text.yaml_file import read_settings

    stored = read_settings(arguments.settings, *GROUPS) if arguments.settings else [{}, {}, {}]
    if arguments.settings:  # a settings file names files from where it is
        stored[1] = _located(stored[1], arguments.settings.parent)
    method, capture, lidar = (
        values | given_settings(arguments, declaration)
        for values, declaration in zip(stored, GROUPS, strict=True)
    )
    return Settings(**method), CaptureSettings(**_located(capture, Path())), LidarSettings(**lidar)


def _located(capture: dict[str, Any], base: Path) -> dict[str, Any]:
    named = CaptureSettings(**{key: capture[key] for key in capture.keys() & PATH_SETTINGS})
    return capture | {key: str(path.absolute()) for key, path in named.paths(base).items()}


def headline(figures: Mapping[str, float | str]) -> str:
    return ", ".join(text.format(figures[key]) for key, text in HEADLINE.items() if key in figures)
