"""The user's own code, named by import path. Only what the user typed or wrote is ever given to this."""

import inspect
import pkgutil
import sys
from pathlib import Path
from types import FunctionType
from typing import Any

from tfpcd.errors import UserError


def import_part(given: Any, option: str) -> Any:
    """What `given` names, if it is a path such as `my_models.Folding`, and otherwise `given` itself.

    A class is called without arguments. So is a function, unless `option` is "loss": that is the loss.
    """
    if not isinstance(given, str):
        return given
    # `python -m tfpcd` finds modules in the working folder, so the `tfpcd` command does too.
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    try:
        found = pkgutil.resolve_name(given)
    except (ImportError, AttributeError, ValueError) as error:
        raise UserError(f"--{option} {given} cannot be imported: {error}. Give module.Name.") from error
    is_maker = isinstance(found, type) or (option != "loss" and isinstance(found, FunctionType))
    if not is_maker:
        return found
    try:
        inspect.signature(found).bind()
    except TypeError as error:
        raise UserError(
            f"--{option} {given} needs arguments ({error}). Name an instance, or a function that makes one."
        ) from None
    return found()
