"""Writing a model for devices: one ONNX or LiteRT file for each of its signatures."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tfpcd.errors import UserError
from tfpcd.files import atomic, explained_write
from tfpcd.serving.checking import Sample, check_answer
from tfpcd.serving.export import next_version, samples_for
from tfpcd.serving.limits import Limits
from tfpcd.serving.runtimes import RUNTIMES, Runtime
from tfpcd.task import Trained

# The second request has other sizes than the first, to show that the converter has not frozen them.
_OTHER_INPUT_POINTS, _OTHER_OUTPUT_POINTS, _OTHER_ROWS = 301, 77, 2


def export_portable(
    model: Trained, functions: Mapping[str, Any], kind: str, folder: Path, limits: Limits
) -> dict[str, Path]:
    """Writes the next numbered version in `folder`. It appears only once its own runtime has checked it.

    Args:
        model: Gives the right answers.
        functions: By signature, `tf.function`s that both formats can hold.
        kind: "onnx" or "litert".
        folder: The folder of the versions.
        limits: The sizes that the functions fix.

    Returns:
        Each file, by its stem. That of the default signature is "model".
    """
    runtime = RUNTIMES[kind]
    target = next_version(folder)
    other = replace(
        limits,
        input_points=limits.input_points or _OTHER_INPUT_POINTS,
        num_points=limits.num_points or _OTHER_OUTPUT_POINTS,
    )
    usual, unusual = samples_for(model, limits), samples_for(model, other)
    files = {}
    with explained_write(target), atomic(target) as draft:
        draft.mkdir()
        for name, function in functions.items():
            try:
                content = _checked_content(runtime, name, function, [usual[name], _repeated(unusual[name])])
            except UserError as error:
                raise UserError(
                    f"The {runtime.title} model of {model.run.path} was not written: {error}"
                ) from None
            stem = "model" if name == "serving_default" else name
            files[stem] = target / (stem + runtime.suffix)
            (draft / files[stem].name).write_bytes(content)
    return files


def _checked_content(runtime: Runtime, name: str, function: Any, samples: list[Sample]) -> bytes:
    try:
        content = runtime.convert(function)
        run = runtime.open(content)
        answers = [run(sample.inputs) for sample in samples]
    except Exception as error:  # Converters and runtimes have no common error for an op that they lack.
        cause = " ".join(str(error).split())[:400]
        raise UserError(f"{runtime.title} cannot hold its {name} signature. {cause}") from None
    for sample, answer in zip(samples, answers, strict=True):
        check_answer(name, sample, answer)
    return content


def _repeated(sample: Sample) -> Sample:
    inputs, outputs = (
        {name: np.repeat(value, _OTHER_ROWS, 0) for name, value in arrays.items()}
        for arrays in (sample.inputs, sample.outputs)
    )
    return Sample(inputs, outputs, sample.agree)
