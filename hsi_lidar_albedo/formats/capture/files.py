"""Finding the files of a capture, from its folder or from any one of them."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.capture.envi import DATA_SUFFIXES, header_of

ROLES = ("whitedarkref_", "whiteref_", "darkref_", "reflectance_")
SUBFOLDERS = ("capture", "results", "metadata")


@dataclass(frozen=True)
class CaptureFiles:
    """The headers of a capture's cubes, and its XML."""

    name: str
    given: Path  # what the user named
    folder: Path
    scene: Path
    dark: Path | None
    white: Path | None
    white_dark: Path | None
    metadata: Path | None

    @property
    def is_reflectance(self) -> bool:
        return split_role(self.scene)[0] == "reflectance_"

    def inputs(self) -> list[Path]:
        """What no output may touch: the camera's folders, or else the loose files."""
        if self.scene.parent != self.folder:
            return [self.given, self.scene.parent, *filter(None, [self.metadata])]
        return self._namesakes()

    def contents(self) -> list[Path]:
        """The files that are read: no previews, and no logs."""
        cubes = [p for p in self._namesakes() if p.suffix.lower() in (".hdr", *DATA_SUFFIXES)]
        return [*filter(Path.is_file, cubes), *filter(None, [self.metadata])]

    def _namesakes(self) -> list[Path]:
        headers = (self.scene, self.dark, self.white, self.white_dark)
        stems = {header.stem for header in headers if header}
        return [
            path for path in visible_entries(self.scene.parent) if stems & {path.stem, path.name}
        ]


def find_capture(path: Path | str) -> CaptureFiles:
    """The raw cube is preferred to the camera's own reflectance, unless that file is named."""
    given = Path(path).absolute()
    if not given.exists():
        raise InputError(f"{path} does not exist")
    folder = given.resolve() if given.is_dir() else given.parent
    inner = folder
    if folder.name.lower() in SUBFOLDERS and not _subfolders(folder):
        folder = folder.parent
    places = [folder, *_subfolders(folder)]
    files = [file for place in places for file in visible_entries(place)]
    headers = [file for file in files if file.suffix.lower() == ".hdr"]
    if given.is_dir():
        near = [header for header in headers if header.parent == inner]
        scene = _only_scene(path, near if inner != folder and near else headers)
    else:
        scene = _named_scene(given)
    name = split_role(scene)[1]
    beside = [header for header in headers if header.parent == scene.parent]
    white_dark, white, dark = (_reference(role, name, beside) for role in ROLES[:3])
    xml = [file for file in files if file.suffix.lower() == ".xml"]
    named = [file for file in xml if file.stem.lower() == name.lower()]
    unnamed = [file for file in xml if file.parent.name.lower() == "metadata"]
    alone = sum(not split_role(header)[0] for header in headers) <= 1 and len(unnamed) == 1
    metadata = next(iter(named or (unnamed if alone else [])), None)
    return CaptureFiles(
        name or folder.name, given, folder, scene, dark, white, white_dark, metadata
    )


def looks_like_capture(path: Path) -> bool:
    """Whether the path is an ENVI file, or a folder that holds one as a camera leaves it."""
    if not path.is_dir():
        return path.exists() and header_of(path) is not None
    places = [path, *_subfolders(path)]
    return any(file.suffix.lower() == ".hdr" for place in places for file in visible_entries(place))


def visible_entries(folder: Path) -> list[Path]:
    """Without hidden files, such as the `._` twins that macOS leaves on a card."""
    return sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))


def split_role(header: Path) -> tuple[str, str]:
    """The file's prefix, which is empty for a raw scene, and the capture's name."""
    stem = header.stem
    if Path(stem).suffix.lower() in (".raw", ".dat", ".img", ".bil", ".bip", ".bsq"):
        stem = Path(stem).stem
    role = next((role for role in ROLES if f"{stem}_".lower().startswith(role)), "")
    return role, stem[len(role) :]


def _subfolders(folder: Path) -> list[Path]:
    inner = [entry for entry in folder.iterdir() if entry.name.lower() in SUBFOLDERS]
    return sorted(entry for entry in inner if entry.is_dir())


def _only_scene(path: Path | str, headers: list[Path]) -> Path:
    for role in ("", "reflectance_"):
        scenes = [header for header in headers if split_role(header)[0] == role]
        if len(scenes) == 1:
            return scenes[0]
        if scenes:
            raise InputError(f"{path} holds several cubes ({_names(scenes)}): name one header")
    found = f", only {_names(headers)}" if headers else ""
    raise InputError(f"{path} is not a capture: it holds no ENVI header (.hdr) of a scene{found}")


def _named_scene(file: Path) -> Path:
    header = header_of(file)
    if header is None:
        raise InputError(f"{file} is not an ENVI cube: there is no {file.stem}.hdr beside it")
    return header


def _reference(role: str, name: str, headers: list[Path]) -> Path | None:
    """The one with the scene's name or, beside a renamed scene, the only one."""
    candidates = [header for header in headers if split_role(header)[0] == role]
    named = [header for header in candidates if split_role(header)[1].lower() in (name.lower(), "")]
    scenes = sum(not split_role(header)[0] for header in headers)
    return next(iter(named or (candidates if scenes == len(candidates) == 1 else [])), None)


def _names(paths: Iterable[Path]) -> str:
    return ", ".join([path.name for path in paths][:5])
