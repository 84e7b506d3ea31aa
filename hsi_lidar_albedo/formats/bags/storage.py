"""What one file of a bag offers, whatever its format. Each opens without `metadata.yaml`."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any

MAX_MESSAGE_BYTES = 2**31

RawMessages = Iterator[tuple[str, int, bytes]]  # topic, time of recording in ns, serialised data


@dataclass(frozen=True)
class Topic:
    name: str
    message_type: str
    count: int
    definition: str = ""  # in .msg form, where the file has it


@dataclass(frozen=True)
class Storage:
    topics: list[Topic]
    start_ns: int
    end_ns: int
    messages: Callable[[Collection[str], int | None, int | None], RawMessages]
    ros1: bool = False
    cut_off: bool = False


def from_reader(reader: Any, read: Any, times: Any, **flags: bool) -> Storage:
    """From one of rosbags' readers, its function for messages, and what holds its times."""

    def messages(names: Collection[str], start_ns: int | None, end_ns: int | None) -> RawMessages:
        if chosen := [link for link in reader.connections if link.topic in names]:
            for link, time_ns, data in read(chosen, start_ns, end_ns):
                yield link.topic, time_ns, data

    topics = [
        Topic(c.topic, c.msgtype, c.msgcount, c.msgdef.data * (c.msgdef.format.name == "MSG"))
        for c in reader.connections
    ]
    return Storage(topics, times.start_time, times.end_time, messages, **flags)
