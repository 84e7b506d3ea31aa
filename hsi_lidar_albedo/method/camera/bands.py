"""One pass over a raw cube into weighted sums of its white-normalised bands."""

from dataclasses import dataclass

import numpy as np

from hsi_lidar_albedo.arrays import Array, kernel
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.method.colour import rgb_weights
from hsi_lidar_albedo.method.cube import Cube
from hsi_lidar_albedo.threads import map_chunks

LASER_HALF_WIDTH_NM = 16.0  # reflectance is close to linear over this span
_VALUES_PER_CHUNK = 1 << 21


@dataclass(frozen=True, eq=False)
class Projected:
    values: Array  # (rows, columns, k) float32; 0 where there is no data
    saturated: Array  # (rows, columns) bool
    no_data: Array  # (rows, columns) bool


def white_of(cube: Cube) -> Array:
    """The counts that a perfect diffuser would give."""
    if cube.white is None:
        raise InputError(
            f"{cube.name} has no white reference: give one with --white, mark a panel in the "
            "scene with --white-regions, or, if it holds reflectance, give --reflectance-scale"
        )
    return np.asarray(cube.white / cube.panel_reflectance, np.float32)


def scan_axis(cube: Cube) -> int:
    """The image axis that is slowest in memory: for a push-broom camera, the scan's direction."""
    return int(abs(cube.counts.strides[1]) > abs(cube.counts.strides[0]))


def project_cube(cube: Cube, weights: Array | None) -> Projected:
    """`(I / e) @ weights` for (bands, k) weights, or I / e itself for None."""
    axis, bands = scan_axis(cube), cube.shape[2]
    forwards = slice(None, None, -1 if cube.counts.strides[axis] < 0 else 1)

    def stored(array: Array) -> Array:
        """(line, band, sample), with the lines in the order of memory."""
        return array.transpose(axis, 2, 1 - axis)[forwards]

    matrix = np.eye(bands) if weights is None else weights
    band, output = np.nonzero(matrix)
    terms = (
        np.searchsorted(band, np.arange(bands + 1)),
        output.copy(),
        matrix[band, output].astype(np.float32),
    )
    counts, white = stored(cube.counts), white_of(cube)
    gain = np.divide(1, white, out=np.zeros_like(white), where=white > 0)
    dark, gain = (
        np.array(np.broadcast_to(r, (len(r), *counts.shape[1:])), np.float32, order="C")
        for r in (stored(cube.dark), stored(gain))
    )
    values = np.empty((*cube.shape[:2], matrix.shape[1]), np.float32)
    peak, no_data = (
        np.empty((len(counts), counts.shape[2]), np.float32),
        np.zeros(cube.shape[:2], bool),
    )

    def convert(part: slice) -> None:
        lines = counts[part]
        if cube.no_data is not None or lines.dtype.kind == "f":
            missing = ~np.isfinite(lines)
            if cube.no_data is not None:
                missing |= lines == cube.no_data
            stored(no_data[..., None])[part, 0] = missing.any(axis=1)
        # A camera's own layout is read in place, and any other through a small copy.
        lines = np.ascontiguousarray(
            lines, np.uint16 if lines.dtype == np.uint16 else np.float32
        ).view()
        lines.flags.writeable = False
        sums = np.zeros((len(lines), matrix.shape[1], lines.shape[2]), np.float32)
        zero, scale = (r[part] if len(r) > 1 else r for r in (dark, gain))
        _project(lines, zero, scale, *terms, sums, peak[part])
        stored(values)[part] = sums

    map_chunks(convert, len(counts), max(1, _VALUES_PER_CHUNK // counts[0].size))
    no_data |= _dead_elements(white)
    if no_data.any():
        values[no_data] = 0
    ceiling = np.inf if cube.saturation is None else cube.saturation
    return Projected(values, (peak[forwards] >= ceiling).swapaxes(0, axis) & ~no_data, no_data)


@kernel
def _project(
    lines: Array,
    dark: Array,
    gain: Array,
    starts: Array,
    output: Array,
    weight: Array,
    sums: Array,
    peak: Array,
) -> None:
    """Band b adds `weight[t]` of itself to sum `output[t]`, for t from `starts[b]` to the next."""
    samples = lines.shape[2]
    scaled = np.empty(samples, np.float32)
    for line in range(len(lines)):
        top = peak[line]
        top[:] = 0
        for b in range(lines.shape[1]):
            raw, zero, scale = lines[line, b], dark[line % len(dark), b], gain[line % len(gain), b]
            for s in range(samples):
                count = np.float32(raw[s])
                top[s] = count if count > top[s] else top[s]
                scaled[s] = (count - zero[s]) * scale[s]
            for t in range(starts[b], starts[b + 1]):
                total, share = sums[line, output[t]], weight[t]
                for s in range(samples):
                    total[s] += share * scaled[s]


def _dead_elements(white: Array) -> Array:
    """Where the white reference missed a band that it saw well elsewhere."""
    typical = white.mean(axis=(0, 1))
    strong = typical > 0.02 * typical.max()
    return np.asarray((~(white > 0.1 * typical) & strong).any(axis=2))


def laser_weights(cube: Cube, wavelength_nm: float) -> Array:
    """(bands,): I / e at the laser's wavelength, from a line through the bands around it."""
    offset_nm = cube.wavelength_nm - wavelength_nm
    if offset_nm[0] > 0 or offset_nm[-1] < 0:
        raise InputError(
            f"the laser's {wavelength_nm:.0f} nm is outside the cube's range of "
            f"{cube.wavelength_nm[0]:.0f} to {cube.wavelength_nm[-1]:.0f} nm, so nothing links "
            "the two sensors"
        )
    bracket_nm = max(offset_nm[offset_nm >= 0].min(), -offset_nm[offset_nm <= 0].max())
    if bracket_nm > 2 * LASER_HALF_WIDTH_NM:
        raise InputError(f"the cube has no bands close around the laser's {wavelength_nm:.0f} nm")
    half_width_nm = max(LASER_HALF_WIDTH_NM, 1.5 * bracket_nm)
    window = np.maximum(0, 1 - (offset_nm / half_width_nm) ** 2)
    line = np.vander(offset_nm, 2, increasing=True)
    return np.asarray(np.linalg.pinv(line.T * window @ line)[0] @ line.T * window)


def photograph(cube: Cube) -> Array:
    """Linear sRGB, balanced so that the white reference is 1."""
    return project_cube(cube, rgb_weights(cube.wavelength_nm)).values
