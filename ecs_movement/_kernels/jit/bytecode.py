"""Reads what a function does from its bytecode, which has no comments and no line numbers.

`dis.get_instructions` would serve, but it is slow enough to be felt at every start.
"""

import builtins
import dis
import inspect
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

_USES_CONSTANT = frozenset(dis.hasconst)
_LOAD_GLOBAL = dis.opmap["LOAD_GLOBAL"]
_CACHE = dis.opmap["CACHE"]
# Some instructions keep a flag in the lowest bit of their argument, below the index of a name.
_ATTRIBUTE_LOADS = (
    {dis.opmap["LOAD_ATTR"]: 1}
    if sys.version_info >= (3, 12)
    else {dis.opmap["LOAD_ATTR"]: 0, dis.opmap["LOAD_METHOD"]: 0}
)
_CALLING_FLAGS = inspect.CO_VARARGS | inspect.CO_VARKEYWORDS | inspect.CO_GENERATOR


def read_code(code: CodeType, function: FunctionType) -> tuple[str, list[Any]]:
    """The instructions as text, and the constants and globals that they load, in order.

    `code` is the function's own, or is nested in it. `module.NAME` counts as one global.
    """
    steps: list[int] = []
    values: list[Any] = []
    has_module = False
    for operation, argument in _instructions(code):
        if operation in _USES_CONSTANT:
            values.append(code.co_consts[argument])
            argument = 0  # A docstring is a constant too, and renumbers the others.
        elif operation == _LOAD_GLOBAL:
            values.append(_global(function, code.co_names[argument >> 1]))
        elif has_module and operation in _ATTRIBUTE_LOADS:
            values[-1] = getattr(values[-1], code.co_names[argument >> _ATTRIBUTE_LOADS[operation]])
        else:
            has_module = False
            steps += operation, argument
            continue
        has_module = isinstance(values[-1], ModuleType)
        steps += operation, argument
    counts = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount
    names = code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars
    flags = code.co_flags & _CALLING_FLAGS
    return repr((steps, counts, names, flags, code.co_exceptiontable)), values


def _instructions(code: CodeType) -> Iterator[tuple[int, int]]:
    high_bits = 0
    for operation, argument in zip(code.co_code[::2], code.co_code[1::2], strict=True):
        if operation == dis.EXTENDED_ARG:
            high_bits = (high_bits | argument) << 8
        elif operation != _CACHE:
            yield operation, high_bits | argument
            high_bits = 0


def _global(function: FunctionType, name: str) -> Any:
    for scope in function.__globals__, vars(builtins):
        if name in scope:
            return scope[name]
    raise NameError(f"name {name!r} is not defined, in {function.__module__}.{function.__name__}")
