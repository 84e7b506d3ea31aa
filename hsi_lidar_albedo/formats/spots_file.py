"""A spectrometer's readings: one row for each spot, with its place and its spectrum or CIELAB."""

import re
from pathlib import Path

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.errors import InputError, naming, require_at_most
from hsi_lidar_albedo.formats.text.tables import Row, header_with, read_table
from hsi_lidar_albedo.method.colour import D50_XYZ, D65_XYZ, rgb_from_lab, rgb_weights
from hsi_lidar_albedo.validation import one_of
from hsi_lidar_albedo.verification.spots import Spot

MAX_SPOTS = 1000
USUAL_RADIUS_PX = 3.0
WHITES = {"D65": D65_XYZ, "D50": D50_XYZ}
_PLACES = ("x", "y"), ("patch",)
_OTHERS = ("name", "result", "radius", "illuminant", "L", "a", "b")
_WAVELENGTH = re.compile(
    r"(?:spectral_?)?(?:nm|r)?[ _]?(\d{3,4}(?:[.,]\d+)?|\d[.,]\d+e\+0?[23]) ?(?:nm)?", re.I
)
_MOST_FRACTION = 2.0  # whitened paper reaches about 1.2


def read_spots(path: Path | str) -> list[Spot]:
    header = header_with(path, *_PLACES)
    bands = {c: float(m[1].replace(",", ".")) for c in header if (m := _WAVELENGTH.fullmatch(c))}
    bands = dict(sorted(bands.items(), key=lambda band: band[1]))
    has_patches = "patch" in map(str.lower, header)
    rows = read_table(path, _PLACES[has_patches], [*_PLACES[not has_patches], *_OTHERS, *bands])
    require_at_most(len(rows), MAX_SPOTS, "spots", path)
    if not rows:
        raise InputError(f"{path} has a header and no spots")
    spectral = [row for row in rows if any(map(row.text, bands))]
    colours = dict(zip(map(id, spectral), _of_spectra(path, spectral, bands), strict=True))
    return [
        Spot(
            row.text("name") or f"{row.text('patch') or number}",
            row.where,
            colours[id(row)] if id(row) in colours else _of_lab(row),
            row.text("result"),
            *_place(row),
        )
        for number, row in enumerate(rows, 1)
    ]


def _of_spectra(path: Path | str, rows: list[Row], bands: dict[str, float]) -> Array:
    if not rows:
        return np.zeros((0, 3))
    values = np.array([[row.number(column) for column in bands] for row in rows])
    if (in_percent := values.max(axis=1) > _MOST_FRACTION).any():
        if (values[~in_percent].max(axis=1, initial=0) < 1.2).any():  # blacker than any paint
            raise InputError(f"{path} mixes fractions and percentages: use one of them")
        values /= 100
    if values.max() > _MOST_FRACTION or values.min() < -0.05:
        raise InputError(f"{path} holds values that are no reflectance, from 0 to 1 or in percent")
    if len(wavelength_nm := np.unique([*bands.values()])) < len(bands):
        raise InputError(f"{path} has two columns for one wavelength")
    with naming(path):
        return np.asarray(values @ rgb_weights(wavelength_nm))


def _of_lab(row: Row) -> Array:
    if not all(map(row.text, "Lab")):
        raise InputError(f"{row.where} needs L, a and b, or a value under each wavelength in nm")
    colour = np.array([*map(row.number, "Lab")])
    if not (0 <= colour[0] <= 105 and np.abs(colour[1:]).max() < 150):
        raise InputError(f"{row.where} is no CIELAB colour: L runs from 0 to 100")
    stated = re.sub(r"\s*/\s*2\W*$", "", row.text("illuminant").upper()) or "D65"
    return rgb_from_lab(colour, WHITES[one_of(WHITES, stated, f"{row.where}: illuminant")])


def _place(row: Row) -> tuple[int | None, tuple[float, float, float]]:
    if row.text("patch"):
        if row.number("patch") not in range(1, 25):
            raise InputError(f"{row.where}: patch counts from 1, dark skin, to 24, black")
        return int(row.number("patch")) - 1, (0, 0, 0)
    radius_px = row.number("radius") if row.text("radius") else USUAL_RADIUS_PX
    return None, (row.number("x"), row.number("y"), radius_px)
