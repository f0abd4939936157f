"""The tick: every phase, in order, with the system that runs it and the shared fields it writes.

A step is a method of a feature, and runs only in a world that uses that feature. A phase with no
system is run by the first system that comes after it, which is how one system can work alone.

Anchors go through the phases from "set pace" to "place slots" first, in a tier for each level of
formation. So a member is aimed at where its slot really went. The rest of the units follow.
"""

from collections.abc import Callable
from enum import Enum, auto
from typing import Any, NamedTuple

from ecs_movement._crowd.crowd import Crowd
from ecs_movement._formations.marching import Marching
from ecs_movement._links.crossings import Crossings
from ecs_movement._movers.movers import Movers
from ecs_movement._navigation.navigator import Navigator
from ecs_movement._navigation.prey_on_maps import look_at_prey
from ecs_movement._navigation.push import Pushes
from ecs_movement._navigation.skipping import skip_points
from ecs_movement._orders.arrival import Arrivals
from ecs_movement._orders.chase import Chases
from ecs_movement._orders.order import NewOrders
from ecs_movement._orders.progress import ProgressTracker
from ecs_movement._orders.route import RouteClock
from ecs_movement._orders.throttle import Throttles
from ecs_movement._poses.attached import Riders
from ecs_movement._poses.facing import Facings
from ecs_movement._solo.long_ticks import LongTicks
from ecs_movement._steering.blend import Steering
from ecs_movement._steering.flee import Fleers
from ecs_movement._steering.flock import Flocks
from ecs_movement._steering.steer import GameSteering
from ecs_movement._steering.strolls import stroll
from ecs_movement._steering.wall_avoidance import turn_from_walls
from ecs_movement._steering.wander import Wanderers
from ecs_movement._store.feature import Feature
from ecs_movement._units.game_moved import GameMoved
from ecs_movement._units.observers import Observers
from ecs_movement._units.stages import Stage
from ecs_movement._zones.visits import Visits

Step = tuple[type[Feature], Callable[[Any, float], None]]


class Who(Enum):
    ONCE = auto()
    EACH_TIER = auto()
    ANCHORS = auto()  # Each tier but the last.


class Phase(NamedTuple):
    name: str
    system: Stage | None
    steps: list[Step]
    writes: str  # Tables of `_units/columns.py`, whole or by the field.
    who: Who = Who.ONCE
    timeless: bool = False  # It runs in a tick of no time too.


_POSITION = "Unit.x Unit.y"
_MOTION = f"{_POSITION} Unit.heading_x Unit.heading_y Unit.vx Unit.vy Unit.speed"
_GOAL = (
    "Unit.order Unit.goal_x Unit.goal_y Unit.goal_radius Unit.braking_room Unit.has_goal_heading"
)
_LIMITS = (
    "Unit.top_speed Unit.acceleration Unit.braking Unit.minimum Unit.turn Unit.mover Unit.inertia"
)
_MOVING = (
    f"{_MOTION} {_GOAL} Unit.follows Unit.patterned Unit.sidestepping Signal.passes Signal.reached"
)

TICK = [
    # Take in what the game did since the last tick.
    Phase("observe", None, [(Observers, Observers.notify)], "Unit.placed", timeless=True),
    Phase("note starts", None, [(Visits, Visits.note_starts)], "", timeless=True),
    Phase(
        "measure game-moved units",
        None,
        [(GameMoved, GameMoved.measure)],
        "Unit.vx Unit.vy Unit.speed",
        timeless=True,
    ),
    Phase(
        "find common ground",
        None,
        [(Marching, Marching.find_common_ground)],
        "Collider.terrain_class",
        timeless=True,
    ),
    Phase(
        "take in edits",
        None,
        [(Navigator, Navigator.take_in_edits)],
        "Unit.top_speed Collider.chain",
        timeless=True,
    ),
    Phase("push", None, [(Pushes, Pushes.apply)], _POSITION),
    Phase("take the game's steering", None, [(GameSteering, GameSteering.take)], "", timeless=True),
    Phase(
        "aim at prey", None, [(Chases, look_at_prey), (Chases, Chases.aim)], _GOAL, timeless=True
    ),
    Phase(
        "start orders",
        Stage.OrderSystem,
        [
            (NewOrders, NewOrders.start),
            (RouteClock, RouteClock.keep_time),
            (Throttles, Throttles.foresee),
            (RouteClock, RouteClock.aim_along_curves),
        ],
        f"{_GOAL} Command Signal.passes",
        timeless=True,
    ),
    Phase("assign slots", None, [(Marching, Marching.assign_slots)], "", timeless=True),
    Phase("number tiers", None, [(Marching, Marching.number_tiers)], "Unit.tier"),
    Phase("hide in links", None, [(Crossings, Crossings.begin)], "ContactFilter.mask"),
    Phase(
        "read the map",
        None,
        [(Navigator, Navigator.begin), (LongTicks, LongTicks.begin)],
        "Detour NearWalls WallContact",
    ),
    # Decide.
    Phase(
        "set pace",
        None,
        [(Marching, Marching.set_pace)],
        f"Unit.speed_cap Unit.patterned Collider.path_radius {_POSITION}",
        Who.ANCHORS,
    ),
    Phase(
        "note origins",
        None,
        [(Marching, Marching.note_origins), (Navigator, Navigator.note_origins)],
        "Origin",
        Who.EACH_TIER,
    ),
    Phase(
        "navigate",
        Stage.NavigationSystem,
        [(Navigator, Navigator.navigate)],
        "Detour NearWalls Holdup.path",
        Who.EACH_TIER,
    ),
    Phase(
        "want",
        None,
        [(Marching, Marching.want), (Steering, Steering.want), (Crowd, Crowd.want)],
        "Velocities.wanted_x Velocities.wanted_y Velocities.wanted_gear Unit.follows",
        Who.EACH_TIER,
    ),
    Phase(
        "steer",
        Stage.SteeringSystem,
        [
            (Steering, Steering.begin),
            (Wanderers, stroll),
            (Flocks, Flocks.add),
            (Wanderers, Wanderers.add),
            (GameSteering, GameSteering.add),
            (Fleers, Fleers.add),
            (Steering, Steering.blend),
            (Steering, turn_from_walls),
        ],
        "Velocities.steered_x Velocities.steered_y Unit.follows Holdup.threat",
        Who.EACH_TIER,
    ),
    Phase(
        "avoid",
        Stage.AvoidanceSystem,
        [(Crowd, Crowd.avoid), (Navigator, Navigator.shunt_anchors)],
        "Velocities.safe_x Velocities.safe_y Velocities.gear Unit.follows Lane Holdup.bodies",
        Who.EACH_TIER,
    ),
    # Move, within limits.
    Phase("note short aims", None, [(LongTicks, LongTicks.note)], "", Who.EACH_TIER),
    Phase(
        "move linear",
        Stage.LinearMoveSystem,
        [(Movers, Movers.move_linear)],
        _MOVING,
        Who.EACH_TIER,
    ),
    Phase(
        "move seeking", Stage.SeekSystem, [(Movers, Movers.move_seeking)], _MOVING, Who.EACH_TIER
    ),
    Phase(
        "move turning",
        Stage.TurningCircleSystem,
        [(Movers, Movers.move_turning)],
        _MOVING,
        Who.EACH_TIER,
    ),
    Phase(
        "carry on round corners",
        None,
        [(LongTicks, LongTicks.replay)],
        f"{_MOVING} Origin Detour NearWalls WallContact Holdup.path Holdup.wall",
        Who.EACH_TIER,
    ),
    Phase(
        "ease apart",
        Stage.ContactSystem,
        [(Crowd, Crowd.ease_apart), (Crowd, Crowd.report)],
        f"{_MOTION} Holdup.bodies Holdup.packed Holdup.cut_off Holdup.no_way WallContact",
    ),
    Phase(
        "stop at walls",
        Stage.WallSystem,
        [(LongTicks, LongTicks.settle), (Navigator, Navigator.stop_at_walls)],
        f"{_MOTION} Origin Holdup.wall WallContact",
        Who.EACH_TIER,
    ),
    Phase(
        "place slots",
        None,
        [(Marching, Marching.place_slots)],
        f"{_GOAL} Command Holdup.lagging",
        Who.ANCHORS,
    ),
    # Judge, and tell the game.
    Phase(
        "review formations",
        Stage.FormationSystem,
        [(Marching, Marching.review)],
        f"{_MOTION} {_LIMITS} Unit.awaits_members Unit.patterned "
        "Identity.kinds Collider.path_radius Holdup.lagging Signal.stranded",
    ),
    Phase("carry riders", None, [(Riders, Riders.carry)], f"{_MOTION} Unit.placed", timeless=True),
    Phase("turn facings", None, [(Facings, Facings.turn)], "", timeless=True),
    Phase(
        "track progress",
        Stage.ArrivalSystem,
        [(ProgressTracker, ProgressTracker.judge), (RouteClock, skip_points)],
        f"Holdup Signal.verdict Signal.passes {_GOAL}",
    ),
    Phase(
        "notice arrivals",
        Stage.ArrivalSystem,
        [(Arrivals, Arrivals.notice_unmoved), (Chases, look_at_prey), (Chases, Chases.report)],
        f"Signal.reached Signal.prey {_POSITION}",
        timeless=True,
    ),
    Phase("cross zones", Stage.ArrivalSystem, [(Visits, Visits.report)], "", timeless=True),
    Phase(
        "cross links",
        Stage.ArrivalSystem,
        [(Crossings, Crossings.cross)],
        f"{_POSITION} Unit.placed ContactFilter.mask",
    ),
    Phase(
        "end orders",
        Stage.ArrivalSystem,
        [(Arrivals, Arrivals.end_orders)],
        "Signal Unit.order Unit.has_goal_heading Identity.kinds",
        timeless=True,
    ),
]
