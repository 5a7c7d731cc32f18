"""The two steps that each file goes through. Either may run on a worker, and may be run twice."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tfpcd import files, progress
from tfpcd.each_file import Row
from tfpcd.errors import UserError
from tfpcd.io.listing import files_behind
from tfpcd.surveys import margins, records
from tfpcd.surveys.job import Job
from tfpcd.surveys.tiles import Tile, tile_of


@dataclass(frozen=True)
class Item:
    """One file's work."""

    job: Job
    source: Path
    target: Path
    overwrite: bool


class Seen(NamedTuple):
    """The `digest` of an input, and the file that holds its `rim` if it lies on a map."""

    digest: str
    rim: Path | None


class Found(NamedTuple):
    """What was `seen` of an input, and its place if it is a `tile` on a map."""

    seen: Seen
    tile: Tile | None


class Done(NamedTuple):
    """A file's `row` in the result, the `notices` that its work gave, and whether an `earlier` run did it."""

    row: Row
    notices: list[str]
    earlier: bool


def look_at(item: Item) -> Found:
    """Finds out what an input holds and where it lies, and stores its rim for the neighbours."""
    folder = _shared_work_folder(item)
    try:
        digest = records.digest_of_files(files_behind(item.source))
    except OSError as error:
        raise UserError(f"Cannot read {item.source}: {error.strerror or error}.") from error
    rim = folder / f"{records.digest_of_values([digest, item.job.settings])}.npz"
    if rim.exists():  # A run that was interrupted has left it.
        return Found(Seen(digest, rim), margins.read_tile(rim))
    with progress.held_notices():  # The second step reads the file again, and tells them.
        scan = item.job.read(item.source)
    if (tile := tile_of(scan)) is None:
        return Found(Seen(digest, None), None)
    margins.write_rim(rim, scan, tile)
    return Found(Seen(digest, rim), tile)


def make_output(item: Item, own: Seen, lenders: Sequence[Seen]) -> Done:
    """Does the job on one file, with a margin from the `lenders`, unless an earlier run has done it.

    An output that lacks only the margin of a new or changed neighbour is made again without `overwrite`,
    since its input and settings could make it once more.
    """
    digests = [lender.digest for lender in lenders]
    if item.target.exists():
        record = records.read_record(item.target)
        objection = _objection(item, own, record) if record else None
        if record and not objection:
            if set(digests) <= set(record.lenders):
                return Done(record.row, [], earlier=True)
        elif not item.overwrite:
            raise taken(item.target, objection)

    with tempfile.TemporaryDirectory(prefix=files.PARTIAL_PREFIX, dir=_shared_work_folder(item)) as scratch:
        draft = Path(scratch, item.target.name)
        done = _write_draft(item, own, lenders, draft)
        record = records.Record(
            item.job.settings, own.digest, digests, records.digest_of_files([draft]), done.row
        )
        # The record comes first, so that a process that is killed here leaves no output without one.
        with files.explained_write(item.target):
            records.write_record(item.target, record)
            draft.replace(item.target)
    return done


def taken(target: Path, objection: str | None) -> UserError:
    """The refusal of an output that exists, and cannot be taken for done."""
    cause = f", and {objection}" if objection else ""
    return UserError(f"{target} exists already{cause}. Choose another output, or pass --overwrite true.")


def other_settings(record: records.Record, job: Job) -> str | None:
    """The first setting in which a record differs from the job, in words."""
    settings = job.settings
    for name in settings | record.settings:
        if (before := record.settings.get(name)) != (now := settings.get(name)):
            return f"was made with {name} {before}, not {now}"
    return None


def _objection(item: Item, own: Seen, record: records.Record) -> str | None:
    """Why the output that exists is not what the job makes of this input."""
    if difference := other_settings(record, item.job):
        return difference
    if record.input != own.digest:
        return "its input has changed since it was made"
    if record.output != records.digest_of_files([item.target]):
        return "has been changed since it was made"
    return None


def _write_draft(item: Item, own: Seen, lenders: Sequence[Seen], draft: Path) -> Done:
    def naming_the_target(message: str) -> str:
        return message.replace(str(draft), str(item.target))

    with progress.held_notices() as notices:
        scan, margin = item.job.read(item.source), None
        if own.rim and lenders:
            rims = [lender.rim for lender in lenders if lender.rim]
            margin = margins.gather_margin(margins.read_tile(own.rim).outline, rims)
        try:
            row = item.job.write(scan, margin, draft)
        except UserError as error:
            raise UserError(naming_the_target(str(error))) from error
    if margin is not None:
        row["margin"] = len(margin)
    return Done(row, [naming_the_target(notice) for notice in notices], earlier=False)


def _shared_work_folder(item: Item) -> Path:
    """The command has made it, so a worker that does not find it would write to a disk of its own."""
    folder = records.work_folder(item.target)
    if not folder.is_dir():
        raise UserError(
            f"{item.target.parent} is gone, or a worker does not see it. Every worker needs the inputs, the "
            "output folder and the model under the same paths as the command."
        )
    return folder
