"""Small text files, and the numbers that people type in them."""

from pathlib import Path

from hsi_lidar_albedo.errors import InputError, require_at_most

MAX_TEXT_BYTES = 2**20


def read_text(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> str:
    """Bytes that are not UTF-8, as in a comment from an old editor, become U+FFFD."""
    require_at_most(path.stat().st_size, max_bytes, "bytes", path)
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8")
    return text
