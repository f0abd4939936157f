"""An installed wheel, and a game frozen from it."""

import os
import re
import select
import shutil
import subprocess
import sys
import time
from importlib import metadata
from pathlib import Path

import golden_replay
import pytest
from programs import HERE, python

import ecs_movement as em


def size_of(folder):
    return sum(path.lstat().st_size for path in folder.rglob("*") if not path.is_dir())


def test_it_depends_on_no_compiler():
    needed = [each for each in metadata.requires("ecs-movement") if "extra ==" not in each]
    assert needed and not [each for each in needed if re.match("numba|llvmlite|ziglang", each)]


@pytest.mark.heavy
def test_it_plays_every_feature_with_no_numba_and_writes_nothing(tmp_path):
    program = """
import sys
sys.modules["numba"] = sys.modules["llvmlite"] = None
import ecs_movement as em, golden_replay
assert em.is_compiled()
em.compile_all()
golden_replay.main()
"""
    package = Path(em.__file__).parent
    before = sorted(package.rglob("*"))
    folders = dict.fromkeys(("NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME"), str(tmp_path))
    assert python("-B", "-c", program, **folders) == golden_replay.RECORDING.read_text().split()[-1]
    assert (list(tmp_path.iterdir()), sorted(package.rglob("*"))) == ([], before)


NO_NUMBA = """
import sys
sys.modules["numba"] = None
try:
    import ecs_movement as em
    print(em.__file__, em.move_forward((1, 2), 0, 3))
except ImportError as error:
    print(error)
"""


def test_a_python_that_starts_in_the_clone_runs_until_the_clone_is_edited(tmp_path):
    source, skip = Path(em.__file__).parent, shutil.ignore_patterns("_native*", "__pycache__")
    # Wine lacks the system call behind the default way of copying.
    clone = shutil.copytree(source, tmp_path / "ecs_movement", False, skip, shutil.copyfile)
    assert python("-c", NO_NUMBA, cwd=tmp_path) == f"{clone / '__init__.py'} (4.0, 2.0)"
    with open(clone / "_kernels" / "trig.py", "a") as edited:
        edited.write("EDITED = True\n")
    assert re.search(r"trig.py has changed .*pip install", python("-c", NO_NUMBA, cwd=tmp_path))


def test_the_wide_code_is_chosen_where_the_processor_has_it():
    from numpy._core._multiarray_umath import __cpu_features__

    from ecs_movement._kernels import _native

    assert ("wide" if __cpu_features__["AVX2"] else "plain") == _native.VARIANT


@pytest.mark.heavy
def test_the_readmes_game_freezes_with_no_flags_and_plays(tmp_path, display):
    pytest.importorskip("PyInstaller")
    readme = (HERE.parents[1] / "README.md").read_text()
    (tmp_path / "game.py").write_text(re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1])
    env = {k: v for k, v in os.environ.items() if k != "ARCADE_HEADLESS"} | {"DISPLAY": display}
    freeze = [sys.executable, "-m", "PyInstaller", "game.py"]
    subprocess.run(freeze, cwd=tmp_path, env=env, check=True)
    frozen = tmp_path / "dist" / "game"
    assert not [*frozen.rglob("*numba*"), *frozen.rglob("*llvm*")]
    # pytiled_parser takes in zstd where it finds it, and only these tests install that.
    assert size_of(frozen) - sum(each.stat().st_size for each in frozen.rglob("zstd.*")) < 135e6

    ours, its = os.openpty()  # With a terminal, it prints each line at once.
    said, deadline = b"", time.monotonic() + 120
    with subprocess.Popen([frozen / "game"], env=env, stdout=its, stderr=its) as game:
        try:
            while b"1 arrived" not in said:
                assert game.poll() is None and time.monotonic() < deadline, said
                subprocess.run(["xdotool", "mousemove", "300", "300", "click", "1"], env=env)
                if select.select([ours], [], [], 5)[0]:
                    said += os.read(ours, 4096)
        finally:
            game.kill()
            os.close(ours)
            os.close(its)
