"""`hsi-albedo judge`."""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING

from hsi_lidar_albedo.errors import InputError

if TYPE_CHECKING:
    from hsi_lidar_albedo.workflow.scenes import Scene

MAX_POINTS = 20_000
VERDICTS = ("equal", "first darker", "second darker")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("result", type=Path, help="A result.")
    task = parser.add_mutually_exclusive_group(required=True)
    task.add_argument("--out", type=Path, help="Write objective judgements, as IIW's JSON.")
    task.add_argument(
        "--check",
        type=Path,
        metavar="FILE",
        help="Check judgements in IIW's JSON or NTT-IID's CSV.",
    )
    parser.add_argument(
        "--points", type=int, default=200, help="Points to place, for about three pairs each."
    )
    parser.add_argument("--seed", type=int, default=0, help="Another seed places other points.")
    parser.add_argument("--json", action="store_true", help="Print the check as JSON.")
    parser.add_argument("--replace", action="store_true", help="Replace an existing file.")


def run(arguments: argparse.Namespace) -> None:
    from hsi_lidar_albedo.workflow.scenes import Scene

    scene = Scene(arguments.result.resolve().name, arguments.result)
    (_write if arguments.out else _check)(scene, arguments)


def _write(scene: "Scene", arguments: argparse.Namespace) -> None:
    from hsi_lidar_albedo.evaluation.judging import objective_judgements
    from hsi_lidar_albedo.formats.atomic import whole_file
    from hsi_lidar_albedo.formats.judgements import iiw_text
    from hsi_lidar_albedo.formats.result_folder import read_result
    from hsi_lidar_albedo.workflow.scenes import require_apart_from_scenes

    if not 4 <= arguments.points <= MAX_POINTS or arguments.seed < 0:
        raise InputError(f"--points must be from 4 to {MAX_POINTS}, and --seed at least 0")
    if arguments.out.suffix.lower() != ".json":
        raise InputError(f"judgements are written as JSON, so {arguments.out} must end in .json")
    require_apart_from_scenes(arguments.out, [scene])
    judgements = objective_judgements(read_result(scene.folder), arguments.points, arguments.seed)
    with whole_file(arguments.out, arguments.replace) as draft:
        draft.write_text(iiw_text(judgements), "utf-8")
    print(f"{len(judgements.darker)} judgements: {arguments.out}")


def _check(scene: "Scene", arguments: argparse.Namespace) -> None:
    from hsi_lidar_albedo.evaluation.judging import check_judgements
    from hsi_lidar_albedo.formats.result_folder import read_result
    from hsi_lidar_albedo.report.tables import format_table
    from hsi_lidar_albedo.workflow.evaluate.batch import scene_judgements

    result = read_result(scene.folder)
    judgements = scene_judgements(arguments.check, scene, result)
    check = check_judgements(result, judgements)
    checked, pixel_xy = check.measured >= 0, judgements.pixel_xy(result.albedo.shape)
    if not checked.any():
        raise InputError(f"every pair in {arguments.check} has a point on an untrusted pixel")
    pairs = [
        dict(zip(("x1", "y1", "x2", "y2"), pixel_xy[index].ravel().tolist(), strict=True))
        | {
            "judged": VERDICTS[judgements.darker[index]],
            "measured": VERDICTS[check.measured[index]],
            "ratio": float(check.ratio[index]),
            "beyond_uncertainty": bool(check.beyond_uncertainty[index]),
        }
        for index in check.disagrees.nonzero()[0]
    ]
    weight = judgements.weight
    figures = {
        "checked": int(checked.sum()),
        "disagreements": len(pairs),
        "beyond_uncertainty": int(check.beyond_uncertainty.sum()),
        "weighted_percent": float(100 * weight[check.disagrees].sum() / weight[checked].sum()),
        "untrusted": int((~checked).sum()),
    }
    if arguments.json:
        print(json.dumps({**figures, "pairs": pairs}, indent=2))
        return
    print(
        format_table(pairs) if pairs else "",
        "{disagreements} of {checked} judgements disagree with the measurement "
        "({weighted_percent:.1f} % by weight), {beyond_uncertainty} of them by more than its "
        "uncertainty. {untrusted} with an untrusted point were left out.".format(**figures),
        sep="",
    )
