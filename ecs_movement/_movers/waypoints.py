"""Stepping along a route."""

import math

from ecs_movement._movers.polylines import Vertex
from ecs_movement._movers.tables import BOUNCE, LOOP, ONCE, Course
from ecs_movement._store.columns import ROUTE, Signal, Unit
from ecs_movement._store.compiled import helper, inlined
from ecs_movement._store.records import Rows


@inlined
def has_next_waypoint(unit: Unit, course: Course) -> bool:
    return unit.order == ROUTE and (course.ending != ONCE or course.index < course.count - 1)


@helper
def aim_at_waypoint(unit: Unit, course: Course, waypoints: Rows[Vertex]) -> None:
    waypoint = waypoints[course.start + course.index]
    passing = has_next_waypoint(unit, course)
    unit.goal_x, unit.goal_y = waypoint.x, waypoint.y
    unit.goal_radius = course.passing_radius if passing else course.final_radius
    unit.braking_room = waypoint.to_end if course.ending == ONCE else math.inf
    unit.has_goal_heading = course.has_facing and not passing


@inlined
def next_waypoint(course: Course) -> tuple[int, bool]:
    """The index after the present one, and whether the route then runs backwards."""
    index, last = int(course.index), course.count - 1
    if course.ending == BOUNCE and last > 0:
        backwards = index == last or (course.backwards and index > 0)
        return index + (-1 if backwards else 1), backwards
    return index + 1 if index < last else 0 if course.ending == LOOP else index, course.backwards


@helper
def pass_waypoint(unit: Unit, course: Course, signal: Signal, waypoints: Rows[Vertex]) -> None:
    """Report the present waypoint, and make the next one the goal."""
    signal.passes += 1
    course.index, course.backwards = next_waypoint(course)
    aim_at_waypoint(unit, course, waypoints)
