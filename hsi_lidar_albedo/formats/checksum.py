"""Telling whether input files have changed, without reading gigabytes."""

from collections.abc import Iterable
from pathlib import Path
from zlib import crc32

from hsi_lidar_albedo.formats.capture.files import find_capture, looks_like_capture
from hsi_lidar_albedo.formats.input_settings import CaptureSettings
from hsi_lidar_albedo.formats.lidar import lidar_files
from hsi_lidar_albedo.formats.text.tables import SPECTRUM_SUFFIXES

BLOCKS, BLOCK_BYTES = 16, 2**14


def capture_checksum(capture: Path, settings: CaptureSettings) -> str:
    """With the references that the settings name."""
    files = find_capture(capture).contents()
    for path in settings.paths().values():
        is_cube = path.suffix.lower() not in SPECTRUM_SUFFIXES and looks_like_capture(path)
        files += find_capture(path).contents() if is_cube else [path]
    return _sampled_checksum(files)


def lidar_checksum(lidar: Path) -> str:
    return _sampled_checksum(lidar_files(lidar))


def _sampled_checksum(files: Iterable[Path]) -> str:
    """Of each file's size, and of blocks from its start to its end: all of it, if it is small.

    Names and dates do not count, so a copy has the checksum of its original.
    """
    checksum = 0
    for path in files:
        size = path.stat().st_size
        checksum = crc32(size.to_bytes(8), checksum)
        with path.open("rb") as file:
            for block in range(BLOCKS):
                file.seek(max(0, size - BLOCK_BYTES) * block // (BLOCKS - 1))
                checksum = crc32(file.read(BLOCK_BYTES), checksum)
    return f"{checksum:08x}"
