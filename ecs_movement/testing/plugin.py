"""The pytest fixtures, for a project that names its plugins by hand."""

from pytest_ecs_movement import empty_world, movement_world

__all__ = ["empty_world", "movement_world"]
