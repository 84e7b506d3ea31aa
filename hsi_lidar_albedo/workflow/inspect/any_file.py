"""Describing any file that the product reads, and saying whether it can be measured with."""

from dataclasses import asdict
from pathlib import Path

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.capture.files import looks_like_capture
from hsi_lidar_albedo.formats.lidar import lidar_files
from hsi_lidar_albedo.formats.result_folder import read_result
from hsi_lidar_albedo.formats.rig_file import read_rig
from hsi_lidar_albedo.formats.text.tables import SPECTRUM_SUFFIXES, read_spectrum
from hsi_lidar_albedo.method.rig import Rig
from hsi_lidar_albedo.progress import Track
from hsi_lidar_albedo.workflow.inspect.capture import inspect_capture
from hsi_lidar_albedo.workflow.inspect.findings import Findings
from hsi_lidar_albedo.workflow.inspect.lidar import inspect_lidar
from hsi_lidar_albedo.workflow.measure import Job
from hsi_lidar_albedo.workflow.options import AllSettings


def inspect_path(path: Path, rig: Rig | None, settings: AllSettings, track: Track) -> Findings:
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if path.name == "result.json" or (path / "result.json").is_file():
        return _inspect_result(path if path.is_dir() else path.parent)
    if path.suffix.lower() in (".yaml", ".yml") and path.name != "metadata.yaml":
        return _inspect_rig(read_rig(path))
    if path.suffix.lower() in SPECTRUM_SUFFIXES:
        return _inspect_spectrum(path)
    if looks_like_capture(path):
        return inspect_capture(path, rig, *settings[:2])
    if lidar_files(path):
        return inspect_lidar(path, rig, settings[2].topic or None, track)
    raise InputError(
        f"{path} is not a capture, an ENVI cube, a LiDAR source, a spectrum, a rig file or a result"
    )


def inspect_pair(
    capture: Path, lidar: Path, rig: Rig, settings: AllSettings, track: Track
) -> Findings:
    """Fuse the two as `compute` would, so that every refusal shows while the rig still stands."""
    found = inspect_capture(capture, rig, *settings[:2])
    if not found.problems:
        with found.noting_problems():
            _, fusion, inputs = Job((capture,), lidar, rig, *settings).fuse(track)
            found.facts |= {"sweeps_used": inputs["sweeps"], **fusion.figures}
    return found


def _inspect_result(folder: Path) -> Findings:
    result = read_result(folder)
    facts = {"kind": "result", "name": result.name, "shape": result.albedo.shape}
    return Findings({**facts, "method": result.settings.method, **result.figures})


def _inspect_rig(rig: Rig) -> Findings:
    """With the pose the other way round, which a tape measure can check."""
    camera_pose = rig.camera_from_lidar.inverse()
    found = Findings({"kind": "rig", **asdict(rig.camera), **asdict(rig.lidar)})
    found.facts["ring_gains"] = rig.lidar.ring_gains or None
    found.facts["camera_position_in_lidar_frame_m"] = camera_pose.translation
    found.facts["camera_direction_in_lidar_frame"] = camera_pose.rotation[:, 2].tolist()
    if rig.lidar.full_scale is None:
        found.problems.append("the LiDAR has no scale: run 'hsi-albedo calibrate intensity'")
    return found


def _inspect_spectrum(path: Path) -> Findings:
    wavelength_nm, values = read_spectrum(path)
    span = {"wavelength_nm": wavelength_nm[[0, -1]].tolist()}
    levels = {"lowest": values.min(), "mean": values.mean(), "highest": values.max()}
    return Findings({"kind": "spectrum", "samples": len(values), **span, **levels})
