"""CSV as spreadsheets save it: any common separator, title rows, blank rows, decimal commas."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from io import StringIO
from pathlib import Path

import numpy as np

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.text.plain import read_text
from hsi_lidar_albedo.validation import number

MAX_TABLE_BYTES = 2**25
SPECTRUM_SUFFIXES = (".csv", ".tsv", ".txt")
WAVELENGTH_LIMITS_NM = (100, 30000)
SEPARATORS = "\t;|, "  # where two are as common, the comma is a decimal mark
_NUMBER_LIKE = re.compile(r"[-+\u2212]?[.,]?\d[\d.,\s]*([eE][-+]?\d+)?\s?%?")
_GROUPED_THOUSANDS = re.compile(r"[-+]?\d{1,3}([.,\s])\d{3}(\1\d{3})*(?!\1)[.,]\d+")  # 1.250,25


@dataclass(frozen=True)
class Row:
    where: str  # the file and line, for messages
    cells: dict[str, str]  # by the column names that were asked for
    comma_is_decimal: bool

    def text(self, column: str) -> str:
        return self.cells[column]

    def number(self, column: str) -> float:
        return _number(self.cells[column], f"{self.where}: {column}", self.comma_is_decimal)


def read_table(path: Path | str, columns: Sequence[str], optional: Sequence[str] = ()) -> list[Row]:
    """The rows below the header that names `columns`, in any order and case."""
    lines = _lines(Path(path))
    wanted = {_bare(name): name for name in (*columns, *optional)}
    is_header = [{_bare(cell) for cell in cells} >= set(map(_bare, columns)) for _, cells in lines]
    if not any(is_header):
        raise InputError(f"{path} has no header row with the columns {', '.join(columns)}")
    header = [wanted.get(_bare(cell)) for cell in lines[is_header.index(True)][1]]
    if twice := [name for name in wanted.values() if header.count(name) > 1]:
        raise InputError(f"{path} has two columns named {twice[0]}")
    body = [
        lines[index] for index in range(is_header.index(True), len(lines)) if not is_header[index]
    ]
    for where, cells in body:
        if len(cells) > len(header):
            raise InputError(f"{where} has {len(cells)} cells under {len(header)} columns")
    decimal_comma = _has_decimal_commas(body)
    blank = dict.fromkeys(wanted.values(), "")
    return [
        Row(where, blank | {k: v for k, v in zip(header, cells, strict=False) if k}, decimal_comma)
        for where, cells in body
    ]


def header_with(path: Path | str, *choices: Sequence[str]) -> list[str]:
    """The cells of the first row that names all the columns of one of `choices`."""
    for _, cells in _lines(Path(path)):
        if any({*map(_bare, cells)} >= {*map(_bare, columns)} for columns in choices):
            return cells
    listed = ", or ".join(map(" and ".join, choices))
    raise InputError(f"{path} has no header row with the columns {listed}")


def read_spectrum(path: Path | str) -> tuple[Array, Array]:
    """Ascending wavelengths in nanometres and their values, from a table of two columns."""
    lines = _lines(Path(path))
    numeric = [i for i, (_, cells) in enumerate(lines) if _starts_with_number(cells)]
    if len(numeric) < 2:
        raise InputError(f"{path} holds no spectrum: it needs rows of wavelength and value")
    body = lines[numeric[0] : numeric[-1] + 1]
    header = lines[numeric[0] - 1][1] if numeric[0] else []
    body = [(where, cells) for where, cells in body if cells != header]
    used = _spectrum_columns(path, header, body)
    decimal_comma = _has_decimal_commas(body)
    table = np.array(
        [
            [_number((*cells, *[""] * i, "")[i], f"{where}: a cell", decimal_comma) for i in used]
            for where, cells in body
        ]
    )
    table = np.unique(table, axis=0)
    if (repeated := table[1:, 0][np.diff(table[:, 0]) == 0]).size:
        raise InputError(f"{path} gives two different values at {repeated[0]:g}")
    return in_nanometres(table[:, 0], f"{path}, first column"), table[:, 1]


def in_nanometres(wavelength: Array, where: str) -> Array:
    """Wavelengths that were given in either nanometres or micrometres."""
    low, high = WAVELENGTH_LIMITS_NM
    scaled = (wavelength * 1e3).round(6) if wavelength.max() < low else wavelength
    if scaled.min() < low or scaled.max() > high:
        raise InputError(
            f"{where}: {wavelength.min():g} to {wavelength.max():g} are not wavelengths in "
            "nanometres or micrometres"
        )
    return scaled


def _spectrum_columns(
    path: Path | str, header: list[str], body: list[tuple[str, list[str]]]
) -> list[int]:
    """The wavelength's column and the value's. A column that numbers the rows is neither."""
    used = sorted(
        {i for _, cells in body for i, c in enumerate(cells) if _NUMBER_LIKE.fullmatch(c)}
    )
    first = [cells[used[0]] if used[0] < len(cells) else "" for _, cells in body]
    if len(used) == 3 and any(first == [str(n + i) for i in range(len(body))] for n in (0, 1)):
        used = used[1:]
    if len(used) != 2:
        raise InputError(
            f"{path} has {len(used)} columns of numbers: keep two, the wavelength and the value"
        )
    named = [i < len(header) and bool(re.match(r"wave|lambda|nm", header[i].lower())) for i in used]
    return used[::-1] if named == [False, True] else used


def _lines(path: Path) -> list[tuple[str, list[str]]]:
    """Each line that holds something, as its place and its trimmed cells."""
    text = read_text(path, MAX_TABLE_BYTES)
    sample = [line.strip() for line in text[: 2**16].split("\n")]
    lines_with = {mark: sum(mark in line for line in sample) for mark in SEPARATORS}
    separator = next(m for m in SEPARATORS if lines_with[m] >= 0.6 * max(lines_with.values()))
    reader = csv.reader(StringIO(text), delimiter=separator, skipinitialspace=True)
    lines = []
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            while cells and not cells[-1]:
                cells.pop()
            if cells and not cells[0].startswith("# ") and cells[0] != "#":
                lines.append((f"{path}, line {reader.line_num}", cells))
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from None
    return lines


def _starts_with_number(cells: list[str]) -> bool:
    return bool(_NUMBER_LIKE.fullmatch(next(cell for cell in cells if cell)))


def _has_decimal_commas(lines: list[tuple[str, list[str]]]) -> bool:
    """Whether some number has a comma that cannot be a thousands mark."""
    decimal = re.compile(r"(?![-+]?[1-9]\d{0,2},\d{3}$)[-+]?\d*,\d+([eE][-+]?\d+)?\s?%?")
    return any(decimal.fullmatch(cell) for _, cells in lines for cell in cells)


def _number(cell: str, where: str, comma_is_decimal: bool) -> float:
    if cell.endswith("%"):
        return _number(cell[:-1].strip(), where, comma_is_decimal) / 100
    if grouped := _GROUPED_THOUSANDS.fullmatch(cell):
        return number(cell.replace(grouped[1], "").replace(",", "."), where)
    if comma_is_decimal and "." in cell:
        raise InputError(f"{where} is {cell!r} among decimal commas: save without thousands marks")
    if not comma_is_decimal and "," in cell and _NUMBER_LIKE.fullmatch(cell):
        raise InputError(f"{where} is {cell!r}, which is ambiguous: save without thousands marks")
    return number(cell.replace(",", ".") if comma_is_decimal else cell, where)


def _bare(name: str) -> str:
    return re.sub(r"[\s_#*-]", "", name).lower()
