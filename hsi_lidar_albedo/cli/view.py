"""`hsi-albedo view`."""

from argparse import Namespace

from hsi_lidar_albedo.formats.atomic import whole_file
from hsi_lidar_albedo.formats.images import write_png
from hsi_lidar_albedo.formats.result_folder import read_result
from hsi_lidar_albedo.report.viewer import show, snapshot
from hsi_lidar_albedo.workflow.scenes import Scene, require_apart_from_scenes


def run(arguments: Namespace) -> None:
    result = read_result(arguments.result)
    if not arguments.screenshot:
        show(result, arguments.colour)
        return
    require_apart_from_scenes(arguments.screenshot, [Scene(result.name, arguments.result)])
    with whole_file(arguments.screenshot, arguments.replace) as draft:
        write_png(draft, snapshot(result, arguments.colour))
