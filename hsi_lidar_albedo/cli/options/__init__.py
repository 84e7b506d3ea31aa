"""What each command takes. It imports no slow library, so that help and usage errors are quick."""

from argparse import BooleanOptionalAction, Namespace
from dataclasses import dataclass, fields
from functools import partialmethod
from pathlib import Path
from typing import Any

from hsi_lidar_albedo.settings import described

TYPES = {"integer": int, "number": float, "string": str}


@dataclass(frozen=True)
class Options:
    parser: Any  # argparse's, or a group of one

    def add(self, usage: str, text: str, **how: Any) -> None:
        """`usage` is the name, then the words that stand for its values: '--lidar SOURCE'."""
        name, *values = usage.split()
        if values:
            how["metavar"] = tuple(values) if values[1:] else values[0]
        self.parser.add_argument(name, help=text.replace("%", "%%"), **how)

    path = partialmethod(add, type=Path)
    switch = partialmethod(add, action="store_true")
    repeated = partialmethod(add, action="append", default=[])
    several = partialmethod(add, nargs="+", action="extend")

    def output(self, written: str, replaced: str) -> None:
        self.path("--out", f"The {written} to write.", required=True)
        self.switch("--replace", f"Replace {replaced}.")

    def settings(self, declaration: type, title: str) -> None:
        """One option for each setting. An option that is left out is None."""
        group = Options(self.parser.add_argument_group(title))
        for name, schema in described(declaration).items():
            default = f" Default: {schema['default']}." if schema["default"] != "" else ""
            how: dict[str, Any] = {"action": BooleanOptionalAction}
            if schema["type"] in TYPES:
                how = {"type": TYPES[schema["type"]], "choices": schema.get("enum")}
            group.add("--" + name.replace("_", "-"), schema["description"] + default, **how)


def given(arguments: Namespace, *declarations: type) -> dict[str, Any]:
    """The settings that the user gave on the command line."""
    names = [declared.name for declaration in declarations for declared in fields(declaration)]
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}
