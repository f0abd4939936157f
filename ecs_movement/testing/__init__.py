"""Helpers for testing a game's movement, with no display."""

from ecs_movement._pickles import publish as _publish
from ecs_movement.testing._running import fresh_world, run, run_until
from ecs_movement.testing._trajectories import Trajectories, record

__all__ = ["Trajectories", "fresh_world", "record", "run", "run_until"]

_publish(__name__)
