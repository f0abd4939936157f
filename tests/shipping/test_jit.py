"""An editable install's JIT and its disk cache, on a copy of the package."""

import os
import shutil
from pathlib import Path

import pytest
from programs import python

import ecs_movement as em

# Three modules, so that a kernel can change with no edit to its own file or to those it names.
PROBE = {
    "_probe_kernel.py": """
from ecs_movement._kernels import _probe_helper
from ecs_movement._kernels.compiled import kernel

@kernel
def answer() -> int:
    return _probe_helper.number()
""",
    "_probe_helper.py": """
from ecs_movement._kernels._probe_number import NUMBER
from ecs_movement._kernels.compiled import helper

@helper
def number() -> int:
    return NUMBER
""",
    "_probe_number.py": "NUMBER = 1",
}

PROGRAM = """
import numba.core.event
from ecs_movement._kernels._probe_kernel import answer
{before}
with numba.core.event.install_recorder("numba:compile") as recorder:
    print(answer(), "compiled" if recorder.buffer else "loaded")
"""

FULL_DISK = """
import resource, signal
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
"""

pytestmark = pytest.mark.heavy


@pytest.fixture
def store(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("NUMBA_")]:
        monkeypatch.delenv(name)
    source, skip = Path(em.__file__).parent / "_kernels", shutil.ignore_patterns("__pycache__")
    store = shutil.copytree(source, tmp_path / "ecs_movement" / "_kernels", ignore=skip)
    (store.parent / "__init__.py").touch()
    for name, text in PROBE.items():
        (store / name).write_text(text)
    return store


def ask(store, before="", **variables):
    return python("-B", "-c", PROGRAM.format(before=before), cwd=store.parents[1], **variables)


def test_an_edit_to_another_file_is_not_hidden_by_the_cache(store):
    assert [ask(store), ask(store)] == ["1 compiled", "1 loaded"]
    (store / "_probe_number.py").write_text("NUMBER = 2")
    assert ask(store) == "2 compiled"


def test_a_cache_file_that_is_empty_or_cut_short_is_compiled_again(store):
    ask(store)
    for size in (0, 500):
        (file,) = (store / "__pycache__").iterdir()
        file.write_bytes(file.read_bytes()[:size])
        assert ask(store) == "1 compiled"
    assert ask(store) == "1 loaded"


@pytest.mark.skipif(os.name != "posix", reason="it needs a limit on the size of files")
def test_a_write_that_fails_leaves_no_stale_code_and_no_litter(store):
    ask(store)
    (store / "_probe_number.py").write_text("NUMBER = 2")
    assert [ask(store, FULL_DISK), ask(store)] == ["2 compiled", "2 compiled"]
    assert len(list((store / "__pycache__").iterdir())) == 1


def test_it_runs_where_nothing_can_be_written(store, tmp_path):
    (store / "__pycache__").touch()  # A file in the way, since permissions do not stop root.
    blocked, usable = str(store / "__pycache__"), str(tmp_path / "cache")
    assert ask(store, XDG_CACHE_HOME=blocked, HOME=blocked) == "1 compiled"
    assert [ask(store, NUMBA_CACHE_DIR=usable) for _ in "12"] == ["1 compiled", "1 loaded"]
    assert list(Path(usable).rglob("*answer*"))


def test_the_jit_can_be_switched_off_after_the_import(store):
    assert ask(store, "import os; os.environ['NUMBA_DISABLE_JIT'] = '1'") == "1 loaded"
    assert not (store / "__pycache__").exists()


def test_a_clone_that_was_never_installed_says_what_to_do(store):
    program = "import sys; sys.modules['numba'] = None; import ecs_movement._kernels.compiled"
    with pytest.raises(AssertionError, match=r"ImportError: .*numba is not installed.*pip install"):
        python("-c", program, cwd=store.parents[1])


def test_is_compiled_says_whether_there_is_work_to_do(store):
    before = "from ecs_movement._kernels.compiled import *; print(is_compiled()); compile_all()"
    assert [ask(store, before) for _ in "12"] == ["False\n1 loaded", "True\n1 loaded"]


def test_compile_all_leaves_nothing_to_compile_in_a_tick():
    program = """
import ecs_movement as em, golden_replay, numba.core.event
em.compile_all()
assert em.is_compiled()
with numba.core.event.install_recorder("numba:compile") as recorder:
    golden_replay.play()
print([event.data["dispatcher"] for _, event in recorder.buffer])
"""
    assert python("-c", program) == "[]"
