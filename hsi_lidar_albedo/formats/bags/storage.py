"""What one file of a bag offers, whatever its format. Each opens without `metadata.yaml`."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace

from hsi_lidar_albedo.formats.messages.definitions import Topic

MAX_MESSAGE_BYTES = 2**31

RawMessages = Iterator[tuple[str, int, bytes]]  # topic, time of recording in ns, serialised data
Records = Iterator[Topic | tuple[str, int, bytes] | None]  # None marks a break in the file


@dataclass(frozen=True)
class Storage:
    topics: list[Topic]
    start_ns: int
    end_ns: int
    messages: Callable[[Collection[str], int, int], RawMessages]  # from a time to before another
    cut_off: bool = False


def without_index(records: Callable[[], Records]) -> Storage:
    """For a file that can only be read from its start. One pass counts what it holds."""
    topics: dict[str, Topic] = {}
    counts: Counter[str] = Counter()
    first_ns, last_ns, record = 2**63, 0, None
    for record in records():
        if isinstance(record, Topic):
            topics.setdefault(record.name, record)
        elif record:
            counts[record[0]] += 1
            first_ns, last_ns = min(first_ns, record[1]), max(last_ns, record[1])

    def messages(names: Collection[str], start_ns: int, end_ns: int) -> RawMessages:
        for each in records():
            if isinstance(each, tuple) and each[0] in names and start_ns <= each[1] < end_ns:
                yield each

    counted = [replace(topic, count=counts[name]) for name, topic in topics.items()]
    return Storage(counted, first_ns, last_ns + 1, messages, cut_off=record is None)
