"""The command that builds a site, on a game of its own."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def build(*arguments):
    command = [sys.executable, "-m", "wheelbuild.web", "--no-serve", *arguments]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


def test_a_game_gets_its_own_files_and_packages(tmp_path):
    game, site = shutil.copytree(ROOT / "demos/web", tmp_path / "game"), tmp_path / "site"
    shutil.copytree(ROOT / "demos/games/stealth/assets", game / "levels")
    (game / "requirements.txt").write_text("colorama\n")
    (game / ".env").write_text("not for players")
    assert build(game, "--out", site).returncode == 0
    packed = zipfile.ZipFile(site / "game.zip").namelist()
    assert {"game.py", "levels/museum.tmx"} <= set(packed)
    assert ".env" not in packed and not (site / ".env").exists()

    (site / "read.py").write_text(
        "import colorama, ecs_movement as em\n"
        "print(em.GridMap.from_tiled('levels/museum.tmx', 'Walls').blocked.sum())"
    )
    pyodide = ["env", "PYTHONPATH=", "node", ROOT / "tests/web/python.mjs", site]
    there, here = (
        int(subprocess.check_output([*python, "read.py"], cwd=site))
        for python in (pyodide, [sys.executable])
    )
    assert there == here > 50

    (game / "requirements.txt").unlink()
    assert build(game, "--out", site).returncode == 0
    wheels = json.loads((site / "wheels.json").read_text())
    assert [Path(each).name.split("-")[0] for each in wheels] == ["ecs_movement", "esper", "numpy"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["docs"], "has no index.html"),
        (["--out", "demos/web/site"], "one within the other"),
        (["--port", "70000"], "from 0 to 65535"),
    ],
)
def test_a_mistake_is_named(arguments, words):
    done = build(*arguments)
    assert done.returncode == 2 and words in done.stderr
