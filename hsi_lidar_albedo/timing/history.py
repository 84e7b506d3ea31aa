"""A bounded history of sweeps, from which cubes that arrive late take those of their exposure.

The fusion node and the reader of recordings both run on this, so they pair alike.
"""

import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import combinations

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.method.cube import Cube
from hsi_lidar_albedo.method.sweep import Sweep
from hsi_lidar_albedo.timing.pairing import (
    SECOND_NS,
    Interval,
    Pairing,
    exposure_ns,
    no_match,
    overlap_ns,
)

Identity = tuple[int, int]  # a sweep's stamp, and a checksum of its points
RESTORED = 0  # the stretch that an earlier run left behind


@dataclass(eq=False)
class Kept:
    """A sweep that is stored elsewhere."""

    identity: Identity
    size_bytes: int
    load: Callable[[], Sweep]
    stretch: int = RESTORED  # each jump back of the LiDAR's clock begins another

    @property
    def stamp_ns(self) -> int:
        return self.identity[0]


@dataclass(frozen=True, eq=False)
class Request:
    """A cube, and how things stood when it arrived."""

    cube: Cube
    held_ns: Interval | None
    played_ns: int
    jumps: int


class SweepHistory:
    """Bounded by count and size, never by stamps, so that a wild stamp cannot empty it."""

    def __init__(
        self,
        pairing: Pairing,
        store: Callable[[Sweep, Identity], Kept],
        restored: Iterable[Kept] = (),
    ) -> None:
        self.pairing, self._store = pairing, store
        self._kept = {kept.identity: kept for kept in restored}  # oldest first
        self.size_bytes = sum(kept.size_bytes for kept in self._kept.values())
        self.jumps = 0
        self.fault = ""  # why the LiDAR's messages have given no sweep since the last one
        self._stretch = RESTORED
        self._latest_ns: int | None = None
        self._played_ns = 0  # LiDAR time that has gone by, less jumps and repeats
        self._idle_s = 0.0
        self._forgotten_ns: Interval | None = None

    def __len__(self) -> int:
        return len(self._kept)

    def add(self, sweep: Sweep) -> None:
        """Take a cropped sweep. One that is held already, as when a bag loops, adds nothing."""
        stamp_ns, self.fault = sweep.stamp_ns or 0, ""
        identity = stamp_ns, zlib.crc32(sweep.xyz_m.data)
        if self._latest_ns is None:
            self._begin(identity)
        elif stamp_ns < self._latest_ns:
            self.jumps += 1
            self._stretch = self.jumps + 1
        step_ns = stamp_ns - (self._latest_ns or stamp_ns)
        self._latest_ns = stamp_ns
        if identity in self._kept:
            self._rejoin(self._kept[identity].stretch)
            return
        kept = self._kept[identity] = self._store(sweep, identity)
        kept.stretch = self._stretch
        self.size_bytes += kept.size_bytes
        self._played_ns += min(max(step_ns, 0), SECOND_NS)
        self._idle_s = 0.0
        self._forget_oldest()

    def note_fault(self, cause: str) -> None:
        """A message gave no sweep. If none does for `wait_s`, cubes are refused with this cause."""
        if not self.fault:
            self._idle_s = 0.0
        self.fault = cause

    def pass_time(self, seconds: float) -> None:
        """Tell the time apart from the sweeps, so that a LiDAR that has stopped is noticed."""
        self._idle_s += max(seconds, 0)

    def request(self, cube: Cube) -> Request:
        return Request(cube, self._held_ns(), self._played_ns, self.jumps)

    def answer(self, request: Request, *, last_call: bool = False) -> list[Kept] | None:
        """The cube's sweeps in order of time, or None while more of them may come."""
        pairing = self.pairing
        stopped = last_call or (self._idle_s >= pairing.wait_s and bool(self._kept or self.fault))
        if pairing.pairing == "static":
            return self._newest(request.cube, stopped)
        start_ns, end_ns = exposure_ns(request.cube, pairing)
        during = [kept for kept in self._kept.values() if start_ns <= kept.stamp_ns <= end_ns]
        live = pairing.pairing == "live"
        if not (stopped or self._has_passed(end_ns, during) or self.jumps > request.jumps + 1):
            if not (live and self._played_ns - request.played_ns > pairing.wait_s * SECOND_NS):
                return None
            during = []  # it would end after it arrived: the clock is wrong, whatever overlaps
        if not during and self.has_forgotten(request.cube):
            raise InputError(
                f"the sweeps of {request.cube.name} have already left the history: raise "
                "history_sweeps and history_mb, or measure it from a recording"
            )
        if not during:
            self._require_no_fault(request.cube)
            held_ns = (live and request.held_ns) or self._held_ns()
            raise no_match(request.cube, pairing, held_ns, just_ended=live)
        _require_one_scene(request.cube, during)
        return sorted(during, key=lambda kept: kept.stamp_ns)

    def has_forgotten(self, cube: Cube) -> bool:
        """Whether any of the cube's sweeps may have been dropped to make room."""
        if self._forgotten_ns is None or self.pairing.pairing == "static":
            return False
        start_ns, end_ns = exposure_ns(cube, self.pairing)
        return start_ns <= self._forgotten_ns[1] and end_ns >= self._forgotten_ns[0]

    def _require_no_fault(self, cube: Cube) -> None:
        if self.fault:
            raise InputError(f"no sweeps could be read for {cube.name}: {self.fault}")

    def _forget_oldest(self) -> None:
        limits = self.pairing
        while len(self) > limits.history_sweeps or self.size_bytes > limits.history_mb * 2**20:
            oldest = self._kept.pop(next(iter(self._kept)))
            self.size_bytes -= oldest.size_bytes
            first_ns = self._forgotten_ns[0] if self._forgotten_ns else oldest.stamp_ns
            self._forgotten_ns = min(first_ns, oldest.stamp_ns), oldest.stamp_ns

    def _begin(self, first: Identity) -> None:
        """Sweeps of an earlier run are kept only if this run carries on from them."""
        if first not in self._kept and any(stamp_ns >= first[0] for stamp_ns, _ in self._kept):
            self._kept.clear()
            self.size_bytes = 0
        self._stretch = RESTORED + 1

    def _rejoin(self, stretch: int) -> None:
        """A repeated sweep shows that its stretch and the present one are the same recording."""
        if stretch != self._stretch:
            for kept in self._kept.values():
                if kept.stretch == stretch:
                    kept.stretch = self._stretch

    def _has_passed(self, end_ns: int, during: list[Kept]) -> bool:
        if self._latest_ns is None:
            return False
        stretches = {kept.stretch for kept in during}
        return self._latest_ns >= end_ns or any(
            kept.stamp_ns >= end_ns and kept.stretch in stretches for kept in self._kept.values()
        )

    def _newest(self, cube: Cube, stopped: bool) -> list[Kept] | None:
        """Only this run's: an earlier one may have seen another scene."""
        fresh = [kept for kept in self._kept.values() if kept.stretch != RESTORED]
        if len(fresh) < min(self.pairing.static_sweeps, self.pairing.history_sweeps):
            if not stopped:
                return None
            if not fresh:
                self._require_no_fault(cube)
                raise InputError(f"no sweeps have arrived to go with {cube.name}")
        return fresh[-self.pairing.static_sweeps :]

    def _held_ns(self) -> Interval | None:
        """From the first sweep of the present stretch to the latest."""
        stamps = [k.stamp_ns for k in self._kept.values() if k.stretch in (self._stretch, RESTORED)]
        return (min(stamps), max(stamps)) if stamps else None


def _require_one_scene(cube: Cube, during: list[Kept]) -> None:
    """Refuse stamps that came round twice with other points. A slight step back is harmless."""
    stretches: dict[int, set[int]] = {}
    for kept in during:
        stretches.setdefault(kept.stretch, set()).add(kept.stamp_ns)
    for one, other in combinations(stretches.values(), 2):
        if one & other or overlap_ns((min(one), max(one)), (min(other), max(other))) > SECOND_NS:
            raise InputError(
                f"the LiDAR's clock jumped back, and two different runs of sweeps carry the "
                f"stamps of {cube.name}'s exposure: take the capture again"
            )
