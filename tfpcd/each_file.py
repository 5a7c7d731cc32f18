"""The loop of every command that works file by file. One bad file does not hold up the others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tfpcd.errors import FilesFailed, UserError
from tfpcd.progress import track

Row = dict[str, Any]


@dataclass
class Outcome:
    """What became of each file.

    Attributes:
        files: A row for each file that was done.
        failed: The `input` and `error` of each other file.
    """

    files: list[Row] = field(default_factory=list)
    failed: list[Row] = field(default_factory=list)

    def result(self, **more: Any) -> dict[str, Any]:
        """The command's result: the `files`, and those of `more` that are not None.

        Raises:
            FilesFailed: Some failed. Its `result` lists both kinds.
        """
        result = {"files": self.files} | {name: value for name, value in more.items() if value is not None}
        if not self.failed:
            return result
        lines = [row["error"] for row in self.failed]
        if self.files:
            lines.append(f"The other {len(self.files)} of {len(self.files) + len(self.failed)} were done.")
        raise FilesFailed("\n".join(lines), result | {"failed": self.failed})


def each_file(verb: str, sources: Sequence[Path], work: Callable[[Path], Row]) -> Outcome:
    """Calls `work` on each source, and gathers the rows that it returns, each behind its `input`.

    Check the options and load the model first: whatever `work` raises counts against its one file.

    Args:
        verb: What is done to a file, as in "Cannot upsample scan.laz."
        sources: The files.
        work: Reads one and writes what comes of it.
    """
    outcome = Outcome()
    for source in track(sources, "Files", len(sources)) if len(sources) > 1 else sources:
        try:
            outcome.files.append({"input": str(source), **work(source)})
        except Exception as error:  # Even a bug that one file brings out must not cost the user the others.
            outcome.failed.append({"input": str(source), "error": explain_failure(verb, source, error)})
    return outcome


def each_pair(verb: str, pairs: Sequence[tuple[Path, Path]], work: Callable[[Path, Path], Row]) -> Outcome:
    """`each_file` for the pairs of `tfpcd.io.pair_outputs`. Each row also gets its `output`."""
    targets = iter([target for _, target in pairs])

    def work_on(source: Path) -> Row:
        target = next(targets)
        return {"output": str(target), **work(source, target)}

    return each_file(verb, [source for source, _ in pairs], work_on)


def explain_failure(verb: str, source: Path, error: Exception) -> str:
    """The message for a file that failed. It names the file once."""
    if isinstance(error, MemoryError):
        cause = "It does not fit in memory."
    elif isinstance(error, UserError):
        cause = str(error)
    else:
        cause = f"Unexpected {type(error).__name__}: {' '.join(str(error).split())}"
    return (
        cause if cause.startswith("Cannot") and str(source) in cause else f"Cannot {verb} {source}. {cause}"
    )
