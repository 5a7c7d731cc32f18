"""Matching inputs with the targets that they should become."""

from collections.abc import Sequence
from dataclasses import replace

from tfpcd.datasets.entries import Entry
from tfpcd.errors import UserError


def pair_entries(entries: Sequence[Entry], targets: Sequence[Entry] | None = None) -> list[Entry]:
    """An entry for each target, which holds its `inputs`. A source of whole shapes comes back as it is.

    An input belongs to the target with its key, or else to the one named like its folder, as PCN's
    `chair/7/00.pcd` belongs to `chair/7.pcd`. A shape without a partner becomes an entry that fails to load.

    Args:
        entries: The inputs or, without `targets`, shapes whose source has marked their roles.
        targets: The shapes of a second source.
    """
    unreadable = [entry for entry in (*entries, *(targets or ())) if not entry.key]
    if targets is not None:
        inputs = [entry for entry in entries if entry.key and entry.role != "target"]
        wholes = [entry for entry in targets if entry.key and entry.role != "input"]
    elif any(entry.role == "input" for entry in entries):
        inputs = [entry for entry in entries if entry.key and entry.role != "target"]
        wholes = [entry for entry in entries if entry.key and entry.role == "target"]
    else:
        return list(entries)

    by_key = _by_key(wholes)
    matches: dict[Entry, list[Entry]] = {whole: [] for whole in wholes}
    alone = []
    for entry in inputs:
        if whole := by_key.get(entry.key) or by_key.get(entry.key[:-1]):
            matches[whole].append(entry)
        else:
            alone.append(entry.failing("no target has its name, or that of its folder"))
    alone += [whole.failing("no input has its name") for whole, found in matches.items() if not found]
    pairs = [
        replace(whole, inputs=tuple(found), parse_bytes=sum(one.parse_bytes for one in (whole, *found)))
        for whole, found in matches.items()
        if found
    ]
    return [*pairs, *unreadable, *alone]


def _by_key(targets: Sequence[Entry]) -> dict[tuple[str, ...], Entry]:
    by_key: dict[tuple[str, ...], Entry] = {}
    for target in targets:
        if (first := by_key.setdefault(target.key, target)) is not target:
            raise UserError(
                f"{first.name} and {target.name} are both targets of one input. "
                "Remove one, or name the targets to use with target_path."
            )
    return by_key
