"""Watching a folder for captures whose copying has finished.

It polls, since network shares and card readers send no events.
"""

import hashlib
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.capture import Capture, missing_from_capture
from hsi_lidar_albedo.formats.capture.files import visible_entries

RECHECK_S = 10.0  # for captures that have had their outcome


@dataclass
class Sighting:
    signature: str
    since_s: float
    missing: str | None = None  # what the folder lacks; None until its files have rested
    start_ns: int = 0


class FolderWatch:
    def __init__(self, folder: Path, settle_s: float, is_settled: Callable[..., bool]) -> None:
        self.folder, self._settle_s, self._is_settled = folder, settle_s, is_settled
        self.unsettled: dict[str, Sighting] = {}
        self._rechecked_s = 0.0

    def names(self) -> list[str]:
        return [entry.name for entry in visible_entries(self.folder) if entry.is_dir()]

    def poll(self) -> list[str]:
        """The whole captures that await an outcome, in the order that they were taken."""
        now_s = time.monotonic()
        if recheck := now_s - self._rechecked_s > RECHECK_S:
            self._rechecked_s = now_s
        earlier, self.unsettled = self.unsettled, {}
        for name in self.names():
            if recheck or name in earlier or not self._is_settled(name):
                with suppress(FileNotFoundError):  # renamed or removed as we looked
                    self._look(name, earlier.get(name), now_s)
        whole = [name for name, seen in self.unsettled.items() if seen.missing == ""]
        return sorted(whole, key=lambda name: self.unsettled[name].start_ns)

    def _look(self, name: str, seen: Sighting | None, now_s: float) -> None:
        signature = signature_of(self.folder / name)
        if self._is_settled(name, signature):
            return
        if seen is None or seen.signature != signature:
            seen = Sighting(signature, now_s)
        elif seen.missing is None and now_s - seen.since_s >= self._settle_s:
            seen.missing, seen.start_ns = examine(self.folder / name)
        self.unsettled[name] = seen


def signature_of(folder: Path) -> str:
    """Changes whenever a file is added, written to or made readable."""
    digest = hashlib.sha1()
    for path in sorted(folder.rglob("*")):
        if path.is_file():
            stat = path.stat()
            facts = path.relative_to(folder), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
            digest.update(repr(facts).encode())
    return digest.hexdigest()


def examine(folder: Path) -> tuple[str, int]:
    """What the folder lacks, if anything, and when its exposure began."""
    if missing := missing_from_capture(folder):
        return missing, 0
    try:
        capture = Capture.open(folder)
        start_ns = (capture.interval_ns or (0, 0))[0]
    except (InputError, OSError) as error:
        return str(error), 0
    # Windows sets a file's size first and fills it afterwards. Raw counts are never all zero.
    counts = capture.scene.counts
    if capture.files.dark and not (counts[-1, :, -1].any() or capture.files.is_reflectance):
        return f"the end of {capture.files.scene.stem}'s data is still blank", 0
    return "", start_ns
