"""The methods named on a command line: each one's name, files and encoding."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.evaluation.metrics import ENCODINGS
from hsi_lidar_albedo.formats.predictions import IMAGE_SUFFIXES, states_encoding, unknown_encoding
from hsi_lidar_albedo.workflow.scenes import SCENE_MARK, Scene, files_by_scene


@dataclass(frozen=True)
class Method:
    name: str
    files: dict[str, Path]  # by the scene's name
    encodings: dict[str, str]


def find_methods(
    sources: Sequence[str], scenes: list[Scene], encodings: Sequence[str] = ()
) -> list[Method]:
    """Sources are PATH or NAME=PATH. Encodings are ENCODING, or NAME=ENCODING for one method."""
    named = _named(sources)
    default, by_name = _encodings(encodings, list(named))
    methods, default_used = [], False
    for name, source in named.items():
        files = files_by_scene(source, scenes, IMAGE_SUFFIXES)
        if len(set(files)) < len(scenes):
            raise InputError(
                f"{source} is one prediction, but there are {len(scenes)} scenes: give a folder, "
                f"or a path with {SCENE_MARK} in it"
            )
        method = Method(name, {}, {})
        for scene, file in zip(scenes, files, strict=True):
            encoding = by_name.get(name) or ("linear" if states_encoding(file) else default)
            if encoding is None:
                raise InputError(unknown_encoding(file))
            default_used |= name not in by_name and not states_encoding(file)
            method.files[scene.name], method.encodings[scene.name] = file, encoding
        methods.append(method)
    if default not in (None, "linear") and not default_used and not by_name:
        raise InputError(
            f"EXR is linear, so --encoding {default} applies to nothing. If these files are not, "
            f"name the method: --encoding '{methods[0].name}={default}'"
        )
    return methods


def _named(sources: Sequence[str]) -> dict[str, str]:
    """A method is named after its file or folder, or after its whole path where two agree."""
    short = Counter(_short_name(source) for source in sources)
    named: dict[str, str] = {}
    for source in sources:
        name, equals, path = source.partition("=")
        if not (name and equals) or "/" in name or Path(source).exists():
            name, path = _short_name(source) if short[_short_name(source)] == 1 else source, source
        if name in named:
            raise InputError(f"two methods are named {name}: name them as NAME=PATH")
        named[name] = path
    return named


def _short_name(source: str) -> str:
    return Path(source.partition(SCENE_MARK)[0]).name or source


def _encodings(given: Sequence[str], names: list[str]) -> tuple[str | None, dict[str, str]]:
    chosen: dict[str, str] = {}
    for text in given:
        name, _, encoding = text.rpartition("=")
        encoding = encoding.lower()
        if encoding not in ENCODINGS:
            raise InputError(f"--encoding must be one of {', '.join(ENCODINGS)}, not {encoding!r}")
        if name and name not in names:
            raise InputError(f"--encoding names {name}, but the methods are {', '.join(names)}")
        if chosen.setdefault(name, encoding) != encoding:
            raise InputError("--encoding is given twice: write NAME=ENCODING for each method")
    return chosen.pop("", None), chosen
