"""These need Node, Chromium and a wheel for Pyodide. `.ci/other-platforms pyodide` runs them."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    return tmp_path_factory.mktemp("site")


@pytest.fixture(scope="session")
def address(site):
    """Where the manual's command serves the example, once it has built it."""
    command = [sys.executable, "-m", "wheelbuild.web", "--out", site, "--port", "0"]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as server:
        try:
            said = (re.search(r"http://localhost:\d+/", line) for line in server.stdout)
            yield next(filter(None, said))[0]
        finally:
            server.terminate()


@pytest.fixture
def pyodide(site, address):
    """The command that runs Python in Pyodide, with the site's wheels."""
    return ["env", "PYTHONPATH=", "node", ROOT / "tests/web/python.mjs", site]
