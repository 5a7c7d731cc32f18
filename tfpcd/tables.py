"""Tables as CSV and Markdown, in which names stay text."""

import csv
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from tfpcd.files import PathLike, atomic

Row = Mapping[str, Any]

_FORMULA = re.compile(r"'*(\s*[=+@-]|[\t\r])")
# Distances and losses between shapes of unit size, which are too small to read as they are.
_SHOWN_TIMES_A_THOUSAND = ("chamfer", "floor", "hd", "emd", "loss")


def shown_factor(name: str) -> int:
    """What a table multiplies the score `name` by. Its last word decides, as in `std_chamfer`."""
    return 1000 if name.rsplit("_", 1)[-1] in _SHOWN_TIMES_A_THOUSAND else 1


def write_csv(path: PathLike, rows: Sequence[Row]) -> None:
    """Text is quoted, and gets an apostrophe in front where a spreadsheet would take it for a formula."""
    columns = list({key: None for row in rows for key in row})
    with atomic(path) as draft, draft.open("w", newline="", encoding="utf-8", errors="replace") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        for row in (dict(zip(columns, columns, strict=True)), *rows):
            cells = map(row.get, columns)
            writer.writerow(guard_formula(cell) if isinstance(cell, str) else cell for cell in cells)


def guard_formula(text: str) -> str:
    """Puts an apostrophe before text that a spreadsheet would take for a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguard_formula(text: str) -> str:
    """The inverse of `guard_formula`."""
    return text.removeprefix("'") if _FORMULA.match(text) else text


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
