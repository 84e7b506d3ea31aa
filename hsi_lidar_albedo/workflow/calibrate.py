"""The steps of `hsi-albedo calibrate`: read, fit, write the rig, and say what was found."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from hsi_lidar_albedo.calibration.extrinsics import calibrate_extrinsics
from hsi_lidar_albedo.calibration.first_guess import first_guess, named_camera
from hsi_lidar_albedo.calibration.intensity import calibrate_intensity
from hsi_lidar_albedo.calibration.intrinsics import board_corners, fit_intrinsics
from hsi_lidar_albedo.calibration.observation import Observation, observe, self_balanced
from hsi_lidar_albedo.calibration.overlay import overlay
from hsi_lidar_albedo.calibration.panels import Panel
from hsi_lidar_albedo.cli.options import given_settings
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.atomic import require_apart, require_free, whole_file
from hsi_lidar_albedo.formats.calibration_import import import_calibration
from hsi_lidar_albedo.formats.capture import read_cube
from hsi_lidar_albedo.formats.capture.files import find_capture
from hsi_lidar_albedo.formats.images import write_png
from hsi_lidar_albedo.formats.input_settings import CaptureSettings, LidarSettings
from hsi_lidar_albedo.formats.rig_file import lidar_profile, read_rig, write_rig
from hsi_lidar_albedo.method.cube import Cube
from hsi_lidar_albedo.method.rig import Rig
from hsi_lidar_albedo.progress import track
from hsi_lidar_albedo.workflow.scan_for_cube import scan_for_cube

Outcome = tuple[Rig, list[str]]


def run_step(arguments: Namespace) -> None:
    _require_place(arguments.out, arguments)
    rig, lines = STEPS[arguments.step](arguments)
    write_rig(rig, arguments.out, arguments.replace)
    print(*lines, f"wrote {arguments.out}", sep="\n")


def _init(arguments: Namespace) -> Outcome:
    camera, lidar = named_camera(arguments.camera), lidar_profile(arguments.lidar)
    return first_guess(camera, lidar, arguments.offset, arguments.turn), []


def _import(arguments: Namespace) -> Outcome:
    old = read_rig(arguments.rig)
    rig = import_calibration(arguments.source, old, arguments.camera, arguments.lidar_frame)
    parts = [part for part in ("camera", "camera_from_lidar") if vars(rig)[part] != vars(old)[part]]
    return rig, [f"changed: {', '.join(parts) or 'nothing'}"]


def _intrinsics(arguments: Namespace) -> Outcome:
    rig, (across, down) = read_rig(arguments.rig), arguments.corners
    if not 3 <= min(across, down) <= max(across, down) <= 100:
        raise InputError("a board needs 3 to 100 inner corners each way")
    boards, sizes, lines = [], set(), []
    for path in track(arguments.captures, "captures", len(arguments.captures)):
        cube = self_balanced(_cube(path, arguments))
        sizes.add(cube.shape[:2])
        if (corners := board_corners(cube, (across, down))) is None:
            lines.append(f"left out: no whole board in {path}")
        else:
            boards.append(corners)
    if len(sizes) > 1:
        raise InputError("the captures differ in size, so they are not of one camera")
    height, width = sizes.pop()
    fit = fit_intrinsics(boards, (across, down), width, height)
    camera = fit.camera
    return replace(rig, camera=camera), [
        *lines,
        f"{len(boards)} boards fit to {fit.residual_px:.2f} px",
        f"fx {camera.fx:.1f}, fy {camera.fy:.1f}, within {fit.focal_uncertainty_px:.1f} px",
        f"cx {camera.cx:.1f}, cy {camera.cy:.1f}, within {fit.centre_uncertainty_px:.1f} px",
        "a new lens needs a new pose: run 'calibrate extrinsics' next",
    ]


def _extrinsics(arguments: Namespace) -> Outcome:
    guess, out, count = read_rig(arguments.rig), arguments.out, len(arguments.captures)
    tags = [f"_{number}" for number in range(1, count + 1)] if count > 1 else [""]
    pictures = [out.with_name(f"{out.stem}_overlay{tag}.png") for tag in tags]
    for picture in pictures:
        _require_place(picture, arguments)
    observations = _observations(arguments, guess)
    fit = calibrate_extrinsics(observations, guess, arguments.focal_length)
    lines = [
        f"moved the LiDAR's points by {fit.moved_px:.1f} px; they now lie within about "
        f"{fit.uncertainty_px:.1f} px in these scenes",
        "uncertainty at 95 %: " + ", ".join(map(" ".join, fit.uncertainty.items())),
        f"left open: {', '.join(fit.open_directions)}. The guess decides there: add a capture with "
        "level and upright edges, near and far"
        if fit.open_directions
        else "left open: nothing",
    ]
    for observation, score, picture in zip(observations, fit.scores, pictures, strict=True):
        with whole_file(picture, arguments.replace) as draft:
            write_png(draft, overlay(observation, guess, fit.rig))
        lines.append(f"{observation.name}: alignment score {score:.2f}; see {picture}")
    return fit.rig, lines


def _intensity(arguments: Namespace) -> Outcome:
    rig = read_rig(arguments.rig)
    panels = [Panel.parse(text, len(arguments.captures)) for text in arguments.panel]
    fit = calibrate_intensity(_observations(arguments, rig), panels, rig)
    lidar = fit.lidar
    return replace(rig, lidar=lidar), [
        f"white reads {lidar.full_scale:.4g}; reflectance is within "
        f"{100 * lidar.scale_uncertainty:.1f} % at 95 %",
        f"exponents: response {lidar.response_exponent:.3f}, incidence "
        f"{lidar.incidence_exponent:.3f}, range {lidar.range_exponent:.3f}",
        f"fitted: {', '.join(fit.fitted)}",
        f"left open: {', '.join(fit.assumed) or 'nothing'}",
    ]


def _require_place(path: Path, arguments: Namespace) -> None:
    given = vars(arguments)
    inputs = [given[name] for name in ("rig", "source") if name in given]
    for capture in given.get("captures", ()):
        inputs += [*find_capture(capture).inputs(), *given.get("lidar", ())]
    require_apart(path, inputs)
    require_free(path, arguments.replace)


def _cube(path: Path, arguments: Namespace) -> Cube:
    settings = CaptureSettings(**given_settings(arguments, CaptureSettings))
    return read_cube(path, settings, with_white=False)


def _observations(arguments: Namespace, rig: Rig) -> list[Observation]:
    captures, sources = arguments.captures, arguments.lidar
    if len(sources) not in (1, len(captures)):
        raise InputError(
            f"give one --lidar source, or one for each of the {len(captures)} captures"
        )
    settings = LidarSettings(**given_settings(arguments, LidarSettings))
    observations = []
    for capture, source in zip(captures, sources * len(captures), strict=False):
        cube = _cube(capture, arguments)
        observations.append(
            observe(cube, scan_for_cube(cube, source, rig, settings, track)[0], rig)
        )
    return observations


STEPS: dict[str, Callable[[Namespace], Outcome]] = {
    "init": _init,
    "import": _import,
    "intrinsics": _intrinsics,
    "extrinsics": _extrinsics,
    "intensity": _intensity,
}
