"""`hsi-albedo simulate`: the files of a simulated rig, with the true albedo."""

import shlex
from argparse import Namespace

from hsi_lidar_albedo.cli.options import given
from hsi_lidar_albedo.simulation import files
from hsi_lidar_albedo.simulation.options import SimulationSettings
from hsi_lidar_albedo.simulation.variations import white_panel_region
from hsi_lidar_albedo.workflow.simulate import simulate


def run(arguments: Namespace) -> None:
    out, options = arguments.out, given(arguments, SimulationSettings)
    scene = simulate(arguments.scene, out, arguments.replace, **options).scene
    inputs = [out / files.CAPTURE, "--lidar", out / files.LIDAR, "--rig", out / files.RIG]
    print(f"Wrote a simulated {arguments.scene}. Its true albedo is in {out / files.TRUTH}.")
    if arguments.white_panel:
        print(f"The white panel is at {white_panel_region(scene)}.")
    print(f"Measure it with:\n  hsi-albedo compute {shlex.join(map(str, inputs))} --out RESULT")
