"""What navigation keeps for each unit. Points and lengths are in grid coordinates."""

from ecs_movement._store.columns import GAME_MOVED, Bulk, Unit
from ecs_movement._store.compiled import inlined
from ecs_movement._store.records import Int8, Int32, Record, saved

# Way.mode
RESTING = 0  # No goal.
DIRECT = 1  # Straight for the goal.
ON_PATH = 2
LOST = 3  # Standing, until a search finds it a path.
LEAVING = 4  # Walking out of a wall.
TRAPPED = 5  # In a wall, with no known way out.

# Way.request
NOTHING = 0
EXIT = 1  # The way out of a wall.
TARGET = 2  # A path: first, the node to search from.
SHORT = 3  # A path, which a few steps may find.
LONG = 4  # A path, which they did not.
REGION = 5  # No path exists: the nearest node to the goal that it can reach.


class Way(Record, saved_as="way"):
    mode: Int8 = saved(0, 5)
    girth: int = saved(0, 20_000)
    radius: float = saved(0.0, 1e4)
    goal_x: float = saved()  # As of the last tick.
    goal_y: float = saved()
    aim_x: float = saved()  # The point that it is heading for.
    aim_y: float = saved()

    # Lines of sight are checked only now and then: at a "look".
    must_look: bool = saved()
    looked_x: float = saved()
    looked_y: float = saved()
    goal_drift: float = saved()  # Since the last look.
    unaided: bool = saved()  # The mover's own curve to the goal is clear.
    reversing: bool = saved()
    crowding: float = saved(0.0, 1.0)  # The share of late that others have changed its course.
    veer: float = saved(-2.0, 2.0)  # Radians to the left of the aim, to give a corner room.

    request: Int8 = saved(0, 5)
    waited: Int32 = saved(0, 2**30)  # Ticks.
    target_column: int = saved(0, 4097)
    target_row: int = saved(0, 4097)
    asked_x: float = saved()  # The goal that the request is for.
    asked_y: float = saved()

    start: int  # The path is this many corners of the pool, from `start`.
    count: int
    index: int = saved(0, 2**30)  # The aim is on the leg that ends at this corner,
    short_of: float = saved(0.0, 1e30)  # by this much.
    planned_x: float = saved()  # The goal that the path is for.
    planned_y: float = saved()
    cut_short: bool = saved()  # The path ends as near to that as it can.
    stale: bool = saved()  # The map has changed since it was asked for.
    doubts: Int8 = saved(0, 2)  # How often it has asked again, from the end of its path.

    nearest: float = saved(0.0, 1e30)  # The least way that it has had left to go,
    jostled: float = saved(0.0, 1e30)  # and the seconds since then: among other bodies,
    wasted: float = saved(0.0, 1e30)  # and with only walls to blame.


class Corner(Record):
    """One point in the pool of all paths."""

    x: float
    y: float
    to_end: float


class Stride(Record):
    """How a unit began the tick, in world coordinates."""

    grounded: bool  # Walls stop it.
    parking: bool  # It is on its goal, and shuffling round to its final heading.
    backwards: bool
    index: Int32
    x: float
    y: float
    heading_x: float
    heading_y: float
    speed: float
    wish_x: float  # The Intent that navigation wrote.
    wish_y: float


@inlined
def solid_radius(bulk: Bulk) -> float:
    """The radius that walls stop, or 0. An anchor with no body is stopped as its members are."""
    if bulk.radius > 0.0:
        return 0.0 if bulk.flying else bulk.radius
    return bulk.path_radius


@inlined
def obeys_map(unit: Unit, bulk: Bulk) -> bool:
    return solid_radius(bulk) > 0.0 and unit.mover > GAME_MOVED


@inlined
def forget(way: Way) -> None:
    """Drop the goal, the path, and any request for one."""
    way.mode, way.request, way.count, way.waited = RESTING, NOTHING, 0, 0
    way.must_look, way.nearest, way.jostled, way.wasted = True, 1e30, 0.0, 0.0
    way.cut_short = way.stale = way.reversing = False
    way.doubts, way.crowding, way.veer = 0, 0.0, 0.0
