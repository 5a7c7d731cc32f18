"""The run folder. docs/runs.md describes its files."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import filelock

from tfpcd.config import Config, dump_config, flatten, load_config
from tfpcd.errors import UserError
from tfpcd.files import PathLike, atomic

FORMAT_VERSION = 1
PRETRAINED = "pretrained"
# These say where things lie, not what the run is. The data is known by its fingerprint instead.
_LOCATIONS = ("output", "data.path")


@dataclass(frozen=True)
class Run:
    """A run folder.

    Attributes:
        path: The folder.
        config: Its settings.
        channels: Channels of each input point.
        fingerprint: Identifies the data it trains on.
    """

    path: Path
    config: Config
    channels: int
    fingerprint: str

    @property
    def checkpoint(self) -> Path:
        return self.path / "checkpoint.npz"

    @property
    def results(self) -> Path:
        return self.path / "results.json"

    def create(self) -> None:
        """Makes the folder, which must be missing or empty."""
        manifest = {"format_version": FORMAT_VERSION, "channels": self.channels, "data": self.fingerprint}
        with atomic(self.path) as draft:
            draft.mkdir()
            (draft / "run.json").write_text(json.dumps(manifest, indent=1) + "\n", encoding="utf-8")
            (draft / "config.yaml").write_text(dump_config(self.config), encoding="utf-8")

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Keeps other commands from writing the run. The lock ends with the process."""
        try:
            held = filelock.FileLock(self.path / ".lock").acquire(timeout=0)
        except filelock.Timeout:
            raise UserError(f"Another command is training {self.path}.") from None
        with held:
            yield


def open_run(path: PathLike) -> Run:
    """The run at `path`, or the shipped upsampler's for "pretrained"."""
    folder = Path(path)
    if path == PRETRAINED and not folder.exists():
        folder = Path(__file__).parent / PRETRAINED
    manifest = folder / "run.json"
    if not manifest.is_file():
        cause = "it has no run.json" if folder.exists() else "it does not exist"
        raise UserError(f"{path} is not a run folder: {cause}.")
    try:
        fields = json.loads(manifest.read_bytes())
        if fields["format_version"] <= FORMAT_VERSION:
            settings = folder / "config.yaml"
            return Run(
                folder, load_config(settings.resolve(strict=True)), int(fields["channels"]), fields["data"]
            )
    except (ValueError, KeyError, TypeError, FileNotFoundError) as error:
        raise UserError(
            f"The run {path} is damaged: its run.json or config.yaml is unreadable ({error})."
        ) from None
    raise UserError(
        f"The run {path} has format version {fields['format_version']}, and this tfpcd reads up to "
        f"{FORMAT_VERSION}. Upgrade tfpcd."
    )


def existing_run(path: Path, config: Config) -> Run | None:
    """The run that `config` would resume at `path`, or None if the place is free.

    Raises:
        UserError: Something else lies there.
    """
    if not path.exists() or (path.is_dir() and not any(path.iterdir())):
        return None
    if not (path / "run.json").exists():
        raise UserError(f"{path} exists and is not a run folder. Choose another --output.")
    run = open_run(path)
    old, new = flatten(run.config), flatten(config)
    changes = [f"{k} is {old[k]}, not {new[k]}" for k in new if k not in _LOCATIONS and old[k] != new[k]]
    if changes:
        raise UserError(
            f"{path} holds a run with another config: its {'; '.join(changes[:4])}. Choose another --output, "
            f"with --init_from {path} to start from its weights."
        )
    return run
