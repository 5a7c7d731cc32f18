"""Reading configs from files, presets and overrides."""

import copy
import dataclasses
import difflib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from jsonargparse import ArgumentError, ArgumentParser

from tfpcd.config.schema import PRETRAINED, Config
from tfpcd.errors import UserError, did_you_mean
from tfpcd.files import PathLike

_PACKAGE = Path(__file__).parents[1]
# A wheel holds the presets inside the package, and a checkout beside it.
_PRESETS = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"


class _Loader(yaml.SafeLoader):
    """Refuses a key that stands twice, where YAML would drop the first without a word."""

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        keys = [key.value for key, _ in node.value]
        for index, (key, value) in enumerate(node.value):
            if str(key.value).endswith("classes"):
                _keep_as_text(value)
            if key.value in keys[:index]:
                raise yaml.YAMLError(f"{key.value} stands twice (line {key.start_mark.line + 1})")
        return super().construct_mapping(node, deep)


def _keep_as_text(node: yaml.Node) -> None:
    """YAML would read the class names 03001627 and no as an octal number and a boolean."""
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            if isinstance(item, yaml.ScalarNode) and item.value != "null":
                item.tag = "tag:yaml.org,2002:str"
            _keep_as_text(item)


def preset_names() -> list[str]:
    """The shipped presets, such as `demo` and `decoders/mlp_2m`."""
    return sorted(path.relative_to(_PRESETS).with_suffix("").as_posix() for path in _PRESETS.rglob("*.yaml"))


def _find(source: PathLike) -> Path:
    """The YAML file at `source`, or else that of the shipped preset of this name."""
    return Path(source) if Path(source).is_file() else _preset(source)


def _preset(source: PathLike) -> Path:
    name = Path(source).as_posix().removeprefix("configs/").removesuffix(".yaml")
    presets = preset_names()
    matches = [name] if name in presets else [preset for preset in presets if name == Path(preset).name]
    if len(matches) != 1:
        near = matches or difflib.get_close_matches(name, presets, cutoff=0.4)
        hint = f" Did you mean {' or '.join(near)}?" if near else ""
        raise UserError(f"{source} is neither a config file nor a preset.{hint}")
    return _PRESETS / f"{matches[0]}.yaml"


def read_with_parents(source: PathLike) -> list[dict[str, Any]]:
    """The mappings of `source` and of the files that it `extends`, the most distant first."""
    paths, mappings = [_find(source)], [read_settings(source)]
    while parent := mappings[0].pop("extends", None):
        # No file of the user's may stand in for a preset's parent.
        path = _preset(parent) if paths[-1].is_relative_to(_PRESETS) else _find(str(parent))
        if any(map(path.samefile, paths)):
            raise UserError(f"The `extends` keys of {source} go round in a circle.")
        paths.append(path)
        mappings.insert(0, read_settings(path))
    for depth, path in enumerate(paths):
        _refuse_code_in_a_run(path, mappings[: len(mappings) - depth])
    return mappings


def _refuse_code_in_a_run(path: Path, mappings: list[dict[str, Any]]) -> None:
    """A run may be a stranger's, and tfpcd never writes an import path into one."""
    named = [
        key for mapping in mappings for key in ("encoder", "decoder", "loss", "callbacks") if mapping.get(key)
    ]
    if named and path.name == "config.yaml" and path.with_name("run.json").exists():
        raise UserError(
            f"{path} belongs to a run, but names code to import as its {named[0]}. "
            "If you trust that code, copy the file out of the run."
        )


def read_settings(source: PathLike) -> dict[str, Any]:
    """The mapping in a YAML file, or in the shipped preset of that name."""
    path = _find(source)
    try:
        settings = yaml.load(path.read_bytes(), _Loader)
    except yaml.YAMLError as error:
        raise UserError(f"{source} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(settings, dict):
        raise UserError(f"{source} holds no settings. Expected lines such as `seed: 0`.")
    return settings


def flatten(settings: Config | Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Settings by dotted name, such as `train.epochs`."""
    flat: dict[str, Any] = {}
    for key, value in (_plain(settings) if isinstance(settings, Config) else settings).items():
        name = f"{prefix}{key}"
        flat |= flatten(value, f"{name}.") if value and isinstance(value, Mapping) else {name: value}
    return flat


def load_config(
    source: PathLike | Config | Mapping[str, Any], overrides: Mapping[str, Any] | None = None
) -> Config:
    """Builds a checked config.

    Args:
        source: A YAML file, the name of a preset, a mapping or a config.
        overrides: Values that win over the source's, nested or by dotted name.

    Raises:
        UserError: A setting is unknown or has an impossible value.
    """
    layers = [source] if isinstance(source, Config | Mapping) else read_with_parents(source)
    settings = {name: value for layer in (*layers, overrides or {}) for name, value in flatten(layer).items()}
    settings |= {f"model.{part}.kind": "custom" for part in ("encoder", "decoder") if settings.get(part)}
    known = flatten(Config())
    parser = ArgumentParser(exit_on_error=False)
    parser.add_class_arguments(Config)
    values = parser.get_defaults()
    for name, value in settings.items():
        if value in (None, {}) and any(key.startswith(f"{name}.") for key in known):
            continue  # A section with nothing in it.
        if name not in known:
            raise UserError(f"{name} is not a setting.{did_you_mean(name, known)}")
        if value is None and known[name] is not None:
            raise UserError(f"{name} has no value.")
        if name in ("output", "init_from", "data.path", "data.target_path") and value is not None:
            values[name] = _path_setting(str(value))
            continue
        if name == "data.classes" and isinstance(value, str) and value != "null":
            value = [part.strip(" '\"") for part in value.strip("[]").split(",")]
        try:
            # The parser changes a list in place.
            values[name] = parser.parse_object({name: copy.copy(value)}, defaults=False)[name]
        except ArgumentError as error:
            cause = " ".join(str(error).split()).split(":", 1)[-1].strip()
            raise UserError(f"{name} cannot be {value!r}: {cause}") from None
    return _build(Config(), json.loads(json.dumps(values.as_dict())))


def dump_config(config: Config) -> str:
    """Every setting as YAML, so that a later change of a default does not change what it means."""
    return yaml.safe_dump(_plain(config), sort_keys=False, allow_unicode=True)


def _plain(config: Config) -> dict[str, Any]:
    return json.loads(json.dumps(dataclasses.asdict(config), default=str))


def _build(defaults: Any, values: dict[str, Any]) -> Any:
    fields = {k: _build(getattr(defaults, k), v) if isinstance(v, dict) else v for k, v in values.items()}
    return dataclasses.replace(defaults, **fields)


def _path_setting(text: str) -> str:
    """A path in one spelling. ./pretrained keeps its dot, since the bare word means the shipped run."""
    path = str(Path(text).expanduser())
    return f"./{path}" if path == PRETRAINED and text != PRETRAINED else path
