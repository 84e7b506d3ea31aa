"""`hsi-albedo inspect`: what a file is, and whether it is usable."""

import json
from argparse import Namespace

from hsi_lidar_albedo.cli.options import given
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.rig_file import read_rig
from hsi_lidar_albedo.progress import track
from hsi_lidar_albedo.workflow.inspect.any_file import inspect_pair, inspect_path
from hsi_lidar_albedo.workflow.options import KINDS, chosen_settings


def run(arguments: Namespace) -> None:
    if arguments.lidar and not arguments.rig:
        raise InputError("--lidar needs --rig")
    rig = arguments.rig and read_rig(arguments.rig)
    settings = chosen_settings(arguments.settings, given(arguments, *KINDS))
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
