"""ROS parameters derived from a dataclass of settings."""

from dataclasses import Field, fields, replace
from difflib import get_close_matches
from typing import Any, Generic, TypeVar

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.settings import check_settings

Declaration = TypeVar("Declaration")


class Parameters(Generic[Declaration]):
    """Declares one parameter for each field. `value` holds them all, and is always valid."""

    def __init__(self, node: Any, declaration: type[Declaration], *, fixed: bool = False) -> None:
        self.value: Declaration = declaration()
        self._fields = {declared.name: declared for declared in fields(self._any)}
        given = [
            node.declare_parameter(name, declared.default, _descriptor(declared, fixed))
            for name, declared in self._fields.items()
        ]
        self.value = self._with(given)
        node.add_on_set_parameters_callback(self._validate)
        node.add_post_set_parameters_callback(self._accept)

    @property
    def _any(self) -> Any:
        return self.value

    def _with(self, parameters: list[Any]) -> Declaration:
        ours = [parameter for parameter in parameters if parameter.name in self._fields]
        changes = {p.name: _as_declared(p.value, self._fields[p.name]) for p in ours}
        changed: Declaration = replace(self._any, **changes)
        check_settings(changed)
        return changed

    def _validate(self, parameters: list[Any]) -> Any:
        try:
            self._with(parameters)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _accept(self, parameters: list[Any]) -> None:
        self.value = self._with(parameters)


def refuse_misspelt(node: Any) -> None:
    """ROS ignores a parameter that nobody declares. Those far from ours may be another node's."""
    declared = [name for name in node.get_parameters_by_prefix("") if "." not in name]
    for name in node._parameter_overrides.keys() - declared:
        for meant in get_close_matches(name, declared, n=1, cutoff=0.8):
            raise InputError(f"there is no parameter '{name}': did you mean '{meant}'?")


def _descriptor(declared: Field[Any], fixed: bool) -> Any:
    choices, limits = declared.metadata["choices"], declared.metadata["limits"]
    return ParameterDescriptor(
        description=declared.metadata["description"],
        additional_constraints=f"{limits[0]} to {limits[1]}" if limits else ", ".join(choices),
        read_only=fixed,
        dynamic_typing=True,
    )


def _as_declared(value: Any, declared: Field[Any]) -> Any:
    """YAML types a value by its looks, so `5` may mean 5.0 or '5'."""
    kind = type(declared.default)
    return kind(value) if type(value) in (int, float) and kind in (float, str) else value
