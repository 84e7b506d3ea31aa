"""A result folder. It appears whole or not at all, and every later release opens it."""

import json
import shutil
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.atomic import require_free, whole_folder
from hsi_lidar_albedo.formats.damage import reading
from hsi_lidar_albedo.formats.images import read_exr, read_png, write_exr, write_png
from hsi_lidar_albedo.formats.points.ply import read_ply, write_ply
from hsi_lidar_albedo.formats.points.records import as_records
from hsi_lidar_albedo.formats.rig_file import rig_from_dict, rig_to_dict
from hsi_lidar_albedo.formats.text.plain import read_text
from hsi_lidar_albedo.method.colour import srgb_bytes
from hsi_lidar_albedo.method.result import GroupSpectra, Points, Relit, Result, Spectra, Status
from hsi_lidar_albedo.report.pictures import status_picture
from hsi_lidar_albedo.report.result_page import result_page
from hsi_lidar_albedo.settings import Settings
from hsi_lidar_albedo.threads import thread_count
from hsi_lidar_albedo.validation import check_version, validated
from hsi_lidar_albedo.version import VERSION

FORMAT = "hsi_lidar_albedo result"
FORMAT_VERSION = 1
# Up to release 0.2.0, a result left out what was then in its profile.
UNSTATED_VLS128 = {"full_scale": 110, "retro_above": 110}
LAYERS = ("albedo", "albedo_sparse", "image", "shading", "uncertainty")
SPECTRA_FILE = "reflectance.dat"
CHART_FILE, GROUPS_FILE = "chart_spectra.csv", "spectra_by_group.npz"
OWN_FILES = {f"{layer}.exr" for layer in LAYERS} | {SPECTRA_FILE, "reflectance.hdr", "points.ply"}
OWN_FILES |= {"albedo.png", "image.png", "status.png", "result.json", "report.html"}
OWN_FILES |= {CHART_FILE, GROUPS_FILE}
POINT_FIELDS = {
    "xyz_m": ("x", "y", "z"),
    "normal": ("nx", "ny", "nz"),
    "albedo": ("albedo_r", "albedo_g", "albedo_b"),
    "reflectance": ("reflectance",),
}


class _Summary(BaseModel, extra="allow"):
    name: str
    has_uncertainty: bool
    has_group_spectra: bool = False
    later_captures: list[str] = []
    figures: dict[str, int | float | str]
    inputs: dict[str, str]
    settings: dict[str, Any]
    rig: dict[str, Any]


def write_result(
    result: Result,
    folder: Path | str,
    replace: bool = False,
    write_spectra: Callable[[Path], None] | None = None,
) -> None:
    """Only a result is ever replaced, and files that the user has put into it are kept."""
    require_result_place(folder, replace)
    with whole_folder(folder, replace) as draft, ThreadPoolExecutor(thread_count()) as pool:
        jobs: list[Future[Any]] = [
            pool.submit(lambda: (draft / "report.html").write_text(result_page(result), "utf-8")),
            pool.submit(lambda: write_png(draft / "image.png", srgb_bytes(result.image))),
            pool.submit(lambda: write_png(draft / "albedo.png", srgb_bytes(result.albedo))),
            pool.submit(write_png, draft / "status.png", result.status, _status_palette()),
            pool.submit(_write_points, draft / "points.ply", result.points),
        ]
        for name in LAYERS:
            if (layer := getattr(result, name)) is not None:
                jobs.append(pool.submit(write_exr, draft / f"{name}.exr", layer))
        for number, own in enumerate(result.later, 2):
            image, shading, picture = (draft / name for name in later_files(number))
            jobs.append(pool.submit(write_exr, image, own.image))
            jobs.append(pool.submit(write_exr, shading, own.shading))
            jobs.append(pool.submit(write_png, picture, srgb_bytes(own.image)))
        if result.patch_spectra:
            _write_patch_spectra(draft / CHART_FILE, result.patch_spectra)
        if result.group_spectra:
            np.savez(draft / GROUPS_FILE, **vars(result.group_spectra))
        if write_spectra:
            write_spectra(draft / SPECTRA_FILE)
        for job in jobs:
            job.result()
        text = json.dumps(_summary(result), indent=2, default=lambda number: number.item())
        (draft / "result.json").write_text(text + "\n", "utf-8")
        if replace and is_result(folder):
            _keep_other_files(Path(folder), draft)


def later_files(number: int) -> tuple[str, str, str]:
    """Those of the second capture, the third, and so on."""
    return f"image_{number}.exr", f"shading_{number}.exr", f"image_{number}.png"


def own_files(folder: Path) -> set[str]:
    """The names in a result folder that are not the user's."""
    later = json.loads(read_text(folder / "result.json")).get("later_captures", ())
    return OWN_FILES.union(*map(later_files, range(2, 2 + len(later))))


def require_result_place(folder: Path | str, replace: bool = False) -> None:
    """Refuse a place where `write_result` would refuse. Call it before long work."""
    path = Path(folder)
    if path.exists() and not is_result(path) and (not path.is_dir() or any(path.iterdir())):
        raise InputError(
            f"{folder} exists and is not a result, so it is never replaced: choose another name"
        )
    require_free(path, replace)


def is_result(folder: Path | str) -> bool:
    try:
        return bool(json.loads(read_text(Path(folder, "result.json")))["format"] == FORMAT)
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return False


def read_summary(folder: Path | str) -> dict[str, Any]:
    """The content of `result.json`: name, settings, rig, inputs and figures."""
    if not is_result(folder):
        cause = "has no result.json from hsi-albedo" if Path(folder).exists() else "does not exist"
        raise InputError(f"{folder} is not a result: it {cause}")
    path = Path(folder, "result.json")
    stored = json.loads(read_text(path))
    check_version(stored.get("format_version"), FORMAT_VERSION, str(path))
    summary = dict(validated(_Summary, stored, str(path)))
    lidar = summary["rig"].get("lidar")
    if isinstance(lidar, dict) and lidar.get("model") == "VLS128":
        summary["rig"]["lidar"] = UNSTATED_VLS128 | lidar
    return summary


def read_result(folder: Path | str) -> Result:
    folder, summary = Path(folder), read_summary(folder)
    known_settings = {declared.name for declared in fields(Settings)}
    with reading(folder, FileNotFoundError):
        names = [name for name in LAYERS if name != "uncertainty" or summary["has_uncertainty"]]
        layers = {name: read_exr(folder / f"{name}.exr") for name in names}
        status = read_png(folder / "status.png")
        groups = _read_groups(folder / GROUPS_FILE) if summary["has_group_spectra"] else None
        later = tuple(
            Relit(name, *(read_exr(folder / file) for file in later_files(number)[:2]))
            for number, name in enumerate(summary["later_captures"], 2)
        )
        images = [image for own in later for image in (own.image, own.shading)]
        images += [*layers.values(), groups.group if groups else status]
        if any(image.shape[:2] != status.shape for image in images):
            raise InputError(f"{folder} is damaged: its images differ in size")
        return Result(
            name=summary["name"],
            uncertainty=layers.pop("uncertainty", None),
            **layers,
            status=status,
            points=_read_points(folder / "points.ply"),
            rig=rig_from_dict(summary["rig"], f"{folder}: rig"),
            settings=Settings(
                **{k: v for k, v in summary["settings"].items() if k in known_settings}
            ),
            figures=summary["figures"],
            inputs=summary["inputs"],
            patch_spectra=_read_patch_spectra(folder / CHART_FILE),
            group_spectra=groups,
            later=later,
        )


def _summary(result: Result) -> dict[str, Any]:
    colours = _status_palette().tolist()
    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "written_by": f"hsi_lidar_albedo {VERSION}",
        "name": result.name,
        "colour": "linear sRGB, D65, CIE 1931 observer; 1 is a perfect diffuser",
        "has_uncertainty": result.uncertainty is not None,
        "has_group_spectra": result.group_spectra is not None,
        "later_captures": [own.name for own in result.later],
        "figures": dict(result.figures),
        "inputs": dict(result.inputs),
        "settings": asdict(result.settings),
        "rig": rig_to_dict(result.rig, whole=True),  # a later release may change a profile
        "status": {s.name.lower(): {"value": s.value, "rgb": colours[s.value]} for s in Status},
    }


def _status_palette() -> Array:
    return status_picture(np.arange(len(Status), dtype=np.uint8))


def _write_points(path: Path, points: Points) -> None:
    """With 8-bit sRGB `red`, `green` and `blue` as well, which viewers show."""
    columns: dict[str, Array] = {}
    for attribute, names in POINT_FIELDS.items():
        values = getattr(points, attribute).astype(np.float32).reshape(-1, len(names))
        columns.update(zip(names, values.T, strict=True))
    columns.update(zip(("red", "green", "blue"), srgb_bytes(points.albedo).T, strict=True))
    write_ply(path, as_records(columns))


def _read_points(path: Path) -> Points:
    vertices = read_ply(path)
    with reading(path, ValueError):  # NumPy's word for a missing field
        arrays = {k: np.column_stack([vertices[n] for n in v]) for k, v in POINT_FIELDS.items()}
    return Points(reflectance=arrays.pop("reflectance")[:, 0], **arrays)


def _write_patch_spectra(path: Path, spectra: Spectra) -> None:
    names = ["wavelength_nm", *(f"patch_{n + 1}" for n in range(len(spectra.reflectance)))]
    table = np.column_stack([spectra.wavelength_nm, spectra.reflectance.T])
    np.savetxt(path, table, "%.9g", ",", header=",".join(names), comments="")


def _read_patch_spectra(path: Path) -> Spectra | None:
    if not path.exists():
        return None
    columns = np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2).T
    return Spectra(columns[0], columns[1:].astype(np.float32))


def _read_groups(path: Path) -> GroupSpectra:
    with np.load(path) as stored:
        return GroupSpectra(stored["wavelength_nm"], stored["shape"], stored["group"])


def _keep_other_files(old: Path, draft: Path) -> None:
    own = own_files(old)
    for entry in old.iterdir():
        if entry.name in own:
            continue
        if (draft / entry.name).exists():
            raise InputError(f"{entry} is not part of the old result, and would be lost: move it")
        if entry.is_dir() and not entry.is_symlink():
            shutil.copytree(entry, draft / entry.name, symlinks=True)
        else:
            shutil.copy2(entry, draft / entry.name, follow_symlinks=False)
