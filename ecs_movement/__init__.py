"""Unit movement for 2D games, as esper components and systems.

Distances are world units, time is seconds, and y points up. Angles are radians, anticlockwise
from +x. Everything acts on the current esper world.
"""

from ecs_movement._crowd.crowd import Body
from ecs_movement._errors import MovementWarning
from ecs_movement._fixed_step import FixedStep
from ecs_movement._formations.commands import create_formation, disband
from ecs_movement._formations.components import Formation, FormationSlot, Rank
from ecs_movement._formations.shapes import Box, Column, Custom, Line, Ring, Shape, Wedge
from ecs_movement._kernels.compiled import compile_all, is_compiled
from ecs_movement._map_queries.buildings import can_place, distances
from ecs_movement._map_queries.contacts import contacts, wall_contacts
from ecs_movement._map_queries.paths import find_path, nearest_free, path_lengths, reachable
from ecs_movement._map_queries.rays import Hits, raycast
from ecs_movement._map_queries.remaining import remaining
from ecs_movement._maps.grid import GridMap
from ecs_movement._maps.links import Link
from ecs_movement._maps.obstacle import Obstacle
from ecs_movement._maps.projection import Projection
from ecs_movement._movers.limits import Speed, TurnRadius, TurnRate
from ecs_movement._movers.steps import move_forward, turn_towards
from ecs_movement._navigation.navigator import get_map, set_map
from ecs_movement._navigation.push import push
from ecs_movement._orders.commands import move, stop
from ecs_movement._orders.drive import Drive
from ecs_movement._orders.events import (
    ARRIVED,
    CROSSED,
    ENTERED,
    EXITED,
    FAILED,
    LEADER_LOST,
    PASSED,
    WAYPOINT,
    Event,
    events,
    subscribe,
)
from ecs_movement._orders.flights import AttackRun, Loiter
from ecs_movement._orders.route import Route
from ecs_movement._orders.target import MoveTarget
from ecs_movement._orders.throttle import Throttle
from ecs_movement._pickles import publish as _publish
from ecs_movement._poses.attached import Attached
from ecs_movement._poses.facing import Facing
from ecs_movement._poses.reading import facings, headings, positions, velocities
from ecs_movement._previews.forecast import eta, planned_path
from ecs_movement._saves.files import load, save, state_hash
from ecs_movement._spatial.pairs import neighbours
from ecs_movement._spatial.queries import in_rect, nearest, units, within
from ecs_movement._steering.flee import Flee
from ecs_movement._steering.flock import Flock
from ecs_movement._steering.steer import steer
from ecs_movement._steering.wander import Wander
from ecs_movement._systems import (
    ArrivalSystem,
    AvoidanceSystem,
    ContactSystem,
    FormationSystem,
    LinearMoveSystem,
    NavigationSystem,
    OrderSystem,
    SeekSystem,
    SteeringSystem,
    TurningCircleSystem,
    WallSystem,
    add_systems,
    remove_systems,
)
from ecs_movement._tiled.items import TiledItem
from ecs_movement._tiled.reader import tiled_objects
from ecs_movement._units.pose import Heading, Position
from ecs_movement._zones.zone import Zone

__all__ = [
    "ARRIVED",
    "CROSSED",
    "ENTERED",
    "EXITED",
    "FAILED",
    "LEADER_LOST",
    "PASSED",
    "WAYPOINT",
    "ArrivalSystem",
    "Attached",
    "AttackRun",
    "AvoidanceSystem",
    "Body",
    "Box",
    "Column",
    "ContactSystem",
    "Custom",
    "Drive",
    "Event",
    "Facing",
    "FixedStep",
    "Flee",
    "Flock",
    "Formation",
    "FormationSlot",
    "FormationSystem",
    "GridMap",
    "Heading",
    "Hits",
    "Line",
    "LinearMoveSystem",
    "Link",
    "Loiter",
    "MoveTarget",
    "MovementWarning",
    "NavigationSystem",
    "Obstacle",
    "OrderSystem",
    "Position",
    "Projection",
    "Rank",
    "Ring",
    "Route",
    "SeekSystem",
    "Shape",
    "Speed",
    "SteeringSystem",
    "Throttle",
    "TiledItem",
    "TurnRadius",
    "TurnRate",
    "TurningCircleSystem",
    "WallSystem",
    "Wander",
    "Wedge",
    "Zone",
    "add_systems",
    "can_place",
    "compile_all",
    "contacts",
    "create_formation",
    "disband",
    "distances",
    "eta",
    "events",
    "facings",
    "find_path",
    "get_map",
    "headings",
    "in_rect",
    "is_compiled",
    "load",
    "move",
    "move_forward",
    "nearest",
    "nearest_free",
    "neighbours",
    "path_lengths",
    "planned_path",
    "positions",
    "push",
    "raycast",
    "reachable",
    "remaining",
    "remove_systems",
    "save",
    "set_map",
    "state_hash",
    "steer",
    "stop",
    "subscribe",
    "tiled_objects",
    "turn_towards",
    "units",
    "velocities",
    "wall_contacts",
    "within",
]

_publish(__name__)
