"""A command's result as tables."""

from collections.abc import Mapping, Sequence
from typing import Any

from rich.cells import cell_len
from rich.console import Console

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


def _table_lines(rows: Sequence[Mapping[str, Any]], dash: str) -> list[str]:
    """Text to the left of its column, and numbers to the right. Rich's tables take a millisecond a row."""
    columns = []
    for key, example in {key: cell for row in rows for key, cell in row.items()}.items():
        texts = [_label(key), *(" ".join(_cell(key, row.get(key)).splitlines()) for row in rows)]
        width = max(map(cell_len, texts))
        pad = str.ljust if isinstance(example, str) else str.rjust
        columns.append([pad(text, width + len(text) - cell_len(text)) for text in texts])
    heading, *body = ("   ".join(cells).rstrip() for cells in zip(*columns, strict=True))
    return [heading, dash * max(map(cell_len, [heading, *body])), *body]


def print_result(result: Mapping[str, Any]) -> None:
    """Prints each list of rows as a table, then the single values."""
    # Wide enough never to cut a path short.
    console = Console(markup=False, emoji=False, highlight=False, width=10_000)
    singles: dict[str, str] = {}
    for name, value in result.items():
        if not (value and isinstance(value, list) and isinstance(value[0], Mapping)):
            singles[_label(name)] = _cell(name, value)
            continue
        console.out(*_table_lines(value, "-" if console.options.ascii_only else "─"), "", sep="\n")
    for label, text in singles.items():
        indent = max(map(len, singles)) + 2
        console.print(label.ljust(indent) + text.replace("\n", "\n" + " " * indent))
