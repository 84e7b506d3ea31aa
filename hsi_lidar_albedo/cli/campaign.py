"""`hsi-albedo campaign`: a folder of captures, matched with their recordings by time."""

from argparse import Namespace
from functools import partial

from hsi_lidar_albedo.cli.options import given
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.rig_file import read_rig
from hsi_lidar_albedo.progress import track
from hsi_lidar_albedo.workflow.campaign.run import Campaign
from hsi_lidar_albedo.workflow.campaign.workers import run_here, run_on_cluster
from hsi_lidar_albedo.workflow.options import KINDS, chosen_settings


def run(arguments: Namespace) -> int:
    if arguments.workers is not None and arguments.workers < 1:
        raise InputError("--workers must be at least 1")
    campaign = Campaign(
        arguments.folder.resolve(),
        (arguments.lidar or arguments.folder).resolve(),
        arguments.out.resolve(),
        read_rig(arguments.rig),
        *chosen_settings(arguments.settings, given(arguments, *KINDS)),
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
