"""What `inspect` has found out: facts, and the problems that stand in the way of a measurement."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.timing.pairing import SECOND_NS, Interval


@dataclass
class Findings:
    facts: dict[str, Any]  # None stands for a fact that does not apply
    problems: list[str] = field(default_factory=list)

    @contextmanager
    def noting_problems(self) -> Iterator[None]:
        """What a measurement would refuse becomes a problem, and ends the block."""
        try:
            yield
        except InputError as error:
            self.problems.append(str(error))

    def add_times(self, interval_ns: Interval | None) -> None:
        if interval_ns:
            start = np.datetime64(interval_ns[0] // 10**6, "ms")
            duration_s = (interval_ns[1] - interval_ns[0]) / SECOND_NS
            self.facts |= {"start_utc": str(start), "duration_s": duration_s}

    def as_dict(self) -> dict[str, Any]:
        facts = {name: value for name, value in self.facts.items() if value is not None}
        return {**facts, "usable": not self.problems, "problems": self.problems}
