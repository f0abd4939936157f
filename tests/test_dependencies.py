"""Every package that the code imports is declared, and the manual's install for a server works."""

import ast
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from tiled_support import objects, save, shape

import ecs_movement as em

ROOT = Path(__file__).parents[1]
PACKAGE = Path(em.__file__).parent
EXTRAS = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
OURS = {"ecs_movement", "ecs_movement_demos"}
BUILT_IN = sys.stdlib_module_names | {"js", "pyodide"}  # The page's example has those two.
MODULE_NAMES = {"pillow": "PIL", "pygame-ce": "pygame"}


def modules_from(requirements):
    names = [match[0] for line in requirements if (match := re.match(r"[\w-]+", line))]
    return {MODULE_NAMES.get(name, name) for name in names}


REQUIRED = modules_from((ROOT / "requirements.txt").read_text().splitlines())


def imported_in(folder, but=None):
    names = set()
    for path in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())) if path.parent.name != but else ():
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                names.add(node.module)
    return {name.partition(".")[0] for name in names} - BUILT_IN - OURS


def test_the_requirements_are_just_what_the_library_and_its_demos_import():
    library, demos = imported_in(PACKAGE, but="jit"), imported_in(ROOT / "demos", but="examples")
    assert library | demos == REQUIRED


@pytest.mark.parametrize(
    ("folder", "extra"), [(PACKAGE, "wheels"), (ROOT / "demos", "test")], ids=["jit", "examples"]
)
def test_an_extra_declares_what_the_rest_imports(folder, extra):
    assert imported_in(folder) <= REQUIRED | modules_from(EXTRAS[extra])


def required_on(sys_platform, platform_machine, python_version):
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    place = {"sys_platform": sys_platform, "platform_machine": platform_machine}
    place["python_version"] = python_version
    every = [Requirement(line) for line in lines if not line.startswith("#")]
    return [each for each in every if not each.marker or each.marker.evaluate(place)]


def test_a_browser_needs_only_numpy_and_esper():
    assert {each.name for each in required_on("emscripten", "wasm32", "3.14")} == {"numpy", "esper"}


@pytest.mark.parametrize(
    ("machine", "python", "pymunk_has_a_wheel"),
    [("x86_64", "3.13", True), ("x86_64", "3.14", False), ("aarch64", "3.11", False)],
)
def test_either_arcade_is_allowed_and_4_is_chosen_where_3_needs_a_compiler(
    machine, python, pymunk_has_a_wheel
):
    allowed = SpecifierSet()
    for each in required_on("linux", machine, python):
        allowed &= each.specifier if each.name == "arcade" else ""
    releases = ["3.2.0", "3.3.3", "4.0.0.dev8"]
    assert list(allowed.filter(releases, prereleases=True)) == releases[1:]
    assert list(allowed.filter(releases))[-1] == ("3.3.3" if pymunk_has_a_wheel else "4.0.0.dev8")


def test_the_install_for_a_server_lacks_only_what_draws(tmp_path):
    (line,) = re.findall(
        r"--no-deps \. && pip install (.*)", (ROOT / "docs/shipping.md").read_text()
    )
    left_out = REQUIRED - modules_from(line.split())
    assert left_out == {"arcade", "pyglet"}
    level = save(tmp_path, objects("walls", shape(0, 0, 32, 32)))
    program = f"""
import sys
sys.modules.update(dict.fromkeys({left_out | {"pytiled_parser"}}))
import ecs_movement as em, ecs_movement.render, ecs_movement.testing
print(em.GridMap.from_tiled(sys.argv[1], "walls").blocked.sum())
"""
    done = subprocess.run([sys.executable, "-c", program, level], capture_output=True, text=True)
    assert (done.stdout.strip(), done.stderr) == ("1", "")


@pytest.mark.heavy
def test_no_feature_stalls_a_frame_to_import_something():
    program = """
import sys, ecs_movement as em, ecs_movement.testing, busy_world, numpy.random
before = set(sys.modules)
em.add_systems(), busy_world.build_busy_world(crowd=2), em.testing.run(0.04), em.state_hash()
print(*set(sys.modules) - before)
"""
    path = os.pathsep.join([str(PACKAGE.parent), str(ROOT / "tests"), *sys.path])
    plain = os.environ | {"NUMBA_DISABLE_JIT": "1", "PYTHONPATH": path}  # numba imports much.
    assert subprocess.check_output([sys.executable, "-c", program], env=plain).split() == []
