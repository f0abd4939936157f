"""Digests of the JIT's own code, which shapes a kernel although no kernel names it."""

import ast
import hashlib
import sys
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple


class JitDigests(NamedTuple):
    common: str
    lanes: str  # Of `vectors.py`, which matters only to kernels that use lanes.


@cache
def jit_digests() -> JitDigests | None:
    """None where there is no source to read, as in a frozen program."""
    paths = sorted(Path(__file__).parent.glob("*.py"))
    digests = {path.stem: _digest(path) for path in paths}
    if "vectors" not in digests:
        return None
    lanes = digests.pop("vectors")
    return JitDigests(" ".join(digests.values()), lanes)


def _digest(path: Path) -> str:
    """Of the syntax with no docstrings, and of the constants that it takes from other files."""
    module = sys.modules.get(f"{__package__}.{path.stem}".removesuffix(".__init__"))
    scope = vars(module) if module else {}
    tree = ast.parse(path.read_bytes())
    imported: dict[str, Any] = {}
    constants: list[Any] = []
    for node in ast.walk(tree):  # Breadth first, so the imports come before their uses.
        match node:
            case ast.Module() | ast.ClassDef() | ast.FunctionDef() if ast.get_docstring(node):
                del node.body[0]
            case ast.ImportFrom(module=str(origin)) if origin.startswith("ecs_movement"):
                names = [alias.asname or alias.name for alias in node.names]
                imported |= {name: scope.get(name) for name in names}
                constants += [scope.get(name) for name in names]
            case ast.Attribute(ast.Name(name)) if isinstance(imported.get(name), ModuleType):
                constants.append(getattr(imported[name], node.attr, None))
    text = ast.dump(tree, annotate_fields=False) + repr(list(filter(_is_constant, constants)))
    return hashlib.sha256(text.encode()).hexdigest()


def _is_constant(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_constant, value))
    return isinstance(value, int | float | str)
