"""What each ring of the LiDAR reads on a panel of known reflectance."""

import re
from dataclasses import dataclass

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.calibration.observation import Observation
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.groups import mean_by
from hsi_lidar_albedo.method.rig import Rig
from hsi_lidar_albedo.method.scan.visibility import visible_pixels

LEAST_CELLS, LEAST_RING_CELLS = 20, 4
MAX_PANEL_INCIDENCE_DEG = 65.0
MOST_CLIPPED = 0.05  # of the returns: with more, their mean reads low
LEAST_SPREAD_RAD = np.radians(0.1)  # of the returns on a panel, in their narrower direction


@dataclass(frozen=True)
class Panel:
    capture: int  # counted from 0
    box_px: tuple[int, int, int, int]  # x, y, width, height, inside the panel's edges
    reflectance: float  # at the laser's wavelength

    @classmethod
    def parse(cls, text: str, captures: int) -> "Panel":
        """From `x,y,width,height=reflectance`, with `N:` in front for the Nth capture."""
        form = r"(?:(\d+):)?(\d+),(\d+),(\d+),(\d+)=(\d+\.?\d*|\.\d+)"
        if not (match := re.fullmatch(form, "".join(text.split()))):
            raise InputError(f"the panel {text!r} is not 'x,y,width,height=reflectance'")
        if not 0.01 <= float(match[6]) <= 1.05:
            raise InputError(f"the panel {text!r} needs a reflectance from 0.01 to 1, such as 0.99")
        if not 1 <= int(match[1] or captures == 1) <= captures:
            raise InputError(
                f"start the panel {text!r} with its capture, from '1:' to '{captures}:'"
            )
        x, y, width, height = map(int, match.groups()[1:5])
        return cls(int(match[1] or 1) - 1, (x, y, width, height), float(match[6]))


@dataclass(frozen=True, eq=False)
class PanelReading:
    """One entry for each ring that crosses the panel."""

    panel: Panel
    ring: Array
    log_intensity: Array
    log_cosine: Array
    log_range: Array
    deviation: Array  # of `log_intensity`


def read_panel(panel: Panel, observation: Observation, rig: Rig) -> PanelReading:
    scan, (x, y, width, height) = observation.scan, panel.box_px
    where = f"the panel at x={x}, y={y} of {observation.name}"
    pixel_xy, pixel = visible_pixels(observation.surface.xyz_m, rig)
    inside = ((pixel_xy >= (x, y)) & (pixel_xy < (x + width, y + height))).all(axis=1)
    cell = np.flatnonzero(inside & (pixel >= 0) & ~scan.moved)
    cosine, range_m = _plane(scan.xyz_m[cell].astype(float), where)
    rings, member = np.unique(scan.ring[cell], return_inverse=True)
    cells, returns = np.bincount(member), scan.returns[cell]
    intensity, clipped, cosine, range_m = (
        mean_by(member, values, returns)
        for values in (scan.intensity[cell], scan.clipped[cell], cosine, range_m)
    )
    kept = (cells >= LEAST_RING_CELLS) & (clipped <= MOST_CLIPPED) & (intensity > 0)
    if 3 * cells[kept].sum() < len(cell):
        raise InputError(
            f"{where} reads {np.median(intensity):.0f}, at an end of the LiDAR's diffuse range: "
            "turn a bright panel 45 degrees or more from the rig, or use a grey one"
        )
    relative = scan.intensity[cell] / np.maximum(intensity[member], 1e-9)
    seen = observation.image[..., 0].ravel()[pixel[cell]]
    scatter = float(relative[kept[member]].std())
    if scatter > 0.2 + 1.5 / intensity.mean() or np.nanstd(seen) > 0.25 * np.nanmean(seen) + 0.02:
        raise InputError(f"{where} is not even: keep the box inside its edges, and out of shadow")
    # Rounding to whole counts does not average out where there is no noise to dither it.
    rounding = 0.15 / intensity[kept] if rig.lidar.max_intensity else 0
    deviation = np.hypot(np.hypot(scatter / np.sqrt(cells[kept]), rounding), 0.003)
    logs = (np.log(values[kept]) for values in (intensity, cosine, range_m))
    return PanelReading(panel, rings[kept], next(logs), next(logs), next(logs), deviation)


def _plane(xyz_m: Array, where: str) -> tuple[Array, Array]:
    """Cosine of incidence and range on the best plane. The noise lies along the rays."""
    range_m = np.linalg.norm(xyz_m, axis=1)
    direction = xyz_m / range_m[:, None]
    if len(xyz_m) < LEAST_CELLS or np.linalg.eigvalsh(np.cov(direction.T))[1] < LEAST_SPREAD_RAD**2:
        raise InputError(
            f"{where} is crossed by too few rings: bring it nearer, or level with the LiDAR"
        )
    plane = np.linalg.lstsq(direction, 1 / range_m, rcond=None)[0]
    nearness = direction @ plane
    if not np.std(1 / nearness - range_m) < 0.04:
        raise InputError(f"{where} is not flat: keep the box inside its edges")
    cosine = nearness / np.linalg.norm(plane)
    if cosine.mean() < np.cos(np.radians(MAX_PANEL_INCIDENCE_DEG)):
        raise InputError(f"{where} is turned over {MAX_PANEL_INCIDENCE_DEG:.0f} degrees away")
    return cosine, 1 / nearness
