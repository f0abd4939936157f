"""The disk cache, on a copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import ecs_movement as em

PROGRAM = """
import esper, ecs_movement as em
from ecs_movement._spatial.queries import _scan
esper.create_entity(em.Position(3, 4))
print(len(em.within((0, 0), 5)), "loaded" if _scan.stats.cache_hits else "compiled")
"""


@pytest.fixture
def package(tmp_path):
    source, skip = Path(em.__file__).parent, shutil.ignore_patterns("__pycache__")
    return shutil.copytree(source, tmp_path / "ecs_movement", ignore=skip)


def query(package, **variables):
    environment = {name: value for name, value in os.environ.items() if "NUMBA" not in name}
    command = [sys.executable, "-B", "-c", PROGRAM]
    options = {"cwd": package.parent, "env": environment | variables, "text": True}
    return subprocess.check_output(command, **options).strip()


def test_an_edit_to_another_file_is_not_hidden_by_the_cache(package):
    assert [query(package), query(package)] == ["1 compiled", "1 loaded"]
    with open(package / "_store" / "columns.py", "a") as columns:
        columns.write("UNPLACED = GAME_MOVED\n")
    assert query(package) == "0 compiled"


def test_it_runs_where_nothing_can_be_written(package, tmp_path):
    # Files in the way of each cache folder, since permissions do not stop root.
    for folder in [package, *package.iterdir()]:
        if folder.is_dir():
            (folder / "__pycache__").touch()
    blocked, usable = str(package / "py.typed"), str(tmp_path / "cache")
    assert query(package, XDG_CACHE_HOME=blocked, HOME=blocked) == "1 compiled"
    assert [query(package, XDG_CACHE_HOME=usable) for _ in "12"] == ["1 compiled", "1 loaded"]


def test_an_installed_package_is_left_as_pip_wrote_it(package, tmp_path):
    installed = Path(shutil.move(package, tmp_path / "site-packages" / package.name))
    cache = str(tmp_path / "cache")
    assert [query(installed, XDG_CACHE_HOME=cache) for _ in "12"] == ["1 compiled", "1 loaded"]
    assert not list(installed.rglob("__pycache__"))


def test_compile_all_leaves_nothing_to_compile_in_a_tick():
    program = """
import esper, ecs_movement as em, numba.core.event
from busy_world import build_busy_world
em.compile_all()
assert em.is_compiled()
with numba.core.event.install_recorder("numba:compile") as recorder:
    em.add_systems()
    build_busy_world()
    for dt in (1, 0.5, 0, *[1 / 60] * 200):
        esper.process(dt)
    for unit in em.in_rect(-1e3, -1e3, 1e3, 1e3):
        em.eta(unit), em.within(em.positions(unit)[0], 9), em.push(unit, (1, 1))
print([event.data["dispatcher"] for _, event in recorder.buffer])
"""
    here = Path(__file__).parent
    assert subprocess.check_output([sys.executable, "-c", program], cwd=here).strip() == b"[]"
