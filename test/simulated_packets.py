"""A simulated scene as a VLP-16 would send it."""

import struct
from functools import cache

import numpy as np
from simulated import small_scene

from hsi_lidar_albedo.simulation.render import simulate
from hsi_lidar_albedo.simulation.variations import with_lidar, with_scanner

RING_OF_LASER = np.arange(16).reshape(2, 8).T.ravel()
PACKET_NS = 10**8 // 75


@cache
def puck_scene():
    return simulate(with_scanner(with_lidar(small_scene("room"), "VLP16"), full_circle=True))


@cache
def puck_packets():
    """Each payload with its time, from the start of the exposure."""
    blocks = []
    for sweep in puck_scene().sweeps:
        xyz_m = np.nan_to_num(sweep.xyz_m).reshape(-1, 16, 3)[:, RING_OF_LASER]
        returns = np.zeros(xyz_m.shape[:2], "<u2, u1")
        returns["f0"] = np.rint(np.linalg.norm(xyz_m, axis=2) / 0.002)
        returns["f1"] = np.nan_to_num(sweep.intensity).reshape(-1, 16)[:, RING_OF_LASER]
        x, y, _ = xyz_m[::2].sum(axis=1).T
        azimuths = np.rint(-100 * np.degrees(np.arctan2(y, x))).astype(int) % 36000
        for azimuth, pair in zip(azimuths, returns.reshape(-1, 32), strict=True):
            blocks.append(b"\xff\xee" + struct.pack("<H", azimuth) + pair.tobytes())
    packets = []
    for number in range(len(blocks) // 12):
        tail = struct.pack("<IBB", number * PACKET_NS // 1000, 0x37, 0x22)
        payload = b"".join(blocks[12 * number :][:12]) + tail
        packets.append((puck_scene().cube.start_ns + number * PACKET_NS, payload))
    return packets
