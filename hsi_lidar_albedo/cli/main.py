"""The `hsi-albedo` command. Each has its options in `options/`, and a module here that runs it."""

import argparse
import atexit
import gc
import logging
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.version import VERSION

COMMANDS = {
    "demo": ("measuring", "Measure a simulated chart and write a report."),
    "compute": ("measuring", "Measure albedo from a capture and LiDAR data, or from a bag."),
    "campaign": ("measuring", "Measure a folder of captures, each with its recording."),
    "inspect": ("measuring", "Describe a capture or a LiDAR source, and say if it is usable."),
    "calibrate": ("calibrating", "Make or refine a rig file."),
    "validate": ("calibrating", "Measure the error of your own results, and name its cause."),
    "evaluate": ("scoring", "Score albedo predictions against a result."),
    "judge": ("scoring", "Write objective WHDR judgements, or check human ones against a result."),
    "export": ("scoring", "Write results as a training set, or in another tool's layout."),
    "experiments": ("measuring", "Repeat the paper's experiments."),
    "simulate": ("measuring", "Write the files of a simulated rig, with the true albedo."),
    "view": ("scoring", "Show a result's albedo cloud."),
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(
        prog="hsi-albedo", description="Measure albedo with a hyperspectral camera and a LiDAR."
    )
    parser.add_argument("--version", action="version", version=VERSION)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (options, summary) in COMMANDS.items():
        command_parser = commands.add_parser(name, help=summary, description=summary)
        if words[:1] == [name]:
            module = import_module(f"{__package__}.options.{options}")
            getattr(module, name)(module.Options(command_parser))
    arguments = parser.parse_args(words)
    logging.basicConfig(format="hsi-albedo: %(message)s")
    try:
        return int(import_module(f"{__package__}.{arguments.command}").run(arguments) or 0)
    except (InputError, OSError) as error:
        print(f"hsi-albedo: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def console() -> int:
    """`main` as a whole process, which need neither search nor dismantle its libraries."""
    gc.set_threshold(500_000)  # more objects than the imports make
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # or it reads every package
    finished: list[int] = []
    atexit.register(lambda: finished and os._exit(finished[0]))  # the first runs after all others
    status = main()
    with suppress(OSError):  # the usual exit then reports it
        sys.stdout.flush()
        finished.append(status)
    return status
