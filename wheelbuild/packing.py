"""Puts wheels together."""

import shutil
import subprocess
import sys
import tempfile
import tomllib
from contextlib import chdir
from pathlib import Path
from typing import Any

from setuptools import build_meta

from wheelbuild.compiling import compile_kernels
from wheelbuild.linking import link
from wheelbuild.targets import Target

ROOT = Path(__file__).parents[1]
PYPROJECT: dict[str, Any] = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))

_JIT_REQUIREMENTS = b"""\
Requires-Dist: llvmlite
Requires-Dist: numba>=0.61
Requires-Dist: numba<0.63; sys_platform == "darwin" and platform_machine == "x86_64"
"""
_WHEEL_FILE = "Wheel-Version: 1.0\nGenerator: wheelbuild\nRoot-Is-Purelib: false\nTag: {tag}\n"
_OLDEST_PYTHON = "cp311-abi3"
_ASSETS = "assets"  # A folder of a game's maps and pictures, as in pyproject.toml's package-data.


def simulation_requirements() -> list[str]:
    """All that the library imports at the top of a module."""
    lines = (ROOT / "requirements.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line.startswith(("esper", "numpy"))]


def wheel_name(target: Target) -> str:
    return f"ecs_movement-{PYPROJECT['project']['version']}-{_OLDEST_PYTHON}-{target.tag}.whl"


def build_native_wheels(targets: list[Target], folder: Path) -> None:
    kernels = compile_kernels(targets)
    with tempfile.TemporaryDirectory() as scratch:
        # Straight from the source: setuptools' build folder keeps modules that were deleted.
        common = Path(scratch, "common")
        for package, source in PYPROJECT["tool"]["setuptools"]["package-dir"].items():
            shutil.copytree(ROOT / source, common / package, ignore=_left_out)
        with chdir(ROOT):  # Where setuptools looks for the project.
            information = build_meta.prepare_metadata_for_build_wheel(scratch)
        shutil.copytree(Path(scratch, information), common / information)
        for target in targets:
            tree = shutil.copytree(common, Path(scratch, target.tag))
            link(kernels, target, tree / "ecs_movement" / "_kernels")
            tag = f"{_OLDEST_PYTHON}-{target.tag}"
            (tree / information / "WHEEL").write_text(_WHEEL_FILE.format(tag=tag))
            _wheel_tool("pack", tree, "--dest-dir", folder)


def require_jit(wheel: Path) -> None:
    """Make a wheel that has no machine code depend on numba."""
    with tempfile.TemporaryDirectory() as scratch:
        _wheel_tool("unpack", wheel, "--dest", scratch)
        (metadata,) = Path(scratch).glob("*/*.dist-info/METADATA")
        before, first, after = metadata.read_bytes().partition(b"Requires-Dist:")
        metadata.write_bytes(before + _JIT_REQUIREMENTS + first + after)
        _wheel_tool("pack", metadata.parents[1], "--dest-dir", scratch)
        (packed,) = Path(scratch).glob("*.whl")  # Its name has lost the word "editable".
        shutil.copy(packed, wheel)


def _left_out(folder: str, names: list[str]) -> list[str]:
    """Without the JIT's source, a freezer finds no import of numba to follow."""

    def is_wanted(path: Path) -> bool:
        if _ASSETS in (path.name, path.parent.name):
            return True
        if path.is_dir():
            return (path / "__init__.py").exists() and path != ROOT / "ecs_movement/_kernels/jit"
        return path.suffix in (".py", ".typed", ".tmx")

    return [name for name in names if not is_wanted(Path(folder, name))]


def _wheel_tool(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "wheel", *arguments], check=True)
