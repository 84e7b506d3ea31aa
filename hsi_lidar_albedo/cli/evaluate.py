"""`hsi-albedo evaluate`."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.evaluation.metrics import (
    ENCODINGS,
    METRICS,
    PAPER_METRICS,
    REFERENCES,
    REGIONS,
    TABLE_FORMATS,
)

if TYPE_CHECKING:
    from hsi_lidar_albedo.workflow.evaluate.batch import Evaluation


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("result", type=Path, help="A result, or a folder of results.")
    parser.add_argument(
        "predictions",
        nargs="+",
        metavar="PREDICTION",
        help="A method's albedo: a file, a folder of SCENE.* files, or a path with {scene} in it. "
        "NAME=PATH names the method.",
    )
    parser.add_argument(
        "--encoding",
        action="append",
        default=[],
        help=f"{', '.join(ENCODINGS)}; needed for every file but EXR. "
        "NAME=ENCODING sets one method's.",
    )
    _add_truth_options(parser.add_argument_group("what to score against"))
    _add_output_options(parser.add_argument_group("output"))


def _add_truth_options(group: Any) -> None:
    group.add_argument(
        "--against",
        nargs="+",
        action="extend",
        choices=REFERENCES,
        help="The dense albedo (default), the pixels that the LiDAR measured, or the published "
        "colours of a ColorChecker in the scene.",
    )
    group.add_argument(
        "--region",
        nargs="+",
        action="extend",
        choices=REGIONS,
        help="Default: mask where --mask is given, and otherwise image.",
    )
    group.add_argument(
        "--mask", help="An image that is white where to score, or one for each scene."
    )
    group.add_argument("--judgements", help="Add WHDR, from IIW's JSON or NTT-IID's CSV.")
    group.add_argument("--chart", default="", help="'auto', or corners as 'x,y;x,y;x,y;x,y'.")
    group.add_argument("--chart-edition", default="", help="after-2014 or before-2014.")


def _add_output_options(group: Any) -> None:
    group.add_argument("--format", choices=TABLE_FORMATS, default="text")
    group.add_argument(
        "--json", dest="format", action="store_const", const="json", help="As --format json."
    )
    group.add_argument(
        "--metrics",
        nargs="+",
        choices=("all", *METRICS),
        default=(*PAPER_METRICS, "whdr"),
        metavar="METRIC",
        help=f"Columns of text, Markdown and LaTeX: all, or any of {', '.join(METRICS)}.",
    )
    group.add_argument("--per-scene", action="store_true", help="A row for each scene, not means.")
    group.add_argument("--report", type=Path, metavar="HTML", help="Also write an offline page.")
    group.add_argument("--replace", action="store_true", help="Replace an existing page.")


def run(arguments: argparse.Namespace) -> None:
    from hsi_lidar_albedo.evaluation.ranking import COMPARABLE, caveats, grouped, summary
    from hsi_lidar_albedo.formats.atomic import whole_file
    from hsi_lidar_albedo.progress import track
    from hsi_lidar_albedo.report.tables import format_table, printable

    evaluation = _evaluation(arguments)
    if arguments.report:
        _require_report_place(arguments, evaluation)
    scene_rows = evaluation.rows(track)
    if not scene_rows:
        raise InputError(f"{arguments.result} has no trusted pixel in the region to score")
    rows = summary(scene_rows)
    metrics = METRICS if "all" in arguments.metrics else arguments.metrics
    columns = ["scene", "prediction", *COMPARABLE, "rank", "scale", *metrics]
    columns += ["scenes"] if len(evaluation.scenes) > 1 else []
    print(
        format_table(scene_rows if arguments.per_scene else rows, arguments.format, columns), end=""
    )

    scored = grouped(rows, ("against", "region"))
    notes = caveats(rows) + [
        f"{against} truth, {region}: there is no trusted pixel to score."
        for against in evaluation.references
        for region in evaluation.regions
        if (against, region) not in scored
    ]
    beside_table = sys.stdout if arguments.format == "text" else sys.stderr
    print("", *map(printable, notes), sep="\n", file=beside_table)
    if arguments.report:
        from hsi_lidar_albedo.report.evaluation_page import evaluation_page

        with whole_file(arguments.report, arguments.replace) as draft:
            draft.write_text(evaluation_page(evaluation, scene_rows), "utf-8")
        print(f"Report: {arguments.report}", file=beside_table)


def _evaluation(arguments: argparse.Namespace) -> "Evaluation":
    from hsi_lidar_albedo.formats.judgements import JUDGEMENT_SUFFIXES
    from hsi_lidar_albedo.formats.predictions import IMAGE_SUFFIXES
    from hsi_lidar_albedo.workflow.evaluate.batch import Evaluation
    from hsi_lidar_albedo.workflow.evaluate.methods import find_methods
    from hsi_lidar_albedo.workflow.scenes import files_by_scene, find_scenes

    scenes = find_scenes(arguments.result)

    def by_scene(source: str | None, suffixes: tuple[str, ...]) -> dict[str, Path]:
        files = files_by_scene(source, scenes, suffixes) if source else []
        return {scene.name: file for scene, file in zip(scenes, files, strict=False)}

    regions = arguments.region or ["mask" if arguments.mask else "image"]
    if ("mask" in regions) != bool(arguments.mask):
        raise InputError("--mask and --region mask go together")
    judgements = by_scene(arguments.judgements, JUDGEMENT_SUFFIXES)
    if (
        len(scenes) > 1
        and Path(arguments.judgements or "").suffix.lower() == ".json"
        and len({*judgements.values()}) == 1
    ):
        raise InputError("an IIW file judges one scene: give a folder of SCENE.json files")
    return Evaluation(
        scenes,
        find_methods(arguments.predictions, scenes, arguments.encoding),
        list(dict.fromkeys(arguments.against or ["dense"])),
        list(dict.fromkeys(regions)),
        by_scene(arguments.mask, IMAGE_SUFFIXES),
        judgements,
        arguments.chart,
        arguments.chart_edition,
    )


def _require_report_place(arguments: argparse.Namespace, evaluation: "Evaluation") -> None:
    from hsi_lidar_albedo.formats.atomic import require_free
    from hsi_lidar_albedo.workflow.scenes import require_apart_from_scenes

    others = [*evaluation.masks.values(), *evaluation.judgements.values()]
    others += [file for method in evaluation.methods for file in method.files.values()]
    require_apart_from_scenes(arguments.report, evaluation.scenes, others)
    require_free(arguments.report, arguments.replace)
