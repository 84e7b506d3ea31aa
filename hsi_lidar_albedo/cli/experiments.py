"""`hsi-albedo experiments`: the paper's table and figures, on a capture of a ColorChecker."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from hsi_lidar_albedo.cli.measuring import add_settings_options, chosen_settings
from hsi_lidar_albedo.cli.options import add_settings, given_settings
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.evaluation.metrics import ENCODINGS
from hsi_lidar_albedo.experiments.options import ExperimentSettings
from hsi_lidar_albedo.formats.input_settings import CaptureSettings, LidarSettings
from hsi_lidar_albedo.progress import track
from hsi_lidar_albedo.simulation.options import SimulationSettings

if TYPE_CHECKING:
    from hsi_lidar_albedo.arrays import Array
    from hsi_lidar_albedo.method.cube import Cube
    from hsi_lidar_albedo.method.rig import Rig
    from hsi_lidar_albedo.method.scan import Scan


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "capture", nargs="?", type=Path, help="A capture of a chart. Default: the simulated one."
    )
    parser.add_argument("--lidar", type=Path, metavar="SOURCE", help="The capture's LiDAR data.")
    parser.add_argument("--rig", type=Path, help="The capture's rig file.")
    parser.add_argument("--size", type=int, help="Of the simulated picture. Default: 512.")
    parser.add_argument("--out", type=Path, required=True, help="The folder to write.")
    parser.add_argument("--replace", action="store_true", help="Replace earlier experiments.")
    parser.add_argument(
        "--prediction",
        action="append",
        default=[],
        metavar="[NAME=]FILE",
        help="Another method's albedo for the image.png that an earlier run wrote. Repeatable.",
    )
    parser.add_argument(
        "--encoding",
        action="append",
        default=[],
        metavar="[NAME=]ENCODING",
        help=f"{', '.join(ENCODINGS)}; needed for every prediction but EXR.",
    )
    add_settings(parser, ExperimentSettings, "densification")
    add_settings_options(parser)


def run(arguments: argparse.Namespace) -> None:
    options = ExperimentSettings(**given_settings(arguments, ExperimentSettings))
    settings, _, _ = chosen_settings(arguments)
    _check_sources(arguments)
    from hsi_lidar_albedo.experiments.study import run_study
    from hsi_lidar_albedo.experiments.study_folder import require_study_place, write_study
    from hsi_lidar_albedo.experiments.study_page import SIMULATED, TABLE_COLUMNS, table_1
    from hsi_lidar_albedo.report.tables import format_table

    require_study_place(arguments.out, arguments.replace)
    cube, scan, rig = _read(arguments) if arguments.capture else _simulate(arguments.size)
    study = run_study(cube, scan, rig, settings, _predictions(arguments, cube), options, track)
    simulated = cube.name.startswith("simulated_")
    write_study(study, arguments.out, simulated, arguments.replace)
    print(format_table(table_1(study, "absolute"), "text", TABLE_COLUMNS["absolute"]))
    print(format_table(study.densification.rows))
    notes = study.densification.left_out, SIMULATED if simulated else ""
    print(*filter(None, notes), f"Report: {arguments.out / 'report.html'}", sep="\n")


def _check_sources(arguments: argparse.Namespace) -> None:
    given = [each is not None for each in (arguments.capture, arguments.lidar, arguments.rig)]
    if any(given) != all(given):
        raise InputError(
            "give CAPTURE, --lidar and --rig together, or none for the simulated chart"
        )
    if arguments.capture and arguments.size is not None:
        raise InputError("--size applies only to the simulated chart")
    if not arguments.capture and chosen_settings(arguments)[1:] != (
        CaptureSettings(),
        LidarSettings(),
    ):
        raise InputError("the capture and LiDAR options need a CAPTURE")
    if arguments.method:
        raise InputError("the experiments run both methods: leave out --method")


def _simulate(size: int | None) -> "tuple[Cube, Scan, Rig]":
    from hsi_lidar_albedo.method.scan import accumulate
    from hsi_lidar_albedo.simulation.render import simulate
    from hsi_lidar_albedo.simulation.scenes import configured_scene

    settings = SimulationSettings() if size is None else SimulationSettings(size=size)
    simulated = simulate(configured_scene("chart", settings))
    return simulated.cube, accumulate(simulated.sweeps, simulated.rig), simulated.rig


def _read(arguments: argparse.Namespace) -> "tuple[Cube, Scan, Rig]":
    from hsi_lidar_albedo.formats.rig_file import read_rig
    from hsi_lidar_albedo.workflow.measure import Job

    job = Job(
        arguments.capture, arguments.lidar, read_rig(arguments.rig), *chosen_settings(arguments)
    )
    job.require_apart(arguments.out)
    cube, scan, _ = job.read(track)
    return cube, scan, job.rig


def _predictions(arguments: argparse.Namespace, cube: "Cube") -> "dict[str, Array]":
    from hsi_lidar_albedo.errors import naming
    from hsi_lidar_albedo.evaluation.decoding import fit_size
    from hsi_lidar_albedo.formats.atomic import require_apart
    from hsi_lidar_albedo.formats.predictions import read_prediction
    from hsi_lidar_albedo.workflow.evaluate.methods import find_methods
    from hsi_lidar_albedo.workflow.scenes import Scene

    if arguments.encoding and not arguments.prediction:
        raise InputError("--encoding needs a --prediction")
    predictions, scenes = {}, [Scene(cube.name, arguments.out)]
    for method in find_methods(arguments.prediction, scenes, arguments.encoding):
        file = method.files[cube.name]
        require_apart(arguments.out, [file])
        native = read_prediction(file, method.encodings[cube.name])
        with naming(file):
            predictions[method.name] = fit_size(native, cube.shape)
    return predictions
