"""`hsi-albedo compute`: a scene's captures with its LiDAR data, or every cube in a recorded bag."""

import sys
from argparse import Namespace

from hsi_lidar_albedo.cli.options import given
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.rig_file import read_rig
from hsi_lidar_albedo.progress import track
from hsi_lidar_albedo.report.headline import headline_text
from hsi_lidar_albedo.workflow.measure import Job
from hsi_lidar_albedo.workflow.options import KINDS, chosen_settings
from hsi_lidar_albedo.workflow.recording import measure_bag


def run(arguments: Namespace) -> int:
    settings = chosen_settings(arguments.settings, given(arguments, *KINDS))
    rig, out, failed = read_rig(arguments.rig), arguments.out, False
    if arguments.lidar:
        job = Job(tuple(arguments.inputs), arguments.lidar, rig, *settings)
        result = job.save(out, arguments.replace, arguments.spectra, track)
        print(f"{result.name}: {headline_text(result.figures)}\n{out / 'report.html'}")
        return 0
    bag, *more = arguments.inputs
    if more:
        raise InputError("several captures need --lidar SOURCE, and bags are given one at a time")
    if arguments.spectra:
        raise InputError("--spectra applies to a capture with --lidar, not to a bag")
    for name, outcome in measure_bag(bag, rig, settings, out, arguments.replace):
        if isinstance(outcome, InputError):
            print(f"hsi-albedo: {name}: {outcome}", file=sys.stderr)
            failed = True
        else:
            print(f"{out / name}: {headline_text(outcome.figures)}", flush=True)
    return int(failed)
