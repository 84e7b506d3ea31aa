"""The options of `hsi-albedo calibrate` and `validate`."""

from pathlib import Path

from hsi_lidar_albedo.cli.options import Options
from hsi_lidar_albedo.formats.input_settings import CaptureSettings, LidarSettings


def calibrate(takes: Options) -> None:
    steps = takes.parser.add_subparsers(dest="step", required=True, metavar="STEP")
    for name, summary, add_options in (
        ("init", "Start a rig file from the sensors' names and a measured offset.", _init),
        ("import", "Take a lens or a pose from another tool's calibration.", _import),
        ("intrinsics", "Find the lens from captures of a checkerboard.", _intrinsics),
        (
            "wavelengths",
            "Find how far the camera's wavelengths are off, in daylight.",
            _wavelengths,
        ),
        ("extrinsics", "Find the pose between the sensors, without a target.", _extrinsics),
        ("intensity", "Find the LiDAR's response from panels of known reflectance.", _intensity),
    ):
        step = Options(steps.add_parser(name, help=summary, description=summary))
        if name != "init":
            step.path("--rig", "The rig file to start from.", required=True)
        step.output("rig file", "existing outputs")
        add_options(step)


def validate(takes: Options) -> None:
    results = "Results of one scene under other lights or from other places, or a folder of them."
    takes.path("results RESULT", results, nargs="+")
    takes.path("--spots FILE.csv", "A spectrometer's readings, at pixels or on a chart's patches.")
    takes.switch("--json", "Print one JSON object.")
    takes.path("--out FOLDER", "Also write a page, and the table as CSV, LaTeX and Markdown.")
    takes.switch("--replace", "Replace an earlier validation in --out.")


def _init(takes: Options) -> None:
    other = "'width,height,degrees', with the field of view across the upright image"
    takes.add("--camera", f"SPECIM_IQ (the default), or {other}.")
    takes.add("--lidar MODEL", "Such as VLS128 or VLP16.", required=True)
    offset = "Metres from the LiDAR's centre to the lens, along the LiDAR's x, y and z."
    takes.add("--offset FORWARD LEFT UP", offset, type=float, nargs=3, required=True)
    turn = "Degrees that the camera is turned from looking along the LiDAR's x."
    takes.add("--turn ROLL DOWN LEFT", turn, type=float, nargs=3)


def _import(takes: Options) -> None:
    takes.path("sources FILE", "A ROS camera YAML, Kalibr chain, calib.json or bag of /tf_static.")
    takes.add("--camera", "Kalibr's camera, or the bag's optical frame.")
    takes.add("--lidar-frame", "The LiDAR's frame in the bag.")


def _intrinsics(takes: Options) -> None:
    takes.path("sources CAPTURE", "Four or more, with the board tilted.", nargs="+")
    corners = "Inner corners of the board: 9 6 for 10 by 7 squares."
    takes.add("--corners ACROSS DOWN", corners, type=int, nargs=2, required=True)
    takes.settings(CaptureSettings, "capture")


def _wavelengths(takes: Options) -> None:
    takes.path("sources CAPTURE", "One or more, of something pale in daylight.", nargs="+")
    takes.settings(CaptureSettings, "capture")


def _extrinsics(takes: Options) -> None:
    takes.switch("--focal-length", "Refine the focal length too.")
    _scenes(takes)


def _intensity(takes: Options) -> None:
    panel = (
        "A box of upright pixels inside a matte panel, and its reflectance at the laser's "
        "wavelength. N counts the captures from 1. Repeat it for each panel."
    )
    takes.repeated("--panel [N:]X,Y,WIDTH,HEIGHT=REFLECTANCE", panel, required=True)
    _scenes(takes)


def _scenes(takes: Options) -> None:
    takes.path("sources CAPTURE", "One scene or more.", nargs="+")
    each = "One for each capture, in their order, or one recording that spans them all."
    takes.several("--lidar SOURCE", each, type=Path, required=True)
    takes.settings(CaptureSettings, "capture")
    takes.settings(LidarSettings, "LiDAR source")
