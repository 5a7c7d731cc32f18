"""The `tfpcd` command. Each subcommand's options are the parameters of its function in `tfpcd.api`."""

import json
import sys
from collections.abc import Sequence
from typing import Any

import tfpcd
from tfpcd import api, process
from tfpcd.errors import FilesFailed, Stopped, UserError, did_you_mean
from tfpcd.signals import raising_stops

_SCAN_COMMANDS = ("upsample", "denoise", "normals", "mesh")


def _usage() -> str:
    commands = "\n".join(f"  {name:<13}{summary}" for name, summary in api.COMMANDS.items())
    return (
        f"usage: tfpcd COMMAND [options]\n\n{commands}\n\n`tfpcd COMMAND --help` lists a command's options."
    )


def _with_own_layers(command: str, arguments: dict[str, Any]) -> dict[str, Any]:
    """Turns --encoder and --decoder into what Python would pass: the model that is loaded with them."""
    from tfpcd.cli.parsing import OWN_LAYERS, RUN_PARAMETERS

    if run := RUN_PARAMETERS.get(command):
        layers = {role: arguments.pop(role) for role in OWN_LAYERS}
        if any(layers.values()):
            arguments[run] = tfpcd.load(arguments[run], **layers)
    return arguments


def _run(command: str, words: Sequence[str]) -> None:
    from tfpcd.cli.parsing import parse
    from tfpcd.cli.printing import print_result

    function = getattr(api, command)
    arguments, as_json = parse(command, function, words)
    process.tune(for_scans=command in _SCAN_COMMANDS)
    try:
        with raising_stops():
            result = function(**_with_own_layers(command, arguments))
    except FilesFailed as error:
        if as_json:
            print(json.dumps(error.result))
        elif error.result["files"]:  # The failures follow as the error's message.
            print_result({name: value for name, value in error.result.items() if name != "failed"})
        raise
    if as_json:
        print(json.dumps(result))
    else:
        print_result(result)


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one command, and returns its exit status."""
    command, *words = (sys.argv[1:] if argv is None else argv) or ["--help"]
    if command in ("-h", "--help", "--version"):
        print(f"tfpcd {tfpcd.__version__}" if command == "--version" else _usage())
        return 0
    if command not in api.COMMANDS:
        hint = did_you_mean(command, api.COMMANDS)
        print(f"tfpcd: {command} is not a command.{hint}\n\n{_usage()}", file=sys.stderr)
        return 2
    try:
        _run(command, words)
    except (UserError, OSError) as error:
        print(f"tfpcd {command}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt as stop:
        print(f"tfpcd {command}: {str(stop) or 'Interrupted.'}", file=sys.stderr)
        return stop.exit_status if isinstance(stop, Stopped) else 130
    return 0
