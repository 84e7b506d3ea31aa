"""Cropped sweeps on disk, so that a long history takes no memory and outlives its process."""

import re
import weakref
from functools import partial
from pathlib import Path

import numpy as np

from hsi_lidar_albedo.method.sweep import Sweep
from hsi_lidar_albedo.timing.history import Identity, Kept

SWEEP_FILE = re.compile(r"(\d{12})_(\w+)_(-?\d+)_(\d+)\.sweep")


class SweepSpool:
    """A file lasts as long as its `Kept`, so a cube that is being measured keeps its sweeps.

    `crop` names the view that the sweeps were cropped to. Those of another are discarded.
    """

    def __init__(self, folder: Path, crop: str = "view") -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._crop, self._count = folder, crop, 0

    def restore(self) -> list[Kept]:
        """What an earlier process left, oldest first."""
        restored = []
        for path in sorted(self._folder.iterdir()):
            if parts := SWEEP_FILE.fullmatch(path.name):
                self._count = int(parts[1])
                if parts[2] == self._crop:
                    restored.append(_kept(path, (int(parts[3]), int(parts[4]))))
                else:
                    path.unlink()
        return restored

    def store(self, sweep: Sweep, identity: Identity) -> Kept:
        self._count += 1
        path = self._folder / f"{self._count:012d}_{self._crop}_{identity[0]}_{identity[1]}.sweep"
        draft = self._folder / "draft"
        ring = np.empty((0, 0)) if sweep.ring is None else sweep.ring
        with draft.open("wb") as file:
            for array in (sweep.xyz_m, sweep.intensity, ring, np.array(sweep.frame_id)):
                np.save(file, array)
        return _kept(draft.replace(path), identity)


def _kept(path: Path, identity: Identity) -> Kept:
    kept = Kept(identity, path.stat().st_size, partial(_load, path, identity[0]))
    weakref.finalize(kept, path.unlink, missing_ok=True)
    return kept


def _load(path: Path, stamp_ns: int) -> Sweep:
    with path.open("rb") as file:
        xyz_m, intensity, ring, frame_id = (np.load(file) for _ in range(4))
    return Sweep(xyz_m, intensity, ring if ring.ndim == 1 else None, stamp_ns, str(frame_id))
