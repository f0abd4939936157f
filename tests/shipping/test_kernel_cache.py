"""Which edits make an editable install compile again, tried on a copy of the compiler."""

import ast
import json
import os
import shutil
from pathlib import Path

import pytest
from programs import python

import ecs_movement as em

PARTS = """
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._kernels.records import Record

NAMED = 10
DOTTED = 20
DEFAULT = 30
TABLE = np.array([40, 41])

class State(IntEnum):
    WAITING = 50

class Pair(NamedTuple):
    first: int
    second: int

class Row(Record):
    a: int
    b: int

class Pad(Record):
    number: int

@inlined
def inner():
    return 70

@helper
def outer():
    return inner()

@helper
def marked():
    return 80

@helper
def with_default(number=DEFAULT):
    return number

def make(number):
    @helper
    def closure():
        return number
    return closure

closure = make(90)
"""

# For each kernel: its arguments, its body, and its answer before any edit.
KERNELS = {
    "named": ("", "return NAMED", 10),
    "dotted": ("", "return parts.DOTTED", 20),
    "default": ("", "return parts.with_default()", 30),
    "table": ("", "return parts.TABLE[0]", 40),
    "state": ("", "return parts.State.WAITING.value", 50),
    "pair": ("", "return parts.Pair(1, 60).second", 60),
    "nested": ("", "return parts.outer()", 70),
    "marked": ("", "return parts.marked()", 80),
    "closure": ("", "return parts.closure()", 90),
    "row": ("rows: Rows[parts.Row]", "return rows[0].a", 1),
    "pad": ("", "pad = scratch(parts.Pad); pad.number = 257; return pad.number", 257),
    "lane": ("", "return int(least_of(lanes(1.0, 2.0, 3.0, 4.0)))", 1),
}
ANSWERS = {name: answer for name, (_, _, answer) in KERNELS.items()}

IMPORTS = """
from ecs_movement import parts
from ecs_movement._kernels.compiled import kernel
from ecs_movement._kernels.lanes import lanes, least_of
from ecs_movement._kernels.records import Rows, scratch
from ecs_movement.parts import NAMED
"""

PROGRAM = """
import json, numba.core.event, numpy as np
from ecs_movement import kernels, parts
{before}
answers, compiled = dict(), dict()
for name in {names}:
    arguments = [np.array([1, 2]).view(parts.Row.dtype)] if name == "row" else []
    with numba.core.event.install_recorder("numba:compile") as recorder:
        answers[name] = getattr(kernels, name)(*arguments)
    if recorder.buffer:
        compiled[name] = answers[name]
print(json.dumps([answers, compiled]))
"""

pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module")
def warm_package(tmp_path_factory):
    package = tmp_path_factory.mktemp("warm") / "ecs_movement"
    source, skip = Path(em.__file__).parent / "_kernels", shutil.ignore_patterns("__pycache__")
    shutil.copytree(source, package / "_kernels", ignore=skip)
    (package / "__init__.py").touch()
    (package / "parts.py").write_text(PARTS)
    kernels = (f"@kernel\ndef {n}({a}) -> int:\n    {b}\n" for n, (a, b, _) in KERNELS.items())
    (package / "kernels.py").write_text(IMPORTS + "".join(kernels))
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("NUMBA_")]:
            patch.delenv(name)
        assert recompiled(package) == ANSWERS
        yield package


@pytest.fixture
def package(warm_package, tmp_path):
    return shutil.copytree(warm_package, tmp_path / "ecs_movement")


def recompiled(package, before="", names=tuple(KERNELS)):
    """The answers of the kernels that were compiled. Those that were loaded must be as before."""
    program = PROGRAM.format(before=before, names=names)
    answers, compiled = json.loads(python("-B", "-c", program, cwd=package.parent))
    assert answers == {name: ANSWERS[name] for name in names} | compiled
    return compiled


def edit(path, old, new):
    assert path.read_text().count(old) == 1
    path.write_text(path.read_text().replace(old, new))


def test_comments_docstrings_and_moved_lines_recompile_nothing(package):
    for path in package.rglob("*.py"):
        tree = ast.parse(text := path.read_text())
        lines = text.splitlines()
        kinds = ast.FunctionDef | ast.ClassDef
        firsts = [node.body[0] for node in ast.walk(tree) if isinstance(node, kinds)]
        for first in sorted(firsts, key=lambda node: -node.lineno):
            start = min(node.lineno for node in [first, *getattr(first, "decorator_list", ())])
            is_docstring = isinstance(first, ast.Expr) and isinstance(first.value, ast.Constant)
            end = first.end_lineno if is_docstring else start - 1
            indent = " " * first.col_offset
            lines[start - 1 : end] = [f'{indent}"""New words."""', f"{indent}# A comment."]
        path.write_text("\n".join(["# A comment.", "", *lines, ""]))
    assert recompiled(package) == {}


def test_code_that_no_kernel_reaches_recompiles_nothing(package):
    edit(package / "parts.py", "NAMED = 10", "UNUSED = 1\ndef plain(): ...\nNAMED = 5 + 5")
    edit(package / "_kernels/prefetch.py", "NEXT = ", "NEXT = 1 + ")
    assert recompiled(package) == {}


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("NAMED = 10", "NAMED = 11", {"named": 11}),
        ("DOTTED = 20", "DOTTED = 21", {"dotted": 21}),
        ("DEFAULT = 30", "DEFAULT = 31", {"default": 31}),
        ("[40, 41]", "[42, 41]", {"table": 42}),
        ("WAITING = 50", "WAITING = 51", {"state": 51}),
        ("first: int\n    second: int", "second: int\n    first: int", {"pair": 1}),
        ("return 70", "return 71", {"nested": 71}),
        ("@helper\ndef marked", "@inlined\ndef marked", {"marked": 80}),
        ("make(90)", "make(91)", {"closure": 91}),
        ("a: int\n    b: int", "b: int\n    a: int", {"row": 2}),
        ("number: int", "number: bool", {"pad": 1}),
    ],
)
def test_an_edit_recompiles_only_its_users(package, old, new, expected):
    edit(package / "parts.py", old, new)
    assert recompiled(package) == expected


def test_an_edit_to_a_lane_operation_recompiles_only_kernels_with_lanes(package):
    edit(package / "_kernels/jit/vectors.py", '(_extreme_lane, "<")', '(_extreme_lane, ">")')
    assert recompiled(package) == {"lane": 4}


def test_an_edit_to_the_compiler_recompiles_every_kernel(package):
    edit(package / "_kernels/jit/intrinsics.py", "address.align = 32", "address.align = 64")
    assert recompiled(package) == ANSWERS


def test_a_patched_constant_does_not_outlive_its_program(package):
    edit(package / "parts.py", "return 70", "return DOTTED + 50")
    patch = "from ecs_movement._kernels.compiled import *; is_compiled(); parts.DOTTED = 0"
    assert recompiled(package, patch, ["nested"]) == {"nested": 50}
    assert recompiled(package) == {"nested": 70}


@pytest.mark.parametrize("value", ["[1]", "np", "lambda: 1"])
def test_a_value_that_the_cache_cannot_follow_is_refused(package, value):
    edit(package / "parts.py", "DOTTED = 20", f"DOTTED = {value}")
    with pytest.raises(AssertionError, match=r"TypeError: .*dotted uses .*cannot follow"):
        recompiled(package)
