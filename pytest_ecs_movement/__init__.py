"""The pytest fixtures of ecs_movement. Installing the package registers them.

pytest imports this for every project in the environment, before any conftest. So it stands outside
the library, and imports that only for a test that asks for a fixture.
"""

from collections.abc import Iterator

import pytest


@pytest.fixture
def movement_world() -> Iterator[str]:
    """A fresh esper world with all the systems."""
    yield from _world(systems=True)


@pytest.fixture
def empty_world() -> Iterator[str]:
    """A fresh esper world with no systems, for testing one alone."""
    yield from _world(systems=False)


def _world(*, systems: bool) -> Iterator[str]:
    from ecs_movement.testing import fresh_world

    with fresh_world(systems=systems) as name:
        yield name
