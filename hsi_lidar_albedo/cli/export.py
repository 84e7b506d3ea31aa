"""`hsi-albedo export`."""

import argparse
from pathlib import Path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("result", type=Path, help="A result, or a folder of results.")
    parser.add_argument("--out", type=Path, required=True, help="The folder to write.")
    parser.add_argument(
        "--layout",
        choices=("training", "lidar", "maw"),
        default="training",
        help="'lidar' holds a method's inputs: the photograph, LiDAR intensity and depth. "
        "'training' (default) adds albedo, shading and a mask. 'maw' is Measured Albedo in the "
        "Wild's layout.",
    )
    parser.add_argument("--replace", action="store_true", help="Replace an earlier export.")


def run(arguments: argparse.Namespace) -> None:
    from hsi_lidar_albedo.progress import track
    from hsi_lidar_albedo.workflow.export.layouts import export
    from hsi_lidar_albedo.workflow.scenes import find_scenes

    scenes = find_scenes(arguments.result)
    export(scenes, arguments.layout, arguments.out, arguments.replace, track)
    print(f"{len(scenes)} {'scene' if len(scenes) == 1 else 'scenes'}: {arguments.out}")
