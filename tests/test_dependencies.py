"""Every package that the code imports is declared, and the manual's install for a server works."""

import ast
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from tiled_support import objects, save, shape

import ecs_movement as em

ROOT = Path(__file__).parents[1]
PACKAGE = Path(em.__file__).parent
EXTRAS = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
OURS = {"ecs_movement", "ecs_movement_demos"}
MODULE_NAMES = {"pillow": "PIL", "pytiled-parser": "pytiled_parser", "pygame-ce": "pygame"}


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
    return {name.partition(".")[0] for name in names} - sys.stdlib_module_names - OURS


def test_the_requirements_are_just_what_the_library_and_its_demos_import():
    library, demos = imported_in(PACKAGE, but="jit"), imported_in(ROOT / "demos", but="examples")
    assert library | demos == REQUIRED


@pytest.mark.parametrize(
    ("folder", "extra"), [(PACKAGE, "wheels"), (ROOT / "demos", "test")], ids=["jit", "examples"]
)
def test_an_extra_declares_what_the_rest_imports(folder, extra):
    assert imported_in(folder) <= REQUIRED | modules_from(EXTRAS[extra])


def test_the_install_for_a_server_lacks_only_what_draws(tmp_path):
    (line,) = re.findall(
        r"--no-deps \. && pip install (.*)", (ROOT / "docs/shipping.md").read_text()
    )
    left_out = REQUIRED - modules_from(line.split())
    assert left_out == {"arcade", "pyglet"}
    level = save(tmp_path, objects("walls", shape(0, 0, 32, 32)))
    program = f"""
import sys
sys.modules.update(dict.fromkeys({left_out}))
import ecs_movement as em, ecs_movement.render, ecs_movement.testing
print(em.GridMap.from_tiled(sys.argv[1], "walls").blocked.sum())
"""
    done = subprocess.run([sys.executable, "-c", program, level], capture_output=True, text=True)
    assert (done.stdout.strip(), done.stderr) == ("1", "")
