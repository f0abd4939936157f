"""The velocity that a unit's order calls for, as a start for steering and avoidance."""

import math

from ecs_movement._geometry.paths import Path, piece_of, tangent_squared
from ecs_movement._geometry.plane import length, rotated, sine_and_versine
from ecs_movement._movers.motion import goal_offset
from ecs_movement._movers.patterns import flies_pattern, plan_leg
from ecs_movement._movers.tables import Course, Flight
from ecs_movement._movers.throttle import cruise_speed
from ecs_movement._movers.turning import plan_to_goal, radius_in_use
from ecs_movement._store.columns import GAME_MOVED, ON_TARGET, STATION, TURNING, Intent, Unit
from ecs_movement._store.compiled import helper, kernel
from ecs_movement._store.records import Ints, Rows
from ecs_movement._store.store import Store

_LOOK_AHEAD = 0.5  # In turn radii, along a curved plan.


def write_wishes(store: Store, rows: Ints, dt: float) -> None:
    """Fill in the Intent of each row that no earlier stage has steered. `dt` must be positive.

    It does not set `steered`: a unit whose wish nobody changes keeps its mover's exact geometry.
    """
    courses, flights = store.table(Course).rows, store.table(Flight).rows
    _wish(rows, dt, store.units.rows, store.intents.rows, courses, flights)


@kernel
def _wish(
    rows: Ints,
    dt: float,
    units: Rows[Unit],
    intents: Rows[Intent],
    courses: Rows[Course],
    flights: Rows[Flight],
) -> None:
    for row in rows:
        unit, intent = units[row], intents[row]
        if unit.mover <= GAME_MOVED:
            intent.vx, intent.vy = unit.vx, unit.vy
        elif not unit.steered:
            intent.vx, intent.vy = _wanted_velocity(unit, courses[row], flights[row], dt)


@helper
def _wanted_velocity(unit: Unit, course: Course, flight: Flight, dt: float) -> tuple[float, float]:
    if unit.order < STATION:
        return unit.minimum * unit.heading_x, unit.minimum * unit.heading_y
    speed = cruise_speed(unit)
    if unit.mover == TURNING:
        radius = radius_in_use(unit, flight)
        if flies_pattern(unit, flight):
            return _along(unit, plan_leg(unit, flight, radius, False)[0], radius, speed)
        ahead, left = goal_offset(unit)
        outside = length(ahead, left) > unit.goal_radius + ON_TARGET
        if unit.posed or (outside and tangent_squared(ahead, abs(left), radius) < 0.0):
            return _along(unit, plan_to_goal(unit, course, radius), radius, speed)
    dx, dy = unit.goal_x - unit.x, unit.goal_y - unit.y
    distance = length(dx, dy)
    gap = distance - unit.goal_radius
    if gap <= ON_TARGET:
        return unit.minimum * unit.heading_x, unit.minimum * unit.heading_y
    if unit.minimum == 0.0:
        speed = min(speed, gap / dt, math.sqrt(2.0 * unit.braking * (gap + unit.beyond)))
    return dx * speed / distance, dy * speed / distance


@helper
def _along(unit: Unit, path: Path, radius: float, speed: float) -> tuple[float, float]:
    turn, remaining = 0.0, _LOOK_AHEAD * radius
    for index in range(3):
        bend, piece = piece_of(path, index)
        turn += bend * min(piece, remaining)
        remaining -= min(piece, remaining)
    sine, versine = sine_and_versine(turn)
    x, y = rotated(unit.heading_x, unit.heading_y, sine, versine)
    return speed * x, speed * y
