"""What every kind of LiDAR recording looks like once it is open."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from hsi_lidar_albedo.method.sweep import Sweep
from hsi_lidar_albedo.timing.pairing import Interval


@dataclass(frozen=True)
class LidarSource:
    """`sweeps(None)` streams all. `sweeps(interval)` may skip those that lie well outside it."""

    sweeps: Callable[[Interval | None], Iterator[Sweep]]
    count: int | None  # of sweeps, where it is known without decoding them
    span_ns: Interval | None  # of their stamps, to within a sweep; None if they have none
    topic: str = ""
    cut_off: bool = False
    other_topics: tuple[str, ...] = ()  # each with its count and type
