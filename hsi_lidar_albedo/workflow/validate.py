"""Checking results against each other, and against a spectrometer."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

from hsi_lidar_albedo.chart.check import locate_chart, not_found, recorded_chart
from hsi_lidar_albedo.errors import InputError, require_at_most
from hsi_lidar_albedo.evaluation.metrics import TABLE_FORMATS
from hsi_lidar_albedo.formats.atomic import require_apart, require_only_own, whole_folder
from hsi_lidar_albedo.formats.result_folder import read_result
from hsi_lidar_albedo.formats.spots_file import read_spots
from hsi_lidar_albedo.method.result import Result
from hsi_lidar_albedo.progress import track
from hsi_lidar_albedo.report.page import page
from hsi_lidar_albedo.report.tables import display_cells, format_table, printable
from hsi_lidar_albedo.validation import listed, one_of, suggestion
from hsi_lidar_albedo.verification.checks import Check, Kind, verdict
from hsi_lidar_albedo.verification.clouds import thinned
from hsi_lidar_albedo.verification.pairs import compare
from hsi_lidar_albedo.verification.spots import Spot, check_spots, without_bounce
from hsi_lidar_albedo.workflow.scenes import find_scenes

MAX_RESULTS = 12  # every two are compared
PAGE, TABLES = "report.html", {"table.csv": "csv", "table.tex": "latex", "table.md": "markdown"}
COLUMNS = ("check", "results", "compared", "ciede2000", "within_bound_percent", "lighter_percent",
           "cast", "angle_exponent", "found")  # fmt: skip


@dataclass(frozen=True)
class Validation:
    checks: list[Check]
    notes: list[str]  # what was left out

    @property
    def passed(self) -> bool:
        return not any(check.faults for check in self.checks)

    @property
    def verdict(self) -> list[str]:
        return verdict(self.checks)

    @property
    def limits(self) -> list[str]:
        kinds = dict.fromkeys(check.kind for check in self.checks)
        return [f"The check '{kind.title}' cannot reveal {kind.blind_to}." for kind in kinds]

    @property
    def rows(self) -> list[dict[str, Any]]:
        return [
            {"check": check.kind.title, "results": list(check.names), **check.figures}
            | {"found": [fault.title for fault in check.faults] or ["no fault"]}
            for check in self.checks
        ]

    def table(self, form: str = "text") -> str:
        """As 'text', 'markdown', 'latex', 'csv' or 'json'."""
        return format_table(self.rows, one_of(TABLE_FORMATS, form, "the format"), COLUMNS)

    def as_dict(self) -> dict[str, Any]:
        checks = [row | {"spots": c.spots} for row, c in zip(self.rows, self.checks, strict=True)]
        texts = {"verdict": self.verdict, "limits": self.limits, "notes": self.notes}
        return {"passed": self.passed, "checks": checks, **texts}

    def __repr__(self) -> str:
        return "\n".join([self.table(), *map(printable, self.notes + self.limits + self.verdict)])


def validate(
    results: Any,
    *,
    spots: Path | str | None = None,
    out: Path | str | None = None,
    replace: bool = False,
) -> Validation:
    """Measure the error of your own results, as `hsi-albedo validate` does.

    Parameters
    ----------
    results
        Result folders, or a folder of them. Every two that show the same surfaces are compared.
    spots
        A CSV of a spectrometer's readings, at pixels or on a ColorChecker's patches.
    out, replace
        A folder for a page and the table, and whether it may replace an earlier one.

    Returns
    -------
    `passed`, the `verdict` in sentences, `rows` and `table()` with a row for each check, and
    `limits`, which says what the checks cannot reveal.

    Raises
    ------
    InputError
        If there is nothing to check a result against.

    Examples
    --------
    >>> rows = ["x,y,L,a,b", *(f"{x},128,70,0,0" for x in range(20, 250, 40))]
    >>> with open("spots.csv", "w") as file:
    ...     print(*rows, sep="\\n", file=file)
    >>> validate("results/room", spots="spots.csv").rows[0]["check"]
    'spectrometer'
    """
    folders = [scene.folder for path in listed(results) for scene in find_scenes(Path(path))]
    require_at_most(len(folders), MAX_RESULTS, "results", "a validation")
    if len({folder.resolve() for folder in folders}) < len(folders):
        raise InputError("a result is given twice, and would agree with itself")
    readings = read_spots(spots) if spots else []
    if out:
        require_apart(out, [*folders, *listed(spots)])
        _require_place(Path(out), replace)
    short = [folder.resolve().name for folder in folders]
    names = short if len(set(short)) == len(short) else [*map(str, folders)]
    named = {name: read_result(folder) for name, folder in zip(names, folders, strict=True)}
    outcomes = [*_pairs(named)]
    pairs = (each for each in outcomes if isinstance(each, Check) and each.kind is Kind.LIGHTS)
    first_place = {names[0], *(pair.names[1] for pair in pairs if pair.names[0] == names[0])}
    outcomes += _spots(named, readings, first_place)
    checks, notes = without_bounce([each for each in outcomes if isinstance(each, Check)])
    notes = [each for each in outcomes if isinstance(each, str)] + notes
    found = Validation(checks, notes)
    if not found.checks:
        advice = "Give two results of one scene, or readings with --spots"
        raise InputError(" ".join(["there is nothing to check.", *notes[:3], advice]))
    if out:
        _write(found, named, Path(out), replace)
    return found


def _pairs(named: dict[str, Result]) -> Iterator[Check | str]:
    clouds, pairs = (
        {name: thinned(result) for name, result in named.items()},
        [*combinations(named, 2)],
    )
    for one, other in track(pairs, "pairs", len(pairs)):
        results = named[one], named[other]
        if shared := _captures(named[one]) & _captures(named[other]):
            yield f"{one} and {other} share {len(shared)} of their captures, and so their errors."
        check = compare((one, other), results, (clouds[one], clouds[other]))
        yield check or f"{one} and {other} have no trusted surface in common."


def _captures(result: Result) -> set[str]:
    kept = result.inputs.items()
    return {text for key, text in kept if key.startswith("capture") and key.endswith("_checksum")}


def _spots(
    named: dict[str, Result], spots: list[Spot], first_place: set[str]
) -> Iterator[Check | str]:
    """A patch is looked for in every result, and any other spot in those from the first's place."""
    for spot in spots:
        if spot.result and spot.result not in named:
            hint = suggestion(spot.result, named)
            raise InputError(f"{spot.where}: no result is named {spot.result!r}; {hint}")
    for name, result in named.items():
        shown = (s for s in spots if s.patch is not None or name in first_place or s.result)
        own = [spot for spot in shown if spot.result in ("", name)]
        wants_chart = any(spot.patch is not None for spot in own)
        chart = (recorded_chart(result) or locate_chart(result)) if wants_chart else None
        if wants_chart and not chart:
            yield f"In {name}, {not_found('auto')} to 'compute --chart'."
            own = [spot for spot in own if spot.patch is None]
        check, notes = check_spots(name, result, own, chart)
        yield from notes
        if check:
            yield check


def _require_place(out: Path, replace: bool) -> None:
    own = {PAGE, *TABLES} if all((out / name).exists() for name in TABLES) else set()
    require_only_own(out, (path.name for path in out.glob("*") if path.name not in own), replace)


def _write(found: Validation, named: dict[str, Result], out: Path, replace: bool) -> None:
    texts = {name: found.table(form) for name, form in TABLES.items()}
    texts[PAGE] = page(
        "validation.html", found=found, named=named, cells=display_cells, columns=COLUMNS
    )
    with whole_folder(out, replace) as draft:
        for name, text in texts.items():
            (draft / name).write_text(text, "utf-8")
