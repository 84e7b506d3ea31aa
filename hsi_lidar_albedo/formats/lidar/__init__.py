"""Sweeps from any LiDAR source: a bag, a pcap, a point file, or a folder of point files."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hsi_lidar_albedo.errors import InputError, naming
from hsi_lidar_albedo.formats.bags.bag import Bag, bag_files
from hsi_lidar_albedo.formats.capture.files import visible_entries
from hsi_lidar_albedo.formats.lidar.in_bag import bag_source
from hsi_lidar_albedo.formats.lidar.pcap import pcap_source
from hsi_lidar_albedo.formats.lidar.source import LidarSource
from hsi_lidar_albedo.formats.points.files import POINT_READERS, read_points
from hsi_lidar_albedo.formats.points.records import sweep_from_points
from hsi_lidar_albedo.method.lidar_profile import LidarProfile
from hsi_lidar_albedo.method.sweep import Sweep

PCAP_SUFFIXES = (".pcap", ".pcapng")


def read_sweeps(
    path: Path | str, profile: LidarProfile | None = None, topic: str | None = None
) -> Iterator[Sweep]:
    """Every sweep, one at a time. The profile names the field that is read as the intensity."""
    with open_lidar(path, profile, topic) as source:
        yield from source.sweeps(None)


@contextmanager
def open_lidar(
    path: Path | str, profile: LidarProfile | None = None, topic: str | None = None
) -> Iterator[LidarSource]:
    path = Path(path)
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if path.name == "metadata.yaml":
        path = path.parent
    if bag_files(path):
        with Bag(path) as bag:
            yield bag_source(bag, profile, topic)
    elif path.suffix.lower() in PCAP_SUFFIXES:
        yield pcap_source(path, profile, topic)
    elif files := point_files(path):
        field = profile.field if profile else "intensity"
        yield LidarSource(lambda _: (_file_sweep(file, field) for file in files), len(files), None)
    else:
        raise InputError(
            f"{path} is not a LiDAR source: give a ROS bag, a pcap, or a file or folder of "
            f"{', '.join(POINT_READERS)}"
        )


def lidar_files(path: Path) -> list[Path]:
    """The files that hold a source's sweeps. Empty for anything else."""
    path = path.parent if path.name == "metadata.yaml" else path
    return [path] if path.suffix.lower() in PCAP_SUFFIXES else bag_files(path) or point_files(path)


def point_files(path: Path) -> list[Path]:
    """In natural order, where 9 comes before 10."""
    entries = visible_entries(path) if path.is_dir() else [path]
    files = [entry for entry in entries if entry.suffix.lower() in POINT_READERS]
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(24), file.name))


def _file_sweep(path: Path, field: str) -> Sweep:
    points = read_points(path)
    with naming(path):
        return sweep_from_points(points, field)
