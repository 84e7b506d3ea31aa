"""Velodyne's packets as sweeps, for every front: from the driver, a bag or a pcap file."""

import struct
from collections.abc import Iterator
from typing import Any

from hsi_lidar_albedo.errors import InputError, require_at_most
from hsi_lidar_albedo.formats.points.records import stamp_ns, sweep_from_points
from hsi_lidar_albedo.method.lidar_profile import LidarProfile
from hsi_lidar_albedo.method.sweep import Sweep
from hsi_lidar_albedo.timing.pairing import SECOND_NS

PROFILE_OF_MODEL = {"PuckLite": "VLP16", "PuckHiRes": "VLP16", "AlphaPrime": "VLS128"}
PACKET_SIZE, MAX_PACKETS_IN_SCAN = 1206, 20_000
LONGEST_PAUSE_US = 300_000  # more than the slowest turn
AZIMUTH_AND_CLOCK = struct.Struct("<2xH1196xI2x")  # of the first block; microseconds past the hour


class Turns:
    """Cuts one sensor's packets into turns by what they hold, however they were bundled.

    So the same packets always give the same sweeps, and a recording that loops is recognised.
    """

    def __init__(self, profile: LidarProfile | None) -> None:
        self._profile = profile
        self._packets: list[tuple[float, bytes]] = []
        self._azimuth, self._clock_us, self._stamp_ns, self._frame_id = 0, 0, 0, ""

    def add_scan(self, scan: Any, scan_stamp_ns: int) -> Iterator[Sweep]:
        """From a velodyne_msgs/VelodyneScan, whose last packet is given `scan_stamp_ns`."""
        require_at_most(len(scan.packets), MAX_PACKETS_IN_SCAN, "packets", "a scan")
        self._frame_id = scan.header.frame_id
        shift_ns = scan_stamp_ns - stamp_ns(scan.packets[-1]) if scan.packets else 0
        for packet in scan.packets:
            yield from self.add(bytes(packet.data), stamp_ns(packet) + shift_ns)

    def add(self, packet: bytes, packet_stamp_ns: int) -> Iterator[Sweep]:
        """A turn ends with the packet that passes azimuth 0, as under the driver's `cut_angle`."""
        azimuth, clock_us = AZIMUTH_AND_CLOCK.unpack(packet)
        follows = 0 <= clock_us - self._clock_us < LONGEST_PAUSE_US
        came_round = follows and azimuth < self._azimuth
        self._azimuth, self._clock_us = azimuth, clock_us
        if not follows or abs(packet_stamp_ns - self._stamp_ns) > SECOND_NS:
            yield from self.finish()
        self._packets.append((packet_stamp_ns / SECOND_NS, packet))
        self._stamp_ns = packet_stamp_ns
        if (came_round and len(self._packets) > 1) or len(self._packets) >= MAX_PACKETS_IN_SCAN:
            yield from self.finish()

    def finish(self) -> Iterator[Sweep]:
        """What has come since the last whole turn. Of two echoes, the strongest is kept."""
        import velodyne_decoder as decoder

        packets, self._packets = [decoder.VelodynePacket(*each) for each in self._packets], []
        if not packets:
            return
        scans = decoder.ScanDecoder(decoder.Config())
        try:
            # It learns the speed of turning from the packet before, which the first one lacks.
            scans.decode(decoder.PacketVector(packets[:2]), True)
            points = scans.decode(decoder.PacketVector(packets), True)[1]
        except (RuntimeError, ValueError) as error:
            raise InputError(f"the Velodyne packets cannot be decoded: {error}") from None
        model = scans.model_id.name
        if self._profile and PROFILE_OF_MODEL.get(model, model) != self._profile.model:
            raise InputError(
                f"the packets come from a Velodyne {model}, but the rig file says "
                f"{self._profile.model}: correct lidar.model"
            )
        last_only = points["return_type"] == decoder.ReturnMode.LAST.value
        if last_only.any() and not last_only.all():
            points = points[~last_only]
        yield sweep_from_points(points, "intensity", self._stamp_ns, self._frame_id)
