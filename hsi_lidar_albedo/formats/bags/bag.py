"""Messages from any ROS 1 or ROS 2 bag: split, compressed, or without metadata or definitions.

The storage files are read one by one, and `metadata.yaml` only serves to check that all is there.
"""

import logging
import re
import shutil
import sqlite3
import struct
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import zstandard

from hsi_lidar_albedo.errors import InputError, require_at_most
from hsi_lidar_albedo.formats.bags.mcap_file import open_mcap
from hsi_lidar_albedo.formats.bags.ros1_file import open_ros1
from hsi_lidar_albedo.formats.bags.sqlite_file import open_sqlite
from hsi_lidar_albedo.formats.bags.storage import MAX_MESSAGE_BYTES, Storage
from hsi_lidar_albedo.formats.damage import reading
from hsi_lidar_albedo.formats.messages.definitions import Topic, decode
from hsi_lidar_albedo.formats.text.yaml_file import read_yaml

BAG_FILE = re.compile(r"[^.].*\.(bag|bag\.active|(mcap|db3)(\.zstd)?)")
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
MAX_METADATA_BYTES, END_OF_TIME_NS = 2**22, 2**64
COMPILED_ERRORS = sqlite3.Error, struct.error, zstandard.ZstdError

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Recorded:
    topic: str
    time_ns: int  # when the recorder received it
    message: Any


class Bag:
    """An open bag. Use it in a `with` block."""

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        with ExitStack() as stack:
            files = bag_files(self.path)
            if not files:
                cause = "holds no .mcap, .db3 or .bag file" if self.path.exists() else "is absent"
                raise InputError(f"the bag {path} {cause}")
            self._storages = []
            for file in files:
                with reading(file, *COMPILED_ERRORS):
                    self._storages.append(_open_storage(file, stack))
            self.topics = self._merged_topics()
            self._check_against_metadata()
            self.cut_off = [f for f, s in zip(files, self._storages, strict=True) if s.cut_off]
            self._stack = stack.pop_all()
        self._storages = [s for s in self._storages if any(topic.count for topic in s.topics)]
        self._storages.sort(key=lambda storage: storage.start_ns)
        self.start_ns = min((storage.start_ns for storage in self._storages), default=0)
        self.end_ns = max((storage.end_ns for storage in self._storages), default=0)
        for file in self.cut_off:
            logger.warning("%s was cut off: its messages are read up to the break", file)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def topics_of(self, message_type: str) -> list[str]:
        """The topics of a type, such as `sensor_msgs/msg/PointCloud2`, that have messages."""
        return [t.name for t in self.topics.values() if t.message_type == message_type and t.count]

    def messages(
        self, topics: Collection[str], start_ns: int = 0, end_ns: int = END_OF_TIME_NS
    ) -> Iterator[Recorded]:
        """Decoded, one at a time, in the order of recording, from `start_ns` to before `end_ns`."""
        count = 0
        for storage in self._storages:
            with reading(self.path, *COMPILED_ERRORS):
                for name, time_ns, data in storage.messages(topics, start_ns, end_ns):
                    message = decode(_plain(data), self.topics[name])
                    del data
                    count += 1
                    yield Recorded(name, time_ns, message)
        listed = sum(topic.count for topic in self.topics.values() if topic.name in topics)
        if (start_ns, end_ns) == (0, END_OF_TIME_NS) and count < listed:
            raise InputError(f"{self.path} is damaged: it gave {count} of its {listed} messages")

    def _merged_topics(self) -> dict[str, Topic]:
        merged: dict[str, Topic] = {}
        for topic in (topic for storage in self._storages for topic in storage.topics):
            first = merged.get(topic.name, replace(topic, count=0))
            definition = first.definition or topic.definition
            merged[topic.name] = replace(
                first, count=first.count + topic.count, definition=definition
            )
        return merged

    def _check_against_metadata(self) -> None:
        listed = _listed_counts(self.path / "metadata.yaml")
        held = Counter({topic.name: topic.count for topic in self.topics.values()})
        for name in listed - held:
            raise InputError(
                f"{self.path} holds {held[name]} of the {listed[name]} messages on {name} that its "
                "metadata.yaml lists: a file is missing or cut off. Copy the bag again or, to use "
                "what is left, name one of its files or move metadata.yaml away"
            )


def bag_files(path: Path) -> list[Path]:
    """The storage files of a bag folder, or the file itself. Empty for anything else."""
    entries = sorted(path.iterdir()) if path.is_dir() else [path]
    files = [entry for entry in entries if BAG_FILE.fullmatch(entry.name) and entry.is_file()]
    # A recorder that lost power may leave its next file empty, or a file half compressed.
    whole = [f for f in files if f.stat().st_size and f.with_suffix("") not in files]
    return whole or files


def _open_storage(path: Path, stack: ExitStack) -> Storage:
    """What it opens is closed with `stack`."""
    if path.suffix == ".zstd":
        packed, path = path, Path(stack.enter_context(TemporaryDirectory()), path.stem)
        # A file that is cut off gives what it has, and the reader of that says so.
        with zstandard.open(packed) as source, path.open("wb") as target:
            shutil.copyfileobj(source, target)
    return {".db3": open_sqlite, ".mcap": open_mcap}.get(path.suffix, open_ros1)(path, stack)


def _listed_counts(metadata: Path) -> Counter[str]:
    listed: Counter[str] = Counter()
    if metadata.is_file() and metadata.stat().st_size:
        with reading(metadata, LookupError, TypeError, ValueError):
            information = read_yaml(metadata, MAX_METADATA_BYTES)["rosbag2_bagfile_information"]
            for entry in information["topics_with_message_count"] or []:
                listed[entry["topic_metadata"]["name"]] += int(entry["message_count"])
    return listed


def _plain(data: bytes) -> bytes:
    """A recorder can compress each message. Uncompressed ROS 2 data starts with a zero byte."""
    if data[:4] != ZSTD_MAGIC:
        return data
    require_at_most(zstandard.frame_content_size(data), MAX_MESSAGE_BYTES, "bytes", "a message")
    return zstandard.decompress(data, MAX_MESSAGE_BYTES)
