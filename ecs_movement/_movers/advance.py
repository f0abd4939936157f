"""One unit's tick: choose between its order and its steering, and hand over to its mover."""

import math

from ecs_movement._geometry.plane import length, nearest_approach
from ecs_movement._movers.linear import approach_linear, steer_linear
from ecs_movement._movers.motion import coast, go_straight, keep_in_bounds
from ecs_movement._movers.patterns import (
    count_lap,
    flies_pattern,
    fly_pattern,
    tend_flight,
    watch_target,
)
from ecs_movement._movers.seek import approach_seek, face, steer_seek
from ecs_movement._movers.tables import Course, Flight, Waypoint
from ecs_movement._movers.throttle import UNDER_WAY, travel_freely
from ecs_movement._movers.turning import approach_turning, radius_in_use, steer_turning
from ecs_movement._movers.waypoints import has_next_waypoint, pass_waypoint
from ecs_movement._store import trig
from ecs_movement._store.columns import (
    FOLLOW,
    LINEAR,
    ON_TARGET,
    REACHED,
    SEEK,
    STATION,
    Intent,
    Signal,
    Unit,
)
from ecs_movement._store.compiled import helper, inlined, kernel
from ecs_movement._store.records import Ints, Rows

_MOST_EXTRA_WAYPOINTS = 10_000  # In one tick, beyond one lap. The rest of that tick is dropped.


@kernel
def advance_units(
    rows: Ints,
    dt: float,
    units: Rows[Unit],
    intents: Rows[Intent],
    signals: Rows[Signal],
    courses: Rows[Course],
    flights: Rows[Flight],
    waypoints: Rows[Waypoint],
) -> None:
    """Move these rows, each by its own mover. `dt` must be positive."""
    for row in rows:
        unit = units[row]
        if unit.patterned:
            tend_flight(unit, flights[row], dt)
        if flies_pattern(unit, flights[row]):
            _fly_round_target(unit, intents[row], signals[row], flights[row], dt)
        elif unit.steered:
            from_x, from_y = unit.x, unit.y
            steer(unit, intents[row], flights[row], dt)
            if unit.order > STATION:
                _note_crossing(unit, signals[row], courses[row], waypoints, from_x, from_y)
        elif unit.order >= STATION:
            _pursue_goal(unit, signals[row], courses[row], flights[row], waypoints, dt)
        elif unit.speed > 0.0:
            coast(unit, dt)
        unit.vx, unit.vy = unit.speed * unit.heading_x, unit.speed * unit.heading_y


@inlined
def steer(unit: Unit, intent: Intent, flight: Flight, dt: float) -> None:
    unit.steered = False
    if unit.mover == LINEAR:
        steer_linear(unit, intent.vx, intent.vy, dt)
    elif unit.mover == SEEK:
        steer_seek(unit, intent.vx, intent.vy, dt)
    else:
        steer_turning(unit, radius_in_use(unit, flight), intent.vx, intent.vy, dt)
    keep_in_bounds(unit)


@helper
def _note_crossing(
    unit: Unit,
    signal: Signal,
    course: Course,
    waypoints: Rows[Waypoint],
    from_x: float,
    from_y: float,
) -> None:
    """A steered unit does not aim at its goal, but may still pass through it."""
    if unit.posed or unit.order == FOLLOW:
        return
    x, y = unit.goal_x, unit.goal_y
    if nearest_approach(from_x - x, from_y - y, unit.x - x, unit.y - y) <= (
        unit.goal_radius + ON_TARGET
    ):
        if has_next_waypoint(unit, course):
            pass_waypoint(unit, course, signal, waypoints)
        else:
            signal.outcome = REACHED


@helper
def _fly_round_target(
    unit: Unit, intent: Intent, signal: Signal, flight: Flight, dt: float
) -> None:
    radius = radius_in_use(unit, flight)
    moving = watch_target(unit, flight, signal, radius)
    if unit.steered:
        steer(unit, intent, flight, dt)
        flight.deflected = True
        count_lap(flight, signal, max(flight.loiter_radius, radius), unit.speed * dt)
    else:
        distance = travel_freely(unit, math.inf, dt)
        if distance > 0.0:
            fly_pattern(unit, flight, signal, radius, moving, distance)
    keep_in_bounds(unit)


@inlined
def approach(unit: Unit, course: Course, flight: Flight, dt: float, turn_time: float) -> float:
    """Move towards the goal. Returns the time left over on reaching it, or UNDER_WAY."""
    if unit.mover == LINEAR:
        return approach_linear(unit, dt)
    if unit.mover == SEEK:
        return approach_seek(unit, dt, turn_time)
    return approach_turning(unit, course, radius_in_use(unit, flight), dt)


@inlined
def _pursue_goal(
    unit: Unit, signal: Signal, course: Course, flight: Flight, waypoints: Rows[Waypoint], dt: float
) -> None:
    """Spend the tick on the goal, carrying what is left at a waypoint into the next leg."""
    time = turn_time = dt
    idle_legs = 0
    while True:
        from_x, from_y, facing_x, facing_y = unit.x, unit.y, unit.heading_x, unit.heading_y
        spare = approach(unit, course, flight, time, turn_time)
        if spare < 0.0:
            return
        if unit.mover == SEEK and unit.turn > 0.0:
            turn_time -= angle_from(unit, facing_x, facing_y) / unit.turn
        turn_time = max(min(turn_time, spare), 0.0)
        if not has_next_waypoint(unit, course):
            covered = length(unit.x - from_x, unit.y - from_y)
            _finish(unit, signal, course, covered / dt, spare, turn_time)
            return
        pass_waypoint(unit, course, signal, waypoints)
        idle_legs = idle_legs + 1 if unit.x == from_x and unit.y == from_y else 0
        if idle_legs >= course.count:  # A whole lap that goes nowhere.
            unit.speed = unit.minimum
            coast(unit, spare)
            return
        if signal.marks >= course.count + _MOST_EXTRA_WAYPOINTS:
            return
        time = spare


@helper
def angle_from(unit: Unit, x: float, y: float) -> float:
    cross, dot = x * unit.heading_y - y * unit.heading_x, x * unit.heading_x + y * unit.heading_y
    return trig.atan2(abs(cross), dot)


@helper
def _finish(
    unit: Unit, signal: Signal, course: Course, mean_speed: float, spare: float, turn_time: float
) -> None:
    """The unit is at its last goal, with `spare` seconds of the tick to go."""
    if unit.posed and unit.mover == LINEAR:
        unit.heading_x, unit.heading_y = course.facing_x, course.facing_y
    if unit.minimum > 0.0:
        # Only an order that has ended lets an aircraft slow down.
        limit = math.inf if unit.order == FOLLOW or unit.order == STATION else 0.0
        go_straight(unit, travel_freely(unit, limit, spare))
        keep_in_bounds(unit)
    else:
        # Behind moving prey, stopping dead each tick would make the chase stutter.
        unit.speed = min(mean_speed, unit.speed) if unit.beyond > 0.0 else 0.0
        if unit.posed and unit.mover == SEEK:
            turn_left = angle_from(unit, course.facing_x, course.facing_y)
            turned = face(unit, course.facing_x, course.facing_y, turn_time)
            spare = max(spare - turn_left / max(unit.turn, ON_TARGET), 0.0) if turned else UNDER_WAY
    if unit.order > STATION and spare >= 0.0:
        signal.outcome, course.spare_time = REACHED, spare
