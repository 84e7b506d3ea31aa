"""`hsi-albedo experiments`: the paper's table and figures, on a capture of a ColorChecker."""

from argparse import Namespace

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.cli.options import given
from hsi_lidar_albedo.errors import InputError, naming
from hsi_lidar_albedo.evaluation.decoding import fit_size
from hsi_lidar_albedo.experiments.options import ExperimentSettings
from hsi_lidar_albedo.experiments.study import run_study
from hsi_lidar_albedo.experiments.study_folder import SIMULATED, require_study_place, write_study
from hsi_lidar_albedo.formats.atomic import require_apart
from hsi_lidar_albedo.formats.rig_file import read_rig
from hsi_lidar_albedo.method.cube import Cube
from hsi_lidar_albedo.method.scan import accumulate
from hsi_lidar_albedo.progress import track
from hsi_lidar_albedo.report.tables import format_table
from hsi_lidar_albedo.workflow.evaluate.methods import find_methods
from hsi_lidar_albedo.workflow.measure import Job
from hsi_lidar_albedo.workflow.options import KINDS, chosen_settings
from hsi_lidar_albedo.workflow.scenes import Scene
from hsi_lidar_albedo.workflow.simulate import simulate


def run(arguments: Namespace) -> None:
    options, out = ExperimentSettings(**given(arguments, ExperimentSettings)), arguments.out
    settings = chosen_settings(arguments.settings, given(arguments, *KINDS))
    _check_sources(arguments, reads_files=settings[1:] != chosen_settings(None, {})[1:])
    require_study_place(out, arguments.replace)
    if arguments.capture:
        job = Job((arguments.capture,), arguments.lidar, rig := read_rig(arguments.rig), *settings)
        job.require_apart(out)
        (cube,), scan, _ = job.read(track)
    else:
        made = simulate("chart", **{} if arguments.size is None else {"size": arguments.size})
        cube, scan, rig = made.cube, accumulate(made.sweeps, made.rig), made.rig
    study = run_study(cube, scan, rig, settings[0], _predictions(arguments, cube), options, track)
    simulated, (rows, columns) = cube.name.startswith("simulated_"), study.table_1("absolute")
    write_study(study, out, simulated, arguments.replace)
    print(format_table(rows, "text", columns), format_table(study.densification.rows), sep="\n")
    notes = study.densification.left_out, SIMULATED if simulated else ""
    print(*filter(None, notes), f"Report: {out / 'report.html'}", sep="\n")


def _check_sources(arguments: Namespace, reads_files: bool) -> None:
    if len({each is None for each in (arguments.capture, arguments.lidar, arguments.rig)}) > 1:
        raise InputError("give CAPTURE, --lidar and --rig together, or none for a simulated chart")
    if arguments.capture and arguments.size is not None:
        raise InputError("--size applies only to the simulated chart")
    if reads_files and not arguments.capture:
        raise InputError("the capture and LiDAR options need a CAPTURE")
    if arguments.method:
        raise InputError("the experiments run both methods: leave out --method")
    if arguments.encoding and not arguments.prediction:
        raise InputError("--encoding needs a --prediction")


def _predictions(arguments: Namespace, cube: Cube) -> dict[str, Array]:
    predictions, scenes = {}, [Scene(cube.name, arguments.out)]
    for method in find_methods(arguments.prediction, scenes, arguments.encoding):
        require_apart(arguments.out, method.files.values())
        native = method.read(cube.name)
        with naming(method.files[cube.name]):
            predictions[method.name] = fit_size(native, cube.shape)
    return predictions
