import os
import shutil
import subprocess
import sys

import pytest

from ecs_movement.testing import fresh_world

if sys.platform == "linux":
    os.environ["ARCADE_HEADLESS"] = "True"  # arcade reads it once, on import.

pytest.register_assert_rewrite("random_game_judge")  # So that its failures show their values.


@pytest.fixture(autouse=True)
def isolated():
    """No test sees another's entities. Those that want the systems use `movement_world`."""
    with fresh_world(systems=False):
        yield


@pytest.fixture
def display():
    """A virtual screen of the test's own."""
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "800x500x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f":{server.stdout.readline().strip()}"
        finally:
            server.terminate()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs all that any test needs, so a skip there means that something is broken."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"skipped in CI: {report.longrepr}"
    return report
