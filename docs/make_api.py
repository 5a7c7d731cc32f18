"""Writes docs/api.md from the docstrings. It reads the source without importing it.

python docs/make_api.py
"""

import ast
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import docstring_parser

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs/api.md"
OPENING = """# API reference

This page is generated from the docstrings by `make docs`. Each function of `tfpcd.api` is also a command,
whose options are the function's arguments. In shapes, B is the number of clouds, N and M are numbers of
points, C is the number of channels, and L is the size of a latent."""
# The public modules. For those that also hold helpers, the names that are public.
MODULES: dict[str, list[str] | None] = {
    "tfpcd": None,
    "tfpcd.api": None,
    "tfpcd.autoencoder.trained": ["TrainedAutoEncoder"],
    "tfpcd.config": [
        "load_config",
        "Config",
        "DataConfig",
        "ModelConfig",
        "EncoderConfig",
        "DecoderConfig",
        "CellConfig",
        "TrainConfig",
    ],
    "tfpcd.datasets": ["load_dataset", "Dataset", "Split"],
    "tfpcd.figures": None,
    "tfpcd.io": ["read_shape", "list_files"],
    "tfpcd.layers": None,
    "tfpcd.losses": None,
    "tfpcd.metrics": None,
    "tfpcd.models": None,
    "tfpcd.ops.noise": ["uniform", "normal", "even_square"],
    "tfpcd.process": ["tune"],
}
Definition = ast.FunctionDef | ast.ClassDef
_LONGEST_LINE = 110


@cache
def statements(module: str) -> list[ast.stmt]:
    """The top level of a module, or of the stub that lists a package's lazy names."""
    path = ROOT.joinpath(*module.split("."))
    candidates = (path / "__init__.pyi", path / "__init__.py", path.with_suffix(".py"))
    return ast.parse(next(file for file in candidates if file.exists()).read_text("utf-8")).body


def imports(module: str) -> dict[str, str]:
    """The module that each name is imported from, for those that come from a module of tfpcd."""
    found = {}
    for node in statements(module):
        if (
            isinstance(node, ast.ImportFrom)
            and node.module
            and (node.level or node.module.startswith("tfpcd"))
        ):
            source = f"{module}.{node.module}" if node.level else node.module
            found |= {alias.name: source for alias in node.names}
    return found


def own_definitions(module: str) -> dict[str, Definition]:
    return {node.name: node for node in statements(module) if isinstance(node, Definition)}


def definition(module: str, name: str) -> Definition:
    return own_definitions(module).get(name) or definition(imports(module)[name], name)


def public_names(module: str) -> list[str]:
    """What a module defines or, if it defines nothing, what it gathers from others."""
    names = MODULES[module] or sorted(own_definitions(module) or imports(module), key=str.lower)
    return [name for name in names if not name.startswith("_")]


def signature(name: str, node: Definition) -> str:
    """How it is called. A class takes the arguments of its constructor, or else its fields."""
    function = node if isinstance(node, ast.FunctionDef) else methods(node).get("__init__")
    if function:
        parts = list(arguments(function.args))
    else:
        parts = [field(line) for line in node.body if isinstance(line, ast.AnnAssign)]
    returns = f" -> {ast.unparse(node.returns)}" if isinstance(node, ast.FunctionDef) and node.returns else ""
    line = f"{name}({', '.join(parts)}){returns}"
    if len(line) <= _LONGEST_LINE:
        return line
    return "\n".join([f"{name}(", *(f"    {part}," for part in parts), f"){returns}"])


def arguments(node: ast.arguments) -> Iterator[str]:
    def spelled(argument: ast.arg, default: ast.expr | None) -> str:
        return ast.unparse(argument) + (f" = {ast.unparse(default)}" if default else "")

    defaults = [None] * (len(node.args) - len(node.defaults)) + node.defaults
    yield from (spelled(*pair) for pair in zip(node.args, defaults, strict=True) if pair[0].arg != "self")
    if node.vararg or node.kwonlyargs:
        yield f"*{node.vararg.arg}" if node.vararg else "*"
    yield from map(spelled, node.kwonlyargs, node.kw_defaults)
    if node.kwarg:
        yield f"**{node.kwarg.arg}"


def field(line: ast.AnnAssign) -> str:
    """A dataclass's field, with what its factory gives in place of the factory."""
    text = re.sub(r"field\(default_factory=lambda: (.*)\)", r"\1", ast.unparse(line))
    return re.sub(r"field\(default_factory=(\w+)\)", r"\1()", text)


def methods(node: ast.ClassDef) -> dict[str, ast.FunctionDef]:
    return {child.name: child for child in node.body if isinstance(child, ast.FunctionDef)}


def described(name: str, node: Definition, level: int) -> Iterator[str]:
    """The paragraphs on one function or class, and on that class's documented methods."""
    doc = docstring_parser.parse(ast.get_docstring(node) or "", docstring_parser.DocstringStyle.GOOGLE)
    yield f"{'#' * level} {name}"
    yield f"```text\n{signature(name, node)}\n```"
    if doc.description:
        yield doc.description.strip()
    if doc.params:
        rows = [
            f"| `{entry.arg_name}` | {one_line(entry.description).replace('|', '&#124;')} |"
            for entry in doc.params
        ]
        yield "\n".join(["| Name | Meaning |", "|---|---|", *rows])
    if doc.returns:
        parts = (doc.returns.type_name, doc.returns.description)
        yield f"**Returns:** {one_line(': '.join(filter(None, parts)))}"
    for error in doc.raises:
        yield f"**Raises** `{error.type_name}`: {one_line(error.description)}"
    for method in methods(node).values() if isinstance(node, ast.ClassDef) else ():
        if ast.get_docstring(method) and not method.name.startswith("_") and not method.decorator_list:
            yield from described(f"{name}.{method.name}", method, level + 1)


def one_line(text: str | None) -> str:
    return " ".join((text or "").split())


def page() -> str:
    links = [f"[`{module}`](#{module.replace('.', '')})" for module in MODULES]
    parts = [OPENING, ",\n".join(links)]
    for module in MODULES:
        parts.append(f"## {module}")
        for name in public_names(module):
            parts += described(name, definition(module, name), level=3)
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
