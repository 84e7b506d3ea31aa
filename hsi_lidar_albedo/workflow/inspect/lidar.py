"""What a LiDAR source holds and, given a rig, how much of the camera's view it covers."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.lidar import open_lidar
from hsi_lidar_albedo.formats.points.records import NoIntensityError
from hsi_lidar_albedo.method.lidar_profile import PROFILES, LidarProfile
from hsi_lidar_albedo.method.plausibility import check_scan
from hsi_lidar_albedo.method.rig import Rig
from hsi_lidar_albedo.method.scan import accumulate
from hsi_lidar_albedo.method.sweep import Sweep
from hsi_lidar_albedo.progress import Track
from hsi_lidar_albedo.workflow.inspect.findings import Findings


def inspect_lidar(path: Path, rig: Rig | None, topic: str | None, track: Track) -> Findings:
    try:
        return _read_through(path, rig.lidar if rig else None, rig, topic, track)
    except NoIntensityError as error:
        positions_only = replace(PROFILES["R_SQUARED"], field="z")
        found = _read_through(path, positions_only, None, topic, track)
        return Findings(found.facts | {"intensity": None}, [*found.problems, str(error)])


def _read_through(
    path: Path, profile: LidarProfile | None, rig: Rig | None, topic: str | None, track: Track
) -> Findings:
    with open_lidar(path, profile, topic) as source:
        found = Findings({"kind": "lidar", "topic": source.topic or None, "sweeps": 0, "points": 0})
        sweeps = _counted(track(source.sweeps(None), "sweeps", source.count), found)
        if rig:
            _check_coverage(sweeps, rig, found)
        for _ in sweeps:
            pass
    found.facts |= {"cut_off": source.cut_off or None, "other_topics": source.other_topics or None}
    if not found.facts["points"]:
        found.problems.append("it holds no returns")
    return found


def _counted(sweeps: Iterable[Sweep], found: Findings) -> Iterator[Sweep]:
    """Pass the sweeps on. Their totals are in `found` once all have passed."""
    stamps_ns, low, high, rings = [], np.inf, -np.inf, set()
    for sweep in sweeps:
        x, y, z = sweep.xyz_m.T
        size = np.abs(x) + np.abs(y) + np.abs(z)
        valid = np.isfinite(size) & (size > 0)
        intensity = sweep.intensity[valid & np.isfinite(sweep.intensity)]
        if intensity.size:
            low, high = min(low, intensity.min().item()), max(high, intensity.max().item())
        if sweep.ring is not None and found.facts["sweeps"] < 3:
            rings.update(np.unique(sweep.ring[valid]).tolist())
        if sweep.stamp_ns is not None:
            stamps_ns.append(sweep.stamp_ns)
        found.facts["sweeps"] += 1
        found.facts["points"] += int(valid.sum())
        found.facts["frame"] = sweep.frame_id or None
        yield sweep
    found.facts |= {"rings": len(rings) or None, "intensity": [low, high] if low <= high else None}
    found.add_times((min(stamps_ns), max(stamps_ns)) if stamps_ns else None)


def _check_coverage(sweeps: Iterable[Sweep], rig: Rig, found: Findings) -> None:
    scan, camera = accumulate(sweeps, rig), rig.camera
    pixels = camera.pixel_index(rig.project(scan.xyz_m))
    covered = np.unique(pixels[pixels >= 0]).size
    found.facts["coverage_percent"] = 100 * covered / (camera.width * camera.height)
    with found.noting_problems():
        if not covered:
            raise InputError("no point is in the camera's view: check camera_from_lidar")
        found.facts["moved_percent"] = 100 * float(scan.moved[pixels >= 0].mean())
        check_scan(scan, rig)
