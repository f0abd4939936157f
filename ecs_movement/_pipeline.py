"""Registers the systems with esper."""

# ruff: noqa: F401
import esper

from ecs_movement import _crowd, _formations, _navigation
from ecs_movement._movers.systems import LinearMoveSystem, SeekSystem, TurningCircleSystem
from ecs_movement._orders.arrival import ArrivalSystem
from ecs_movement._orders.system import OrderSystem
from ecs_movement._steering.system import SteeringSystem
from ecs_movement._store.checks import integer
from ecs_movement._store.compiled import compile_kernels, kernels_are_cached
from ecs_movement._store.esper_link import remove_processors
from ecs_movement._store.system import System, _system_types
from ecs_movement._store.world import current_world

_SYSTEMS = tuple(kinds[0] for kinds in _system_types.values() if kinds)


_CORE = ("ecs_movement._store", "ecs_movement._movers", "ecs_movement._orders.arrival")


def is_compiled() -> bool:
    """Whether `add_systems` will be quick. If not, it compiles first: show a loading screen."""
    return kernels_are_cached(*_CORE)


def add_systems(priority: int = 0) -> None:
    """Add every system to the current world, in order, and compile what they need.

    It acts once per world, and replaces any of ours that were added by hand. All stages get the
    same priority: a game's processor runs before or after them all, never in between.
    """
    priority = integer("add_systems priority", priority)
    world = current_world()
    present = [esper.get_processor(kind) for kind in _SYSTEMS]
    if all(isinstance(each, System) and each._in_pipeline for each in present):
        return
    compile_kernels(*_CORE)
    remove_systems()
    for kind in _SYSTEMS:
        system = kind()
        system._in_pipeline = True
        esper.add_processor(system, priority)
    world.store.profiles_changed = True


def remove_systems() -> None:
    """Remove all our systems from the current world. The units keep their state."""
    remove_processors(_SYSTEMS)
