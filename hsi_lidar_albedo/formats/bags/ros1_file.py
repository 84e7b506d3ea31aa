"""A ROS 1 bag file, whole or cut off before its index was written."""

import io
import struct
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from rosbags.rosbag1 import Reader, ReaderError
from rosbags.rosbag1 import reader as records
from rosbags.typesys.msg import normalize_msgtype

from hsi_lidar_albedo.formats.bags.storage import (
    MAX_MESSAGE_BYTES,
    RawMessages,
    Storage,
    Topic,
    from_reader,
)


def open_ros1(path: Path, stack: ExitStack) -> Storage:
    try:
        reader = stack.enter_context(Reader(path))
    except ReaderError as error:
        if "index" not in str(error):
            raise
        return _without_index(path)
    return from_reader(reader, reader.messages, reader, ros1=True)


def _without_index(path: Path) -> Storage:
    links: dict[int, Topic] = {}
    counts: Counter[int] = Counter()
    times_ns = []
    for header, data in _file_records(path):
        link = header.get_uint32("conn")
        if header.get_uint8("op") == records.RecordType.CONNECTION:
            details = records.Header.read(io.BytesIO(struct.pack("<I", len(data)) + data))
            kind = normalize_msgtype(details.get_string("type"))
            definition = details.get_string("message_definition")
            links[link] = Topic(header.get_string("topic"), kind, 0, definition)
        else:
            counts[link] += 1
            times_ns.append(header.get_time("time"))

    def messages(names: Collection[str], start_ns: int | None, end_ns: int | None) -> RawMessages:
        for header, data in _file_records(path):
            if header.get_uint8("op") == records.RecordType.MSGDATA:
                name, time_ns = links[header.get_uint32("conn")].name, header.get_time("time")
                if name in names and (start_ns or 0) <= time_ns < (end_ns or 2**63):
                    yield name, time_ns, data

    topics = [replace(topic, count=counts[link]) for link, topic in links.items()]
    start_ns, end_ns = min(times_ns, default=0), max(times_ns, default=0) + 1
    return Storage(topics, start_ns, end_ns, messages, ros1=True, cut_off=True)


def _file_records(path: Path) -> Iterator[tuple[records.Header, bytes]]:
    with path.open("rb") as file:
        file.readline()
        yield from _records(file, path.stat().st_size)


def _records(stream: BinaryIO, end: int) -> Iterator[tuple[records.Header, bytes]]:
    """Connections and messages, in and out of chunks, up to the first record that is not whole."""
    with suppress(ReaderError):
        while True:
            header, size = records.Header.read(stream), records.read_uint32(stream)
            kind = header.get_uint8("op")
            if kind == records.RecordType.CHUNK and header.get_string("compression") == "none":
                continue  # its records follow as they are, even if the chunk was never closed
            if not 0 < size <= min(end - stream.tell(), MAX_MESSAGE_BYTES):
                return
            data = stream.read(size)
            if kind == records.RecordType.CHUNK:
                plain = records.decompressors[header.get_string("compression")](data)
                yield from _records(io.BytesIO(plain), len(plain))
            elif kind in (records.RecordType.CONNECTION, records.RecordType.MSGDATA):
                yield header, data
