"""The captures and recordings under a folder, and which recording belongs to which capture."""

import os
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.bags.bag import bag_files
from hsi_lidar_albedo.formats.capture.files import SUBFOLDERS, split_role
from hsi_lidar_albedo.formats.lidar import PCAP_SUFFIXES
from hsi_lidar_albedo.formats.result_folder import is_result
from hsi_lidar_albedo.timing.pairing import Interval, Pairing, overlap_ns

SCENE_FILE = "scene.yaml"


def find_captures(root: Path, ignored: Collection[Path] = ()) -> dict[str, Path]:
    """By the name of the result, which follows the capture's place and so never changes."""
    groups: dict[tuple[Path, str], list[Path]] = {}
    for folder, files in _walk(root):
        in_layout = folder.name.lower() in SUBFOLDERS and folder != root
        for header in (file for file in files if file.suffix.lower() == ".hdr"):
            key = (folder.parent, "") if in_layout else (folder, split_role(header)[1])
            groups.setdefault(key, []).append(header)
    captures: dict[str, Path] = {}
    for (folder, loose_name), headers in groups.items():
        scenes = [header for header in headers if not split_role(header)[0]]
        scenes = scenes or [h for h in headers if split_role(h)[0] == "reflectance_"]
        # A camera's folder without its scene is a bad capture, but a loose reference is none.
        for path in scenes if loose_name or len(scenes) > 1 else [folder]:
            if not any(path.with_suffix("") == other.with_suffix("") for other in ignored):
                own = [] if path == folder else [split_role(path)[1]]
                name = "__".join([*folder.relative_to(root).parts, *own]) or root.name
                if captures.setdefault(name, path) != path:
                    raise InputError(f"{path} and {captures[name]} need one result's name: rename")
    return dict(sorted(captures.items()))


def find_scenes(root: Path, ignored: Collection[Path] = ()) -> dict[str, tuple[Path, ...]]:
    """As `find_captures`, but those below a folder that has a scene file are taken together."""
    scenes: dict[str, tuple[Path, ...]] = {}
    folders: dict[str, Path | None] = {}
    for own_name, path in find_captures(root, ignored).items():
        folder = scene_folder(path, root)
        name = ("__".join(folder.relative_to(root).parts) or root.name) if folder else own_name
        if folders.setdefault(name, folder) != folder:
            raise InputError(f"{path} and {scenes[name][0]} need one result's name: rename")
        scenes[name] = (*scenes.get(name, ()), path)
    return scenes


def scene_folder(capture: Path, root: Path) -> Path | None:
    inside = (folder for folder in capture.parents if folder.is_relative_to(root))
    return next((folder for folder in inside if (folder / SCENE_FILE).is_file()), None)


def find_recordings(root: Path) -> list[Path]:
    """Bags and pcap files. Files of single clouds have no time to be matched by."""
    recordings = []
    for folder, files in _walk(root):
        bags = bag_files(folder)
        recordings += [folder] if bags and folder / "metadata.yaml" in files else bags
        recordings += [file for file in files if file.suffix.lower() in PCAP_SUFFIXES]
    return recordings


def recording_during(
    capture: Path, exposure: Interval, spans: Mapping[Path, Interval], pairing: Pairing
) -> Path:
    """The recording with the most of the exposure. Of simultaneous ones, the nearest on disk."""
    exposure = pairing.on_lidar_clock(exposure)
    best = max(spans, key=lambda path: overlap_ns(exposure, spans[path]))
    if (shared_ns := overlap_ns(exposure, spans[best])) < 0:
        raise InputError(
            f"no recording overlaps the exposure. The nearest in time is {best}: if the exposure "
            f"began with it, {pairing.would_match(spans[best][0] - exposure[0])}"
        )
    shared = max(exposure[0], spans[best][0]), min(exposure[1], spans[best][1])
    rivals = [path for path in spans if 2 * overlap_ns(shared, spans[path]) >= shared_ns]
    return nearest_recording(capture, rivals)


def nearest_recording(capture: Path, recordings: Collection[Path]) -> Path:
    """The one that shares the deepest folder with the capture."""
    depth = {path: len(os.path.commonpath([capture, path])) for path in recordings}
    first, *others = (path for path in recordings if depth[path] == max(depth.values()))
    if others:
        raise InputError(
            f"both {first} and {others[0]} could be its recording: put the capture and its own "
            "into one folder"
        )
    return first


def _walk(root: Path) -> Iterator[tuple[Path, list[Path]]]:
    """Each folder with its files, without results and what is hidden. Links are followed once."""
    seen = set()
    for name, folders, files in os.walk(root, followlinks=True):
        folder = Path(name)
        if folder.resolve() in seen or is_result(folder):
            folders.clear()
            continue
        seen.add(folder.resolve())
        folders[:] = sorted(inner for inner in folders if not inner.startswith("."))
        yield folder, [folder / file for file in sorted(files) if not file.startswith(".")]
