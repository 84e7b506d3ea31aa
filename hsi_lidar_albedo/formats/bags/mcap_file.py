"""An MCAP file, whole or cut off."""

import io
import struct
from contextlib import ExitStack
from pathlib import Path

from rosbags.rosbag2.storage_mcap import McapReader

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.bags.storage import (
    MAX_MESSAGE_BYTES,
    Storage,
    from_reader,
)

MCAP_MAGIC = b"\x89MCAP0\r\n"
MCAP_EMPTY_FOOTER = struct.pack("<BQQQI", 2, 20, 0, 0, 0) + MCAP_MAGIC


def open_mcap(path: Path, stack: ExitStack) -> Storage:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - len(MCAP_MAGIC)))
        cut_off = file.read() != MCAP_MAGIC
    reader = McapReader(_MendedMcap(path) if cut_off else path)  # type: ignore[arg-type]
    reader.open()
    stack.callback(reader.close)
    largest = max((chunk.uncompressed_size for chunk in reader.chunks), default=0)
    if largest > MAX_MESSAGE_BYTES:
        raise InputError(f"{path} claims {largest} bytes at once; the limit is {MAX_MESSAGE_BYTES}")
    indexed = any(chunk.channel_count for chunk in reader.chunks)
    read = reader.messages if indexed else reader.messages_scan
    return from_reader(reader, read, reader.metadata, cut_off=cut_off)


class _MendedMcap(io.RawIOBase):
    """An MCAP file as if it ended, with a footer, after its last whole record."""

    def __init__(self, path: Path) -> None:
        self._path, self._file, self._position = path, path.open("rb"), 0
        size, self._end = path.stat().st_size, len(MCAP_MAGIC)
        while self._file.seek(self._end) + 9 <= size:
            opcode, length = struct.unpack("<BQ", self._file.read(9))
            if opcode in (0x00, 0x0F) or self._end + 9 + length > size:  # unwritten, or data end
                break
            self._end += 9 + length

    def __str__(self) -> str:
        return str(self._path)

    def open(self, mode: str) -> "_MendedMcap":
        return self

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = offset + (0, self._position, self._end + len(MCAP_EMPTY_FOOTER))[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        end = self._end + len(MCAP_EMPTY_FOOTER) if size < 0 else self._position + size
        self._file.seek(self._position)
        data = self._file.read(max(0, min(end, self._end) - self._position))
        data += MCAP_EMPTY_FOOTER[max(0, self._position - self._end) : max(0, end - self._end)]
        self._position += len(data)
        return data

    def close(self) -> None:
        self._file.close()
        super().close()
