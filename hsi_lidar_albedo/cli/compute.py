"""`hsi-albedo compute`: one capture with its LiDAR data, or every cube in a recorded bag."""

import argparse
import sys
from pathlib import Path

from hsi_lidar_albedo.cli.measuring import add_measuring_options, chosen_settings, headline
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.progress import track


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input",
        type=Path,
        metavar="CAPTURE|BAG",
        help="A capture folder or ENVI cube; or, without --lidar, a bag of cubes and sweeps.",
    )
    parser.add_argument(
        "--lidar",
        type=Path,
        metavar="SOURCE",
        help="A ROS bag, a pcap, or a file or folder of PCD, PLY, LAS, LAZ or KITTI .bin.",
    )
    add_measuring_options(parser)


def run(arguments: argparse.Namespace) -> int:
    return _run_on_capture(arguments) if arguments.lidar else _run_on_bag(arguments)


def _run_on_capture(arguments: argparse.Namespace) -> int:
    settings = chosen_settings(arguments)
    from hsi_lidar_albedo.formats.rig_file import read_rig
    from hsi_lidar_albedo.workflow.measure import Job

    job = Job(arguments.input, arguments.lidar, read_rig(arguments.rig), *settings)
    result = job.save(arguments.out, arguments.replace, arguments.spectra, track)
    print(f"{result.name}: {headline(result.figures)}\n{arguments.out / 'report.html'}")
    return 0


def _run_on_bag(arguments: argparse.Namespace) -> int:
    from hsi_lidar_albedo.formats.atomic import require_apart
    from hsi_lidar_albedo.formats.bags.bag import bag_files
    from hsi_lidar_albedo.formats.input_settings import CaptureSettings
    from hsi_lidar_albedo.formats.result_folder import write_result
    from hsi_lidar_albedo.formats.rig_file import read_rig

    bag, (settings, capture_settings, lidar_settings) = arguments.input, chosen_settings(arguments)
    if not bag_files(bag):
        cause = "is not a bag, so it needs --lidar SOURCE" if bag.exists() else "does not exist"
        raise InputError(f"{bag} {cause}")
    if arguments.spectra or capture_settings != CaptureSettings():
        raise InputError("--spectra and the capture options apply to a capture, not to a bag")
    require_apart(arguments.out, [bag])
    from hsi_lidar_albedo.workflow.recording import measure_recording

    pairing, topic, failed = lidar_settings.as_pairing(), lidar_settings.topic or None, False
    outcomes = measure_recording(bag, read_rig(arguments.rig), settings, pairing, topic)
    for name, outcome in track(outcomes, "cubes"):
        try:
            if isinstance(outcome, InputError):
                raise outcome
            write_result(outcome, arguments.out / name, arguments.replace)
            print(f"{arguments.out / name}: {headline(outcome.figures)}", flush=True)
        except InputError as error:
            print(f"hsi-albedo: {name}: {error}", file=sys.stderr)
            failed = True
    return int(failed)
