"""Writes config/perception.yaml and docs/settings.md from the settings' definitions."""

import json
import textwrap
from itertools import groupby
from pathlib import Path
from typing import Literal, get_args, get_origin

from drivesal_ros.settings.listing import Definition, definitions

ROOT = Path(__file__).resolve().parents[1]
BOUNDS = {"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}

YAML_HEAD = """\
# Every setting at its default, for `params_file:=` and `drivesal replay --params`.
# Copy it and keep the lines that you change. `make settings` writes this file.
/**:
  ros__parameters:
"""
DOCS_HEAD = """\
# Settings

One file serves the nodes (`params_file:=`) and replay (`--params`). It needs only the settings that
you change; [config/perception.yaml](../config/perception.yaml) has them all. An unknown name or a
value out of range is an error.

```yaml
/**:
  ros__parameters:
    device: cpu
    inputs:
      camera:
        topic: /front/image_raw
```

Each setting is also a ROS parameter of every node, under its dotted name, and a parameter overrides
the file. A **live** setting can be changed while a node runs, on the node that reads it. The others
can change only while the perception node is unconfigured.

`make settings` writes this page from `drivesal_ros/settings/`.
"""


def allowed(definition: Definition) -> str:
    if get_origin(definition.annotation) is Literal:
        return ", ".join(f"`{choice}`" for choice in get_args(definition.annotation))
    return ", ".join(
        f"{words} {getattr(limit, key):g}"
        for limit in definition.limits
        for key, words in BOUNDS.items()
        if hasattr(limit, key)
    )


def parameter_file() -> str:
    lines: list[str] = []
    opened: list[str] = []
    for name, definition in definitions().items():
        *groups, last = name.split(".")
        for depth, group in enumerate(groups):
            if groups[: depth + 1] != opened[: depth + 1]:
                lines += ["", f"{'  ' * (depth + 2)}{group}:"]
        opened, indent = groups, "  " * (len(groups) + 2)
        comment = textwrap.wrap(definition.description, 98 - len(indent))
        lines += [f"{indent}# {line}" for line in comment]
        off = "# " if definition.default == () else ""  # ROS cannot read an empty list
        lines.append(f"{indent}{off}{last}: {json.dumps(definition.default)}")
    return YAML_HEAD + "\n".join(lines) + "\n"


def page() -> str:
    def group_of(name: str) -> str:
        return name.rpartition(".")[0]

    lines = []
    names = list(definitions())
    groups = list(dict.fromkeys(map(group_of, names)))
    names.sort(key=lambda name: groups.index(group_of(name)))
    for group, members in groupby(names, group_of):
        lines += ["", f"## {group or 'General'}", ""]
        lines += ["| name | default | allowed | live | meaning |", "|---|---|---|---|---|"]
        for name in members:
            definition = definitions()[name]
            default, live = json.dumps(definition.default), "yes" * definition.live
            cells = [f"`{name}`", f"`{default}`", allowed(definition), live, definition.description]
            lines.append("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |")
    return DOCS_HEAD + "\n".join(lines) + "\n"


FILES = {ROOT / "config" / "perception.yaml": parameter_file, ROOT / "docs" / "settings.md": page}

if __name__ == "__main__":
    for path, text in FILES.items():
        path.write_text(text(), "utf-8")
