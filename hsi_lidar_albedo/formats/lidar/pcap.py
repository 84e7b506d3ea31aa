"""The Velodyne packets in a pcap file."""

import logging
import re
from collections.abc import Iterator
from ipaddress import IPv4Address
from itertools import chain, islice
from pathlib import Path

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.damage import reading
from hsi_lidar_albedo.formats.lidar.source import LidarSource
from hsi_lidar_albedo.formats.messages.velodyne import PACKET_SIZE, Turns
from hsi_lidar_albedo.method.lidar_profile import LidarProfile
from hsi_lidar_albedo.method.sweep import Sweep
from hsi_lidar_albedo.timing.pairing import SECOND_NS, Interval

# The source address of an IPv4 header, then a UDP header of 1214 bytes, then the first block's flag
DATA_PACKET = re.compile(rb"(....).{8}\x04\xbe..(?=\xff[\xee\xdd\xcc\xbb])", re.DOTALL)

logger = logging.getLogger(__name__)


def pcap_source(path: Path, profile: LidarProfile | None, address: str | None) -> LidarSource:
    """One quick pass finds the sensors in the file and their times."""
    first: dict[bytes, tuple[bytes, int]] = {}
    last_ns: dict[bytes, int] = {}
    cut_off: list[Path] = []
    for sender, packet, time_ns in _packets(path, cut_off):
        first.setdefault(sender, (packet, time_ns))
        last_ns[sender] = time_ns
    senders = {str(IPv4Address(sender)): sender for sender in first}
    if not senders:
        raise _no_packets(path)
    if address not in senders and (address or len(senders) > 1):
        raise InputError(f"{path} holds packets from {', '.join(senders)}: choose one with --topic")
    address = address or next(iter(senders))
    chosen = senders[address]
    _check_model(first[chosen][0], profile)
    if cut_off:
        logger.warning("%s was cut off: its packets are read up to the break", path)
    span_ns = first[chosen][1], last_ns[chosen]
    return LidarSource(
        lambda interval: _sweeps(path, chosen, interval), None, span_ns, address, bool(cut_off)
    )


def check_pcap(path: Path, profile: LidarProfile) -> None:
    """Refuse a file whose start holds no packets of this sensor."""
    packets = {sender: packet for sender, packet, _ in islice(_packets(path, []), 100)}
    if not packets:
        raise _no_packets(path)
    if len(packets) == 1:  # of several sensors, the driver's own settings choose one
        _check_model(packets.popitem()[1], profile)


def _check_model(packet: bytes, profile: LidarProfile | None) -> None:
    turns = Turns(profile)
    list(chain(turns.add(packet, 0), turns.finish()))


def _no_packets(path: Path) -> InputError:
    return InputError(f"{path} holds no Velodyne data packets: for other sensors, record a bag")


def _sweeps(path: Path, chosen: bytes, interval: Interval | None) -> Iterator[Sweep]:
    start_ns, end_ns = interval or (0, 2**63)
    turns = Turns(None)
    for sender, packet, time_ns in _packets(path, []):
        if sender == chosen and start_ns - SECOND_NS <= time_ns <= end_ns + SECOND_NS:
            yield from turns.add(packet, time_ns)
    yield from turns.finish()


def _packets(path: Path, cut_off: list[Path]) -> Iterator[tuple[bytes, bytes, int]]:
    """Sender, payload and time of each data packet. A break in the file is noted in `cut_off`."""
    import dpkt

    with path.open("rb") as file, reading(path):
        try:
            for time_s, frame in dpkt.pcap.UniversalReader(file):
                if found := DATA_PACKET.search(frame, 0, 128):
                    packet = frame[found.end() :][:PACKET_SIZE]
                    if len(packet) < PACKET_SIZE:
                        raise dpkt.NeedData
                    yield found[1], packet, round(float(time_s) * 1e6) * 1000
        except dpkt.NeedData:
            cut_off.append(path)
