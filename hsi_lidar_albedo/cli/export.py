"""`hsi-albedo export`."""

from argparse import Namespace

from hsi_lidar_albedo.progress import track
from hsi_lidar_albedo.workflow.export.layouts import export
from hsi_lidar_albedo.workflow.scenes import find_scenes


def run(arguments: Namespace) -> None:
    scenes = find_scenes(arguments.result)
    export(scenes, arguments.layout, arguments.out, arguments.replace, track)
    print(f"{len(scenes)} {'scene' if len(scenes) == 1 else 'scenes'}: {arguments.out}")
