"""A rosbag2 SQLite file, whole or cut off."""

import shutil
import sqlite3
import struct
from collections import Counter
from collections.abc import Collection
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from hsi_lidar_albedo.formats.bags.storage import RawMessages, Storage
from hsi_lidar_albedo.formats.messages.definitions import Topic


def open_sqlite(path: Path, stack: ExitStack) -> Storage:
    """Through sqlite3 itself: rosbags passes over a write-ahead log and refuses a short file."""
    log = path.with_name(path.name + "-wal")
    logged = log.is_file() and log.stat().st_size > 0
    if logged:  # SQLite has to write to play the log back, so it gets a copy
        scratch = stack.enter_context(TemporaryDirectory())
        path, _ = (Path(shutil.copyfile(file, Path(scratch, file.name))) for file in (path, log))
    uri = path.resolve().as_uri() + ("" if logged else "?immutable=1")
    database = stack.enter_context(closing(sqlite3.connect(uri, uri=True, check_same_thread=False)))
    database.execute("PRAGMA writable_schema = ON")  # opens a file that is shorter than it says
    names = {key: row for key, *row in database.execute("SELECT id, name, type FROM topics")}
    index, cut_off = _sqlite_index(database, path)
    definitions: dict[str, str] = {}
    with suppress(sqlite3.OperationalError):  # the table is there from Iron on
        definitions.update(
            database.execute(
                "SELECT topic_type, encoded_message_definition FROM message_definitions "
                "WHERE encoding = 'ros2msg'"
            )
        )

    def messages(chosen: Collection[str], start_ns: int, end_ns: int) -> RawMessages:
        for time_ns, row, key in index:
            if key in names and names[key][0] in chosen and start_ns <= time_ns < end_ns:
                with database.blobopen("messages", "data", row, readonly=True) as blob:
                    data = blob.read()
                yield names[key][0], time_ns, data

    counts = Counter(key for *_, key in index)
    topics = [
        Topic(name, kind, counts[key], definitions.get(kind, ""))
        for key, (name, kind) in names.items()
    ]
    start_ns, end_ns = (index[0][0], index[-1][0] + 1) if index else (0, 0)
    return Storage(topics, start_ns, end_ns, messages, cut_off=cut_off)


def _sqlite_index(
    database: sqlite3.Connection, path: Path
) -> tuple[list[tuple[int, int, int]], bool]:
    """Time, row and topic of each whole message in order of time, and whether the file is short."""
    with path.open("rb") as file:
        page_bytes, pages = struct.unpack(">16xH10xI", file.read(32))
    cut_off = path.stat().st_size < pages * (65536 if page_bytes == 1 else page_bytes)
    columns = "SELECT timestamp, id, topic_id"
    if not cut_off:
        with suppress(sqlite3.DatabaseError):
            return sorted(database.execute(f"{columns} FROM messages")), False
    # Row by row and with the data, to see where it stops.
    index: list[tuple[int, int, int]] = []
    last_id = -1
    following = f"{columns}, data FROM messages WHERE id > ? ORDER BY id LIMIT 1"
    with suppress(sqlite3.DatabaseError):
        while row := database.execute(following, [last_id]).fetchone():
            if None in row or row[1] <= last_id:  # the lost part of a page reads as zeros
                break
            index.append(row[:3])
            last_id = row[1]
    return sorted(index), True
