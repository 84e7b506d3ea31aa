"""`hsi-albedo validate`: the error of the user's own results. It exits with 1 if a check fails."""

import json
from argparse import Namespace

from hsi_lidar_albedo.workflow.validate import PAGE, validate


def run(arguments: Namespace) -> int:
    out = arguments.out
    found = validate(arguments.results, spots=arguments.spots, out=out, replace=arguments.replace)
    if arguments.json:
        print(json.dumps(found.as_dict(), indent=2, default=lambda number: number.item()))
    else:
        print(found, out / PAGE if out else "--out FOLDER writes a page and the table.", sep="\n")
    return int(not found.passed)
