"""The loop over the files of `upsample`, `denoise`, `normals` and `mesh`."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from tfpcd import io, progress
from tfpcd.each_file import Outcome, Row, each_pair, explain_failure
from tfpcd.files import PathLike
from tfpcd.surveys import records, steps
from tfpcd.surveys.job import Job
from tfpcd.surveys.runners import Runner, open_runner
from tfpcd.surveys.tiles import find_layout

Pairs = Sequence[tuple[Path, Path]]


def pair_files(
    job: Job, inputs: Iterable[PathLike], output: PathLike, overwrite: bool, mesh: bool = False
) -> list[tuple[Path, Path]]:
    """`tfpcd.io.pair_outputs`, except that an output of an earlier run of the same job is no obstacle."""
    pairs = io.pair_outputs(
        inputs, output, overwrite=True, mesh=mesh, is_own=lambda path: records.read_record(path) is not None
    )
    for _, target in pairs:
        if target.exists() and not overwrite:
            if (record := records.read_record(target)) is None:
                raise steps.taken(target, None)
            if difference := steps.other_settings(record, job):
                raise steps.taken(target, difference)
    return pairs


def run_job(job: Job, pairs: Pairs, overwrite: bool = False, scheduler: str | None = None) -> Outcome:
    """Does a job on each of the pairs of `pair_files`. One bad file does not hold up the others.

    Args:
        job: What to do.
        pairs: Each input with its output.
        overwrite: Replace the outputs that are not what this job makes of their inputs.
        scheduler: The address of a Dask scheduler, whose workers then do the work.
    """
    targets = [target for _, target in pairs]
    if len(pairs) == 1 and scheduler is None and records.read_record(targets[0]) is None:
        # One file has no neighbours, and nothing to go on from.
        return each_pair(job.verb, pairs, lambda source, target: job.write(job.read(source), None, target))

    # A worker has a working folder of its own.
    locate = Path.absolute if scheduler else Path
    items = {source: steps.Item(job, locate(source), locate(target), overwrite) for source, target in pairs}
    with open_runner(scheduler) as runner, records.work_folders(targets):
        passes = _Passes(job.verb, runner, items)
        rows = passes.make_outputs(*passes.look_at_all())

    outcome = Outcome()
    for source, target in pairs:
        if source in rows:
            outcome.files.append({"input": str(source), "output": str(target), **rows[source]})
        else:
            outcome.failed.append({"input": str(source), "error": passes.errors[source]})
    return outcome


class _Passes:
    """The two passes over the files. A file that fails in either gets its message in `errors`."""

    def __init__(self, verb: str, runner: Runner, items: Mapping[Path, steps.Item]) -> None:
        self.verb, self.runner, self.items = verb, runner, items
        self.errors: dict[Path, str] = {}

    def look_at_all(self) -> tuple[dict[Path, steps.Seen], dict[Path, set[Path]]]:
        """What each readable input holds, and the neighbours of those that have any."""
        found = dict(
            self._run(
                "Reading", {source: partial(steps.look_at, item) for source, item in self.items.items()}
            )
        )
        # In the order of the inputs, and not that in which workers happened to finish.
        readable = [source for source in self.items if source in found]
        layout = find_layout({source: found[source].tile for source in readable if found[source].tile})
        if layout.neighbours:
            progress.notice(f"{len(layout.neighbours):,} tiles adjoin, and lend each other margins.")
        if layout.overlapping:
            progress.notice(
                f"{len(layout.overlapping):,} files overlap others, so each is done by itself. "
                f"The first is {min(layout.overlapping)}."
            )
        return {source: found[source].seen for source in readable}, layout.neighbours

    def make_outputs(
        self, seen: Mapping[Path, steps.Seen], neighbours: Mapping[Path, set[Path]]
    ) -> dict[Path, Row]:
        """The row of each file that is done, by this run or an earlier one."""
        calls = {}
        for source, own in seen.items():
            # By digest, so that a result depends neither on the files' names nor on their order.
            lenders = sorted(
                (seen[other] for other in neighbours.get(source, ())), key=lambda one: one.digest
            )
            calls[source] = partial(steps.make_output, self.items[source], own, lenders)
        rows, earlier = {}, 0
        for source, done in self._run("Files", calls):
            for message in done.notices:
                progress.notice(message)
            rows[source] = done.row
            earlier += done.earlier
        if earlier:
            progress.notice(f"{earlier:,} of {len(self.items):,} files had been done by an earlier run.")
        return rows

    def _run(self, label: str, calls: Mapping[Path, Callable[[], Any]]) -> Iterator[tuple[Path, Any]]:
        for source, result in progress.track(self.runner(calls), label, len(calls)):
            if isinstance(result, Exception):
                self.errors[source] = explain_failure(self.verb, source, result)
            else:
                yield source, result
