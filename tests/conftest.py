import os

import pytest

from ecs_movement.testing import fresh_world


@pytest.fixture(autouse=True)
def isolated():
    """No test sees another's entities. Those that want the systems use `movement_world`."""
    with fresh_world(systems=False):
        yield


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs all that any test needs, so a skip there means that something is broken."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"skipped in CI: {report.longrepr}"
    return report
