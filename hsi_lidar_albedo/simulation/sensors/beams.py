"""Where each model's lasers point. The patterns follow the data sheets only in outline."""

from dataclasses import dataclass

import numpy as np

from hsi_lidar_albedo.arrays import Array


@dataclass(frozen=True, eq=False)
class Beams:
    elevation_deg: Array  # lowest ring first
    firings: int  # in one turn
    azimuth_offsets_deg: tuple[float, ...] = (0.0,)  # repeated along the rings
    range_step_m: float = 0.002

    def directions(self, firing: Array) -> Array:
        """Unit vectors (firings * rings, 3). Firing 0 is straight ahead; the head turns right."""
        offset_deg = np.resize(self.azimuth_offsets_deg, len(self.elevation_deg))
        azimuth = np.radians(offset_deg - firing[:, None] * 360 / self.firings)
        elevation = np.broadcast_to(np.radians(self.elevation_deg), azimuth.shape)
        level = np.cos(elevation)
        xyz = [level * np.cos(azimuth), level * np.sin(azimuth), np.sin(elevation)]
        return np.stack(xyz, axis=-1).reshape(-1, 3)


def _dense_middle(low_deg: float, high_deg: float, dense_rings: int, outer_rings: int) -> Array:
    """Even rings from `low_deg` to `high_deg`, and widening gaps out to -25 and +15 degrees."""
    spread = np.cumsum(np.geomspace(1, 22, outer_rings))
    spread /= spread[-1]
    below, above = low_deg + (-25 - low_deg) * spread[::-1], high_deg + (15 - high_deg) * spread
    return np.concatenate([below, np.linspace(low_deg, high_deg, dense_rings), above])


_ALPHA_PRIME_OFFSETS_DEG = (-6.354, -4.548, -2.732, -0.911, 0.911, 2.732, 4.548, 6.354)
_EVEN_64 = Beams(np.linspace(-16.6, 16.6, 64), 2048)

BEAMS = {
    "VLS128": Beams(_dense_middle(-6.5, 4.83, 104, 12), 1875, _ALPHA_PRIME_OFFSETS_DEG, 0.004),
    "VLP16": Beams(np.linspace(-15, 15, 16), 1800),
    "VLP32C": Beams(_dense_middle(-4.0, 1.67, 18, 7), 1800, (-4.2, 1.4, -1.4, 4.2), 0.004),
    "HDL32E": Beams(np.linspace(-30.67, 10.67, 32), 2170),
    "OUSTER_SIGNAL": _EVEN_64,
    "OUSTER_REFLECTIVITY": _EVEN_64,
    "HESAI": Beams(np.linspace(-16, 15, 32), 2000, range_step_m=0.004),
    "ROBOSENSE": Beams(np.linspace(-16, 15, 32), 1800, range_step_m=0.0025),
    "LIVOX": _EVEN_64,  # only its response is modelled: a real Livox draws a rosette
    "R_SQUARED": _EVEN_64,
}
