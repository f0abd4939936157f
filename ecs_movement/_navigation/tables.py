"""What navigation keeps for each unit."""

from typing import NamedTuple

from ecs_movement._kernels.compiled import inlined
from ecs_movement._kernels.records import Int8, Int32, Record, Rows, cached
from ecs_movement._maps.links import LinkWay, Traveller
from ecs_movement._movers.polylines import PoolState, Vertex, measure_polyline
from ecs_movement._movers.tables import Course, Flight
from ecs_movement._navigation.tuning import MOST_SHARERS
from ecs_movement._units.columns import Collider, Detour, Holdup, Lane, NearWalls, Unit, WallContact
from ecs_movement._walls.view import ANY_THAT_MOVES, MapView, view_for

# PathState.mode
UNORDERED = 0  # No goal.
DIRECT = 1  # Straight for the goal.
ON_PATH = 2
LOST = 3  # Standing, until a search finds it a path.
EXITING = 4  # Walking out of a wall.
TRAPPED = 5  # In a wall, with no known way out.

# PathState.request
NO_REQUEST = 0
EXIT = 1  # The way out of a wall.
TARGET = 2  # A path: first, the node to search from.
SHORT = 3  # A path, from a search cell by cell if that is cheap enough.
LONG = 4  # A path, from the hierarchy.

# PathState.link, unless it is 1 + the place of a LinkWay.
NO_LINK = 0
OLD_LINK = -1  # The links have changed, and it has yet to hear whether its own is still there.
CIRCLING = -1


class PathState(Record, saved_as="path"):
    obeys_map: bool  # As the tick began.
    mode: Int8 = cached(0, 5)
    radius: float = cached(0.0, 1e12)
    terrain_class: Int32
    carries: bool  # An Obstacle.
    terrain_digest: float = cached()
    prey_shape: Int32  # 1 + the row of the Obstacle that it follows, or 0,
    prey: int  # its entity,
    prey_range: float  # and how near to that it must come.
    sight_range: float  # While walls hide prey that it must see: from how far off.
    goal_x: float = cached()  # As of the last tick.
    goal_y: float = cached()
    aim_x: float = cached()  # The point that it is heading for.
    aim_y: float = cached()

    # Lines of sight are checked only now and then: at a "look".
    must_look: bool = cached()
    looked_x: float = cached()
    looked_y: float = cached()
    goal_drift: float = cached()  # Since the last look.
    unaided: bool = cached()  # The mover's own curve to the goal is clear.
    aims_aside: bool = cached()  # It aims at a point in range or open ground, not the goal.

    # The corner that it takes wide, to leave room for others: see `lanes.py`.
    corner_side: float = cached(-1.0, 1.0)  # 1 if it is on the left, -1 on the right, 0 for none.
    corner_x: float = cached()
    corner_y: float = cached()
    corner_room: float = cached(0.0, 1e15)  # How much wider the passage there lets it go,
    lane_limit: float = cached(0.0, 1e15)  # and the walls on the way to it.

    start: int  # The path, in the pool of polylines.
    count: int
    index: int = cached(0, 2**30)  # The aim is on the leg that ends at this vertex,
    short_of: float = cached(0.0, 1e30)  # by this much.
    planned_x: float = cached()  # The goal that the path is for.
    planned_y: float = cached()
    sharers: Int32 = cached(0, MOST_SHARERS)  # How many others were given a path from its field.
    cut_short: bool = cached()  # The path ends as near to that as it can.
    is_bypass: bool = (
        cached()
    )  # It leads round bodies, so a goal in sight is no reason to leave it.
    pinned: Int32 = cached(0, 2**30)  # How many of its first vertices no shortcut may skip.
    rejoins: bool = cached()  # The bypass ends on the old path,
    beyond: float = cached(0.0, 1e30)  # and it is this far from its end to the goal.
    stale: bool = cached()  # It should ask for a better path, and carry on meanwhile.
    retries: Int8 = cached(0, 2)  # How often it has asked again, from the end of its path.

    request: Int8 = cached(0, 4)
    waited: Int32 = cached(0, 2**30)  # Ticks.
    asked_x: float = cached()  # The goal that the request is for.
    asked_y: float = cached()
    search_radius: float  # Of the graph that it asks of.
    target: int = cached(0, 2**50)  # The node to search from,
    target_x: float = cached()  # and where that was, in case of an edit.
    target_y: float = cached()
    via_x: float = cached()  # The path goes on from there through this point,
    via_y: float = cached()
    end_x: float = cached()  # to this one,
    end_y: float = cached()
    ends_short: bool = cached()  # which is out of the goal's range.

    # A path ends at the first link on the way, and the unit asks again from the other side.
    link: Int32 = cached(-1, 2**30)
    link_x: float = cached()  # Where it goes in,
    link_y: float = cached()
    far_x: float = cached()  # and where it is set down.
    far_y: float = cached()
    every_layer: int = cached()  # These three make up its Traveller.
    any_layer: int = cached()
    link_speed: float
    crossed_for_x: float = cached()  # The goal that it last took a link for,
    crossed_for_y: float = cached()
    crossings: Int32 = cached(0, 2**30)  # how many it has taken for that,
    marked_link: Int32 = cached(-1, 2**30)  # and one of them. CIRCLING once it takes that again.


class NavigationTables(NamedTuple):
    units: Rows[Unit]
    colliders: Rows[Collider]
    paths: Rows[PathState]
    detours: Rows[Detour]
    holdups: Rows[Holdup]
    near_walls: Rows[NearWalls]
    courses: Rows[Course]
    flights: Rows[Flight]
    lanes: Rows[Lane]
    contacts: Rows[WallContact]
    vertices: Rows[Vertex]
    ways: Rows[LinkWay]


# All but the last two of NavigationTables.
NAVIGATION_RECORDS = (
    Unit,
    Collider,
    PathState,
    Detour,
    Holdup,
    NearWalls,
    Course,
    Flight,
    Lane,
    WallContact,
)


@inlined
def view_of_path(view: MapView, path: PathState) -> MapView:
    """`view_to_plan`, as of the path's last update."""
    return view_for(view, path.terrain_class, ANY_THAT_MOVES if path.carries else 0)


@inlined
def traveller_of(path: PathState) -> Traveller:
    return path.every_layer, path.any_layer, path.link_speed


@inlined
def note_crossing(path: PathState) -> None:
    """Watch for a cycle, by Brent's method. Two kinds of search may each prefer the other's end."""
    if (path.goal_x, path.goal_y) != (path.crossed_for_x, path.crossed_for_y):
        path.crossed_for_x, path.crossed_for_y = path.goal_x, path.goal_y
        path.crossings, path.marked_link = 0, NO_LINK
    path.crossings = min(path.crossings + 1, 1 << 30)
    if path.marked_link == path.link or path.marked_link == CIRCLING:
        path.marked_link = CIRCLING
    elif path.crossings & (path.crossings - 1) == 0:
        path.marked_link = path.link


@inlined
def is_circling(path: PathState) -> bool:
    """It then keeps to the hierarchy, with no estimate, whose answers agree from every end."""
    same_goal = path.goal_x == path.crossed_for_x and path.goal_y == path.crossed_for_y
    return same_goal and path.marked_link == CIRCLING


@inlined
def forget(path: PathState) -> None:
    """Drop the goal, the path, and any request for one."""
    path.mode, path.request, path.count, path.waited = UNORDERED, NO_REQUEST, 0, 0
    path.link = NO_LINK
    path.must_look, path.cut_short, path.stale, path.retries = True, False, False, 0
    path.corner_side, path.is_bypass, path.pinned = 0.0, False, 0


@inlined
def take_path(path: PathState, vertices: Rows[Vertex], pool: PoolState, count: int) -> None:
    """Make the vertices at the pool's end a unit's path."""
    path.start, path.count, path.index, path.short_of = pool.end, count, 0, 0.0
    path.request, path.waited, path.must_look, path.sharers = NO_REQUEST, 0, True, 0
    path.is_bypass, path.pinned, path.rejoins, path.beyond = False, 0, False, 0.0
    measure_polyline(vertices, pool.end, count)
    pool.end += count
