"""`hsi-albedo judge`."""

import json
from argparse import Namespace

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.evaluation.judging import check_judgements, objective_judgements
from hsi_lidar_albedo.formats.atomic import whole_file
from hsi_lidar_albedo.formats.judgements import iiw_text
from hsi_lidar_albedo.formats.result_folder import read_result
from hsi_lidar_albedo.report.tables import format_table
from hsi_lidar_albedo.workflow.evaluate.scoring import scene_judgements
from hsi_lidar_albedo.workflow.scenes import Scene, require_apart_from_scenes

MAX_POINTS = 20_000
VERDICTS = ("equal", "first darker", "second darker")


def run(arguments: Namespace) -> None:
    scene = Scene(arguments.result.resolve().name, arguments.result)
    (_write if arguments.out else _check)(scene, arguments)


def _write(scene: Scene, arguments: Namespace) -> None:
    if not 4 <= arguments.points <= MAX_POINTS or arguments.seed < 0:
        raise InputError(f"--points must be from 4 to {MAX_POINTS}, and --seed at least 0")
    if arguments.out.suffix.lower() != ".json":
        raise InputError(f"judgements are written as JSON, so {arguments.out} must end in .json")
    require_apart_from_scenes(arguments.out, [scene])
    judgements = objective_judgements(read_result(scene.folder), arguments.points, arguments.seed)
    with whole_file(arguments.out, arguments.replace) as draft:
        draft.write_text(iiw_text(judgements), "utf-8")
    print(f"{len(judgements.darker)} judgements: {arguments.out}")


def _check(scene: Scene, arguments: Namespace) -> None:
    result = read_result(scene.folder)
    judgements = scene_judgements(arguments.check, result, scene.name)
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
