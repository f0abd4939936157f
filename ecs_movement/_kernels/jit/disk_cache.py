"""Keeps a checkout's compiled kernels on disk.

numba's own cache files notice edits to the kernel's module only, fail for good when one is cut
short, and can pair a new index with old code. So each kernel has one file of ours in their place,
with a checksum over its contents and over all the source that went into it.
"""

import hashlib
import os
import pickle
import re
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.serialize import dumps

_ROOT = Path(__file__).parents[3]
_OWN_IMPORT = re.compile(rb"^from (ecs_movement[\w.]*) import (\([^)]*|.*)", re.MULTILINE)
_CHECKSUM_SIZE = hashlib.sha256().digest_size


class CacheFile:
    """Stands in for numba's `IndexDataCacheFile`, in the cache of one dispatcher."""

    def __init__(self, dispatcher: Any, digest: str | None) -> None:
        self._stamp = f"{digest} {numba.__version__} {numba.config.BOUNDSCHECK}".encode()
        self._path: Path | None = None
        if digest is None:
            return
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
        if contents is None:
            return None
        saved_key, code = pickle.loads(contents)
        return code if saved_key == key else None  # The key tells processors apart.

    def save(self, key: Any, code: Any) -> None:
        assert self._path is not None
        contents = dumps((key, code))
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


@cache
def source_digest(module: str) -> str | None:
    """Of a module, all that it imports from the package, and the JIT. None if one has no source."""
    reached, pending = set(), [module, __package__]
    try:
        while pending:
            name = pending.pop()
            if name not in reached:
                reached.add(name)
                pending += _read_module(name)[1]
    except OSError:
        return None
    return hashlib.sha256(b"".join(_read_module(name)[0] for name in sorted(reached))).hexdigest()


@cache
def _read_module(module: str) -> tuple[bytes, list[str]]:
    """A module's digest, and the modules of ours that it imports."""
    source, imported = _path_of(module).read_bytes(), []
    for origin, names in _OWN_IMPORT.findall(source):
        imported.append(origin := origin.decode())
        if _path_of(origin).name == "__init__.py":  # The names may be modules themselves.
            inner = (f"{origin}.{name.decode()}" for name in re.findall(rb"\w+", names))
            imported += [each for each in inner if _path_of(each).exists()]
    return hashlib.sha256(source).digest(), imported


@cache
def _path_of(module: str) -> Path:
    path = _ROOT.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
