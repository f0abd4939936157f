"""Addresses take 4 bytes in WebAssembly, where numba has allowed 8."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]

PROGRAM = """
import itertools, os
os.environ["NUMBA_DISABLE_JIT"] = "1"
import numpy as np, _native
from ecs_movement._kernels.layouts import signature_of
from probe_kernels import order

arguments, result = signature_of(order)
compiled = _native.bind(arguments._replace(name="__main__.order"), result, True, np.ndarray)
for arrays in itertools.permutations([np.arange(1.0, n) * n for n in (3, 5, 8)]):
    print(compiled(*arrays) == order(*arrays))
"""


def test_a_helper_can_return_arrays(pyodide, tmp_path):
    probe = shutil.copy(ROOT / "tests/shipping/probe_kernels.py", tmp_path)
    settings = {"PYTHONPATH": str(ROOT), "PROBE_TARGET": "pyodide-wasm32"}
    settings |= {"NUMBA_CPU_NAME": "generic", "NUMBA_LOOP_VECTORIZE": "0", "NUMBA_OPT": "1"}
    build = [sys.executable, probe, tmp_path, "order"]
    assert subprocess.check_output(build, env=os.environ | settings, text=True) == ""
    (tmp_path / "call.py").write_text(PROGRAM)
    said = subprocess.check_output([*pyodide, tmp_path / "call.py"], text=True)
    assert said.split() == ["True"] * 6
