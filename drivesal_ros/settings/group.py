"""What all groups of settings share."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field


class Group(BaseModel):
    """Settings of one stage. Values are scalars or flat lists, as ROS parameters are."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def setting(default: Any, description: str, *, live: bool = False, **limits: Any) -> Any:
    """Define a setting. A `live` one is read on every frame, so it can change while running."""
    return Field(default, description=description, json_schema_extra={"live": live}, **limits)
