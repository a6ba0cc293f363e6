"""Figures as tables in the terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

from typer import echo


def print_rows(rows: Sequence[Mapping[str, Any]]) -> None:
    """A Markdown table."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    lines = [names] + [[_cell(row.get(name)) for name in names] for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        echo(f"| {' | '.join(map(str.ljust, line, widths))} |")


def _cell(value: Any) -> str:
    return f"{value:.3f}" if isinstance(value, float) else "" if value is None else str(value)
