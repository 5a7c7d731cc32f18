"""The run folder. docs/runs.md describes its files."""

import json
import operator
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import filelock

from tfpcd.config import PRETRAINED, Config, dump_config, flatten, load_config, read_settings
from tfpcd.errors import UserError
from tfpcd.files import PARTIAL_PREFIX, PathLike, write_json, write_text
from tfpcd.runs.parts import changed_part

FORMAT_VERSION = 3
ROSTER = "split.npz"
_SHIPPED = Path(__file__).parents[1] / "surface" / PRETRAINED
_LOCK = ".lock"
_PLACES = ("output", "data.path", "data.target_path")


@dataclass(frozen=True)
class Run:
    """A run folder.

    Attributes:
        path: The folder.
        config: Its settings.
        channels: Channels of each input point.
        fingerprint: Identifies the data it trains on.
        facts: What else its model needs to know of that data.
        parts: A record of each part of the user's that it trains with. See `tfpcd.runs.parts`.
    """

    path: Path
    config: Config
    channels: int
    fingerprint: str
    facts: dict[str, Any] = field(default_factory=dict)
    parts: dict[str, Any] = field(default_factory=dict)

    @property
    def checkpoint(self) -> Path:
        return self.path / "checkpoint.npz"

    @property
    def results(self) -> Path:
        return self.path / "results.json"

    @property
    def roster(self) -> Path:
        return self.path / ROSTER

    @property
    def start(self) -> Path:
        """The weights that it began from, if those were another run's."""
        return self.path / "start.npz"

    @property
    def files(self) -> list[Path]:
        """What loading and evaluating the run read."""
        return [self.path / "run.json", self.path / "config.yaml", self.checkpoint, self.roster, self.start]

    def create(self) -> None:
        """Writes the files that make the folder a run. It is filled in place, as it may be a mount point."""
        manifest = {"format_version": FORMAT_VERSION, "channels": self.channels, "data": self.fingerprint}
        write_json(self.path / "run.json", manifest | {"facts": self.facts, "parts": self.parts})
        write_text(self.path / "config.yaml", dump_config(self.config.without_code()))

    def upgrade(self) -> None:
        """Marks a run of an older format as one of today's, before it gets a checkpoint of today's."""
        if json.loads((self.path / "run.json").read_bytes())["format_version"] < FORMAT_VERSION:
            self.create()

    @contextmanager
    def claim(self) -> Iterator[None]:
        """Creates the run if it is new, and keeps other commands from writing it.

        Raises:
            UserError: Another run lies there, or another command holds this one.
        """
        with ExitStack() as stack:
            try:
                self.path.mkdir(parents=True, exist_ok=True)
                # The system releases it when the process ends, however that happens.
                stack.enter_context(filelock.FileLock(self.path / _LOCK, timeout=0))
                stored = existing_run(self.path, self.config)
                if stored is None:
                    self.create()
            except filelock.Timeout:
                raise UserError(f"Another command is training {self.path}.") from None
            except OSError as error:
                raise UserError(f"Cannot write the run {self.path}: {error.strerror}.") from None
            if stored and stored.fingerprint != self.fingerprint:
                raise _other_data(self.path, self.config)
            if stored and (
                change := changed_part(stored.parts, self.parts, self.config.train.mixed_precision)
            ):
                raise _taken(self.path, change)
            for leftover in list(self.path.rglob(f"{PARTIAL_PREFIX}*")):
                shutil.rmtree(leftover, ignore_errors=True)
            yield


def open_run(path: PathLike) -> Run:
    """The run at `path`, or the shipped one for the word "pretrained", even beside a folder of that name."""
    folder = _SHIPPED if path == PRETRAINED else Path(path)
    manifest = folder / "run.json"
    if not manifest.is_file():
        cause = "it has no run.json" if folder.exists() else "it does not exist"
        raise UserError(f"{path} is not a run folder: {cause}.")
    settings = folder / "config.yaml"
    try:
        fields = json.loads(manifest.read_bytes())
        if fields["format_version"] <= FORMAT_VERSION:
            if not settings.is_file():
                raise UserError("it has no config.yaml.")
            config = read_settings(settings)
            # Every setting is stored, the train section last. Defaults must not stand in for lost ones.
            if "train" not in config:
                raise UserError("its config.yaml is cut short.")
            channels = operator.index(fields["channels"])
            if channels < 3:
                raise ValueError
            checked = load_config(config).without_code()
            facts = dict(fields.get("facts", {}))
            return Run(folder, checked, channels, fields["data"], facts, _parts(fields, checked))
    except (ValueError, KeyError, TypeError) as error:
        cause = str(error) if isinstance(error, UserError) else "its run.json is not valid."
        raise UserError(f"The run {path} is damaged: {cause}") from None
    raise UserError(
        f"The run {path} has format version {fields['format_version']}, and this tfpcd reads up to "
        f"{FORMAT_VERSION}. Upgrade tfpcd."
    )


def _parts(manifest: dict[str, Any], config: Config) -> dict[str, Any]:
    """The records of a run's parts. Of a custom decoder in format 2, nothing is known but that it exists."""
    if "parts" not in manifest and config.model.decoder.kind == "custom":
        return {"decoder": {"name": "of its author", "responses": {}}}
    parts = dict(manifest.get("parts", {}))
    return {
        role: {"name": part["name"], "responses": dict(part["responses"])} for role, part in parts.items()
    }


def existing_run(path: Path, config: Config) -> Run | None:
    """The run that `config` would resume at `path`, or None if the place is free.

    Raises:
        UserError: Something else lies there.
    """
    if not path.exists() or (path.is_dir() and _holds_nothing(path)):
        return None
    if not (path / "run.json").exists():
        raise UserError(f"{path} exists and is not a run folder. Choose another --output.")
    run = open_run(path)
    if bool(run.config.data.path) != bool(config.data.path):
        raise _other_data(path, config)
    old = defining_settings(run.config)
    new = defining_settings(config)
    changes = [f"{name} is {old[name]}, not {new[name]}" for name in new if old[name] != new[name]]
    if changes:
        raise _taken(path, f"holds a run with another config: its {'; '.join(changes[:4])}")
    return run


def defining_settings(config: Config) -> dict[str, Any]:
    """The settings that say what a run is, not where things lie. The data is known by its fingerprint."""
    settings = flatten(config.without_code()) | {"data.up": config.data.up_axis}
    return {name: value for name, value in settings.items() if name not in _PLACES}


def _holds_nothing(folder: Path) -> bool:
    """Whether it is empty, but for what a command leaves that is killed while it creates a run."""
    names = {entry.name for entry in folder.iterdir() if not entry.name.startswith(PARTIAL_PREFIX)}
    return names - {"lost+found"} in (set(), {_LOCK}, {_LOCK, "run.json"})


def _other_data(path: Path, config: Config) -> UserError:
    return _taken(path, f"was trained on other data than {config.data.path or 'the generated shapes'}")


def _taken(path: Path, cause: str) -> UserError:
    return UserError(
        f"{path} {cause}. Choose another --output, with --init_from {path} to start from its weights."
    )
