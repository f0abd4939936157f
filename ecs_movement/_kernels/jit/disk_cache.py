"""Keeps a checkout's compiled kernels on disk.

numba's own cache files notice edits to the kernel's module only, fail for good when one is cut
short, and can pair a new index with old code. So each kernel has one file of ours in their place,
with a checksum over its contents and over the fingerprint of all that went into it.
"""

import hashlib
import os
import pickle
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.serialize import dumps

from ecs_movement._kernels.jit.fingerprint import Fingerprints
from ecs_movement._kernels.jit.own_source import JitDigests

_CHECKSUM_SIZE = hashlib.sha256().digest_size
_fingerprints = Fingerprints()


class CacheFile:
    """Stands in for numba's `IndexDataCacheFile`, in the cache of one dispatcher.

    It ignores numba's key, which holds raw bytecode and so can change with a docstring.
    """

    def __init__(self, dispatcher: Any, jit: JitDigests | None) -> None:
        self._dispatcher = dispatcher
        self._path: Path | None = None
        self._stamp = b""
        if jit is None:
            return
        self._stamp = f"{_fingerprints.of(dispatcher, jit)} {_toolchain(dispatcher)}".encode()
        try:
            dispatcher.enable_caching()
        except RuntimeError:  # Nowhere to write: compile on every run.
            return
        function = dispatcher.py_func
        module = function.__module__.rpartition(".")[2]
        name = f"{module}.{function.__qualname__}.{sys.implementation.cache_tag}.kernel"
        self._path = Path(dispatcher.stats.cache_path, name)
        if hasattr(dispatcher._cache, "_cache_file"):
            dispatcher._cache._cache_file = self
        else:
            dispatcher._cache.disable()  # An unknown numba: slow starts beat stale code.

    def is_fresh(self) -> bool:
        return self._read() is not None

    def load(self, key: Any) -> Any:
        contents = self._read()
        return None if contents is None else pickle.loads(contents)

    def save(self, key: Any, code: Any) -> None:
        assert self._path is not None
        if not _fingerprints.still_hold(self._dispatcher):
            return
        contents = dumps(code)
        draft = self._path.with_suffix(f".{os.getpid()}")
        with suppress(OSError):  # The next run compiles again.
            try:
                draft.write_bytes(self._checksum(contents) + contents)
                draft.replace(self._path)
            finally:
                draft.unlink(missing_ok=True)

    def _read(self) -> bytes | None:
        try:
            whole = self._path.read_bytes() if self._path else b""
        except OSError:
            return None
        checksum, contents = whole[:_CHECKSUM_SIZE], whole[_CHECKSUM_SIZE:]
        return contents if checksum == self._checksum(contents) else None

    def _checksum(self, contents: bytes) -> bytes:
        return hashlib.sha256(self._stamp + contents).digest()


def _toolchain(dispatcher: Any) -> tuple[Any, ...]:
    """The releases, the settings and the processor that the code is for."""
    config = numba.config
    releases = numba.__version__, llvmlite.__version__, np.__version__
    settings = config.BOUNDSCHECK, config.OPT, config.LOOP_VECTORIZE, config.SLP_VECTORIZE
    return releases, settings, dispatcher.targetctx.codegen().magic_tuple()
