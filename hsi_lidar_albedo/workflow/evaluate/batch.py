"""Scoring methods on scenes. Each thread holds one scene and one prediction at a time."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from hsi_lidar_albedo.errors import InputError, naming
from hsi_lidar_albedo.evaluation.decoding import fit_size
from hsi_lidar_albedo.evaluation.lightings import Scored, over_lightings
from hsi_lidar_albedo.evaluation.metrics import ALIGNMENTS, METRICS, TABLE_FORMATS, USUAL_METRICS
from hsi_lidar_albedo.evaluation.ranking import COMPARABLE, Row, caveats, summary
from hsi_lidar_albedo.evaluation.whdr import whdr
from hsi_lidar_albedo.formats.atomic import require_free, whole_file
from hsi_lidar_albedo.formats.judgements import JUDGEMENT_SUFFIXES
from hsi_lidar_albedo.formats.predictions import IMAGE_SUFFIXES
from hsi_lidar_albedo.formats.result_folder import read_result
from hsi_lidar_albedo.method.result import each_capture
from hsi_lidar_albedo.progress import track
from hsi_lidar_albedo.report.evaluation_page import Pictured, evaluation_page
from hsi_lidar_albedo.report.tables import format_table, printable
from hsi_lidar_albedo.threads import thread_count
from hsi_lidar_albedo.validation import listed, one_of
from hsi_lidar_albedo.workflow.evaluate.methods import Method, find_methods
from hsi_lidar_albedo.workflow.evaluate.scoring import Scoring, scene_judgements
from hsi_lidar_albedo.workflow.scenes import (
    Scene,
    files_by_scene,
    find_scenes,
    later_pictures,
    require_apart_from_scenes,
)

MAX_PICTURED = 10  # predictions on a page; each adds about 4 MB


@dataclass(frozen=True)
class Evaluation:
    rows: list[Row]  # means over the scenes, for each method, truth, region and alignment
    scene_rows: list[Row]  # the same for each scene
    notes: list[str]  # what to know before quoting them

    def table(
        self, form: str = "text", metrics: Sequence[str] = USUAL_METRICS, per_scene: bool = False
    ) -> str:
        """As 'text', 'markdown' or 'latex' with these metrics, or as 'json' or 'csv' with all."""
        chosen = [one_of(("all", *METRICS), name, "a metric") for name in listed(metrics)]
        columns = ["scene", "prediction", *COMPARABLE, "rank", "scale"]
        columns += METRICS if "all" in chosen else chosen
        columns += ["scenes"] if len({row["scene"] for row in self.scene_rows}) > 1 else []
        rows = self.scene_rows if per_scene else self.rows
        return format_table(rows, one_of(TABLE_FORMATS, form, "the format"), columns)

    def __repr__(self) -> str:
        return "\n".join([self.table(), *map(printable, self.notes)])


def evaluate(
    results: Path | str,
    predictions: Any,
    *,
    encoding: Any = (),
    against: str | Sequence[str] = "dense",
    region: str | Sequence[str] = (),
    mask: Path | str | None = None,
    judgements: Path | str | None = None,
    chart: str = "",
    chart_edition: str = "",
    report: Path | str | None = None,
    replace: bool = False,
) -> Evaluation:
    """Score and rank methods on a set of results, as `hsi-albedo evaluate` does.

    Parameters
    ----------
    results
        A result's folder, or a folder of them. Each scene is named after its folder.
    predictions
        One path, several, or a dict of them by method. Each is a file, a folder of SCENE.* files,
        or a path with {scene} in it.
    encoding
        'linear', 'srgb', 'gamma2.2' or 'log', or a dict of them by method. EXR needs none.
    against, region, mask, judgements, chart, chart_edition
        As for `score`, but several truths and regions may be given, and a file for each scene.
    report, replace
        An HTML page to write, and whether it may replace a file.

    Returns
    -------
    `rows` and `scene_rows` are lists of dicts, as `pandas.DataFrame` takes them. Means have the
    half width of their 95 % interval as `*_ci95`. `table()` formats them, and `notes` has caveats.

    Raises
    ------
    InputError
        If a method lacks a scene or an encoding, or there is no trusted pixel to score.

    Examples
    --------
    >>> methods = {"nothing": "results/{scene}/image.exr", "exact": "results/{scene}/albedo.exr"}
    >>> {row["prediction"]: row["rank"] for row in evaluate("results", methods).rows}
    {'nothing': 2, 'exact': 1}
    """
    scenes = find_scenes(Path(results))
    scoring = Scoring(against, region, bool(mask), chart, chart_edition)
    masks = files_by_scene(mask, scenes, IMAGE_SUFFIXES) if mask else {}
    judged = files_by_scene(judgements, scenes, JUDGEMENT_SUFFIXES) if judgements else {}
    if len({*judged.values()}) < len(judged) and str(judgements).lower().endswith(".json"):
        raise InputError("an IIW file judges one scene: give a folder of SCENE.json files")
    later = later_pictures(scenes)
    methods = find_methods(predictions, scenes, encoding, later)
    if report:
        given = masks, judged, *(method.files for method in methods)
        require_apart_from_scenes(report, scenes, [f for files in given for f in files.values()])
        require_free(report, replace)
    pool = ThreadPoolExecutor(thread_count())
    try:
        with threadpool_limits(1):
            done = pool.map(partial(_scene_rows, scoring, methods, masks, judged), scenes)
            scene_rows = [row for rows in track(done, "scenes", len(scenes)) for row in rows]
    finally:
        pool.shutdown(cancel_futures=True)
    if not scene_rows:
        raise InputError(f"{results} has no trusted pixel in the region to score")
    rows = summary(scene_rows)
    found = Evaluation(rows, scene_rows, caveats(rows, scoring.references, scoring.regions))
    if any(p.name not in method.files for p in later for method in methods):
        found.notes.append(
            "Only each scene's first capture is scored. Name the predictions for the others "
            "SCENE__2, SCENE__3 and so on, as `export` names their photographs."
        )
    if report:
        with whole_file(report, replace) as draft:
            draft.write_text(_page(found, scoring, scenes, methods), "utf-8")
    return found


def _scene_rows(
    scoring: Scoring,
    methods: list[Method],
    masks: Mapping[str, Path],
    judged: Mapping[str, Path],
    scene: Scene,
) -> list[Row]:
    result, name, rows = read_result(scene.folder), scene.name, []
    pictures = {scene.under(index).name: own for index, own in enumerate(each_capture(result))}
    with naming(scene.folder):
        targets = {
            picture: scoring.targets(own, masks.get(name))
            for picture, own in pictures.items()
            if picture == name or all(picture in method.files for method in methods)
        }
    judgements = judged and scene_judgements(judged[name], result, name, len(judged) == 1)
    for method in methods:
        scored: dict[tuple[str, ...], list[Scored]] = {}
        for picture, own_targets in targets.items():
            native = method.read(picture)
            details: Row = {"whdr": whdr(native, judgements)} if judgements else {}
            with naming(method.files[picture]):
                prediction = fit_size(native, result.albedo.shape)
                for target, alignment in product(own_targets, ALIGNMENTS):
                    scores = target.score(prediction, alignment) | details
                    own = Scored(scores, prediction, target.scorer.mask)
                    scored.setdefault((target.against, target.region, alignment), []).append(own)
        origin = {"encoding": method.encodings[name], "file": str(method.files[name])}
        rows += [
            {"scene": name, "prediction": method.name}
            | dict(zip(COMPARABLE, group, strict=True))
            | over_lightings(each)
            | origin
            for group, each in scored.items()
        ]
    return rows


def _page(found: Evaluation, scoring: Scoring, scenes: list[Scene], methods: list[Method]) -> str:
    rank = {row["prediction"]: row["rank"] for row in reversed(found.rows)}
    best = sorted(methods, key=lambda method: rank[method.name])[:MAX_PICTURED]
    first, notes = scenes[: MAX_PICTURED // len(best)], list(found.notes)
    if len(best) * len(first) < len(methods) * len(scenes):
        notes.append(f"Pictured: the best {len(best)} methods on the first {len(first)} scenes.")

    def pictured() -> Iterator[Pictured]:
        for scene in first:
            result, chart = scoring.with_chart(read_result(scene.folder))
            shown = {m.name: fit_size(m.read(scene.name), result.albedo.shape) for m in best}
            yield scene.name, result, chart, shown

    return evaluation_page(found.rows, found.scene_rows, notes, pictured())
