"""YAML as people type it. It is read as YAML 1.2, where `1e-3` is a number and `010` is ten."""

from collections.abc import Mapping
from io import StringIO
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.formats.text.plain import MAX_TEXT_BYTES, read_text
from hsi_lidar_albedo.validation import validated


def read_yaml(path: Path | str, max_bytes: int = MAX_TEXT_BYTES) -> dict[Any, Any]:
    """The file's top-level mapping. A key that appears twice is an error."""
    text = read_text(Path(path), max_bytes).replace("\u00a0", " ")  # as pasted from a web page
    try:
        content = YAML(typ="safe", pure=True).load(text)
    except (YAMLError, ValueError, TypeError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f", line {mark.line + 1}" if mark else ""
        problem = str(getattr(error, "problem", None) or error)[:200]
        hint = ": indent with spaces, not tabs" if r"'\t'" in problem else ""
        raise InputError(f"{path}{place}: not valid YAML: {problem}{hint}") from None
    return dict(validated(dict, {} if content is None else content, str(path)))


def yaml_text(content: Mapping[str, Any]) -> str:
    writer, text = YAML(typ="safe", pure=True), StringIO()
    writer.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    writer.default_flow_style, writer.width = None, 120
    writer.dump(content, text)
    return text.getvalue()
