"""Builds a wheel again only if its source has changed, since a build takes minutes."""

import hashlib
import zipfile
from pathlib import Path

from wheelbuild.packing import PYPROJECT, ROOT, build_native_wheels, wheel_name
from wheelbuild.targets import Target


def current_wheels(targets: list[Target], folder: Path) -> list[Path]:
    """Each target's wheel in `folder`. Those built here have the source's digest as zip comment."""
    digest = _source_digest()
    if stale := [each for each in targets if _digest_in(folder / wheel_name(each)) != digest]:
        print(f"Compiling for {', '.join(each.tag for each in stale)}: a few minutes.", flush=True)
        folder.mkdir(parents=True, exist_ok=True)
        build_native_wheels(stale, folder)
        for target in stale:
            with zipfile.ZipFile(folder / wheel_name(target), "a") as wheel:
                wheel.comment = digest
    return [folder / wheel_name(target) for target in targets]


def _digest_in(file: Path) -> bytes | None:
    if not zipfile.is_zipfile(file):
        return None
    with zipfile.ZipFile(file) as wheel:
        return wheel.comment


def _source_digest() -> bytes:
    folders = ["wheelbuild", *PYPROJECT["tool"]["setuptools"]["package-dir"].values()]
    paths = [path for folder in folders for path in sorted((ROOT / folder).rglob("*"))]
    digest = hashlib.sha256()
    for path in (ROOT / "pyproject.toml", ROOT / "requirements.txt", *paths):
        if path.is_file() and "__pycache__" not in path.parts:
            digest.update(repr((path.relative_to(ROOT).as_posix(), path.read_bytes())).encode())
    return digest.hexdigest().encode()
