"""The pytest fixtures. Installing the package registers them."""

from collections.abc import Iterator

import pytest

from ecs_movement.testing._running import fresh_world


@pytest.fixture
def movement_world() -> Iterator[str]:
    """A fresh esper world with all the systems."""
    with fresh_world() as name:
        yield name


@pytest.fixture
def empty_world() -> Iterator[str]:
    """A fresh esper world with no systems, for testing one alone."""
    with fresh_world(systems=False) as name:
        yield name
