"""The decorators that mark a function to run as machine code.

A wheel carries that code ready made, as `_native`. A checkout has `jit` in its place, which
compiles each kernel at its first call. With NUMBA_DISABLE_JIT=1, both run plain Python.
"""

import os
import sys
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any, TypeVar, cast

import numpy as np

from ecs_movement._kernels.installed_copy import folder_with_machine_code
from ecs_movement._kernels.layouts import has_array, signature_of

F = TypeVar("F", bound=Callable[..., Any])

_PLAIN = os.environ.get("NUMBA_DISABLE_JIT", "").strip() not in ("", "0")
_IS_WHEEL = find_spec("ecs_movement._kernels._native") is not None
_JIT = not _PLAIN and not _IS_WHEEL and find_spec("numba") is not None
_NATIVE = not _PLAIN and not _JIT

if _NATIVE and not _IS_WHEEL:
    sys.modules["ecs_movement._kernels"].__path__.append(folder_with_machine_code())

# Plain import statements, which freezers such as PyInstaller can follow.
if _NATIVE:
    from ecs_movement._kernels import _native  # type: ignore[attr-defined]
if _JIT:
    from ecs_movement._kernels import jit

machine_code: Any = _native if _NATIVE else None


def helper(function: F) -> F:
    """Mark a function that kernels call. It cannot allocate. Called from Python, it is Python."""
    if _JIT:
        jit.offer_to_kernels(function, function)
    return function


def inlined(function: F) -> F:
    """A `helper` on a hot path, always merged into its caller."""
    if _JIT:
        jit.offer_to_kernels(function, function, forceinline=True)
    return function


def kernel(function: F) -> F:
    """Mark a function that Python calls, by position and with exactly the annotated types.

    Arrays must be writable and in C order. It cannot allocate: the caller passes any scratch
    arrays. If it takes an array, it releases the GIL. Other kernels may call it as a helper.
    """
    arguments, result = signature_of(function)
    if _NATIVE:
        return cast(F, _native.bind(arguments, result, has_array(arguments), np.ndarray))
    return cast(F, jit.compiled_on_first_call(function)) if _JIT else function


def compile_all() -> None:
    """In an editable install, compile every feature now, so that none stalls on its first use.

    Any other install was compiled when it was built, and this does nothing.
    """
    if _JIT:
        jit.compile_all()


def is_compiled() -> bool:
    """Whether `compile_all` will be quick. Only in an editable install can it be False."""
    return not _JIT or jit.is_compiled()
