"""A save moves between Pyodide and the desktop, and the game goes on alike."""

import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent


def relay(python, action, folder):
    folder.mkdir(exist_ok=True)
    command = [*python, HERE / "relay.py", action, folder]
    return subprocess.check_output(command, text=True).splitlines()


def test_saves_move_both_ways(pyodide, tmp_path):
    desktop = [sys.executable]
    ours, theirs = tmp_path / "desktop", tmp_path / "pyodide"
    relay(desktop, "write", ours)
    relay(pyodide, "write", theirs)
    assert len(list(ours.iterdir())) == 12
    for file in ours.iterdir():
        assert file.read_bytes() == (theirs / file.name).read_bytes(), file.name

    resumed = relay(desktop, "resume", theirs)
    assert relay(pyodide, "resume", ours) == resumed
    for line in resumed:
        units, loaded, later = line.split()
        assert int(units) > 100 and loaded != later
    assert len(set(resumed)) == 12
