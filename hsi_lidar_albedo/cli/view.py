"""`hsi-albedo view`."""

import argparse
from pathlib import Path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("result", type=Path, help="A result.")
    parser.add_argument("--colour", choices=("albedo", "reflectance", "normals"), default="albedo")
    parser.add_argument(
        "--screenshot", type=Path, metavar="PNG", help="Save the first view, and close the window."
    )
    parser.add_argument("--replace", action="store_true", help="Replace an existing screenshot.")


def run(arguments: argparse.Namespace) -> None:
    from hsi_lidar_albedo.formats.atomic import whole_file
    from hsi_lidar_albedo.formats.images import write_png
    from hsi_lidar_albedo.formats.result_folder import read_result
    from hsi_lidar_albedo.report.viewer import show, snapshot
    from hsi_lidar_albedo.workflow.scenes import Scene, require_apart_from_scenes

    result = read_result(arguments.result)
    if not arguments.screenshot:
        show(result, arguments.colour)
        return
    require_apart_from_scenes(arguments.screenshot, [Scene(result.name, arguments.result)])
    with whole_file(arguments.screenshot, arguments.replace) as draft:
        write_png(draft, snapshot(result, arguments.colour))
