"""Rows of figures as text, JSON, CSV, Markdown or LaTeX. Names stay text in each."""

import csv
import json
import re
from collections.abc import Callable, Mapping, Sequence
from io import StringIO
from typing import Any

from tabulate import tabulate

from hsi_lidar_albedo.evaluation.metrics import METRICS

Rows = Sequence[Mapping[str, Any]]

PLUS_MINUS = "\N{PLUS-MINUS SIGN}"
LATEX_LETTERS = {
    **{letter: f"\\{letter}" for letter in "&%$#_{}"},
    **{letter: f"{{{letter}}}" for letter in "[]*"},  # or a line's end would take them as options
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    PLUS_MINUS: r"$\pm$",
}
_LATEX = str.maketrans(LATEX_LETTERS)  # tabulate's own escapes leave out half of these
STYLES: dict[str, tuple[Callable[[str], str], str]] = {
    "text": (str, "plain"),
    "markdown": (lambda cell: re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", cell), "pipe"),
    "latex": (lambda cell: re.sub("-(?=-)", "-{}", cell.translate(_LATEX)), "latex_raw"),
}


def format_table(rows: Rows, form: str = "text", columns: Sequence[str] = ()) -> str:
    """JSON and CSV keep every column and digit. The others show `columns`, or else all, rounded,
    with any `<column>_ci95` beside its mean.
    """
    if form == "json":
        return json.dumps(list(rows), indent=2, allow_nan=False) + "\n"
    if form == "csv":
        return _csv(rows)
    header, cells = display_cells(rows, columns)
    escape, style = STYLES[form]
    words = [any(isinstance(r.get(c), str | list) for r in rows) for c in _shown(rows, columns)]
    header, *cells = ([*map(escape, line)] for line in [header, *cells])
    aligned = ["left" if is_text else "right" for is_text in words]
    return tabulate(cells, header, style, disable_numparse=True, colalign=aligned) + "\n"


def display_cells(rows: Rows, columns: Sequence[str] = ()) -> tuple[list[str], list[list[str]]]:
    """The header and the cells, as a person reads them."""
    shown = _shown(rows, columns)
    return [*map(_title, shown)], [[_cell(row, column) for column in shown] for row in rows]


def printable(text: str) -> str:
    """Control characters in a name would move a terminal's cursor, or break a row."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def _title(column: str) -> str:
    words = column.replace("_percent", " (%)").replace("_", " ").capitalize()
    return METRICS[column].title if column in METRICS else words


def _all_columns(rows: Rows) -> list[str]:
    return list(dict.fromkeys(column for row in rows for column in row))


def _shown(rows: Rows, columns: Sequence[str]) -> list[str]:
    present = [column for column in _all_columns(rows) if not column.endswith("_ci95")]
    return [column for column in columns or present if column in present]


def _cell(row: Mapping[str, Any], column: str) -> str:
    value = row.get(column)
    if not isinstance(value, float):
        return "-" if value is None else printable(_joined(value))
    decimals = METRICS[column].decimals if column in METRICS else 1 if "percent" in column else 3
    interval = row.get(f"{column}_ci95")
    spread = "" if interval is None else f" {PLUS_MINUS} {interval:.{decimals}f}"
    return f"{value:.{decimals}f}{spread}"


def _joined(value: object) -> str:
    return "; ".join(value) if isinstance(value, list) else str(value)


def _csv(rows: Rows) -> str:
    text = StringIO()
    writer = csv.DictWriter(text, _all_columns(rows), lineterminator="\n")
    writer.writeheader()
    writer.writerows({column: _csv_cell(value) for column, value in row.items()} for row in rows)
    return text.getvalue()


def _csv_cell(value: object) -> object:
    """An apostrophe keeps a spreadsheet from running a name as a formula."""
    if not isinstance(value, str | list):
        return value
    return re.sub(r"^(?=\s*[=+\-@])", "'", printable(_joined(value)))
