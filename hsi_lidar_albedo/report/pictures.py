"""False-colour rgb8 pictures, shared by files, pages and nodes."""

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.method.result import STATUS_NAMES, Status

STATUS_COLOURS = {  # Okabe and Ito's hues, which colour-blind readers can tell apart
    Status.MEASURED: (255, 255, 255),
    Status.FILLED: (170, 170, 170),
    Status.FAR: (230, 159, 0),
    Status.DARK: (0, 114, 178),
    Status.SATURATED: (213, 94, 0),
    Status.GLOSSY: (86, 180, 233),
    Status.RETROREFLECTIVE: (240, 228, 66),
    Status.MOVED: (204, 121, 167),
    Status.NO_DATA: (0, 0, 0),
}
RAMP = ((8, 8, 40), (80, 24, 120), (185, 55, 95), (245, 135, 35), (252, 250, 175))
UNKNOWN_COLOUR = (128, 128, 128)
UNCERTAINTY_LIMIT = 10.0  # CIEDE2000. The scales are fixed, so that pictures can be compared.
ERROR_LIMIT = 30.0


def status_picture(status: Array) -> Array:
    palette = np.array([STATUS_COLOURS[kind] for kind in Status], np.uint8)
    return np.take(palette, status, axis=0)


def status_key(status: Array) -> list[tuple[str, tuple[int, int, int], float]]:
    """Each status's name, colour, and share of the pixels."""
    shares = np.bincount(status.ravel(), minlength=len(Status)) / status.size
    return [(STATUS_NAMES[kind], STATUS_COLOURS[kind], float(shares[kind])) for kind in Status]


def uncertainty_picture(bound_ciede2000: Array) -> Array:
    return ramp_picture(bound_ciede2000, UNCERTAINTY_LIMIT)


def error_picture(ciede2000: Array) -> Array:
    return ramp_picture(ciede2000, ERROR_LIMIT)


def ramp_picture(values: Array, limit: float) -> Array:
    """Dark at 0, pale yellow at `limit` and above, and grey where NaN."""
    stops, levels = np.linspace(0, 254, len(RAMP)), np.arange(255)
    ramp = np.column_stack([np.interp(levels, stops, channel) for channel in np.transpose(RAMP)])
    palette = np.vstack([np.rint(ramp), UNKNOWN_COLOUR]).astype(np.uint8)
    level = np.where(np.isnan(values), 255, np.clip(values, 0, limit) * (254 / limit) + 0.5)
    return np.take(palette, level.astype(np.uint8), axis=0)
