"""Results in the layouts that other tools read."""

import csv
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.errors import InputError, naming
from hsi_lidar_albedo.evaluation.judging import objective_judgements
from hsi_lidar_albedo.evaluation.maw import uniform_regions
from hsi_lidar_albedo.formats.atomic import require_apart, require_only_own, whole_folder
from hsi_lidar_albedo.formats.images import write_exr, write_png
from hsi_lidar_albedo.formats.judgements import iiw_text
from hsi_lidar_albedo.formats.result_folder import read_result
from hsi_lidar_albedo.groups import label_means
from hsi_lidar_albedo.method.colour import XYZ_FROM_RGB, srgb_bytes
from hsi_lidar_albedo.method.result import Result, each_capture, trusted, trusted_albedo
from hsi_lidar_albedo.progress import Track, untracked
from hsi_lidar_albedo.workflow.export.lidar_images import lidar_images
from hsi_lidar_albedo.workflow.scenes import Scene

MANIFEST, FORMAT, FORMAT_VERSION = "export.json", "hsi_lidar_albedo export", 1
DEPTH_STEPS_PER_M = 256  # KITTI's
MAW_SIZE, MAW_SPLIT = (320, 240), "hsi_lidar_albedo"
XYZ_FROM_ADOBE_RGB = np.array(
    [[0.57667, 0.18556, 0.18823], [0.29734, 0.62736, 0.07529], [0.02703, 0.07069, 0.99134]]
)


def export(
    scenes: Sequence[Scene], layout: str, out: Path, replace: bool = False, track: Track = untracked
) -> None:
    """Write 'training', 'lidar' or 'maw', whole or not at all."""
    require_apart(out, [scene.folder for scene in scenes])
    require_only_own(out, sorted(_files(out) - _exported(out)), replace)
    write = {"training": _write_training, "lidar": _write_lidar, "maw": _write_maw}[layout]
    with whole_folder(out, replace) as draft:
        figures = {}
        for scene in track(scenes, "scenes", len(scenes)):
            result = read_result(scene.folder)
            for index, own in enumerate(each_capture(result)):
                if (name := scene.under(index).name) in figures:
                    raise InputError(f"two pictures would be named {name}: rename that result")
                with naming(scene.folder):
                    write(own, name, draft)
                figures[name] = {**result.figures, "scene": scene.name}
        manifest = {"format": FORMAT, "format_version": FORMAT_VERSION, "layout": layout}
        manifest |= {"scenes": figures, "files": sorted(_files(draft))}
        (draft / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n", "utf-8")


def _exported(out: Path) -> set[str]:
    try:
        return {MANIFEST, *json.loads((out / MANIFEST).read_bytes())["files"]}
    except (OSError, ValueError, LookupError, TypeError):
        return set()


def _files(folder: Path) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if not path.is_dir()}


def _place(folder: Path, relative: str) -> Path:
    (folder / relative).parent.mkdir(parents=True, exist_ok=True)
    return folder / relative


def _write_lidar(result: Result, name: str, out: Path) -> None:
    """What a method may see: the photograph and the LiDAR, and none of the truth."""
    intensity, depth_m = lidar_images(result)
    write_png(_place(out, f"image/{name}.png"), srgb_bytes(result.image))
    write_png(_place(out, f"lidar_mask/{name}.png"), _mask_bytes(np.isfinite(depth_m)))
    write_exr(out / f"image/{name}.exr", result.image)
    layers = ("intensity", intensity, 65535), ("depth", depth_m, DEPTH_STEPS_PER_M)
    for layer, values, steps in layers:
        write_exr(_place(out, f"{layer}/{name}.exr"), values)
        codes = np.nan_to_num(np.clip(np.rint(values * steps), 1, 65535))  # 0 is no return
        write_png(out / f"{layer}/{name}.png", codes.astype(np.uint16))


def _write_training(result: Result, name: str, out: Path) -> None:
    """Targets are 0 outside the mask, since a loss that multiplies by it would keep NaN."""
    _write_lidar(result, name, out)
    good = trusted(result.status) & np.isfinite(result.albedo + result.shading).all(axis=2)
    write_png(_place(out, f"mask/{name}.png"), _mask_bytes(good))
    for layer in ("albedo", "shading", "uncertainty"):
        if (values := getattr(result, layer)) is not None:
            write_exr(_place(out, f"{layer}/{name}.exr"), np.where(good.T, values.T, 0).T)


def _write_maw(result: Result, name: str, out: Path) -> None:
    albedo = trusted_albedo(result)
    judgements = objective_judgements(result)
    labels = _maw_labels(uniform_regions(albedo))
    adobe_from_srgb = np.linalg.solve(XYZ_FROM_ADOBE_RGB, XYZ_FROM_RGB)
    colours = label_means(albedo, labels - 1, int(labels.max())) @ adobe_from_srgb.T
    files = f"masks/{name}_albedo.npy", f"masks/{name}_mask.png", f"albedo/{name}.png"
    np.save(_place(out / "labels", files[0]), colours)
    write_png(_place(out / "labels", files[1]), labels.astype(np.uint8))
    write_png(_place(out / "labels", files[2]), srgb_bytes(albedo))
    _place(out, f"labels/whdr/{name}.json").write_text(iiw_text(judgements), "utf-8")
    write_png(_place(out, f"images/{name}.png"), srgb_bytes(result.image))
    with (out / "meta.csv").open("a", encoding="utf-8", newline="") as index:
        row = [*files[:2], MAW_SPLIT, name, files[2], f"whdr/{name}"]
        csv.writer(index, delimiter="\t", lineterminator="\n").writerow(row)


def _maw_labels(regions: Array) -> Array:
    """From 1, with 0 for none. MAW pairs colours with the labels that survive its resizing, in
    order, and skips the lowest. So every label must survive, and so must some of the 0.
    """
    labels = (regions + 1).astype(np.uint8)
    labels[: 1 + len(labels) // MAW_SIZE[1]] = 0
    resized = Image.fromarray(labels).resize(MAW_SIZE, Image.Resampling.NEAREST)
    survivors = np.unique(np.asarray(resized))
    renumbered = np.zeros(256, np.int16)
    renumbered[survivors] = np.arange(len(survivors))
    return np.take(renumbered, labels)


def _mask_bytes(mask: Array) -> Array:
    return np.where(mask, 255, 0).astype(np.uint8)
