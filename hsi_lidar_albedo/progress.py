"""Progress on standard error, once the work has gone on long enough to wonder about."""

import sys
from collections.abc import Iterable
from typing import Protocol, TypeVar

from tqdm import tqdm

Item = TypeVar("Item")

QUIET_S = 1.5
TERMINAL_PERIOD_S, LOG_PERIOD_S = 0.2, 10.0


class Track(Protocol):
    """Passes the items on, and counts them. The core is handed one, and prints nothing itself."""

    def __call__(self, items: Iterable[Item], what: str, total: int | None) -> Iterable[Item]: ...


def untracked(items: Iterable[Item], what: str, total: int | None) -> Iterable[Item]:
    return items


def track(items: Iterable[Item], what: str, total: int | None = None) -> Iterable[Item]:
    terminal = sys.stderr.isatty()
    period_s = TERMINAL_PERIOD_S if terminal else LOG_PERIOD_S
    return tqdm(items, what, total, not terminal, delay=QUIET_S, mininterval=period_s, unit="")
