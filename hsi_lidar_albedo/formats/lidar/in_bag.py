"""The LiDAR in a bag: which topic it is, and its messages as sweeps."""

from collections.abc import Iterator

from hsi_lidar_albedo.errors import InputError, naming
from hsi_lidar_albedo.formats.bags.bag import Bag
from hsi_lidar_albedo.formats.lidar.source import LidarSource
from hsi_lidar_albedo.formats.messages.definitions import Topic
from hsi_lidar_albedo.formats.messages.lidar import (
    LIDAR_TYPES,
    SCAN_TYPE,
    VELODYNE_MODELS,
    SweepReader,
    time_of,
)
from hsi_lidar_albedo.method.lidar_profile import LidarProfile
from hsi_lidar_albedo.method.sweep import Sweep
from hsi_lidar_albedo.timing.pairing import SECOND_NS, Interval

SEEK_MARGIN_NS = 5 * SECOND_NS  # for the changing delay between a stamp and its recording


def bag_source(bag: Bag, profile: LidarProfile | None, topic: str | None) -> LidarSource:
    """The bag is indexed by time of recording, and the first message relates that to the stamps."""
    name = lidar_topic(bag, profile, topic)
    first = next(bag.messages([name]))
    delay_ns = first.time_ns - time_of(first.message, first.time_ns)

    def sweeps(interval: Interval | None) -> Iterator[Sweep]:
        reader, limits_ns = SweepReader(bag.topics[name].message_type, profile), []
        if interval:
            start_ns, end_ns = (time_ns + delay_ns for time_ns in interval)
            limits_ns = [start_ns - SEEK_MARGIN_NS, end_ns + SEEK_MARGIN_NS]
        for recorded in bag.messages([name], *limits_ns):
            with naming(f"{bag.path}, {name}"):
                yield from reader.add(recorded.message, recorded.time_ns)
        with naming(f"{bag.path}, {name}"):
            yield from reader.finish()

    span_ns = first.time_ns - delay_ns, bag.end_ns - delay_ns
    others = tuple(_described(other) for other in bag.topics.values() if other.name != name)
    return LidarSource(sweeps, bag.topics[name].count, span_ns, name, bool(bag.cut_off), others)


def lidar_topics(bag: Bag) -> list[str]:
    """Clouds first, then packets."""
    return [name for message_type in LIDAR_TYPES for name in bag.topics_of(message_type)]


def lidar_topic(bag: Bag, profile: LidarProfile | None = None, topic: str | None = None) -> str:
    """The topic that was asked for, or the only sensor's.

    A Velodyne's packets go before its clouds, which a driver may have made with the wrong beams.
    """
    names = lidar_topics(bag)
    if not names:
        held = ", ".join(map(_described, bag.topics.values()))
        raise InputError(
            f"{bag.path} has no PointCloud2 or VelodyneScan messages, nor Livox's CustomMsg; "
            f"it holds {held or 'nothing'}"
        )
    if topic:
        for name in names:
            if name.lstrip("/") == topic.lstrip("/"):
                return name
        raise InputError(f"{bag.path} has no LiDAR data on {topic}, only on {', '.join(names)}")
    if len(names) > 1:
        frames = _frames_of_usable(bag, names, profile.field if profile else "intensity")
        packets = [name for name in frames if bag.topics[name].message_type == SCAN_TYPE]
        both_forms = len(frames) == 2 and len(packets) == len(set(frames.values())) == 1
        if not (len(frames) == 1 or both_forms):
            raise InputError(
                f"{bag.path} has several LiDAR topics ({', '.join(names)}): choose one with --topic"
            )
        decodable = profile and profile.model in VELODYNE_MODELS
        names = packets if packets and decodable else list(frames)
    return names[0]


def _described(topic: Topic) -> str:
    return f"{topic.name} ({topic.count} {topic.message_type})"


def _frames_of_usable(bag: Bag, names: list[str], field: str) -> dict[str, str]:
    """Without clouds that lack the intensity, such as a depth camera's or our own albedo cloud."""
    frames = {}
    for name in names:
        message = next(bag.messages([name])).message
        if not hasattr(message, "fields") or any(f.name == field for f in message.fields):
            frames[name] = message.header.frame_id
    return frames
