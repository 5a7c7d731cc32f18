"""Tables as CSV and Markdown, in which names stay text."""

import csv
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from tfpcd.files import PathLike, atomic

Row = Mapping[str, Any]


def write_csv(path: PathLike, rows: Sequence[Row]) -> None:
    """Text is quoted, and gets an apostrophe in front where a spreadsheet would take it for a formula."""
    columns = list({key: None for row in rows for key in row})
    with atomic(path) as draft, draft.open("w", newline="", encoding="utf-8", errors="replace") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        for row in (dict(zip(columns, columns, strict=True)), *rows):
            writer.writerow(
                f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[=+@-]|[\t\r]", cell) else cell
                for cell in map(row.get, columns)
            )


def escape(text: str) -> str:
    """Markdown that shows as `text`, on one line. An underscore within a word marks nothing up."""
    return re.sub(r"[\\`*\[\]<>|$&~#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.splitlines()))


def markdown_table(rows: Sequence[Row], bold: Collection[tuple[int, str]] = ()) -> str:
    """`bold` holds the row number and column of each cell to stress."""
    columns = list({key: None for row in rows for key in row})

    def cell(number: int, key: str) -> str:
        text = escape(str(rows[number].get(key, "")))
        return f"**{text}**" if (number, key) in bold else text

    body = [[cell(number, key) for key in columns] for number in range(len(rows))]
    lines = [list(map(escape, columns)), ["---"] * len(columns), *body]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
