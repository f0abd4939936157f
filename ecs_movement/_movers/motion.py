"""Steps that all three movers take."""

import math

from ecs_movement._checks import LARGEST
from ecs_movement._geometry.plane import in_frame, length, nearest_approach
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._movers.tables import Course
from ecs_movement._movers.throttle import travel_freely
from ecs_movement._units.columns import LINEAR, ON_TARGET, TURNING, Unit

_CORNERED = 0.25  # Of its speed along a wall. A unit that makes less has met another.


@inlined
def goal_offset(unit: Unit) -> tuple[float, float]:
    """The goal in the unit's own frame: how far ahead, and how far to the left."""
    return in_frame(unit.goal_x - unit.x, unit.goal_y - unit.y, unit.heading_x, unit.heading_y)


@inlined
def goal_distance(unit: Unit) -> float:
    return length(unit.goal_x - unit.x, unit.goal_y - unit.y)


@inlined
def is_at_goal(unit: Unit) -> bool:
    return goal_distance(unit) <= unit.goal_radius + ON_TARGET


@inlined
def passes_goal(unit: Unit, from_x: float, from_y: float) -> bool:
    """Whether the straight way from a point to the unit comes within the goal's radius."""
    x, y = unit.goal_x, unit.goal_y
    nearest = nearest_approach(from_x - x, from_y - y, unit.x - x, unit.y - y)
    return nearest <= unit.goal_radius + ON_TARGET


@inlined
def faces_goal_heading(unit: Unit, course: Course) -> bool:
    askew = length(unit.heading_x - course.facing_x, unit.heading_y - course.facing_y)
    return not unit.has_goal_heading or askew <= ON_TARGET


@inlined
def go_straight(unit: Unit, distance: float) -> None:
    unit.x += distance * unit.heading_x
    unit.y += distance * unit.heading_y


@inlined
def land(unit: Unit) -> None:
    """Remove the rounding from a move that ended on the goal."""
    if unit.goal_radius == 0.0:
        unit.x, unit.y = unit.goal_x, unit.goal_y


@helper
def coast(unit: Unit, dt: float) -> None:
    """Brake to the minimum speed along the heading."""
    go_straight(unit, travel_freely(unit, 0.0, dt))
    keep_in_bounds(unit)


@helper
def brake_to_rest(unit: Unit, dt: float) -> float:
    """Brake in a straight line, in either gear. Returns the time left over."""
    needed = abs(unit.speed) / unit.braking
    time = min(needed, dt)
    speed = 0.0 if needed <= dt else unit.speed * (1.0 - time / needed)
    go_straight(unit, 0.5 * (unit.speed + speed) * time)
    unit.speed = speed
    return dt - time


@helper
def meet_wall(unit: Unit, normal_x: float, normal_y: float, made_x: float, made_y: float) -> None:
    """A wall takes the part of the velocity that runs into it, and that speed with it.

    `made` is the velocity that the unit really had over the tick, once walls had stopped it.
    """
    into = min(unit.vx * normal_x + unit.vy * normal_y, 0.0)
    unit.vx, unit.vy = unit.vx - into * normal_x, unit.vy - into * normal_y
    size, made = length(unit.vx, unit.vy), length(made_x, made_y)
    if made < _CORNERED * size:  # A second wall stopped the slide.
        unit.vx = unit.vy = size = 0.0
    unit.speed = math.copysign(min(size, abs(unit.speed)), unit.speed) + 0.0
    if min(unit.acceleration, unit.braking) == math.inf:
        if made < size:
            unit.vx, unit.vy = made_x, made_y
            unit.speed = math.copysign(made, unit.speed) + 0.0
    elif unit.mover == LINEAR and not unit.sidestepping and abs(unit.speed) > ON_TARGET:
        size = math.copysign(size, unit.speed)
        unit.heading_x, unit.heading_y = unit.vx / size, unit.vy / size


@inlined
def keep_in_bounds(unit: Unit) -> None:
    unit.x = min(max(unit.x, -LARGEST), LARGEST)
    unit.y = min(max(unit.y, -LARGEST), LARGEST)


@inlined
def arrival_radius(unit: Unit) -> float:
    """A turning-circle unit ends exactly on a pose, whatever the goal's radius."""
    return 0.0 if unit.has_goal_heading and unit.mover == TURNING else unit.goal_radius
