"""From a command line to the arguments of an api function."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import docstring_parser
from jsonargparse import ArgumentParser

from tfpcd.config import Config, DataConfig, flatten
from tfpcd.errors import UserError, did_you_mean

# Parameters that only Python can give, or that the command line spells as dotted settings.
_HIDDEN = {"overrides", "encoder", "decoder", "loss", "callbacks"}
# The commands that load an auto-encoder, each with its parameter that names the run.
RUN_PARAMETERS = dict.fromkeys(("evaluate", "export", "noise"), "run")
RUN_PARAMETERS |= dict.fromkeys(("reconstruct", "encode", "interpolate"), "model")
OWN_LAYERS = ("encoder", "decoder")
# `--overwrite` alone means `--overwrite true`.
_SWITCH: dict[str, Any] = {"type": bool, "nargs": "?", "const": True}
_CONFIG_HELP = "A YAML file, or the name of a shipped preset."


class _Parser(ArgumentParser):
    def error(self, message: str, ex: Exception | None = None) -> NoReturn:
        raise UserError(f"{' '.join(message.split())}. See `{self.prog} --help`.")


def parse(command: str, function: Callable[..., Any], words: Sequence[str]) -> tuple[dict[str, Any], bool]:
    """The keyword arguments for `function`, and whether to print JSON.

    Parameters before the function's `*` are positional. If it takes `overrides`, it gets there every option
    that is not one of its own, such as `--train.epochs 1`.
    """
    parameters = inspect.signature(function).parameters
    doc = docstring_parser.parse(function.__doc__ or "")
    helps = {entry.arg_name: (entry.description or "").replace("%", "%%") for entry in doc.params}
    parser = _Parser(prog=f"tfpcd {command}", description=doc.short_description, allow_abbrev=False)
    own = {"json", "help"}
    for name, parameter in parameters.items():
        if name in _HIDDEN:
            continue
        own.add(name)
        required = parameter.default is parameter.empty
        default = {} if required else {"default": parameter.default}
        if name == "config":
            parser.add_argument("--config", required=True, help=_CONFIG_HELP)
        elif parameter.kind is not parameter.KEYWORD_ONLY:
            count = "+" if parameter.annotation == list[str] else None if required else "?"
            parser.add_argument(name, nargs=count, help=helps.get(name), **default)
        else:
            # A path such as 2024 or null stays text.
            kind = {} if parameter.annotation in (str, str | None) else {"type": parameter.annotation}
            kind = _SWITCH if parameter.annotation is bool else kind
            parser.add_argument(f"--{name}", required=required, help=helps.get(name), **kind, **default)
    for role in OWN_LAYERS if command in RUN_PARAMETERS else ():
        own.add(role)
        parser.add_argument(f"--{role}", help=f"The import path of your own {role}, if the run has one.")
    parser.add_argument("--json", **_SWITCH, default=False, help="Print one JSON object instead of a table.")

    extra: dict[str, Any] = {}
    if "overrides" in parameters:
        words, extra["overrides"] = _split_settings(words, own)
        if {"-h", "--help"} & set(words):
            _describe_settings(parser, command, own)
    for word in words:
        if word.startswith("--") and (name := word[2:].partition("=")[0]) and name not in own:
            raise UserError(f"--{name} is not an option.{did_you_mean(word, (f'--{key}' for key in own))}")
    arguments = parser.parse_args(list(words)).as_dict()
    as_json = arguments.pop("json")
    return {**arguments, **extra}, as_json


def _split_settings(words: Sequence[str], own: set[str]) -> tuple[list[str], dict[str, str]]:
    rest, settings, stream = [], {}, iter(words)
    for word in stream:
        name, equals, value = word.removeprefix("--").partition("=")
        if not word.startswith("--") or name in own:
            rest.append(word)
            continue
        settings[name] = value if equals else next(stream, "--")
        if settings[name].startswith("--"):
            raise UserError(
                f"--{name} needs a value." if name in flatten(Config()) else f"--{name} is not an option."
            )
    return rest, settings


def _describe_settings(parser: ArgumentParser, command: str, own: set[str]) -> None:
    if command in ("evaluate", "noise"):
        parser.add_class_arguments(DataConfig, "data")
    else:
        parser.add_class_arguments(Config, skip={*own})
