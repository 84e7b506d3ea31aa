"""`hsi-albedo demo`: simulate the paper's chart, then measure its files as `compute` does."""

import sys
from argparse import Namespace
from itertools import count
from pathlib import Path

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.result_folder import require_result_place, write_result
from hsi_lidar_albedo.settings import Settings
from hsi_lidar_albedo.simulation import files
from hsi_lidar_albedo.workflow.measure import measure
from hsi_lidar_albedo.workflow.simulate import simulate


def run(arguments: Namespace) -> None:
    print("Simulating the chart and measuring it. A first run also compiles.", file=sys.stderr)
    out = arguments.out or _free_folder()
    scene, saved = out / "scene", out / "result"
    require_result_place(saved, arguments.replace)
    simulate("chart", scene, arguments.replace, size=arguments.size, imperfect=True)
    capture, lidar, rig = (scene / name for name in (files.CAPTURE, files.LIDAR, files.RIG))
    result = measure(capture, lidar, rig, Settings(chart="auto"))
    write_result(result, saved, arguments.replace)
    if "chart_ciede2000" not in result.figures:
        raise InputError(f"{result.figures['chart']}; try a larger --size")
    print(f"Chart error (simulated): {result.figures['chart_ciede2000']:.2f} CIEDE2000")
    print(f"Report: {(saved / 'report.html').absolute()}")


def _free_folder() -> Path:
    names = (f"demo-{number}" if number > 1 else "demo" for number in count(1))
    return next(Path(name) for name in names if not Path(name).exists())
