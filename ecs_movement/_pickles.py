"""Keeps pickles apart from the package's private layout, so that its modules are free to move.

A pickle names each class and function by its `__module__`, which `publish` makes the public one.
Before 0.2.0 it was the private one, and `_OLD_PATHS` leads those names to today's objects.
"""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import Any

_ROOT = "ecs_movement"

# The names that pickles from before 0.2.0 look for in each module. This is history: when code
# moves, leave it as it is.
_OLD_PATHS = {
    "_crowd.crowd": "Body contacts",
    "_crowd.map_queries": "find_path nearest_free reachable",
    "_crowd.rays": "Hits raycast",
    "_crowd.systems": "AvoidanceSystem ContactSystem",
    "_fixed_step": "FixedStep",
    "_formations.commands": "create_formation disband",
    "_formations.components": "Formation FormationSlot Rank _Unset",
    "_formations.shapes": "Box Column Custom Line Ring Shape Wedge",
    "_formations.system": "FormationSystem",
    "_movers.limits": "Speed TurnRadius TurnRate",
    "_movers.steps": "move_forward turn_towards",
    "_movers.systems": "LinearMoveSystem SeekSystem TurningCircleSystem",
    "_navigation.grid": "GridMap _rebuild",
    "_navigation.navigator": "get_map set_map",
    "_navigation.obstacle": "Obstacle",
    "_navigation.obstacle_queries": "can_place distances",
    "_navigation.systems": "NavigationSystem WallSystem",
    "_orders.arrival": "ArrivalSystem",
    "_orders.commands": "move stop",
    "_orders.drive": "Drive",
    "_orders.events": "Event events subscribe",
    "_orders.flights": "AttackRun Loiter",
    "_orders.preview": "eta planned_path",
    "_orders.push": "push",
    "_orders.route": "Route",
    "_orders.system": "OrderSystem",
    "_orders.target": "MoveTarget",
    "_pipeline": "add_systems remove_systems",
    "_poses.attached": "Attached",
    "_poses.facing": "Facing",
    "_poses.reading": "facings headings positions velocities",
    "_saves.files": "load save state_hash",
    "_spatial.pairs": "neighbours",
    "_spatial.queries": "headings in_rect nearest positions units velocities within",
    "_steering.components": "Flee Flock Wander",
    "_steering.flee": "Flee",
    "_steering.flock": "Flock",
    "_steering.steer": "steer",
    "_steering.system": "SteeringSystem",
    "_steering.wander": "Wander",
    "_store.body": "Body",
    "_store.checks": "MovementWarning",
    "_store.compiled": "compile_all is_compiled",
    "_store.component": "_rebuild",
    "_store.pose": "Heading Position",
    "_systems": (
        "ArrivalSystem AvoidanceSystem ContactSystem FormationSystem LinearMoveSystem "
        "NavigationSystem OrderSystem SeekSystem SteeringSystem TurningCircleSystem WallSystem "
        "add_systems remove_systems"
    ),
    "_warm_up": "compile_all is_compiled",
    "render._appearance": "Appearance",
    "render._map": "draw_map",
    "render._overlay": "DebugOverlay",
    "render._sprites": "SpriteLink",
    "render._system": "RenderSystem",
    "testing._running": "fresh_world run run_until",
    "testing._trajectories": "Trajectories record",
}


def publish(package: str) -> None:
    """Call this at the end of a public package, once it has all the names of its `__all__`."""
    public = {name: getattr(sys.modules[package], name) for name in sys.modules[package].__all__}
    for each in filter(callable, public.values()):
        each.__module__ = package
    for path, names in _OLD_PATHS.items():
        old_name = f"{_ROOT}.{path}"
        if old_name.partition("._")[0] == package:
            scope = vars(_module_or_stand_in(old_name))
            for name in names.split():
                scope.setdefault(name, public[name] if name in public else _PRIVATE[path])


def _module_or_stand_in(name: str) -> ModuleType:
    if name not in sys.modules:
        parent = _module_or_stand_in(name.rpartition(".")[0])
        if not hasattr(parent, "__path__") or find_spec(name) is None:
            sys.modules[name] = module_from_spec(ModuleSpec(name, None, is_package=True))
    return import_module(name)


class _Unset(float):
    """In an old pickle, an argument that the game left at its default."""


def _rebuild_component(kind: Any, arguments: dict[str, Any]) -> Any:
    given = {name: value for name, value in arguments.items() if not isinstance(value, _Unset)}
    return kind._build(**given)


def _rebuild_map(
    kind: Any, blocked: Any, cell_size: float, origin: Any, cost: Any, terrain: Any = None
) -> Any:
    return kind(blocked, cell_size, origin=origin, cost=cost, terrain=terrain)


# What serves for the one private name that `_OLD_PATHS` lists in each of these modules.
_PRIVATE = {
    "_formations.components": _Unset,
    "_navigation.grid": _rebuild_map,
    "_store.component": _rebuild_component,
}
