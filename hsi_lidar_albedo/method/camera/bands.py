"""One pass over a raw cube into sums of its white-normalised values, over bands or pixels."""

from dataclasses import dataclass

import numpy as np

from hsi_lidar_albedo.arrays import Array, kernel
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.method.cube import Cube
from hsi_lidar_albedo.threads import map_chunks

LASER_HALF_WIDTH_NM = 16.0  # reflectance is close to linear over this span
LASER_LINE_NM = 14.0  # the LiDAR's own light lies within this: units differ, and bands are wide
ANCHOR_REACH_NM = 45.0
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


def median_white(cube: Cube) -> Array:
    """(bands,): `white_of`, over the sensor's elements."""
    return np.asarray(np.median(white_of(cube), axis=(0, 1)))


def scan_axis(cube: Cube) -> int:
    """The image axis that is slowest in memory: for a push-broom camera, the scan's direction."""
    return int(abs(cube.counts.strides[1]) > abs(cube.counts.strides[0]))


class _Lines:
    """A cube and its references as (line, band, sample), with the lines in the order of memory."""

    def __init__(self, cube: Cube) -> None:
        self._axis, white = scan_axis(cube), white_of(cube)
        self._forwards = slice(None, None, -1 if cube.counts.strides[self._axis] < 0 else 1)
        self.counts = self.view(cube.counts)
        self.chunk = max(1, _VALUES_PER_CHUNK // self.counts[0].size)
        gain = np.divide(1, white, out=np.zeros_like(white), where=white > 0)
        self._references = [
            np.array(np.broadcast_to(r, (len(r), *self.counts.shape[1:])), np.float32, order="C")
            for r in (self.view(cube.dark), self.view(gain))
        ]

    def view(self, upright: Array) -> Array:
        return np.atleast_3d(upright).transpose(self._axis, 2, 1 - self._axis)[self._forwards]

    def read(self, part: slice) -> tuple[Array, Array, Array]:
        """Counts, dark and gain. A camera's own layout is read in place, any other as a copy."""
        dtype = np.uint16 if self.counts.dtype == np.uint16 else np.float32
        lines = np.ascontiguousarray(self.counts[part], dtype).view()
        lines.flags.writeable = False
        dark, gain = (r[part] if len(r) > 1 else r for r in self._references)
        return lines, dark, gain


def project_cube(cube: Cube, weights: Array | None) -> Projected:
    """`(I / e) @ weights` for (bands, k) weights, or I / e itself for None."""
    lines, matrix = _Lines(cube), np.eye(cube.shape[2]) if weights is None else weights
    band, output = np.nonzero(matrix)
    starts = np.searchsorted(band, np.arange(len(matrix) + 1))
    terms = starts, output.copy(), matrix[band, output].astype(np.float32)
    values = np.empty((*cube.shape[:2], matrix.shape[1]), np.float32)
    saturated, no_data = np.zeros((2, *cube.shape[:2]), bool)

    def convert(part: slice) -> None:
        counts = lines.counts[part]
        if cube.no_data is not None or counts.dtype.kind == "f":
            missing = ~np.isfinite(counts)
            if cube.no_data is not None:
                missing |= counts == cube.no_data
            lines.view(no_data)[part, 0] = missing.any(axis=1)
        sums = np.zeros((len(counts), matrix.shape[1], counts.shape[2]), np.float32)
        peak = np.empty(counts.shape[::2], np.float32)
        _project(*lines.read(part), *terms, sums, peak)
        lines.view(values)[part] = sums
        lines.view(saturated)[part, 0] = peak >= (cube.saturation or np.inf)

    map_chunks(convert, len(lines.counts), lines.chunk)
    no_data |= _dead_elements(white_of(cube))
    if no_data.any():
        values[no_data] = 0
    return Projected(values, saturated & ~no_data, no_data)


def sum_spectra(cube: Cube, group: Array) -> Array:
    """(groups, bands): the sum of I / e over the pixels with each number in `group`."""
    lines = _Lines(cube)

    def add_up(part: slice) -> tuple[Array, Array]:
        numbers = lines.view(group)[part, 0]
        present, member = np.unique(numbers, return_inverse=True)
        sums = np.zeros((len(present), cube.shape[2]), np.float32)
        _add_up(*lines.read(part), np.ascontiguousarray(member.reshape(numbers.shape)), sums)
        return present, sums

    total = np.zeros((group.max() + 1, cube.shape[2]), np.float32)
    for present, sums in map_chunks(add_up, len(lines.counts), lines.chunk):
        total[present] += sums
    return total


@kernel
def _add_up(lines: Array, dark: Array, gain: Array, member: Array, sums: Array) -> None:
    """A group's run along the scan is summed where it lies, which vectorises, and then moved."""
    count, bands, samples = lines.shape
    run = np.zeros((bands, samples + 16), np.float32)  # a column must not alias in the cache
    for line in range(count):
        for b in range(bands):
            raw, zero, scale = lines[line, b], dark[line % len(dark), b], gain[line % len(gain), b]
            for s in range(samples):
                run[b, s] += (np.float32(raw[s]) - zero[s]) * scale[s]
        for s in range(samples):
            if line == count - 1 or member[line + 1, s] != member[line, s]:
                total = sums[member[line, s]]
                for b in range(bands):
                    total[b] += run[b, s]
                    run[b, s] = 0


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
    return _line_at_zero(offset_nm, window)


def anchor_weights(cube: Cube, wavelength_nm: float) -> Array:
    """(bands,): as `laser_weights`, but from either side of the LiDAR's own light."""
    offset_nm, white = cube.wavelength_nm - wavelength_nm, median_white(cube)
    beside = (np.abs(offset_nm) > LASER_LINE_NM) & (np.abs(offset_nm) < ANCHOR_REACH_NM)
    beside &= white > 0
    if beside.sum() < 3:  # such wide bands dilute the line
        return laser_weights(cube, wavelength_nm)
    window = beside * white * (1 - (offset_nm / ANCHOR_REACH_NM) ** 2)
    return _line_at_zero(offset_nm, window)


def _line_at_zero(offset_nm: Array, window: Array) -> Array:
    """(bands,): what gives a weighted straight-line fit's value at no offset."""
    line = np.vander(offset_nm, 2, increasing=True)
    return np.asarray(np.linalg.pinv(line.T * window @ line)[0] @ line.T * window)
