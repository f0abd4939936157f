"""Compiling ahead of the first tick."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numba

from ecs_movement._store.compiled import compile_kernels, kernels_are_cached

_ALL_BUT_RENDER = "ecs_movement._"

_FROM_THE_OTHER_END = f"""
from ecs_movement._store.compiled import compile_kernels
compile_kernels({_ALL_BUT_RENDER!r}, backwards=True)
"""


def compile_all() -> None:
    """Compile every feature now, behind a loading screen, so that none stalls on its first use.

    The code is kept on disk, so this is slow only once after installing. That once, a second
    Python process shares the work.
    """
    if is_compiled():
        compile_kernels(_ALL_BUT_RENDER)
    else:
        with _second_compiler():
            compile_kernels(_ALL_BUT_RENDER)


def is_compiled() -> bool:
    """Whether `compile_all` will be quick, as it has only to load code from disk."""
    return kernels_are_cached(_ALL_BUT_RENDER)


@contextmanager
def _second_compiler() -> Iterator[None]:
    """numba compiles on one thread. This fills the disk cache from the far end of the list."""
    process = None
    # In a frozen or embedded game, the executable is the game itself.
    is_python = Path(sys.executable or "").name.lower().startswith("python")
    if is_python and not getattr(sys, "frozen", False) and numba.config.NUMBA_NUM_THREADS > 1:
        with suppress(OSError):
            process = subprocess.Popen(
                [sys.executable, "-P", "-c", _FROM_THE_OTHER_END],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
    try:
        yield
    finally:
        if process is not None:
            process.kill()
            process.wait()
