"""Runs the Yuka peer. It needs node, and `npm install` in this folder."""

import subprocess
from pathlib import Path

_FOLDER = Path(__file__).parent


def yuka_tick(work, count, side, radius=0):
    if not (_FOLDER / "node_modules" / "yuka").is_dir():
        raise SystemExit(f"Yuka is not installed: run `npm install` in {_FOLDER}")
    command = ["node", "yuka_peer.js", work, str(count), str(side), str(radius)]
    return float(subprocess.run(command, cwd=_FOLDER, check=True, capture_output=True).stdout)
