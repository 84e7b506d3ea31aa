"""`hsi-albedo simulate`: the files of a simulated rig, with the true albedo."""

import argparse
import shlex
from pathlib import Path

from hsi_lidar_albedo.cli.options import add_settings, given_settings
from hsi_lidar_albedo.progress import track
from hsi_lidar_albedo.simulation.options import SimulationSettings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "scene",
        nargs="?",
        default="chart",
        help="chart (the default), room, yard, grey_walls, fine_texture, thin_objects, gloss, "
        "interreflection, sixteen_rings, one_sweep, uneven_rings or noisy_camera.",
    )
    parser.add_argument("--out", type=Path, required=True, help="The folder to write.")
    parser.add_argument("--replace", action="store_true", help="Replace an earlier simulation.")
    add_settings(parser, SimulationSettings, "rig and light")


def run(arguments: argparse.Namespace) -> None:
    settings = SimulationSettings(**given_settings(arguments, SimulationSettings))
    from hsi_lidar_albedo.simulation import files
    from hsi_lidar_albedo.simulation.render import simulate
    from hsi_lidar_albedo.simulation.scenes import configured_scene
    from hsi_lidar_albedo.simulation.variations import white_panel_region

    scene, out = configured_scene(arguments.scene, settings), arguments.out
    files.require_room(out, arguments.replace)
    files.write_simulated(simulate(scene), out, arguments.replace, track)
    inputs = [out / files.CAPTURE, "--lidar", out / files.LIDAR, "--rig", out / files.RIG]
    print(f"Wrote a simulated {arguments.scene}. Its true albedo is in {out / files.TRUTH}.")
    if settings.white_panel:
        print(f"The white panel is at {white_panel_region(scene)}.")
    print(f"Measure it with:\n  hsi-albedo compute {shlex.join(map(str, inputs))} --out RESULT")
