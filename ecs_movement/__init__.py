"""Unit movement for 2D games, as esper components and systems.

Distances are world units, time is seconds, and y points up. Angles are radians, anticlockwise
from +x. Everything acts on the current esper world.
"""

from ecs_movement._crowd import *  # noqa: F403
from ecs_movement._fixed_step import FixedStep
from ecs_movement._formations import *  # noqa: F403
from ecs_movement._movers.limits import Speed, TurnRadius, TurnRate
from ecs_movement._movers.steps import move_forward, turn_towards
from ecs_movement._movers.systems import LinearMoveSystem, SeekSystem, TurningCircleSystem
from ecs_movement._navigation import *  # noqa: F403
from ecs_movement._orders.arrival import ArrivalSystem
from ecs_movement._orders.commands import move, stop
from ecs_movement._orders.drive import Drive
from ecs_movement._orders.events import (
    ARRIVED,
    FAILED,
    LEADER_LOST,
    PASSED,
    WAYPOINT,
    Event,
    events,
    subscribe,
)
from ecs_movement._orders.flights import AttackRun, Loiter
from ecs_movement._orders.preview import eta, planned_path
from ecs_movement._orders.push import push
from ecs_movement._orders.route import Route
from ecs_movement._orders.system import OrderSystem
from ecs_movement._orders.target import MoveTarget
from ecs_movement._pipeline import add_systems, is_compiled, remove_systems
from ecs_movement._saves.files import load, save, state_hash
from ecs_movement._spatial.queries import headings, in_rect, positions, velocities, within
from ecs_movement._steering.components import Flee, Flock, Wander
from ecs_movement._steering.system import SteeringSystem
from ecs_movement._store.body import Body
from ecs_movement._store.checks import MovementWarning
from ecs_movement._store.pose import Heading, Position

__all__ = [
    "ARRIVED",
    "FAILED",
    "LEADER_LOST",
    "PASSED",
    "WAYPOINT",
    "ArrivalSystem",
    "AttackRun",
    "Body",
    "Drive",
    "Event",
    "FixedStep",
    "Flee",
    "Flock",
    "Heading",
    "LinearMoveSystem",
    "Loiter",
    "MoveTarget",
    "MovementWarning",
    "OrderSystem",
    "Position",
    "Route",
    "SeekSystem",
    "Speed",
    "SteeringSystem",
    "TurnRadius",
    "TurnRate",
    "TurningCircleSystem",
    "Wander",
    "add_systems",
    "eta",
    "events",
    "headings",
    "in_rect",
    "is_compiled",
    "load",
    "move",
    "move_forward",
    "planned_path",
    "positions",
    "push",
    "remove_systems",
    "save",
    "state_hash",
    "stop",
    "subscribe",
    "turn_towards",
    "velocities",
    "within",
]
