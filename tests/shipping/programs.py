"""Runs programs in a Python of their own."""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent


def python(*arguments, cwd=HERE, **variables):
    """What it prints. Any warning or traceback is a failure."""
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, ""), done.stdout + done.stderr
    return done.stdout.strip()
