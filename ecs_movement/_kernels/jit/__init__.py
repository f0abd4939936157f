"""Compiles kernels with numba, for a checkout and for the wheel's build. Wheels leave this out.

`fastmath` stays off, because replays must be exact.
"""

import os
import threading
from collections.abc import Callable
from functools import cached_property, wraps
from typing import Any

import numba

from ecs_movement._kernels.jit import intrinsics, vectors  # noqa: F401 (they register themselves)
from ecs_movement._kernels.jit.disk_cache import CacheFile
from ecs_movement._kernels.jit.helpers import helper_dispatcher
from ecs_movement._kernels.jit.own_source import jit_digests
from ecs_movement._kernels.layouts import ARRAY, BOOL, FLOAT, INT, Layout, has_array, signature_of

Function = Callable[..., Any]

# Reference counting and Python wrappers would dominate a helper's run time and compile time.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
HELPER_OPTIONS = _OPTIONS | {"no_cpython_wrapper": True}

_SCALARS = {FLOAT: numba.float64, INT: numba.int64, BOOL: numba.boolean}
_compiling = threading.Lock()


class Kernel:
    """A kernel's way from source to a function that Python can call."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.call = self._first_call
        self._jit = jit_digests()  # Now, before the files can be edited.

    def _first_call(self, *arguments: Any) -> Any:
        self.compile()
        return self.call(*arguments)

    def compile(self) -> None:
        with _compiling:
            if self.call != self._first_call:
                return
            if _is_switched_off():
                self.call = self.function
                return
            dispatcher, _ = self._dispatcher
            types = tuple(map(_numba_type, signature_of(self.function)[0].parts))
            entry_point = dispatcher.compile(types)
            dispatcher.disable_compile()  # A wheel, too, has code for these types only.
            # Checking the arguments' types takes longer than most kernels of a small world.
            self.call = dispatcher if numba.config.BOUNDSCHECK else entry_point

    def is_compiled(self) -> bool:
        if self.call != self._first_call or _is_switched_off():
            return True
        return self._dispatcher[1].is_fresh()

    @cached_property
    def _dispatcher(self) -> tuple[Any, CacheFile]:
        nogil = has_array(signature_of(self.function)[0])
        dispatcher = numba.njit(nogil=nogil, **_OPTIONS)(self.function)
        return dispatcher, CacheFile(dispatcher, self._jit)


kernels: dict[Function, Kernel] = {}


def offer_to_kernels(name: Any, function: Function, **options: bool) -> None:
    """Make a call to `name`, in compiled code, a call to `function` compiled."""
    if not _is_switched_off():
        name._dispatcher = helper_dispatcher(function, **HELPER_OPTIONS, **options)
        name._numba_type_ = numba.typeof(name._dispatcher)  # It holds only a weak reference.


def compiled_on_first_call(function: Function) -> Function:
    kernel = Kernel(function)

    @wraps(function)
    def call(*arguments: Any) -> Any:
        return kernel.call(*arguments)

    offer_to_kernels(call, function)
    kernels[call] = kernel
    return call


def compile_all() -> None:
    for kernel in list(kernels.values()):
        kernel.compile()


def is_compiled() -> bool:
    return all(kernel.is_compiled() for kernel in kernels.values())


def _is_switched_off() -> bool:
    """A game may set the variable after importing us, and numba reads it again to compile."""
    variable = os.environ.get("NUMBA_DISABLE_JIT", "").strip()
    return bool(numba.config.DISABLE_JIT) or variable not in ("", "0")


def _numba_type(layout: Layout) -> Any:
    if layout.kind in _SCALARS:
        return _SCALARS[layout.kind]
    if layout.kind == ARRAY:
        return numba.types.Array(numba.from_dtype(layout.element), layout.dimensions, "C")
    return numba.types.BaseTuple.from_types(list(map(_numba_type, layout.parts)), layout.element)
