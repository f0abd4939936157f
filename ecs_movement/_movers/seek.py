"""The seek mover: turn towards the goal, no faster than the turn rate, then move forward.

Done naively, that orbits any goal inside the circle of radius speed / turn rate. So the unit slows
until the circle that it can hold is the one that runs through the goal.
"""

import math

from ecs_movement._geometry.plane import length, sine_and_versine, turned_towards
from ecs_movement._kernels import trig
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._movers.motion import go_straight, goal_offset, land
from ecs_movement._movers.throttle import travel, travel_freely
from ecs_movement._units.columns import ON_TARGET, Unit


@inlined
def turn_limit(rate: float, seconds: float) -> tuple[float, float]:
    """The sine and versine of the most that a unit can turn."""
    return (0.0, 2.0) if rate * seconds >= math.pi else sine_and_versine(rate * seconds)


@helper
def face(unit: Unit, to_x: float, to_y: float, seconds: float) -> bool:
    """Turn towards a unit vector. Returns whether the unit now faces that way."""
    sine, versine = turn_limit(unit.turn, seconds)
    unit.heading_x, unit.heading_y, facing = turned_towards(
        unit.heading_x, unit.heading_y, to_x, to_y, 1.0, sine, versine
    )
    return bool(facing)


@inlined
def approach_seek(unit: Unit, dt: float, turn_time: float) -> float:
    """Move towards the goal. Returns the time left over on reaching it, or UNDER_WAY."""
    dx, dy = unit.goal_x - unit.x, unit.goal_y - unit.y
    distance = length(dx, dy)
    gap = distance - unit.goal_radius
    if gap <= ON_TARGET:
        return dt
    limit, to_goal = math.inf, gap
    if unit.minimum > 0.0 and _must_come_round(unit, distance, turn_time):
        limit, to_goal = unit.minimum, math.inf
    elif not face(unit, dx / distance, dy / distance, turn_time):
        to_goal = math.inf
        if gap * unit.turn < 2.0 * unit.top_speed or gap <= max(unit.top_speed, unit.speed) * dt:
            limit, to_goal = _limits_near_goal(unit, distance, dt)
    step, spare = travel(unit, limit, to_goal, gap + unit.braking_room, dt)
    go_straight(unit, step)
    if spare >= 0.0:
        land(unit)
    return spare


@helper
def _speed_to_curve_in(unit: Unit, distance: float, turn: float, turned: bool) -> float:
    """The speed at which the unit's circle just takes it to the goal.

    Turning then moving traces a polygon. Its circle runs half a tick's `turn` ahead of the heading
    before the unit has `turned`, and as far behind it afterwards.
    """
    ahead, left = goal_offset(unit)
    half = 0.5 * min(turn, math.pi)
    sine, versine = sine_and_versine(half)
    aside = abs(left) * (1.0 - versine) + ahead * (sine if turned else -sine)
    if ahead < 0.0 and unit.minimum == 0.0:
        aside = distance  # As if abeam, or the unit would race off before turning back.
    reach = 0.5 * unit.goal_radius  # Aim well inside the radius: a graze is lost to rounding.
    if aside <= reach:
        return math.inf
    radius = (distance * distance - reach * reach) / (2.0 * (aside - reach))
    return unit.turn * radius * (sine / half if half > 0.0 else 1.0)


@helper
def _limits_near_goal(unit: Unit, distance: float, dt: float) -> tuple[float, float]:
    """For a near goal that the unit does not face: a speed limit, and the run to its radius."""
    ahead, left = goal_offset(unit)
    limit, radius = _speed_to_curve_in(unit, distance, unit.turn * dt, True), unit.goal_radius
    if ahead > 0.0 and abs(left) < radius:
        return limit, max(ahead - math.sqrt(radius * radius - left * left), 0.0)
    return min(limit, distance / dt) if dt > 0.0 else limit, math.inf


@helper
def _must_come_round(unit: Unit, distance: float, dt: float) -> bool:
    """Whether an aircraft, even at its slowest, would circle the goal if it turned now."""
    ahead, left = goal_offset(unit)
    turn = unit.turn * dt
    if _speed_to_curve_in(unit, distance, turn, False) >= 0.999 * unit.minimum:
        return False
    return trig.atan2(abs(left), ahead) > turn


@helper
def steer_seek(unit: Unit, vx: float, vy: float, dt: float) -> None:
    """Turn towards a velocity, and move at the part of it that lies ahead."""
    wanted = length(vx, vy)
    if wanted > ON_TARGET:
        face(unit, vx / wanted, vy / wanted, dt)
    forward = max(vx * unit.heading_x + vy * unit.heading_y, 0.0)
    if wanted > unit.top_speed:
        forward *= unit.top_speed / wanted
    go_straight(unit, travel_freely(unit, forward, dt))
