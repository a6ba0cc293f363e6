"""Settings as ROS 2 parameter files. One file serves the nodes and replay."""

from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from drivesal_ros.errors import DrivesalError
from drivesal_ros.settings import Settings

MAX_FILE_BYTES = 1 << 18
MAX_DEPTH = 12
MAX_VALUES = 10_000

_SECTION = "ros__parameters"
_OUR_NODES = ("perception", "visualizer", "can_decoder", "player", "drivesal")
_ROS_OWN = ("use_sim_time", "qos_overrides", "start_type_description_service")
_PATHS = ("inputs.can.dbc",)
_Leaf = tuple[tuple[str, ...], Any, int]  # keys, value, line


def load_settings(path: Path | None = None, overrides: Mapping[str, Any] | None = None) -> Settings:
    """The defaults, then the file's values, then `overrides`, which has dotted names."""
    values = read_parameters(path) if path else {}
    return settings_from({**values, **(overrides or {})}, f"{path}: " if path else "")


def settings_from(values: Mapping[str, Any], where: str = "") -> Settings:
    """Settings from values with dotted names. `where` starts any message."""
    defaults = flatten(Settings())
    nested: dict[str, Any] = {}
    for name, value in values.items():
        if name not in defaults:
            raise DrivesalError(f"{where}{name!r} is not a setting. {_hint(name, list(defaults))}")
        if isinstance(value, bool) and not isinstance(defaults[name], bool):
            raise DrivesalError(f"{where}{name} is '{value}', but it is not a switch.")
        *groups, last = name.split(".")
        group = nested
        for key in groups:
            group = group.setdefault(key, {})
        group[last] = value
    try:
        return Settings.model_validate(nested)
    except ValidationError as error:
        first = error.errors()[0]
        name = ".".join(part for part in first["loc"] if isinstance(part, str))
        given = f" is {str(first['input'])[:60]!r}" if name in defaults else ""
        reason = first["msg"].removeprefix("Value error, ").replace("Input should", "it must")
        raise DrivesalError(f"{where}{name}{given}: {reason}.") from error


def flatten(settings: Settings) -> dict[str, Any]:
    """Every setting by its dotted name."""
    return dict(_dotted(settings.model_dump(mode="json"), ""))


def changed(settings: Settings) -> dict[str, Any]:
    """The settings that differ from their defaults, by dotted name."""
    defaults = flatten(Settings())
    return {name: value for name, value in flatten(settings).items() if value != defaults[name]}


def save_settings(path: Path, settings: Settings) -> None:
    """Write the changed settings as a parameter file for every node."""
    # ROS refuses a section with nothing in it.
    values = {"device": settings.device} | changed(settings)
    path.write_text(yaml.safe_dump({"/**": {_SECTION: values}}, default_flow_style=None), "utf-8")


def read_parameters(path: Path) -> dict[str, Any]:
    """A file's values by dotted name. Sections for other people's nodes are left out."""
    leaves = _leaves(path)
    sections = [_split(keys) for keys, _, _ in leaves]
    nodes = {node for node, _ in sections}
    ours = {node for node in nodes if _is_ours(node)}
    if nodes and not ours:
        raise DrivesalError(
            f"{path} has parameters for {', '.join(map(repr, sorted(nodes)))}, but none for our "
            "nodes. Put them under `/**`."
        )
    known = flatten(Settings())
    found: dict[tuple[str, str], Any] = {}
    for (node, name), (_, value, line) in zip(sections, leaves, strict=True):
        if node not in ours or name.partition(".")[0] in _ROS_OWN:
            continue
        if value is None:  # a group with all its lines commented out is harmless
            if name in known:
                raise DrivesalError(f"{path}, line {line}: {name} has no value.")
        elif found.setdefault((node, name), value) != value:
            raise DrivesalError(f"{path}, line {line}: {name!r} is set twice. Keep one.")
    # A named node overrides a wildcard.
    in_order = sorted(found.items(), key=lambda item: not item[0][0].endswith("*"))
    values = {name: value for (_, name), value in in_order}
    for name in _PATHS:
        if values.get(name) and (beside := path.parent / str(values[name])).is_file():
            values[name] = str(beside.resolve())
    return values


def _is_ours(node: str) -> bool:
    name = node.rpartition("/")[2]
    return name in ("", "*", "**") or any(word in name for word in _OUR_NODES)


def _split(keys: tuple[str, ...]) -> tuple[str, str]:
    if _SECTION not in keys:
        return "", ".".join(keys)
    at = keys.index(_SECTION)
    return "/".join(keys[:at]), ".".join(keys[at + 1 :])


def _leaves(path: Path) -> list[_Leaf]:
    if not path.is_file():
        raise DrivesalError(f"The parameter file {path} does not exist.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise DrivesalError(f"{path} is over the limit of {MAX_FILE_BYTES} bytes for parameters.")
    data = path.read_bytes()
    leaves: list[_Leaf] = []
    try:
        depth = 0
        for event in yaml.parse(data, yaml.SafeLoader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise DrivesalError(f"{path} is nested deeper than the limit of {MAX_DEPTH}.")
            if isinstance(event, yaml.AliasEvent):
                raise DrivesalError(f"{path} has a YAML alias, which ROS refuses. Write it out.")
        for root in yaml.compose_all(data, yaml.SafeLoader):
            leaves += _walk(root, (), path)
    except (yaml.YAMLError, ValueError) as error:
        detail = " ".join(str(error).replace('in "<byte string>",', "at").split())
        raise DrivesalError(f"{path} is not valid YAML: {detail}") from error
    if len(leaves) > MAX_VALUES:
        raise DrivesalError(f"{path} is over the limit of {MAX_VALUES} parameters.")
    return leaves


def _walk(node: yaml.Node, keys: tuple[str, ...], path: Path) -> Iterator[_Leaf]:
    line = node.start_mark.line + 1
    if isinstance(node, yaml.MappingNode):
        for key, child in node.value:
            yield from _walk(child, (*keys, str(key.value)), path)
    elif keys:
        yield keys, _value(node), line
    elif _value(node) is not None:
        raise DrivesalError(f"{path}, line {line}: expected `name: value` lines.")


def _value(node: yaml.Node) -> Any:
    if isinstance(node, yaml.SequenceNode):
        return [_value(child) for child in node.value]
    # YAML 1.1 reads 010 as 8, 1:30 as 90 and 2020-01-01 as a date. Settings know their types.
    if node.tag.endswith((":int", ":timestamp")):
        return node.value
    return yaml.SafeLoader("").construct_object(node, deep=True)


def _dotted(values: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, dict):
            yield from _dotted(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _hint(name: str, known: list[str]) -> str:
    if "ros_parameters" in name:
        return f"The section is spelled {_SECTION}, with two underscores."
    name = name.lower()
    longer = [other for other in known if f".{name}" in f".{other}"]
    near = get_close_matches(name, longer or known, 1, 0 if longer else 0.5)
    return f"Did you mean {near[0]}?" if near else "docs/settings.md lists them all."
