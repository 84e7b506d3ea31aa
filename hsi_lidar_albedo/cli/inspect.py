"""`hsi-albedo inspect`: what a file is, and whether it is usable."""

import argparse
import json
from pathlib import Path

from hsi_lidar_albedo.cli.measuring import add_settings_options, chosen_settings
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.progress import track


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "path", type=Path, help="A capture, a LiDAR source, a CSV spectrum, a rig file or a result."
    )
    parser.add_argument("--json", action="store_true", help="Print one JSON object.")
    parser.add_argument("--rig", type=Path, help="Check against this rig, and give the coverage.")
    parser.add_argument(
        "--lidar", type=Path, metavar="SOURCE", help="Check a capture together with its sweeps."
    )
    add_settings_options(parser)


def run(arguments: argparse.Namespace) -> None:
    if arguments.lidar and not arguments.rig:
        raise InputError("--lidar needs --rig")
    from hsi_lidar_albedo.formats.rig_file import read_rig
    from hsi_lidar_albedo.workflow.inspect.any_file import inspect_pair, inspect_path

    rig, settings = arguments.rig and read_rig(arguments.rig), chosen_settings(arguments)
    if arguments.lidar:
        found = inspect_pair(arguments.path, arguments.lidar, rig, settings, track).as_dict()
    else:
        found = inspect_path(arguments.path, rig, settings, track).as_dict()
    if arguments.json:
        print(json.dumps(found, default=lambda number: number.item()))
        return
    problems, width = found.pop("problems"), max(map(len, found))
    for name, value in [*found.items(), *(("problem", problem) for problem in problems)]:
        print(f"{name:{width}}  {_shown(value)}")


def _shown(value: object) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_shown, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.5g}" if isinstance(value, float) else str(value)
