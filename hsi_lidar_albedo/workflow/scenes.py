"""Which results a path holds, and which of a method's files belongs to each."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.atomic import require_apart
from hsi_lidar_albedo.formats.result_folder import is_result, own_files, read_summary

SCENE_MARK = "{scene}"


@dataclass(frozen=True)
class Scene:
    name: str  # its folder's
    folder: Path

    def under(self, index: int) -> "Scene":
        """Under the name that its capture with this index has in exports and predictions."""
        return Scene(f"{self.name}__{index + 1}", self.folder) if index else self


def find_scenes(path: Path) -> list[Scene]:
    """One result, or those in a folder of results."""
    if path.is_dir() and not is_result(path):
        inside = sorted(child.parent for child in path.glob("[!.]*/result.json"))
        if inside:
            return [Scene(folder.name, folder) for folder in inside]
    read_summary(path)
    return [Scene(path.resolve().name, path)]


def later_pictures(scenes: list[Scene]) -> list[Scene]:
    """The captures after each scene's first."""
    counts = (len(read_summary(scene.folder)["later_captures"]) for scene in scenes)
    return [s.under(k + 1) for s, count in zip(scenes, counts, strict=True) for k in range(count)]


def has_own_file(given: object, scene: Scene, suffixes: Collection[str]) -> bool:
    """Whether `files_by_scene` finds one that it would not give for any other scene too."""
    if SCENE_MARK not in str(given) and (is_result(str(given)) or not Path(str(given)).is_dir()):
        return False
    try:
        return bool(files_by_scene(given, [scene], suffixes))
    except InputError:
        return False


def files_by_scene(
    given: object, scenes: list[Scene], suffixes: Collection[str]
) -> dict[str, Path]:
    """From one file, a path with {scene} in it, or a folder of SCENE.* or SCENE_albedo.* files."""
    source = str(given)
    if SCENE_MARK in source:
        found = [Path(source.replace(SCENE_MARK, scene.name)) for scene in scenes]
    elif is_result(source):
        found = [Path(source, "albedo.exr")] * len(scenes)
    elif Path(source).is_dir():
        found = _from_folder(Path(source), scenes, suffixes)
    else:
        found = [Path(source)] * len(scenes)
    if absent := [path for path in dict.fromkeys(found) if not path.is_file()]:
        others = f", and nor do {len(absent) - 1} more" if len(absent) > 1 else ""
        raise InputError(f"{absent[0]} does not exist{others}")
    return {scene.name: path for scene, path in zip(scenes, found, strict=True)}


def require_apart_from_scenes(
    output: Path | str, scenes: Iterable[Scene], others: Iterable[Path] = ()
) -> None:
    """A user's own file may go into a result's folder, but never in the place of one of its own."""
    require_apart(
        output,
        [*(scene.folder / own for scene in scenes for own in own_files(scene.folder)), *others],
    )


def _from_folder(folder: Path, scenes: list[Scene], suffixes: Collection[str]) -> list[Path]:
    by_stem: dict[str, list[Path]] = {}
    for path in sorted(folder.iterdir()):
        if path.suffix.lower() in suffixes:
            by_stem.setdefault(path.stem, []).append(path)
        elif ".exr" in suffixes and is_result(path):
            by_stem.setdefault(path.name, []).append(path / "albedo.exr")
    found = []
    for scene in scenes:
        files = by_stem.get(scene.name, []) + by_stem.get(f"{scene.name}_albedo", [])
        if len(files) != 1:
            listed = " and ".join(path.name for path in files) or "no file"
            raise InputError(
                f"{folder} has {listed} for the scene {scene.name}, and needs exactly one. A path "
                f"such as '{folder}/{SCENE_MARK}_out.png' says which"
            )
        found += files
    return found
