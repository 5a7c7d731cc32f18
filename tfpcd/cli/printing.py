"""A command's result as tables."""

from collections.abc import Mapping
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from tfpcd.tables import shown_factor


def _label(name: str) -> str:
    return name.replace("_", " ") + (" x1e3" if shown_factor(name) > 1 else "")


def _cell(name: str, value: Any) -> str:
    if isinstance(value, float):
        value *= shown_factor(name)
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:#.4g}"
    if value and isinstance(value, list) and isinstance(value[0], list):
        # A matrix acts on map coordinates, so it needs every digit.
        return "\n".join(" ".join(f"{number!r:>23}" for number in row) for row in value)
    if isinstance(value, list):
        return ", ".join(_cell(name, item) for item in value)
    return "" if value is None else f"{value:,}" if type(value) is int else str(value)


def print_result(result: Mapping[str, Any]) -> None:
    """Prints each list of rows as a table, then the single values."""
    # Wide enough never to cut a path short.
    console = Console(markup=False, emoji=False, highlight=False, width=10_000)
    singles: dict[str, str] = {}
    for name, value in result.items():
        if not (value and isinstance(value, list) and isinstance(value[0], Mapping)):
            singles[_label(name)] = _cell(name, value)
            continue
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
        columns = {key: cell for row in value for key, cell in row.items()}
        for key, cell in columns.items():
            table.add_column(_label(key), justify="left" if isinstance(cell, str) else "right")
        for row in value:
            table.add_row(*(_cell(key, row.get(key)) for key in columns))
        console.print(table, "")
    for label, text in singles.items():
        indent = max(map(len, singles)) + 2
        console.print(label.ljust(indent) + text.replace("\n", "\n" + " " * indent))
