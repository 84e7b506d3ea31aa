"""The steps of a calibration: read, fit, write the rig, and say what was found."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import cycle
from pathlib import Path
from statistics import fmean
from typing import Any

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.calibration.extrinsics import calibrate_extrinsics
from hsi_lidar_albedo.calibration.first_guess import first_guess, named_camera
from hsi_lidar_albedo.calibration.intensity import calibrate_intensity
from hsi_lidar_albedo.calibration.intrinsics import board_corners, fit_intrinsics
from hsi_lidar_albedo.calibration.observation import Observation, observe, self_balanced
from hsi_lidar_albedo.calibration.overlay import overlay
from hsi_lidar_albedo.calibration.panels import Panel
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.atomic import require_apart, require_free, whole_file
from hsi_lidar_albedo.formats.calibration_import import import_calibration
from hsi_lidar_albedo.formats.capture import read_cube
from hsi_lidar_albedo.formats.capture.files import find_capture
from hsi_lidar_albedo.formats.images import write_png
from hsi_lidar_albedo.formats.input_settings import CaptureSettings
from hsi_lidar_albedo.formats.rig_file import lidar_profile, read_rig, write_rig
from hsi_lidar_albedo.method.camera.bands import white_of
from hsi_lidar_albedo.method.camera.wavelengths import OXYGEN_NM, oxygen_offset
from hsi_lidar_albedo.method.rig import Rig
from hsi_lidar_albedo.progress import track
from hsi_lidar_albedo.validation import Number, listed, one_of, validated
from hsi_lidar_albedo.workflow.options import chosen_settings
from hsi_lidar_albedo.workflow.scan_for_cube import scan_for_cube

Triple = tuple[Number, Number, Number]


@dataclass(frozen=True)
class Calibration:
    rig: Rig
    notes: list[str]  # what was found, how well, and what was left open
    overlays: list[Array] = field(default_factory=list, repr=False)  # rgb8, for each capture


def calibrate(
    step: str,
    sources: Any = (),
    *,
    rig: Rig | Path | str | None = None,
    out: Path | str | None = None,
    replace: bool = False,
    **options: Any,
) -> Calibration:
    """Make or refine a rig, as `hsi-albedo calibrate` does.

    Parameters
    ----------
    step, sources, **options
        'init' takes lidar (a model), offset (forward, left, up in metres), camera, and turn (roll,
        down, left in degrees). 'import' takes another tool's file, camera and lidar_frame.
        'intrinsics' takes captures and corners (across, down). 'extrinsics' takes captures, lidar
        (one source, or one each) and focal_length. 'intensity' takes captures, lidar and panel
        ('x,y,width,height=reflectance' in pixels, or several). 'wavelengths' takes captures in
        daylight.
    rig
        The rig or rig file to start from, in every step but 'init'.
    out, replace
        A rig file to write, with any overlays beside it, and whether they may replace files.

    Returns
    -------
    The new `rig`, `notes` on its uncertainty, and for 'extrinsics' the `overlays` to judge by eye.

    Raises
    ------
    InputError
        If the data does not determine what the step fits. The message says what to record.

    Examples
    --------
    >>> rough = calibrate("init", lidar="Alpha Prime", offset=(0, 0.1, 0), out="rough.yaml")
    >>> rough.rig.lidar.model, rough.rig.camera.width
    ('VLS128', 512)
    """
    run, paths = STEPS[one_of(STEPS, step, "the step")], [*map(Path, listed(sources))]
    if len({step == "init", rig is None, not paths}) > 1:
        raise InputError("'init' takes no rig and no sources, and every other step needs both")
    outputs = _outputs(Path(out), len(paths) if step == "extrinsics" else 0) if out else []
    inputs = [rig] if isinstance(rig, Path | str) else []
    for path in paths:
        inputs += [path] if step == "import" else find_capture(path).inputs()
        inputs += listed(options.get("lidar"))
    for output in outputs:
        require_apart(output, inputs)
        require_free(output, replace)
    found = run(read_rig(rig), paths, **options) if rig else run(**options)
    for output, picture in zip(outputs[1:], found.overlays, strict=False):
        with whole_file(output, replace) as draft:
            write_png(draft, picture)
    if out:
        write_rig(found.rig, out, replace)
    found.notes.extend(f"wrote {output}" for output in reversed(outputs))
    return found


def _outputs(out: Path, overlays: int) -> list[Path]:
    tags = [f"_{number + 1}" if overlays > 1 else "" for number in range(overlays)]
    return [out, *(out.with_name(f"{out.stem}_overlay{tag}.png") for tag in tags)]


def _init(lidar: str, offset: Any, camera: str = "SPECIM_IQ", turn: Any = (0, 0, 0)) -> Calibration:
    offset, turn = validated(Triple, offset, "offset"), validated(Triple, turn, "turn")
    return Calibration(first_guess(named_camera(camera), lidar_profile(lidar), offset, turn), [])


def _import(old: Rig, paths: list[Path], camera: str = "", lidar_frame: str = "") -> Calibration:
    rig = reduce(lambda rig, path: import_calibration(path, rig, camera, lidar_frame), paths, old)
    parts = [part for part in ("camera", "camera_from_lidar") if vars(rig)[part] != vars(old)[part]]
    return Calibration(rig, [f"changed: {', '.join(parts) or 'nothing'}"])


def _intrinsics(rig: Rig, captures: list[Path], corners: Any, **options: Any) -> Calibration:
    across, down = validated(tuple[int, int], corners, "corners")
    if not 3 <= min(across, down) <= max(across, down) <= 100:
        raise InputError("a board needs 3 to 100 inner corners each way")
    boards, sizes, lines = [], set(), []
    for path in track(captures, "captures", len(captures)):
        cube = self_balanced(read_cube(path, CaptureSettings(**options), with_white=False))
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
    lines += [
        f"{len(boards)} boards fit to {fit.residual_px:.2f} px",
        f"fx {camera.fx:.1f}, fy {camera.fy:.1f}, within {fit.focal_uncertainty_px:.1f} px",
        f"cx {camera.cx:.1f}, cy {camera.cy:.1f}, within {fit.centre_uncertainty_px:.1f} px",
        "a new lens needs a new pose: run 'calibrate extrinsics' next",
    ]
    return Calibration(replace(rig, camera=camera), lines)


def _extrinsics(
    guess: Rig, captures: list[Path], focal_length: bool = False, **options: Any
) -> Calibration:
    observations = _observations(guess, captures, **options)
    fit = calibrate_extrinsics(observations, guess, focal_length)
    lines = [
        f"moved the LiDAR's points by {fit.moved_px:.1f} px; they now lie within about "
        f"{fit.uncertainty_px:.1f} px in these scenes",
        "uncertainty at 95 %: " + ", ".join(map(" ".join, fit.uncertainty.items())),
        f"left open: {', '.join(fit.open_directions)}. The guess decides there: add a capture with "
        "level and upright edges, near and far"
        if fit.open_directions
        else "left open: nothing",
    ]
    for observation, score in zip(observations, fit.scores, strict=True):
        lines.append(f"{observation.name}: alignment score {score:.2f}")
    return Calibration(fit.rig, lines, [overlay(each, guess, fit.rig) for each in observations])


def _intensity(rig: Rig, captures: list[Path], panel: Any = (), **options: Any) -> Calibration:
    panels = [Panel.parse(text, len(captures)) for text in listed(panel)]
    fit = calibrate_intensity(_observations(rig, captures, **options), panels, rig)
    lidar = fit.lidar
    lines = [
        f"white reads {lidar.full_scale:.4g}; reflectance is within "
        f"{100 * lidar.scale_uncertainty:.1f} % at 95 %",
        f"exponents: response {lidar.response_exponent:.3f}, incidence "
        f"{lidar.incidence_exponent:.3f}, range {lidar.range_exponent:.3f}",
        f"fitted: {', '.join(fit.fitted)}",
        f"left open: {', '.join(fit.assumed) or 'nothing'}",
    ]
    return Calibration(replace(rig, lidar=lidar), lines)


def _wavelengths(rig: Rig, captures: list[Path], **options: Any) -> Calibration:
    offsets, lines = [], []
    for path in captures:
        cube = self_balanced(read_cube(path, CaptureSettings(**options), with_white=False))
        if not (found := oxygen_offset(cube.wavelength_nm, white_of(cube)[0, 0])):
            raise InputError(
                f"{path} does not show oxygen's line at {OXYGEN_NM:.0f} nm: take something pale in "
                "daylight, and give the raw capture and not its reflectance"
            )
        offsets.append(found.nm)
        lines.append(f"{path}: reads {found.nm:+.1f} nm, within {found.error_nm:.1f} nm")
    return Calibration(replace(rig, wavelength_offset_nm=round(fmean(offsets), 2)), lines)


def _observations(
    rig: Rig, captures: list[Path], lidar: Any = (), **options: Any
) -> list[Observation]:
    if len(sources := listed(lidar)) not in (1, len(captures)):
        raise InputError(
            f"give one --lidar source, or one for each of the {len(captures)} captures"
        )
    _, reading, pairing = chosen_settings(None, options)
    cubes = (read_cube(capture, reading, with_white=False) for capture in captures)
    return [
        observe(cube, scan_for_cube(cube, source, rig, pairing, track)[0], rig)
        for cube, source in zip(cubes, cycle(sources))
    ]


STEPS: dict[str, Callable[..., Calibration]] = {
    "init": _init,
    "import": _import,
    "intrinsics": _intrinsics,
    "wavelengths": _wavelengths,
    "extrinsics": _extrinsics,
    "intensity": _intensity,
}
