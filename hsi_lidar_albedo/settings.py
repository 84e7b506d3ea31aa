"""Settings, declared once. Options, YAML keys and ROS parameters derive from the declarations."""

from typing import Any, Literal, TypeVar, dataclass_transform

import pydantic

from hsi_lidar_albedo.validation import EXACT_KEYS, Number, Schema, Text, Whole, adapter, explained

Declaration = TypeVar("Declaration", bound=type)


def setting(default: object, description: str, limits: Any = (None, None)) -> Any:
    return pydantic.Field(default, description=description, ge=limits[0], le=limits[1])


@dataclass_transform(frozen_default=True)
def declared(declaration: Declaration) -> Declaration:
    """A frozen dataclass of `setting`s, which raises InputError for a value that does not fit."""
    checked: Any = pydantic.dataclasses.dataclass(declaration, frozen=True, config=EXACT_KEYS)
    checked.__init__ = explained(checked)(checked.__init__)
    return declaration


def described(*declarations: type) -> dict[str, Schema]:
    """Each setting's type, default, description, and choices or limits."""
    schemas = (adapter(declaration).json_schema() for declaration in declarations)
    return {name: part for schema in schemas for name, part in schema["properties"].items()}


@declared
class Settings:
    """How a cube and a scan become albedo."""

    method: Literal["pooled", "paper"] = setting(
        "pooled",
        "The estimator: 'pooled' fits the albedo, the light and the LiDAR's response together; "
        "'paper' is Sato et al. as published.",
    )
    alpha: Number = setting(1.0, "Weight of the cosine term in the paper's Eq. 5.", (0.0, 1000.0))
    neighbours: Whole = setting(3, "Spectra averaged in the paper's Eq. 6.", (1, 64))
    max_incidence_deg: Number = setting(
        85.0, "LiDAR returns that graze a surface beyond this angle are rejected.", (10, 89)
    )
    white_regions: Text = setting(
        "",
        "White panels in the scene, as 'x,y,width,height' in upright pixels, with ';' between "
        "panels. They replace the capture's own white reference.",
    )
    alignment: Literal["correct", "check", "trust"] = setting(
        "correct",
        "'correct' removes small drift of the rig's pose and refuses a gross error; 'check' only "
        "refuses; 'trust' uses the pose as given.",
    )
    chart: Text = setting(
        "",
        "Score a ColorChecker in the scene: 'auto' finds it, or give its four corners as "
        "'x,y;x,y;x,y;x,y', clockwise from the dark skin patch.",
    )
    chart_edition: Literal["after-2014", "before-2014"] = setting(
        "after-2014", "Whether the ColorChecker was made before or after November 2014."
    )
