"""The options of the commands that measure, or make something to measure."""

from hsi_lidar_albedo.cli.options import Options
from hsi_lidar_albedo.cli.options.scoring import ENCODING_HELP
from hsi_lidar_albedo.experiments.options import ExperimentSettings
from hsi_lidar_albedo.formats.input_settings import CaptureSettings, LidarSettings
from hsi_lidar_albedo.settings import Settings
from hsi_lidar_albedo.simulation.options import SimulationSettings

SOURCES = "A ROS bag, a pcap, or a file or folder of PCD, PLY, LAS, LAZ or KITTI .bin."
SCENES = (
    "chart (the default), room, yard, grey_walls, fine_texture, thin_objects, gloss, "
    "interreflection, sixteen_rings, one_sweep, uneven_rings or noisy_camera."
)


def demo(takes: Options) -> None:
    takes.path("--out", "The folder to write. Default: the first free of demo, demo-2, ...")
    takes.switch("--replace", "Replace an earlier demo in --out.")
    takes.add("--size", "The picture's width and height. Default: 512.", type=int, default=512)


def compute(takes: Options) -> None:
    inputs = (
        "A capture folder or ENVI cube, or several of one scene under other lights; or a bag of "
        "cubes and sweeps."
    )
    takes.path("inputs CAPTURE|BAG", inputs, nargs="+")
    takes.path("--lidar SOURCE", f"The capture's sweeps. {SOURCES}")
    _measuring(takes)


def campaign(takes: Options) -> None:
    takes.path("folder", "Captures and recordings, at any depth.")
    takes.path("--lidar FOLDER", "The recordings, if they are kept elsewhere.")
    either = Options(takes.parser.add_mutually_exclusive_group())
    either.add("--workers", "Captures at a time. Default: one per core.", type=int)
    either.add("--scheduler ADDRESS", "Run on this Dask cluster.")
    _measuring(takes)


def inspect(takes: Options) -> None:
    takes.path("path", "A capture, a LiDAR source, a CSV spectrum, a rig file or a result.")
    takes.switch("--json", "Print one JSON object.")
    takes.path("--rig", "Check against this rig, and give the coverage.")
    takes.path("--lidar SOURCE", f"Check a capture together with its sweeps. {SOURCES}")
    _all_settings(takes)


def simulate(takes: Options) -> None:
    takes.add("scene", SCENES, nargs="?", default="chart")
    takes.output("folder", "an earlier simulation")
    takes.settings(SimulationSettings, "rig and light")


def experiments(takes: Options) -> None:
    takes.path("capture", "A capture of a chart. Default: the simulated one.", nargs="?")
    takes.path("--lidar SOURCE", f"The capture's sweeps. {SOURCES}")
    takes.path("--rig", "The capture's rig file.")
    takes.add("--size", "Of the simulated picture. Default: 512.", type=int)
    takes.output("folder", "earlier experiments")
    takes.repeated("--prediction NAME=FILE", "A method's albedo for an earlier run's image.png.")
    takes.repeated("--encoding", ENCODING_HELP)
    takes.settings(ExperimentSettings, "densification")
    _all_settings(takes)


def _measuring(takes: Options) -> None:
    takes.path("--rig", "The rig file.", required=True)
    takes.output("folder", "existing results")
    takes.switch("--spectra", "Also write every pixel's reflectance spectrum, as an ENVI cube.")
    _all_settings(takes)


def _all_settings(takes: Options) -> None:
    takes.path("--settings YAML", "Defaults for the options below, by keys such as white_regions.")
    takes.settings(Settings, "method")
    takes.settings(CaptureSettings, "capture")
    takes.settings(LidarSettings, "LiDAR source")
