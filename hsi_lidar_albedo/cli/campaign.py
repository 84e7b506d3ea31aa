"""`hsi-albedo campaign`: a folder of captures, matched with their recordings by time."""

import argparse
from functools import partial
from pathlib import Path

from hsi_lidar_albedo.cli.measuring import add_measuring_options, chosen_settings
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.progress import track


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="Captures and recordings, at any depth.")
    parser.add_argument(
        "--lidar", type=Path, metavar="FOLDER", help="The recordings, if they are kept elsewhere."
    )
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--workers", type=int, help="Captures at a time. Default: one per core.")
    where.add_argument("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
    add_measuring_options(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.workers is not None and arguments.workers < 1:
        raise InputError("--workers must be at least 1")
    from hsi_lidar_albedo.formats.rig_file import read_rig
    from hsi_lidar_albedo.workflow.campaign.run import Campaign
    from hsi_lidar_albedo.workflow.campaign.workers import run_here, run_on_cluster

    campaign = Campaign(
        arguments.folder.resolve(),
        (arguments.lidar or arguments.folder).resolve(),
        arguments.out.resolve(),
        read_rig(arguments.rig),
        *chosen_settings(arguments),
        arguments.replace,
        arguments.spectra,
        track,
    )
    if arguments.scheduler:
        outcome = campaign.run(partial(run_on_cluster, scheduler=arguments.scheduler))
    else:
        outcome = campaign.run(partial(run_here, workers=arguments.workers))
    print(
        f"{len(outcome.measured)} measured, {len(outcome.skipped)} already done, "
        f"{len(outcome.failures)} failed\n{arguments.out / 'index.html'}"
    )
    return int(bool(outcome.failures))
