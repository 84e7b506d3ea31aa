"""ROS parameters derived from a declaration of settings."""

from collections.abc import Iterable
from dataclasses import replace
from difflib import get_close_matches
from typing import Any, Generic, TypeVar

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.settings import described
from hsi_lidar_albedo.validation import allowed

Declaration = TypeVar("Declaration", bound=Any)


class Parameters(Generic[Declaration]):
    """Declares one parameter for each setting. `value` holds them all, and is always valid."""

    def __init__(self, node: Any, declaration: type[Declaration], *, fixed: bool = False) -> None:
        self.value: Declaration = declaration()
        self._schemas = described(declaration)
        self._accept(
            node.declare_parameter(name, schema["default"], _descriptor(schema, fixed))
            for name, schema in self._schemas.items()
        )
        node.add_on_set_parameters_callback(self._validate)
        node.add_post_set_parameters_callback(self._accept)

    def _with(self, parameters: Iterable[Any]) -> Declaration:
        changes = {p.name: p.value for p in parameters if p.name in self._schemas}
        return replace(self.value, **changes)

    def _validate(self, parameters: list[Any]) -> Any:
        try:
            self._with(parameters)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _accept(self, parameters: Iterable[Any]) -> None:
        self.value = self._with(parameters)


def refuse_misspelt(node: Any) -> None:
    """ROS ignores a parameter that nobody declares. Those far from ours may be another node's."""
    declared = [name for name in node.get_parameters_by_prefix("") if "." not in name]
    for name in node.given_parameters.difference(declared):
        for meant in get_close_matches(name, declared, n=1, cutoff=0.8):
            raise InputError(f"there is no parameter '{name}': did you mean '{meant}'?")


def _descriptor(schema: dict[str, Any], fixed: bool) -> Any:
    return ParameterDescriptor(
        description=schema["description"],
        additional_constraints=allowed(schema),
        read_only=fixed,
        dynamic_typing=True,  # YAML types a value by its looks, so `5` may mean 5.0 or '5'
    )
