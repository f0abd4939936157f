"""A pytest plugin for Pyodide under Node: `-p in_pyodide`, with DESKTOP_PYTHON set.

It skips the tests that start a process or a thread, and borrows what `desktop.py` lends.
"""

import importlib
import operator
import os
import pickle
import sys
import tempfile
from importlib.machinery import ModuleSpec

import desktop
import js
import numpy as np
import pytest
from pyodide.ffi import to_js

files, processes = map(js.process.getBuiltinModule, ("fs", "child_process"))


class Desktop:
    """It ends when this process does, and closes the pipes."""

    def __init__(self):
        folder = files.mkdtempSync(f"{tempfile.gettempdir()}/pipes")
        pipes = [f"{folder}/asked", f"{folder}/told"]
        processes.execFileSync("mkfifo", to_js(pipes), stdio="inherit")
        command = to_js(["-I", desktop.__file__, *pipes])
        processes.spawn(os.environ["DESKTOP_PYTHON"], command, stdio="inherit")
        self.asked, self.told = files.openSync(pipes[0], "w"), files.openSync(pipes[1], "r")
        files.rmSync(folder, recursive=True)

    def call(self, function, *arguments, **options):
        try:
            request = desktop.packed((function, arguments, options), Borrowed.number_of)
        except pickle.PicklingError:
            pytest.skip("its reference calls back into the test, which the desktop cannot")
        files.writeFileSync(self.asked, to_js(request))
        result, error = desktop.unpacked(self.read(int.from_bytes(self.read(8))), Borrowed)
        if error:
            raise error
        return result

    def read(self, size):
        buffer, done = js.Uint8Array.new(size), 0
        while done < size:
            count = files.readSync(self.told, buffer, done, size - done, None)
            if not count:
                raise EOFError("the desktop's Python has ended")
            done += count
        return buffer.to_bytes()


class Borrowed:
    """Stands for something on the desktop."""

    def __init__(self, number):
        self.number = number

    @staticmethod
    def number_of(thing):
        return thing.number if isinstance(thing, Borrowed) else None

    def __getattr__(self, name):
        if name.startswith("_"):  # pytest and numpy look for such marks on everything.
            raise AttributeError(name)
        return lender.call(getattr, self, name)

    def __call__(self, *arguments, **options):
        return lender.call(self, *arguments, **options)

    def __getitem__(self, key):
        return lender.call(operator.getitem, self, key)

    def __sub__(self, other):
        return lender.call(operator.sub, self, other)

    def __or__(self, other):
        return lender.call(operator.or_, self, other)

    def __and__(self, other):
        return lender.call(operator.and_, self, other)

    def __array__(self, dtype=None, copy=None):
        return lender.call(np.array, self, dtype)


class Importer:
    def find_spec(self, name, path, target=None):
        is_lent = name.partition(".")[0] in desktop.LENT
        return ModuleSpec(name, self, is_package=True) if is_lent else None

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        module.__getattr__ = lender.call(importlib.import_module, module.__name__).__getattr__


lender = Desktop()
sys.meta_path.append(Importer())


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except (OSError, RuntimeError) as error:
        if "does not support processes" in str(error) or "start new thread" in str(error):
            pytest.skip("Pyodide cannot start a process or a thread")
        raise
