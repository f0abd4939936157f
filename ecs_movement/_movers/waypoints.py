"""Stepping along a route."""

import math

from ecs_movement._geometry.plane import in_frame, length
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.records import Ints, Rows
from ecs_movement._movers.abilities import can_stop, has_inertia
from ecs_movement._movers.polylines import Vertex
from ecs_movement._movers.tables import BOUNCE, LOOP, ONCE, Course
from ecs_movement._units.columns import ON_TARGET, ROUTE, WAITING, Collider, Signal, Unit

_MOST_LEGS_AHEAD = 32
_DRIFT = 0.1  # Of the next leg: how wide a unit with inertia may take a corner.


@inlined
def has_next_waypoint(unit: Unit, course: Course) -> bool:
    return unit.order == ROUTE and (course.ending != ONCE or course.index < course.count - 1)


@inlined
def passing_reach(unit: Unit, collider: Collider) -> float:
    """A waypoint that a wall keeps a body from still counts as passed, from this near."""
    return 1.5 * (unit.goal_radius + collider.radius + collider.path_radius)


@helper
def aim_at_waypoint(unit: Unit, course: Course, waypoints: Rows[Vertex]) -> None:
    waypoint = waypoints[course.start + course.index]
    passing = has_next_waypoint(unit, course)
    unit.goal_x, unit.goal_y = waypoint.x, waypoint.y
    unit.goal_radius = course.passing_radius if passing else course.final_radius
    unit.braking_room = waypoint.to_end if course.ending == ONCE else math.inf
    if passing and (course.waits or has_inertia(unit)):
        unit.braking_room = _room_past(unit, course, waypoints)
    unit.has_goal_heading = course.has_facing and not passing


@inlined
def next_waypoint(course: Course) -> tuple[int, bool]:
    """The index after the present one, and whether the route then runs backwards."""
    return waypoint_after(course, int(course.index), course.backwards)


@inlined
def waypoint_after(course: Course, index: int, backwards: bool) -> tuple[int, bool]:
    last = course.count - 1
    if course.ending == BOUNCE and last > 0:
        backwards = index == last or (backwards and index > 0)
        return index + (-1 if backwards else 1), backwards
    return index + 1 if index < last else 0 if course.ending == LOOP else index, backwards


@helper
def pass_waypoint(unit: Unit, course: Course, signal: Signal, waypoints: Rows[Vertex]) -> None:
    """Report the present waypoint, and make the next one the goal."""
    signal.passes += 1
    if course.waits and can_stop(unit):
        course.pause = waypoints[course.start + course.index].wait
    course.index, course.backwards = next_waypoint(course)
    aim_at_waypoint(unit, course, waypoints)


@helper
def _room_past(unit: Unit, course: Course, waypoints: Rows[Vertex]) -> float:
    """The braking room at a waypoint: to the next stop, or to a corner that it must slow for."""
    index, backwards, x, y = int(course.index), course.backwards, unit.x, unit.y
    run, room = 0.0, 0.5 * unit.top_speed * unit.top_speed / unit.braking + ON_TARGET
    for _ in range(_MOST_LEGS_AHEAD):
        here = waypoints[course.start + index]
        waits = course.waits and here.wait > 0.0 and can_stop(unit)
        if waits or run >= room or (course.ending == ONCE and index == course.count - 1):
            break
        index, backwards = waypoint_after(course, index, backwards)
        dx = waypoints[course.start + index].x - here.x
        dy = waypoints[course.start + index].y - here.y
        if has_inertia(unit):
            room = min(room, run + _room_at_corner(unit, course, here.x - x, here.y - y, dx, dy))
        x, y, run = here.x, here.y, run + length(dx, dy)
    return min(room, run)


@inlined
def _room_at_corner(unit: Unit, course: Course, x: float, y: float, dx: float, dy: float) -> float:
    """For a turn from the leg (x, y) into the leg (dx, dy)."""
    (ahead, left), both = in_frame(dx, dy, x, y), length(x, y) * length(dx, dy)
    if left == 0.0 and ahead >= 0.0:
        return math.inf
    share = both / max(abs(left), 1e-9 * both) if ahead > 0.0 else 1.0 + ahead / both
    drift = max(course.passing_radius, _DRIFT * length(dx, dy))
    return share * share * drift * min(unit.acceleration / unit.braking, 1.0) + ON_TARGET


@kernel
def keep_time(
    rows: Ints, dt: float, units: Rows[Unit], courses: Rows[Course], waypoints: Rows[Vertex]
) -> None:
    """Hold the units that wait at a point, and send on those whose time is up."""
    for row in rows:
        unit, course = units[row], courses[row]
        if not course.started:  # Even a unit with no inertia may have had some a tick ago.
            continue
        course.delay = 0.0
        if course.pause > 0.0 and course.pause >= dt and can_stop(unit):
            unit.order, course.pause = WAITING, course.pause - dt
        else:
            unit.order, course.delay, course.pause = ROUTE, min(course.pause, dt), 0.0
            aim_at_waypoint(unit, course, waypoints)
