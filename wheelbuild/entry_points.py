"""Gives each kernel an entry point that C can call, and compiles that to LLVM's IR.

An entry point takes the words that `module.c` packed: one for a number, and for an array its
address and then its shape. It sees them three times over, as addresses, integers and floats.
"""

import importlib
import pkgutil
from collections.abc import Iterator
from functools import cache
from itertools import count
from typing import Any

import numba
from numba.core import codegen

import ecs_movement
from ecs_movement._kernels import jit
from ecs_movement._kernels.layouts import (
    ARRAY,
    BOOL,
    FLOAT,
    INT,
    TUPLE,
    Layout,
    name_of,
    signature_of,
)

ENTRY_NAME = "kernel_entry_point"

_WORDS = tuple(map(numba.types.CPointer, (numba.types.voidptr, numba.int64, numba.float64)))

# numba makes machine code for every helper, which nothing here runs. It has no public way to
# skip that, and these two lines take a fifth off the build.
codegen.JITCodeLibrary._finalize_specific = lambda *_: None
codegen.JITCPUCodegen.set_env = lambda *_: None


@cache
def all_kernels() -> dict[str, Any]:
    """Every kernel of the package, by name."""
    for module in pkgutil.walk_packages(ecs_movement.__path__, "ecs_movement."):
        if not module.name.startswith("ecs_movement.testing"):
            importlib.import_module(module.name)
    named = {name_of(kernel): kernel for kernel in jit.kernels}
    if len(named) < len(jit.kernels):
        raise ValueError("two kernels of one module have the same name")
    return dict(sorted(named.items()))


def entry_point_ir(kernel: Any) -> tuple[str, int]:
    """The IR of a kernel's entry point with all that it calls, and how many words it needs."""
    arguments, result = signature_of(kernel.__wrapped__)
    scope: dict[str, Any] = {"__name__": "entry", "kernel": kernel, "carray": numba.carray}
    read, written = count(), count()
    values = ", ".join(_reading(part, read, scope) for part in arguments.parts)
    lines = [f"result = kernel({values})", *_writing(result, "result", written)]
    exec(f"def {ENTRY_NAME}(addresses, integers, reals):\n    " + "\n    ".join(lines), scope)
    # `carray` needs reference counting on. `machine_code.py` takes it out again.
    entry = numba.njit(_WORDS, **jit.HELPER_OPTIONS | {"_nrt": True})(scope[ENTRY_NAME])
    return entry.inspect_llvm(_WORDS), max(next(read), next(written))


def _reading(layout: Layout, places: Iterator[int], scope: dict[str, Any]) -> str:
    """An expression for one argument. The dtypes and classes that it names go into `scope`."""
    if layout.kind == FLOAT:
        return f"reals[{next(places)}]"
    if layout.kind in (INT, BOOL):
        return f"integers[{next(places)}]" + (" != 0" if layout.kind == BOOL else "")
    scope[element := f"element_{len(scope)}"] = layout.element
    if layout.kind == ARRAY:
        address = f"addresses[{next(places)}]"
        shape = "".join(f"integers[{next(places)}], " for _ in range(layout.dimensions))
        return f"carray({address}, ({shape}), {element})"
    parts = "".join(f"{_reading(part, places, scope)}, " for part in layout.parts)
    return f"({parts})" if layout.element is tuple else f"{element}({parts})"


def _writing(layout: Layout, value: str, places: Iterator[int]) -> Iterator[str]:
    if layout.kind == TUPLE:
        for place, part in enumerate(layout.parts):
            yield from _writing(part, f"{value}[{place}]", places)
    elif layout.kind in (FLOAT, INT, BOOL):
        yield f"{'reals' if layout.kind == FLOAT else 'integers'}[{next(places)}] = {value}"
