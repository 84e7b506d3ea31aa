"""`hsi-albedo calibrate`: each step reads a rig file and writes a better one."""

from argparse import Namespace

from hsi_lidar_albedo.workflow.calibrate import calibrate


def run(arguments: Namespace) -> None:
    options = {k: v for k, v in vars(arguments).items() if k != "command" and v is not None}
    print(*calibrate(**options).notes, sep="\n")
