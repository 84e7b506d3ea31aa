"""Means over scenes, ranks by CIEDE2000, and which differences are too small to claim."""

from collections.abc import Iterable, Sequence
from itertools import pairwise, product
from typing import Any

import numpy as np

from hsi_lidar_albedo.evaluation.metrics import METRICS

Row = dict[str, Any]

COMPARABLE = ("against", "region", "alignment")  # methods are ranked where these agree
COUNTS = ("pixels", "untrusted_pixels", "missing_pixels")
INTERVAL = "_ci95"


def grouped(rows: Iterable[Row], keys: Sequence[str]) -> dict[tuple[str, ...], list[Row]]:
    groups: dict[tuple[str, ...], list[Row]] = {}
    for row in rows:
        groups.setdefault(tuple(row[key] for key in keys), []).append(row)
    return groups


def summary(scene_rows: list[Row]) -> list[Row]:
    """One row for each method, truth, region and alignment, with every scene counting alike.

    `tied_with` names the methods nearer than the truth's own error, and `not_separated_from` those
    whose difference over the scenes a paired t-test at 95 % cannot tell from 0.
    """
    scenes = grouped(scene_rows, ("prediction", *COMPARABLE))
    means = {key: _mean_row(rows) for key, rows in scenes.items()}
    for (name, *group), row in means.items():
        rivals = {
            key: other for key, other in means.items() if [*key[1:]] == group and key[0] != name
        }
        row["rank"] = 1 + sum(_merit(other) < _merit(row) for other in rivals.values())
        error = row.get("truth_error_ciede2000", 0)
        row["tied_with"] = [key[0] for key, other in rivals.items() if _gap(row, other) < error]
        if row["scenes"] > 1:
            own = scenes[name, *group]
            row["not_separated_from"] = [key[0] for key in rivals if not _differ(own, scenes[key])]
    groups = grouped(means.values(), ("against", "region"))
    return [row for rows in groups.values() for row in rows]


def caveats(rows: list[Row], references: Sequence[str], regions: Sequence[str]) -> list[str]:
    """What a reader of a summary must know before quoting it."""
    lines, groups = [], grouped(rows, ("against", "region"))
    for against, region in product(references, regions):
        if not (group := groups.get((against, region))):
            lines.append(f"{against} truth, {region}: there is no trusted pixel to score.")
            continue
        where, first = f"{against} truth, {region}", group[0]
        counts = first["pixels"], first["untrusted_pixels"]
        lines.append(f"{where}: {counts[0]} pixels scored, {counts[1]} untrusted ones left out.")
        if "truth_error_ciede2000" in first:
            errors = {row["alignment"]: row["truth_error_ciede2000"] for row in group}
            listed = " and ".join(f"{error:.2f} {way}" for way, error in errors.items())
            lines.append(f"{where}: the truth's own error, as CIEDE2000, is {listed}.")
        elif against != "chart":
            lines.append(f"{where}: the truth's own error is not known, so no ties are shown.")
        for (alignment,), aligned in grouped(group, ("alignment",)).items():
            for better, worse in pairwise(sorted(aligned, key=_merit)):
                lines += [f"{where}, {alignment}: {text}" for text in _doubts(better, worse)]
    for (name,), group in grouped(rows, ("prediction",)).items():
        if missing := max(row["missing_pixels"] for row in group):
            lines.append(
                f"{name} has no finite value on {missing} pixels. They count as the worst error, "
                "and it ranks below every method without gaps."
            )
    return lines


def half_interval(values: Sequence[float]) -> float:
    """Half the width of Student's 95 % confidence interval for the mean."""
    from scipy.special import stdtrit

    count = len(values)
    return float(stdtrit(count - 1, 0.975) * np.std(values, ddof=1) / np.sqrt(count))


def _mean_row(rows: list[Row]) -> Row:
    mean: Row = {key: rows[0][key] for key in ("prediction", *COMPARABLE)}
    for name in (*METRICS, "scale", "truth_error_ciede2000"):
        if values := [row[name] for row in rows if name in row]:
            mean[name] = float(np.mean(values))
            if name in METRICS and len(values) > 1:
                mean[name + INTERVAL] = half_interval(values)
    mean |= {name: sum(row[name] for row in rows) for name in COUNTS}
    return mean | {
        "scenes": len(rows),
        "encoding": ", ".join(sorted({r["encoding"] for r in rows})),
    }


def _merit(row: Row) -> tuple[bool, float]:
    return row["missing_pixels"] > 0, row["ciede2000"]


def _gap(row: Row, other: Row) -> float:
    return float(abs(row["ciede2000"] - other["ciede2000"]))


def _differ(rows: list[Row], others: list[Row]) -> bool:
    steps = [a["ciede2000"] - b["ciede2000"] for a, b in zip(rows, others, strict=True)]
    return bool(abs(np.mean(steps)) > half_interval(steps))


def _doubts(better: Row, worse: Row) -> Iterable[str]:
    pair = f"{better['prediction']} and {worse['prediction']} differ by {_gap(better, worse):.2f}"
    if worse["prediction"] in better["tied_with"]:
        error = better["truth_error_ciede2000"]
        yield f"{pair} CIEDE2000, which is less than the truth's own error of {error:.2f}."
    if worse["prediction"] in better.get("not_separated_from", ()):
        yield f"{pair} CIEDE2000, which {better['scenes']} scenes cannot tell from chance."
