"""`hsi-albedo evaluate`."""

import sys
from argparse import Namespace

from hsi_lidar_albedo.report.tables import printable
from hsi_lidar_albedo.workflow.evaluate.batch import evaluate


def run(arguments: Namespace) -> None:
    options = vars(arguments).copy()
    layout = [options.pop(name) for name in ("format", "metrics", "per_scene")]
    del options["command"]
    evaluation = evaluate(options.pop("result"), **options)
    print(evaluation.table(*layout), end="")
    beside_table = sys.stdout if arguments.format == "text" else sys.stderr
    print("", *map(printable, evaluation.notes), sep="\n", file=beside_table)
    if arguments.report:
        print(f"Report: {arguments.report}", file=beside_table)
