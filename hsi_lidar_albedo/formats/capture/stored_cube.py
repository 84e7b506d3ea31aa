"""One ENVI file as a camera's frames: its usable bands, its counts, and where they clip."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.capture.envi import open_envi
from hsi_lidar_albedo.formats.capture.envi_header import Header

CLIPPING_MARGIN = 1 / 256  # sensors flatten out just under their ceiling
SAME_BAND_NM = 0.5


@dataclass(frozen=True, eq=False)
class StoredCube:
    header: Header
    all_values: Array  # (lines, samples, bands), as the file has them
    bands: slice | Array  # picks the good bands in ascending order
    wavelength_nm: Array

    @classmethod
    def open(cls, header_path: Path, like: "StoredCube | None" = None) -> "StoredCube":
        """With `like`, the bands are that cube's, which this file must have too."""
        envi = open_envi(header_path)
        if like and "wavelength" not in envi.header:
            if envi.values.shape[2] != like.all_values.shape[2]:
                raise InputError(f"{header_path} has other bands than {like.header.path.name}")
            return cls(envi.header, envi.values, like.bands, like.wavelength_nm)
        wavelength_nm = envi.header.wavelength_nm()
        if like:
            order = matching_bands(wavelength_nm, like, header_path)
        else:
            order = _good_bands(envi.header, wavelength_nm)
        cube = cls(envi.header, envi.values, _picker(order), wavelength_nm[order])
        if like or not (empty := cube._empty_bands()).any():
            return cube
        if empty.all():
            raise InputError(f"{header_path} holds no data: every value is NaN or ignored")
        return cls(envi.header, envi.values, _picker(order[~empty]), wavelength_nm[order[~empty]])

    def _empty_bands(self) -> Array:
        """Software that masks a bad band may fill it with NaN, and leave 'bbl' out."""
        empty = np.ones(len(self.wavelength_nm), bool)
        for line in self.all_values:
            empty &= ~self.measured(line[:, self.bands]).any(axis=0)
            if not empty.any():
                break
        return empty

    @cached_property
    def counts(self) -> Array:
        """A view of the file, unless bands have to be moved or bytes swapped."""
        native = self.all_values.dtype.newbyteorder("=")
        if isinstance(self.bands, slice):
            return self.all_values[..., self.bands].astype(native, copy=False)
        counts = np.empty((*self.all_values.shape[:2], len(self.bands)), native)
        for line, stored in zip(counts, self.all_values, strict=True):
            line[...] = stored[:, self.bands]
        return counts

    @cached_property
    def no_data(self) -> float | None:
        """As the data type rounds it. NaN in the data needs no header to say so."""
        if self.header.text("data ignore value", "nan").lower().lstrip("+-") in ("nan", "inf"):
            return None
        value, dtype = self.header.number("data ignore value"), self.all_values.dtype
        with np.errstate(over="ignore"):
            return float(np.array(value, dtype)) if dtype.kind == "f" else value

    def measured(self, counts: Array) -> Array:
        finite: Array = np.isfinite(counts)
        return finite if self.no_data is None else finite & (counts != self.no_data)

    def gain_and_offset(self) -> tuple[Array, Array]:
        """Per band, with `value = gain * stored + offset`."""
        gain, offset = (
            self.header.per_band(key)[self.bands]
            if key in self.header
            else np.full(len(self.wavelength_nm), default)
            for key, default in (("data gain values", 1.0), ("data offset values", 0.0))
        )
        if (gain <= 0).any():
            raise InputError(f"{self.header.path}: each of 'data gain values' must be above 0")
        return gain, offset

    def mean_line(self) -> Array:
        """(1, samples, bands): a push-broom camera sees the same reference in every line."""
        if len(self.counts) == 1 and self.no_data is None:
            return self.counts.astype(np.float32)
        total, lines = np.zeros((2, *self.counts.shape[1:]))
        for line in self.counts:
            valid = self.measured(line)
            total += np.where(valid, line, 0)
            lines += valid
        with np.errstate(invalid="ignore"):
            return np.asarray((total / lines)[None], np.float32)

    def saturation(self, twelve_bit: bool) -> float | None:
        """Where raw counts clip. An unknown camera shows its bit depth by reaching its ceiling."""
        dtype, depth = self.all_values.dtype, self.header.number("bit depth")
        if depth and 8 <= depth <= 32:
            return _under_ceiling(2**depth)
        twelve_bit |= bool(re.search(r"\bfx ?1[07]", self.header.text("sensor type", "").lower()))
        if twelve_bit and dtype.itemsize > 1:
            return _under_ceiling(2**12)
        if dtype.kind == "f":
            return None
        highest = max(int(line.max(initial=0, where=self.measured(line))) for line in self.counts)
        for ceiling in (2**10, 2**12, 2**14):
            if ceiling - 2 <= highest < ceiling:
                return _under_ceiling(ceiling)
        return _under_ceiling(int(np.iinfo(dtype.str).max) + 1)


def matching_bands(wavelength_nm: Array, like: StoredCube, where: Path | str) -> Array:
    """Which of `wavelength_nm` each band of `like` is."""
    distance_nm = np.abs(like.wavelength_nm[:, None] - wavelength_nm)
    if distance_nm.min(1).max() > SAME_BAND_NM:
        raise InputError(
            f"{where} has other bands than {like.header.path.name}: they are not from one camera "
            "at one binning"
        )
    return np.asarray(distance_nm.argmin(1))


def _good_bands(header: Header, wavelength_nm: Array) -> Array:
    order = np.argsort(wavelength_nm)
    if "bbl" in header:
        order = order[header.per_band("bbl")[order] != 0]
    if not order.size:
        raise InputError(f"{header.path} marks every band as bad")
    if (twice := wavelength_nm[order][1:][np.diff(wavelength_nm[order]) == 0]).size:
        raise InputError(f"{header.path} has two bands at {twice[0]:g} nm: mark one in 'bbl'")
    return order


def _picker(order: Array) -> slice | Array:
    return slice(order[0], order[-1] + 1) if (np.diff(order) == 1).all() else order


def _under_ceiling(levels: float) -> float:
    return levels * (1 - CLIPPING_MARGIN)
