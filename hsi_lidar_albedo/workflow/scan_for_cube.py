"""The scan that belongs to a cube, out of a recording that may be longer or on another clock."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.input_settings import LidarSettings
from hsi_lidar_albedo.formats.lidar import open_lidar
from hsi_lidar_albedo.formats.lidar.source import LidarSource
from hsi_lidar_albedo.method.cube import Cube
from hsi_lidar_albedo.method.rig import Rig
from hsi_lidar_albedo.method.scan import Scan, accumulate
from hsi_lidar_albedo.progress import Track, untracked
from hsi_lidar_albedo.timing.pairing import (
    SECOND_NS,
    Interval,
    exposure_ns,
    no_match,
    overlap_ns,
    sweeps_during,
)

SHORT_RECORDING_MARGIN_S = 60  # to start a recorder, take one capture, and stop it
JUST_BEFORE_S, ENOUGH_SWEEPS_S = 300, 10
MAX_MOVED_SHARE = 0.2  # of a recording that is taken to show one scene

logger = logging.getLogger(__name__)


def scan_for_cube(
    cubes: Cube | Sequence[Cube],
    lidar: Path | str,
    rig: Rig,
    settings: LidarSettings | None = None,
    track: Track = untracked,
) -> tuple[Scan, dict[str, str]]:
    """The accumulated sweeps, and what a result records of where they came from."""
    settings = settings or LidarSettings()
    with open_lidar(lidar, rig.lidar, settings.topic or None) as source:
        cube = cubes if isinstance(cubes, Cube) else _timed_by(cubes, source.span_ns, settings)
        interval, reason = _choose(cube, source, settings)
        sweeps = source.sweeps(interval)
        if interval:
            if (first := next(sweeps, None)) is None:
                raise InputError(f"{lidar} has a gap where the exposure of {cube.name} is")
            sweeps = sweeps_during(cube, chain([first], sweeps), settings.as_pairing())
        scan = accumulate(track(sweeps, "sweeps", _expected_count(source, interval)), rig)
    if interval is None and scan.moved.size and scan.moved.mean() > MAX_MOVED_SHARE:
        raise InputError(
            f"{lidar} shows more than one scene ({scan.moved.mean():.0%} of the view changes), and "
            "no time says which is the capture's: set --clock-offset-s, or cut the recording"
        )
    inputs = {"lidar": str(Path(lidar).absolute()), "lidar_topic": source.topic, "sweeps": reason}
    if source.cut_off:
        inputs["lidar_damage"] = "cut off, and read up to the break"
    return scan, {key: text for key, text in inputs.items() if text}


def _timed_by(cubes: Sequence[Cube], span_ns: Interval | None, settings: LidarSettings) -> Cube:
    """Of the captures of one scene, the one whose exposure says which sweeps to use.

    If the recording was made between them, or just before or after, its nearest part stands in.
    """
    pairing, timed = settings.as_pairing(), [cube for cube in cubes if cube.start_ns is not None]
    if len(cubes) == 1 or not (span_ns and timed):
        return cubes[0]
    exposures = {cube: exposure_ns(cube, pairing) for cube in timed}
    cube = max(timed, key=lambda cube: overlap_ns(exposures[cube], span_ns))
    gap_ns = -overlap_ns(exposures[cube], span_ns)
    between = min(exposures.values())[0] < span_ns[0] < max(exposures.values())[1]
    if gap_ns <= 0 or not (between or gap_ns < JUST_BEFORE_S * SECOND_NS):
        return cube
    length_ns = min(span_ns[1] - span_ns[0], ENOUGH_SWEEPS_S * SECOND_NS)
    start_ns = span_ns[0] if span_ns[0] > exposures[cube][0] else span_ns[1] - length_ns
    start_ns -= exposures[cube][0] - (cube.start_ns or 0)  # on the camera's clock
    return replace(cube, start_ns=start_ns, end_ns=start_ns + length_ns)


def _choose(
    cube: Cube, source: LidarSource, settings: LidarSettings
) -> tuple[Interval | None, str]:
    """The interval whose sweeps to use, or None for all, and the reason."""
    pairing = settings.as_pairing()
    if settings.pairing == "static":
        return None, "all, as asked"
    if source.span_ns is None and settings.pairing == "auto":
        return None, "all: they have no time stamps"
    recorded_s = (source.span_ns[1] - source.span_ns[0]) / SECOND_NS if source.span_ns else 0
    exposure_s = ((cube.end_ns or 0) - (cube.start_ns or 0)) / SECOND_NS
    # An offset says that the user wants the clocks matched.
    may_take_all = settings.pairing == "auto" and not settings.clock_offset_s
    may_take_all &= recorded_s <= exposure_s + SHORT_RECORDING_MARGIN_S
    if cube.start_ns is None and may_take_all:
        return None, "all: the capture has no time of day"
    interval = exposure_ns(cube, pairing)
    if source.span_ns is None or overlap_ns(interval, source.span_ns) >= 0:
        return interval, "those of the exposure"
    if not may_take_all:
        raise no_match(cube, pairing, source.span_ns)
    reason = (
        f"all: they start {(source.span_ns[0] - interval[0]) / SECOND_NS:+.1f} s from the exposure"
    )
    logger.warning("the clocks disagree, and the recording is short. Sweeps used: %s", reason)
    return None, reason


def _expected_count(source: LidarSource, interval: Interval | None) -> int | None:
    if not (source.count and interval and source.span_ns):
        return source.count
    share = overlap_ns(interval, source.span_ns) / max(1, source.span_ns[1] - source.span_ns[0])
    return round(source.count * share) or None
