"""The package's shape: imports point one way, and the public names never change."""

import ast
import graphlib
import inspect
import re
import sys
from pathlib import Path

import pytest

import ecs_movement as em
from ecs_movement import render, testing

PACKAGE = Path(em.__file__).parent
ROOT = Path(__file__).parents[1]

# Each may import itself and those in earlier rows.
LAYERS = [
    {"_errors", "_pickles"},
    {"_kernels"},
    {"_checks"},
    {"_store"},
    {"_units"},
    {"_geometry", "_fixed_step", "_matching"},
    {"_movers"},
    {"_spatial", "_orders", "_poses", "_walls"},
    {"_tiled"},
    {"_maps"},
    {"_search"},
    {"_navigation"},
    {"_steering", "_zones"},
    {"_crowd"},
    {"_formations", "_map_queries"},
    {"_links"},
    {"_solo"},
    {"_previews", "_saves", "_tick"},
    {"_schedule"},
    {"_systems"},
    {"render", "testing", "__init__"},
]


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield "." * node.level + (node.module or "")


def test_imports_point_one_way():
    level = {part: number for number, layer in enumerate(LAYERS) for part in layer}
    for path in PACKAGE.rglob("*.py"):
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for name in imports_of(path):
            top, _, rest = name.partition(".")
            assert top, f"{path}: imports are by full name, so that these tests can read them"
            assert top not in ("arcade", "pyglet") or own == "render", path
            if top == "ecs_movement":
                other = rest.partition(".")[0] or "__init__"
                assert other == own or level[other] < level[own], f"{path} imports {name}"


def test_the_manual_lists_the_same_packages_in_the_same_order():
    section = (ROOT / "docs" / "architecture.md").read_text().partition("## A tick")[0]
    cells = re.findall(r"^\| (`.*?) \|", section, re.M)
    listed = [name for cell in cells for name in re.findall(r"`(\w+)`", cell)]
    present = {path.relative_to(PACKAGE).parts[0] for path in PACKAGE.rglob("*.py")}
    assert set(listed) == {name.removesuffix(".py") for name in present} - {"__init__"}
    level = {part: number for number, layer in enumerate(LAYERS) for part in layer}
    assert listed == sorted(listed, key=lambda name: -level[name])


def test_every_file_that_the_architecture_names_exists():
    page = (ROOT / "docs" / "architecture.md").read_text()
    paths = [path.as_posix() for top in (PACKAGE, ROOT / "tests") for path in top.rglob("*.py")]
    named = re.findall(r"`([\w/]+\.py)`", page.partition("## The build")[0])
    assert [name for name in named if not any(p.endswith(f"/{name}") for p in paths)] == []


def modules():
    for path in PACKAGE.rglob("*.py"):
        parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
        yield ".".join(parts).removesuffix(".__init__"), path


def test_no_modules_import_each_other_in_a_circle():
    """An import for the type checker alone is not one."""
    graph = {}
    for module, path in modules():
        tree = ast.parse(path.read_text())
        tree.body = [n for n in tree.body if not ast.unparse(n).startswith("if TYPE_CHECKING")]
        graph[module] = set()
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom):
                graph[module] |= {node.module, *(f"{node.module}.{n.name}" for n in node.names)}
            elif isinstance(node, ast.Import):
                graph[module] |= {alias.name for alias in node.names}
        graph[module].discard(module)  # A package takes its own modules by its own name.
    order = list(graphlib.TopologicalSorter(graph).static_order())  # Raises CycleError.
    assert order.index("ecs_movement._store.store") < order.index("ecs_movement._tick")


def test_only_the_movers_ask_which_mover_a_unit_has():
    kind = re.compile(r"""(?<!Unit)\.mover\b|["']mover["']|\b(LINEAR|SEEK|TURNING|GAME_MOVED)\b""")
    asking = {module.split(".")[1] for module, path in modules() if kind.search(path.read_text())}
    assert asking == {"_movers", "_units"}


def test_only_one_module_knows_espers_insides():
    prying = re.compile(r"esper\._|vars\(esper\)")
    assert [p.name for p in PACKAGE.rglob("*.py") if prying.search(p.read_text())] == [
        "esper_link.py"
    ]


def test_the_demos_use_public_names_only():
    for path in (ROOT / "demos").rglob("*.py"):
        assert not [name for name in imports_of(path) if re.match(r"ecs_movement\.(.*\.)?_", name)]


def signature(function):
    whole = inspect.signature(function)
    bare = [p.replace(annotation=p.empty) for p in whole.parameters.values() if p.name != "self"]
    return str(whole.replace(parameters=bare, return_annotation=whole.empty))


def public_api():
    for module in (em, render, testing):
        for name in module.__all__:
            thing, label = getattr(module, name), f"{module.__name__}.{name}"
            if not inspect.isclass(thing):
                yield label + (signature(thing) if callable(thing) else f" = {thing!r}")
                continue
            yield label + (
                signature(thing) if inspect.isfunction(thing.__init__) and name != "Shape" else ""
            )
            for member in sorted(dir(thing)) if not issubclass(thing, Warning) else ():
                if not member.startswith("_"):
                    value = getattr(thing, member)
                    yield f"{label}.{member}" + (
                        signature(value) if inspect.isroutine(value) else ""
                    )


def test_public_names_and_signatures_are_pinned():
    """Programs must keep working: add lines to the file, but never change what one allows."""
    pinned = (Path(__file__).parent / "data" / "public_api.txt").read_text()
    pinned = pinned.replace(f"stop={2**63 - 1}", f"stop={sys.maxsize}")  # Python's own tuple.index.
    assert list(public_api()) == pinned.splitlines()


@pytest.mark.parametrize("module", [em, render, testing], ids=lambda module: module.__name__)
def test_every_public_name_is_documented(module):
    page = (ROOT / "docs" / "api.md").read_text()
    assert [name for name in module.__all__ if not re.search(rf"`{name}\b", page)] == []
    things = [getattr(module, name) for name in module.__all__]
    assert [thing for thing in things if callable(thing) and not thing.__doc__] == []
