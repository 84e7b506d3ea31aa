"""The `hsi-albedo` command.

Each command is a module here with `configure(parser)` and `run(arguments)`. Only the chosen one is
imported, and it imports the numerical code inside `run`, so that help and usage errors are quick.
"""

import argparse
import gc
import logging
import sys
from collections.abc import Sequence
from importlib import import_module

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.version import VERSION

COMMANDS = {
    "demo": "Measure a simulated chart and write a report.",
    "compute": "Measure albedo from a capture and LiDAR data, or from a recorded bag.",
    "campaign": "Measure a folder of captures, matched with their recordings by time.",
    "inspect": "Describe a capture or a LiDAR source, and say whether it is usable.",
    "calibrate": "Make or refine a rig file.",
    "evaluate": "Score albedo predictions against a result.",
    "judge": "Write objective WHDR judgements, or check human ones against a result.",
    "export": "Write results as a training set, or in another tool's layout.",
    "experiments": "Repeat the paper's experiments.",
    "simulate": "Write the files of a simulated rig, with the true albedo.",
    "view": "Show a result's albedo cloud.",
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(
        prog="hsi-albedo", description="Measure albedo with a hyperspectral camera and a LiDAR."
    )
    parser.add_argument("--version", action="version", version=VERSION)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command_parser = commands.add_parser(name, help=summary, description=summary)
        if words[:1] == [name]:
            command = import_module(f"hsi_lidar_albedo.cli.{name}")
            command.configure(command_parser)
    arguments = parser.parse_args(words)
    logging.basicConfig(format="hsi-albedo: %(message)s")
    try:
        return int(command.run(arguments) or 0)
    except (InputError, OSError) as error:
        print(f"hsi-albedo: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def console() -> int:
    """`main` as a whole process, which need not search its libraries for garbage."""
    gc.set_threshold(50_000)
    status = main()
    if "velodyne_decoder" not in sys.modules:  # it reports its own types as leaks unless collected
        gc.freeze()
    return status
