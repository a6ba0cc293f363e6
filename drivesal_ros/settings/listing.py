"""The settings as one flat list, for ROS parameters, the YAML file and the docs."""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from drivesal_ros.settings import Settings
from drivesal_ros.settings.group import Group


class Definition(NamedTuple):
    default: Any
    description: str
    live: bool
    annotation: Any
    limits: list[Any]


@cache
def definitions() -> dict[str, Definition]:
    """Every setting by its dotted name, in the order of definition."""
    return dict(_walk(Settings(), ""))


def _walk(group: Group, prefix: str) -> Iterator[tuple[str, Definition]]:
    for name, field in type(group).model_fields.items():
        value, extra = getattr(group, name), field.json_schema_extra
        if isinstance(value, Group):
            yield from _walk(value, f"{prefix}{name}.")
        else:
            live = isinstance(extra, dict) and bool(extra["live"])
            about = field.description or ""
            yield prefix + name, Definition(value, about, live, field.annotation, field.metadata)
