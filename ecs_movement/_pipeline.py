"""Registers the systems with esper."""

import esper

from ecs_movement._crowd.systems import AvoidanceSystem, ContactSystem
from ecs_movement._formations.system import FormationSystem
from ecs_movement._movers.systems import LinearMoveSystem, SeekSystem, TurningCircleSystem
from ecs_movement._navigation.systems import NavigationSystem, WallSystem
from ecs_movement._orders.arrival import ArrivalSystem
from ecs_movement._orders.system import OrderSystem
from ecs_movement._steering.system import SteeringSystem
from ecs_movement._store.checks import integer
from ecs_movement._store.esper_link import remove_processors
from ecs_movement._store.system import System
from ecs_movement._store.world import current_world

_SYSTEMS: tuple[type[System], ...] = (
    OrderSystem,
    NavigationSystem,
    SteeringSystem,
    AvoidanceSystem,
    LinearMoveSystem,
    SeekSystem,
    TurningCircleSystem,
    ContactSystem,
    WallSystem,
    FormationSystem,
    ArrivalSystem,
)


def add_systems(priority: int = 0) -> None:
    """Add every system to the current world, in order, and compile the movers and orders.

    It acts once per world, and replaces any of ours that were added by hand. All stages get the
    same priority: a game's processor runs before or after them all, never in between.
    """
    priority = integer("add_systems priority", priority)
    present = [esper.get_processor(kind) for kind in _SYSTEMS]
    if all(isinstance(each, System) and each._comes_after is not None for each in present):
        return
    remove_systems()
    for kind in _SYSTEMS:
        system = kind()
        system._comes_after = kind._bit - 1 or -1
        esper.add_processor(system, priority)
    current_world().store.profiles_changed = True


def remove_systems() -> None:
    """Remove all our systems from the current world. The units keep their state."""
    remove_processors(_SYSTEMS)
