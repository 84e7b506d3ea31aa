"""Pairwise lightness judgements: Intrinsic Images in the Wild's JSON, and NTT-IID's CSV."""

import json
from collections.abc import Collection
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.evaluation.whdr import Judgements, pixel_centres
from hsi_lidar_albedo.formats.predictions import IMAGE_SUFFIXES
from hsi_lidar_albedo.formats.text.plain import read_text
from hsi_lidar_albedo.formats.text.tables import MAX_TABLE_BYTES, Row, read_table
from hsi_lidar_albedo.validation import number, validated

JUDGEMENT_SUFFIXES = (".json", ".csv")
IIW_LABELS, NTT_LABELS = ("E", "1", "2"), ("E", "A", "B")
NTT_POINT = ("Ax", "Ay", "Bx", "By")

Pair = tuple[Any, int, float]  # the two points, which is darker, and the weight


def read_judgements(
    path: Path | str, shape: tuple[int, ...], names: Collection[str] = ()
) -> Judgements:
    """A CSV's pixels are those of an image of `shape`. Its rows are those whose FileName is one of
    `names` or, where none is given, all of them, which must then be of one image.
    """
    path = Path(path)
    pairs = _iiw_pairs(path) if path.suffix.lower() == ".json" else _ntt_pairs(path, shape, names)
    weighted = [pair for pair in pairs if pair[2] > 0]
    if not weighted:
        raise InputError(f"{path} holds no judgement with a weight above 0")
    return Judgements(*(np.array(column) for column in zip(*weighted, strict=True)))


def pictures_judged(path: Path) -> list[str]:
    """The names in a CSV's FileName column, less folder and suffix. An IIW file has none."""
    return [] if path.suffix.lower() == ".json" else list(_ntt_rows(path, path.stat().st_mtime_ns))


def iiw_text(judgements: Judgements) -> str:
    points, ids = np.unique(judgements.points.reshape(-1, 2), axis=0, return_inverse=True)
    pairs = zip(
        ids.reshape(-1, 2).tolist(), judgements.darker, judgements.weight.tolist(), strict=True
    )
    document = {
        "intrinsic_points": [
            {"id": index, "x": x, "y": y, "opaque": True}
            for index, (x, y) in enumerate(points.tolist())
        ],
        "intrinsic_comparisons": [
            {
                "id": index,
                "point1": first,
                "point2": second,
                "darker": IIW_LABELS[darker],
                "darker_score": weight,
            }
            for index, ((first, second), darker, weight) in enumerate(pairs)
        ],
    }
    return json.dumps(document, indent=1) + "\n"


def _iiw_pairs(path: Path) -> list[Pair]:
    """Like the data set's own script, it skips what is unjudged or not opaque."""
    try:
        document = json.loads(read_text(path, MAX_TABLE_BYTES))
        points = {str(point["id"]): point for point in document["intrinsic_points"]}
        if len(points) != len(document["intrinsic_points"]):
            raise InputError(f"{path} has two points with one id")
        pairs = []
        for index, pair in enumerate(document["intrinsic_comparisons"], 1):
            where = f"{path}, comparison {index}"
            ends = [points[str(pair[end])] for end in ("point1", "point2")]
            judged = pair["darker"] is not None and pair["darker_score"] is not None
            opaque = (validated(bool, end["opaque"] or False, f"{where}: opaque") for end in ends)
            if judged and all(opaque):
                xy = [[_within(end[axis], 1, f"{where}: {axis}") for axis in "xy"] for end in ends]
                darker = _label(pair["darker"], IIW_LABELS, where)
                pairs.append((xy, darker, number(pair["darker_score"], f"{where}: darker_score")))
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not JSON: {error}") from None
    except KeyError as error:
        raise InputError(f"{path} is not in IIW's format: it has no key or point {error}") from None
    except TypeError:
        raise InputError(f"{path} is not in IIW's format: it needs lists of objects") from None
    return pairs


def _ntt_pairs(path: Path, shape: tuple[int, ...], names: Collection[str]) -> list[Pair]:
    pictures = _ntt_rows(path, path.stat().st_mtime_ns)
    found = [picture for picture in pictures if picture in names or not names]
    if len(found) != 1:
        raise InputError(
            f"{path} must judge one picture named {' or '.join(names) or 'as the result is'}; its "
            f"FileName column begins with: {', '.join([*pictures][:5]) or 'nothing'}"
        )
    pairs = []
    for row in pictures[found[0]]:
        pixel_xy = [
            _within(row.number(column), side - 1, f"{row.where}: {column}")
            for column, side in zip(NTT_POINT, shape[1::-1] * 2, strict=True)
        ]
        points = pixel_centres(np.floor(pixel_xy).reshape(2, 2), shape)
        darker = _label(row.text("darker"), NTT_LABELS, row.where)
        pairs.append((points, darker, row.number("weight")))
    return pairs


@lru_cache(maxsize=1)  # one file often serves hundreds of scenes
def _ntt_rows(path: Path, _changed_ns: int) -> dict[str, list[Row]]:
    pictures: dict[str, list[Row]] = {}
    for row in read_table(path, ("FileName", *NTT_POINT, "darker", "weight")):
        file = PureWindowsPath(row.text("FileName"))  # takes either kind of slash
        if not file.name:
            raise InputError(f"{row.where} has no FileName")
        name = file.stem if file.suffix.lower() in IMAGE_SUFFIXES else file.name
        pictures.setdefault(name, []).append(row)
    return pictures


def _label(value: object, labels: tuple[str, ...], where: str) -> int:
    label = str(value).strip().upper()
    if label not in labels:
        raise InputError(f"{where}: darker must be one of {', '.join(labels)}, not {value!r}")
    return labels.index(label)


def _within(value: object, most: float, where: str) -> float:
    parsed = number(value, where)
    if not 0 <= parsed <= most:
        raise InputError(f"{where} is {parsed:g}, outside the image, which runs from 0 to {most}")
    return parsed
