"""`hsi-albedo calibrate`: each step reads a rig file and writes a better one."""

import argparse
from pathlib import Path

from hsi_lidar_albedo.cli.options import add_settings
from hsi_lidar_albedo.formats.input_settings import CaptureSettings, LidarSettings


def configure(parser: argparse.ArgumentParser) -> None:
    steps = parser.add_subparsers(dest="step", required=True, metavar="STEP")
    for name, summary, add_options in (
        ("init", "Start a rig file from the sensors' names and a measured offset.", _init),
        ("import", "Take a lens or a pose from another tool's calibration.", _import),
        ("intrinsics", "Find the lens from captures of a checkerboard.", _intrinsics),
        ("extrinsics", "Find the pose between the sensors, without a target.", _extrinsics),
        ("intensity", "Find the LiDAR's response from panels of known reflectance.", _intensity),
    ):
        step = steps.add_parser(name, help=summary, description=summary)
        if name != "init":
            step.add_argument("--rig", type=Path, required=True, help="The rig file to start from.")
        step.add_argument("--out", type=Path, required=True, help="The rig file to write.")
        step.add_argument("--replace", action="store_true", help="Replace existing outputs.")
        add_options(step)


def run(arguments: argparse.Namespace) -> int:
    from hsi_lidar_albedo.workflow.calibrate import run_step

    run_step(arguments)
    return 0


def _init(step: argparse.ArgumentParser) -> None:
    step.add_argument(
        "--camera",
        default="SPECIM_IQ",
        help="SPECIM_IQ (the default), or 'width,height,degrees' for another camera, with the "
        "field of view across the upright image.",
    )
    step.add_argument("--lidar", required=True, metavar="MODEL", help="Such as VLS128 or VLP16.")
    step.add_argument(
        "--offset",
        type=float,
        nargs=3,
        required=True,
        metavar=("FORWARD", "LEFT", "UP"),
        help="Metres from the LiDAR's centre to the lens, along the LiDAR's x, y and z.",
    )
    step.add_argument(
        "--turn",
        type=float,
        nargs=3,
        default=(0.0, 0.0, 0.0),
        metavar=("ROLL", "DOWN", "LEFT"),
        help="Degrees that the camera is turned from looking along the LiDAR's x.",
    )


def _import(step: argparse.ArgumentParser) -> None:
    step.add_argument(
        "source",
        type=Path,
        help="A ROS camera YAML, a Kalibr chain, a calib.json, or a bag with /tf_static.",
    )
    step.add_argument("--camera", default="", help="Kalibr's camera, or the bag's optical frame.")
    step.add_argument("--lidar-frame", default="", help="The LiDAR's frame in the bag.")


def _intrinsics(step: argparse.ArgumentParser) -> None:
    step.add_argument("captures", type=Path, nargs="+", metavar="CAPTURE")
    step.add_argument(
        "--corners",
        type=int,
        nargs=2,
        required=True,
        metavar=("ACROSS", "DOWN"),
        help="Inner corners of the board: 9 6 for 10 by 7 squares.",
    )
    add_settings(step, CaptureSettings, "capture")


def _extrinsics(step: argparse.ArgumentParser) -> None:
    step.add_argument("--focal-length", action="store_true", help="Refine the focal length too.")
    _add_scenes(step)


def _intensity(step: argparse.ArgumentParser) -> None:
    step.add_argument(
        "--panel",
        action="append",
        required=True,
        metavar="[N:]X,Y,WIDTH,HEIGHT=REFLECTANCE",
        help="A box of upright pixels inside a matte panel, and its reflectance at the laser's "
        "wavelength. N counts the captures from 1. Repeat it for each panel.",
    )
    _add_scenes(step)


def _add_scenes(step: argparse.ArgumentParser) -> None:
    step.add_argument("captures", type=Path, nargs="+", metavar="CAPTURE")
    step.add_argument(
        "--lidar",
        type=Path,
        nargs="+",
        action="extend",
        required=True,
        metavar="SOURCE",
        help="One for each capture, in their order, or one recording that spans them all.",
    )
    add_settings(step, CaptureSettings, "capture")
    add_settings(step, LidarSettings, "LiDAR source")
