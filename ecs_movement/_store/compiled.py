"""How functions become machine code, and how that code is cached.

`fastmath` stays off, because replays must be exact.
"""

import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast, get_args, get_origin

import numba
import numpy as np
from numba.misc.appdirs import AppDirs

from ecs_movement._store.records import Rows

F = TypeVar("F", bound=Callable[..., Any])

_PACKAGE_PARENT = Path(__file__).parents[2]
_OWN_IMPORT = re.compile(rb"^from (ecs_movement[\w.]*) import (\w*)", re.MULTILINE)
_SCALARS = {float: numba.float64, int: numba.int64, bool: numba.boolean}

# Helpers skip reference counting and Python wrappers, which would dominate both their run time
# and their compile time.
_HELPER_OPTIONS = {
    "error_model": "numpy",
    "_nrt": False,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}

_kernels: list[Any] = []


def helper(function: F) -> F:
    """Compile a function that only kernels call. It cannot allocate, and Python cannot call it."""
    return cast(F, numba.njit(**_HELPER_OPTIONS)(function))


def inlined(function: F) -> F:
    """A `helper` on a hot path, always merged into its caller."""
    return cast(F, numba.njit(forceinline=True, **_HELPER_OPTIONS)(function))


def kernel(function: F) -> F:
    """Compile a function that Python calls, for exactly the types in its annotations.

    It releases the GIL and cannot allocate: the caller passes any scratch arrays.
    """
    if numba.config.DISABLE_JIT:
        return function
    options = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True, "nogil": True}
    dispatcher = numba.njit(**options)(function)
    _cache_on_disk(dispatcher, function.__module__)
    _kernels.append(dispatcher)
    return cast(F, dispatcher)


def compile_kernels(*packages: str, backwards: bool = False) -> None:
    """Compile the kernels of these packages, or load them from the disk cache."""
    for dispatcher, signature in list(_not_yet_loaded(packages))[:: -1 if backwards else 1]:
        dispatcher.compile(signature)


def kernels_are_cached(*packages: str) -> bool:
    """Whether `compile_kernels` would only have to load them."""
    try:
        return all(each._cache._cache_file._load_index() for each, _ in _not_yet_loaded(packages))
    except (AttributeError, OSError):
        return False


def _not_yet_loaded(packages: tuple[str, ...]) -> Iterator[tuple[Any, tuple[Any, ...]]]:
    for dispatcher in _kernels:
        function = dispatcher.py_func
        if not dispatcher.overloads and function.__module__.startswith(packages):
            hints = [hint for name, hint in function.__annotations__.items() if name != "return"]
            yield dispatcher, tuple(map(_numba_type, hints))


def _numba_type(hint: Any) -> Any:
    if get_origin(hint) is Rows:
        return numba.from_dtype(get_args(hint)[0].dtype)[::1]
    if get_origin(hint) is Annotated:
        _, element, dimensions = get_args(hint)
        return numba.types.Array(numba.from_dtype(np.dtype(element)), dimensions, "C")
    if hint in _SCALARS:
        return _SCALARS[hint]
    fields = [_numba_type(field) for field in hint.__annotations__.values()]
    return numba.types.BaseTuple.from_types(fields, hint)


def _cache_on_disk(dispatcher: Any, module: str) -> None:
    """Numba notices edits to the kernel's own file only, so add all that the file imports."""
    try:
        stamp = f" {_source_digest(module)} boundscheck={numba.config.BOUNDSCHECK}"
        with _cache_outside_site_packages():
            dispatcher.enable_caching()
        dispatcher._cache._cache_file._version += stamp
    except (OSError, RuntimeError):
        pass  # No source, or nowhere to write: compile on every run.
    except AttributeError:
        dispatcher._cache.disable()  # An unknown numba: slow starts beat stale code.


@contextmanager
def _cache_outside_site_packages() -> Iterator[None]:
    """pip would leave the files behind, in a folder that then hides a later editable install."""
    chosen = numba.config.CACHE_DIR
    if not chosen and _PACKAGE_PARENT.name in ("site-packages", "dist-packages"):
        numba.config.CACHE_DIR = AppDirs("numba", appauthor=False).user_cache_dir
    try:
        yield
    finally:
        numba.config.CACHE_DIR = chosen


@cache
def _source_digest(module: str) -> str:
    reached, pending = set(), [module]
    while pending:
        name = pending.pop()
        if name not in reached:
            reached.add(name)
            pending += _read_module(name)[1]
    return hashlib.sha256(b"".join(_read_module(name)[0] for name in sorted(reached))).hexdigest()


@cache
def _read_module(module: str) -> tuple[bytes, list[str]]:
    """A module's digest, and the modules of ours that it imports."""
    path = _PACKAGE_PARENT.joinpath(*module.split("."))
    source = (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_bytes()
    imports = [
        b".".join(names) if names[1] == b"trig" else names[0]
        for names in _OWN_IMPORT.findall(source)
    ]
    return hashlib.sha256(source).digest(), [name.decode() for name in imports]
