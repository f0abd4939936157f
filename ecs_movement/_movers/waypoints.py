"""Stepping along a route."""

import math

from ecs_movement._movers.tables import BOUNCE, LOOP, ONCE, Course, Waypoint
from ecs_movement._store.columns import ROUTE, Signal, Unit
from ecs_movement._store.compiled import helper, inlined
from ecs_movement._store.records import Rows


@inlined
def has_next_waypoint(unit: Unit, course: Course) -> bool:
    return unit.order == ROUTE and (course.ending != ONCE or course.index < course.count - 1)


@helper
def aim_at_waypoint(unit: Unit, course: Course, waypoints: Rows[Waypoint]) -> None:
    waypoint = waypoints[course.start + course.index]
    passing = has_next_waypoint(unit, course)
    unit.goal_x, unit.goal_y = waypoint.x, waypoint.y
    unit.goal_radius = course.passing_radius if passing else course.final_radius
    unit.beyond = waypoint.to_end if course.ending == ONCE else math.inf
    unit.posed = course.has_facing and not passing


@helper
def pass_waypoint(unit: Unit, course: Course, signal: Signal, waypoints: Rows[Waypoint]) -> None:
    """Report the present waypoint, and make the next one the goal."""
    signal.marks += 1
    last = course.count - 1
    if course.ending == BOUNCE and last > 0:
        course.backwards = course.index == last or (course.backwards and course.index > 0)
        course.index += -1 if course.backwards else 1
    elif course.index < last:
        course.index += 1
    elif course.ending == LOOP:
        course.index = 0
    aim_at_waypoint(unit, course, waypoints)
