"""Which sweeps belong to a cube: those of its exposure, by the LiDAR's clock."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from typing import Literal

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.method.cube import Cube
from hsi_lidar_albedo.method.sweep import Sweep
from hsi_lidar_albedo.settings import declared, setting
from hsi_lidar_albedo.validation import Number, Whole

SECOND_NS = 1_000_000_000
Interval = tuple[int, int]  # first and last nanosecond, since 1970
CLOCK_OFFSET_S = setting(0.0, "Added to the camera's clock to give the LiDAR's.", (-4e9, 4e9))


@declared
class Pairing:
    """How cubes find their sweeps."""

    pairing: Literal["live", "afterwards", "static"] = setting(
        "live",
        "'live': each cube arrives after its exposure. 'afterwards': captures were copied off "
        "the card, and wait for a LiDAR recording to reach them. 'static': nothing has moved "
        "since the capture, so stamps are ignored.",
    )
    clock_offset_s: Number = CLOCK_OFFSET_S
    static_sweeps: Whole = setting(50, "Sweeps used by 'static' pairing.", (1, 10_000))
    wait_s: Number = setting(
        5.0, "How long a cube waits for sweeps that are overdue.", (0.1, 3600.0)
    )
    history_sweeps: Whole = setting(
        6000, "The most sweeps kept for cubes yet to arrive.", (1, 1_000_000)
    )
    history_mb: Whole = setting(
        4096, "The most disk space that those sweeps may take.", (1, 1_000_000)
    )

    def on_lidar_clock(self, by_camera_ns: Interval) -> Interval:
        offset_ns = round(self.clock_offset_s * SECOND_NS)
        return by_camera_ns[0] + offset_ns, by_camera_ns[1] + offset_ns

    def would_match(self, later_ns: int) -> str:
        """The advice that moves an exposure by so much."""
        return f"clock_offset_s = {self.clock_offset_s + later_ns / SECOND_NS:.1f} would match"


def overlap_ns(first: Interval, second: Interval) -> int:
    """Negative for intervals that lie apart."""
    return min(first[1], second[1]) - max(first[0], second[0])


def exposure_ns(cube: Cube, pairing: Pairing) -> Interval:
    """The cube's exposure by the LiDAR's clock."""
    if cube.start_ns is None or cube.end_ns is None:
        raise InputError(
            f"{cube.name} has no time of day that can be read, so no sweeps can be matched with "
            "it: if the scene has not changed since the capture, set pairing to 'static'"
        )
    return pairing.on_lidar_clock((cube.start_ns, cube.end_ns))


def sweeps_during(cube: Cube, sweeps: Iterable[Sweep], pairing: Pairing) -> Iterator[Sweep]:
    """Stream the cube's sweeps out of a recording, and refuse a recording that has none."""
    start_ns, end_ns = exposure_ns(cube, pairing)
    missed_ns, found = [], False
    for sweep in sweeps:
        if sweep.stamp_ns is None:
            raise InputError("the LiDAR data has no time stamps: set pairing to 'static'")
        if start_ns <= sweep.stamp_ns <= end_ns:
            found = True
            yield sweep
        else:
            missed_ns.append(sweep.stamp_ns)
    if not found:
        raise no_match(cube, pairing, (min(missed_ns), max(missed_ns)) if missed_ns else None)


def no_match(
    cube: Cube, pairing: Pairing, held_ns: Interval | None, *, just_ended: bool = False
) -> InputError:
    """The refusal, with the offset that would match.

    A cube that has `just_ended` belongs with the last sweeps; any other is set against the first.
    """
    start_ns, end_ns = exposure_ns(cube, pairing)
    text = f"no sweeps match {cube.name}, exposed {_span_text((start_ns, end_ns))}"
    if held_ns is None:
        return InputError(f"{text}: there are no sweeps at all")
    shift_ns = held_ns[1] - end_ns if just_ended else held_ns[0] - start_ns
    moment = "ended as the cube arrived" if just_ended else "began with the first sweep"
    gap = ", with a gap at that time" if held_ns[0] < start_ns < held_ns[1] else ""
    return InputError(
        f"{text}: the sweeps run {_span_text(held_ns)}{gap}. If the exposure {moment}, "
        + pairing.would_match(shift_ns)
    )


def _span_text(interval: Interval) -> str:
    epoch = datetime(1970, 1, 1, tzinfo=UTC)
    first, last = (epoch + timedelta(microseconds=stamp_ns // 1000) for stamp_ns in interval)
    return f"from {first:%Y-%m-%d %H:%M:%S} to {last:%Y-%m-%d %H:%M:%S} UTC"
