"""An MCAP file of any profile: indexed or not, whole or cut off."""

from collections.abc import Collection, Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from io import BufferedReader, FileIO
from pathlib import Path

from mcap.exceptions import EndOfFile
from mcap.reader import SeekingReader
from mcap.records import Channel, Chunk, Message, Schema
from mcap.stream_reader import StreamReader, breakup_chunk

from hsi_lidar_albedo.errors import InputError, require_at_most
from hsi_lidar_albedo.formats.bags.storage import (
    MAX_MESSAGE_BYTES,
    RawMessages,
    Records,
    Storage,
    without_index,
)
from hsi_lidar_albedo.formats.messages.definitions import Topic, ros2_name

MAGIC = b"\x89MCAP0\r\n"


def open_mcap(path: Path, stack: ExitStack) -> Storage:
    file = stack.enter_context(path.open("rb"))
    reader = SeekingReader(file, validate_crcs=True)
    file.seek(-len(MAGIC), 2)
    summary = reader.get_summary() if file.read() == MAGIC else None
    totals = summary and summary.chunk_indexes and summary.statistics
    counts = totals.channel_message_counts if totals else {}
    # Every part of the summary is optional.
    if not (summary and totals and summary.schemas and counts and summary.channels):
        return without_index(partial(_records, path))
    largest = max(chunk.uncompressed_size for chunk in summary.chunk_indexes)
    require_at_most(largest, MAX_MESSAGE_BYTES, "bytes", path)

    def messages(names: Collection[str], start_ns: int, end_ns: int) -> RawMessages:
        found = reader.iter_messages(names, starting_at=start_ns, ending_before=end_ns)
        return ((channel.topic, message.log_time, message.data) for _, channel, message in found)

    topics = [
        replace(_topic(channel, summary.schemas), count=counts.get(key, 0))
        for key, channel in summary.channels.items()
    ]
    return Storage(topics, totals.message_start_time, totals.message_end_time + 1, messages)


def _topic(channel: Channel, schemas: Mapping[int, Schema]) -> Topic:
    schema, encoding = schemas.get(channel.schema_id), channel.message_encoding
    if schema is None or encoding not in ("cdr", "ros1", ""):
        return Topic(channel.topic, encoding)
    text = schema.data.decode(errors="replace") if schema.encoding.endswith("msg") else ""
    return Topic(channel.topic, ros2_name(schema.name), 0, text, ros1=encoding == "ros1")


def _records(path: Path) -> Records:
    schemas, names = {}, {}
    with _UpToTheBreak(FileIO(path)) as file:
        try:
            for outer in StreamReader(file, emit_chunks=True).records:
                if isinstance(outer, Chunk):
                    require_at_most(outer.uncompressed_size, MAX_MESSAGE_BYTES, "bytes", path)
                for record in breakup_chunk(outer, True) if isinstance(outer, Chunk) else [outer]:
                    if isinstance(record, Schema):
                        schemas[record.id] = record
                    elif isinstance(record, Channel):
                        names[record.id] = record.topic
                        yield _topic(record, schemas)
                    elif isinstance(record, Message):
                        if record.channel_id not in names:
                            raise InputError(f"{path} is damaged: a message has no channel")
                        yield names[record.channel_id], record.log_time, record.data
        except EndOfFile:
            yield None


class _UpToTheBreak(BufferedReader):
    """The library would pass on half a message, and walk through space that was never written."""

    def read(self, size: int | None = -1) -> bytes:
        data = super().read(size)
        if len(data) != size or data == b"\0":  # single bytes are opcodes, and none is 0
            raise EndOfFile
        return data
