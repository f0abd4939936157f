"""Leaves out the points that a unit cannot get to, on a Route with `skip`."""

from ecs_movement._geometry.plane import length
from ecs_movement._kernels.compiled import inlined, kernel
from ecs_movement._kernels.records import Ints, Rows
from ecs_movement._maps.world_map import view_of_tick
from ecs_movement._movers.polylines import Polylines, Vertex
from ecs_movement._movers.tables import BOUNCE, Course
from ecs_movement._movers.waypoints import (
    aim_at_waypoint,
    has_next_waypoint,
    next_waypoint,
    passing_reach,
)
from ecs_movement._navigation.tables import NO_REQUEST, ON_PATH, PathState
from ecs_movement._orders.route import Route, RouteClock, Skipping
from ecs_movement._units.columns import BLOCKED, UNREACHABLE, Collider, Signal, Unit
from ecs_movement._walls.queries import free_place, is_map, solid_radius, view_to_plan
from ecs_movement._walls.view import MapView


def skip_points(routes: RouteClock, dt: float) -> None:
    if routes.has_skips:
        store = routes.store
        tables = store.rows_of((Unit, Course, Skipping, Signal, Collider, PathState))
        vertices = store.feature(Polylines).vertices.rows
        skip(store.rows_with(Route), view_of_tick(store), vertices, *tables)


@kernel
def skip(
    rows: Ints,
    view: MapView,
    vertices: Rows[Vertex],
    units: Rows[Unit],
    courses: Rows[Course],
    skippings: Rows[Skipping],
    signals: Rows[Signal],
    colliders: Rows[Collider],
    paths: Rows[PathState],
) -> None:
    for row in rows:
        unit, course, skipping, signal = units[row], courses[row], skippings[row], signals[row]
        if not (skipping.is_on and has_next_waypoint(unit, course)):
            continue
        gave_up = UNREACHABLE <= signal.verdict <= BLOCKED
        if signal.passes:  # What was found out in this tick is about the point before.
            skipping.in_a_row, signal.verdict = 0, 0
        elif gave_up or _ends_short(unit, colliders[row], paths[row], vertices):
            lap = 2 * (course.count - 1) if course.ending == BOUNCE else course.count
            while skipping.in_a_row + 1 < lap:  # Otherwise no point is left, and the route fails.
                skipping.in_a_row, signal.verdict = skipping.in_a_row + 1, 0
                course.index, course.backwards = next_waypoint(course)
                aim_at_waypoint(unit, course, vertices)
                if not (has_next_waypoint(unit, course) and _is_buried(view, unit, colliders[row])):
                    break


@inlined
def _is_buried(map_view: MapView, unit: Unit, collider: Collider) -> bool:
    """Whether no place is near enough to the point, which takes no search for a path to tell."""
    view, radius = view_to_plan(map_view, collider), solid_radius(collider)
    if not is_map(view) or radius == 0.0:
        return False
    reach = passing_reach(unit, collider)
    x, y, _ = free_place(view, view, unit.goal_x, unit.goal_y, radius, reach + view.cell, False)
    return not length(x - unit.goal_x, y - unit.goal_y) <= reach  # NaN if there is none.


@inlined
def _ends_short(unit: Unit, collider: Collider, path: PathState, vertices: Rows[Vertex]) -> bool:
    """Whether the unit already knows that it will not get near enough."""
    is_known = path.mode == ON_PATH and path.request == NO_REQUEST and path.count > 0
    is_current = path.planned_x == unit.goal_x and path.planned_y == unit.goal_y and not path.stale
    if not (is_known and is_current and path.cut_short):
        return False
    end = vertices[path.start + path.count - 1]
    return length(end.x - unit.goal_x, end.y - unit.goal_y) > passing_reach(unit, collider)
