"""The crowd's two stages as esper processors."""

from ecs_movement._crowd.crowd import Crowd
from ecs_movement._store.body import Body
from ecs_movement._store.stages import Stage
from ecs_movement._store.system import System
from ecs_movement._store.world import World


class AvoidanceSystem(System):
    """Steers each Body round the others ahead of time, and has idle ones make way.

    A body whose way is clear is left alone, and moves exactly as a unit with no Body.
    """

    _stage = Stage.AvoidanceSystem

    def _run(self, world: World, dt: float) -> None:
        if world.store.has_any(Body) and dt > 0.0:
            world.store.feature(Crowd).steer(dt)


class ContactSystem(System):
    """Eases overlapping bodies apart, then ends the orders of those that are packed or blocked."""

    _stage = Stage.ContactSystem

    def _run(self, world: World, dt: float) -> None:
        if world.store.has_any(Body) and dt > 0.0:
            world.store.feature(Crowd).settle(dt)
