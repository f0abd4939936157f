"""What pip calls to build the project (PEP 517 and 660). setuptools does all but the compiling."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from setuptools import build_meta

from wheelbuild.packing import PYPROJECT, ROOT, require_jit, simulation_requirements
from wheelbuild.targets import this_platform

build_sdist = build_meta.build_sdist

if this_platform() is not None:  # Without this hook, pip reads the metadata from the wheel.
    prepare_metadata_for_build_wheel = build_meta.prepare_metadata_for_build_wheel


def get_requires_for_build_wheel(config_settings: Any = None) -> list[str]:
    if this_platform() is None:
        return []
    # The build imports every module.
    return [*simulation_requirements(), *PYPROJECT["project"]["optional-dependencies"]["wheels"]]


def build_wheel(
    wheel_directory: str, config_settings: Any = None, metadata_directory: str | None = None
) -> str:
    """A native wheel; or, on a platform that has no target, one that keeps the JIT."""
    platform = this_platform()
    if platform is None:
        return _with_jit(wheel_directory, build_meta.build_wheel(wheel_directory, config_settings))
    with tempfile.TemporaryDirectory() as scratch:
        # A process of its own, since it sets numba's variables and starts more processes.
        command = [sys.executable, "-m", "wheelbuild", "--out", scratch, platform]
        subprocess.run(command, cwd=ROOT, check=True)
        (wheel,) = Path(scratch).iterdir()
        shutil.copy(wheel, wheel_directory)
    return wheel.name


def build_editable(
    wheel_directory: str, config_settings: Any = None, metadata_directory: str | None = None
) -> str:
    return _with_jit(wheel_directory, build_meta.build_editable(wheel_directory, config_settings))


def _with_jit(folder: str, name: str) -> str:
    require_jit(Path(folder, name))
    return name
