"""Crowds: bodies avoid each other, ease apart, make way, and pack round a shared goal."""

from ecs_movement._crowd.systems import AvoidanceSystem, ContactSystem

__all__ = ["AvoidanceSystem", "ContactSystem"]
