"""A ROS 1 bag file, whole or cut off before its index was written."""

import bz2
import struct
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import lz4.frame
from rosbags.rosbag1 import Reader, ReaderError

from hsi_lidar_albedo.formats.bags.storage import (
    MAX_MESSAGE_BYTES,
    RawMessages,
    Records,
    Storage,
    without_index,
)
from hsi_lidar_albedo.formats.messages.definitions import Topic, ros2_name

MAGIC = b"#ROSBAG V2.0\n"
MESSAGE, CHUNK, CONNECTION = b"\2", b"\5", b"\7"
DECOMPRESS = {b"bz2": bz2.decompress, b"lz4": lz4.frame.decompress}
Fields = dict[bytes, bytes]


def open_ros1(path: Path, stack: ExitStack) -> Storage:
    try:
        reader = stack.enter_context(Reader(path))
    except ReaderError:
        if (salvaged := without_index(partial(_salvaged, path))).topics:
            return salvaged
        raise

    def messages(names: Collection[str], start_ns: int, end_ns: int) -> RawMessages:
        if chosen := [link for link in reader.connections if link.topic in names]:
            for link, time_ns, data in reader.messages(chosen, start_ns, end_ns):
                yield link.topic, time_ns, data

    topics = [
        Topic(c.topic, c.msgtype, c.msgcount, c.msgdef.data, True) for c in reader.connections
    ]
    return Storage(topics, reader.start_time, reader.end_time, messages)


def _salvaged(path: Path) -> Records:
    """Up to the first record that is not whole. rosbags reads only through the index."""
    names: dict[bytes, str] = {}
    broken = EOFError, KeyError, OSError, RuntimeError, UnicodeError, struct.error
    with path.open("rb") as file, suppress(*broken):
        for header, data in _records(file) if file.read(len(MAGIC)) == MAGIC else ():
            if header[b"op"] == CONNECTION:
                name = names[header[b"conn"]] = header[b"topic"].decode()
                kind, text = (_fields(data)[k].decode() for k in (b"type", b"message_definition"))
                yield Topic(name, ros2_name(kind), 0, text, ros1=True)
            elif header[b"op"] == MESSAGE:
                seconds, nanoseconds = struct.unpack("<II", header[b"time"])
                yield names[header[b"conn"]], seconds * 10**9 + nanoseconds, data
    yield None


def _records(stream: BinaryIO) -> Iterator[tuple[Fields, bytes]]:
    while size := stream.read(4):
        header, size = _fields(_block(stream, size)), stream.read(4)
        if header[b"op"] != CHUNK:
            yield header, _block(stream, size)
        elif header[b"compression"] != b"none":  # or its records follow, even if it was not closed
            yield from _records(BytesIO(DECOMPRESS[header[b"compression"]](_block(stream, size))))


def _fields(data: bytes) -> Fields:
    stream = BytesIO(data)
    pairs = (_block(stream, size).partition(b"=") for size in iter(partial(stream.read, 4), b""))
    return {name: value for name, _, value in pairs}


def _block(stream: BinaryIO, size: bytes) -> bytes:
    (wanted,) = struct.unpack("<I", size)
    if not 0 < wanted <= MAX_MESSAGE_BYTES or len(data := stream.read(wanted)) < wanted:
        raise EOFError
    return data
