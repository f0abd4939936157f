"""Plays an order ahead on a copy of its unit, with the movers' own code."""

import math
from typing import NamedTuple

from ecs_movement._geometry.plane import intercept_time, length
from ecs_movement._kernels.compiled import helper, kernel
from ecs_movement._kernels.records import Points, Rows
from ecs_movement._movers.abilities import can_stop, has_inertia
from ecs_movement._movers.advance import approach, back_up, change_gear, follow_curve, take_velocity
from ecs_movement._movers.controls import obey_controls, skid, skids
from ecs_movement._movers.curves import aim_along_curve, curve_step
from ecs_movement._movers.forecast import forecast_step, forecast_stride, time_to_face
from ecs_movement._movers.linear import face_way_of_travel
from ecs_movement._movers.motion import go_straight
from ecs_movement._movers.patterns import (
    flies_pattern,
    fly_pattern,
    plan_leg,
    tend_flight,
    watch_target,
)
from ecs_movement._movers.polylines import Vertex
from ecs_movement._movers.reversing import backs_for_velocity
from ecs_movement._movers.tables import Controls, Course, Flight
from ecs_movement._movers.throttle import cruise_speed
from ecs_movement._movers.turning import radius_in_use
from ecs_movement._movers.waypoints import aim_at_waypoint, has_next_waypoint, pass_waypoint
from ecs_movement._orders.chase import Chase, aim, has_caught
from ecs_movement._solo.rehearsal import GLIMPSE
from ecs_movement._units.columns import (
    DRIVE,
    FOLLOW,
    FORWARD,
    REVERSE,
    ROUTE,
    Command,
    Signal,
    Unit,
)

_MOST_STEPS = 200_000


class Rehearsal(NamedTuple):
    """Scratch tables, with the unit's copy in row 0 and its prey's in row 1."""

    units: Rows[Unit]
    commands: Rows[Command]
    signals: Rows[Signal]
    courses: Rows[Course]
    controls: Rows[Controls]
    flights: Rows[Flight]
    chases: Rows[Chase]
    waypoints: Rows[Vertex]


@kernel
def trace(copy: Rehearsal, legs: int, tick: float, points: Points) -> tuple[int, float]:
    """Fill in the way ahead, for so many legs at most. Returns the points, and seconds or inf.

    If the points run out, the last one is still the end.
    """
    unit, course, flight = copy.units[0], copy.courses[0], copy.flights[0]
    chase, prey, signal = copy.chases[0], copy.units[1], copy.signals[0]
    count = _note(unit, points, 0)
    time, throttled = 0.0, copy.commands[0].throttled
    if skids(unit) and not throttled:
        time = unit.speed / unit.braking
        skid(unit, time + tick)
        count = _note(unit, points, count)
    elif unit.sidestepping and not throttled:
        face_way_of_travel(unit)
    if unit.order == ROUTE:
        aim_at_waypoint(unit, course, copy.waypoints)
    elif unit.order == FOLLOW:
        aim(unit, chase, course, flight, prey, tick)
    if flies_pattern(unit, flight):
        return _trace_pattern(unit, flight, signal, legs, points), math.inf

    pursuing = unit.order == FOLLOW and length(prey.vx, prey.vy) > 0.0
    endless = unit.order == DRIVE or (unit.order == FOLLOW and chase.stay)
    for _ in range(legs + _MOST_STEPS):
        step, spare = tick, -1.0
        if course.pause > 0.0 and unit.order == ROUTE:
            time, course.pause, unit.speed = time + course.pause, 0.0, 0.0
        if has_inertia(unit) and not throttled:
            unit.vx, unit.vy = unit.speed * unit.heading_x, unit.speed * unit.heading_y
            if unit.order == ROUTE:
                aim_at_waypoint(unit, course, copy.waypoints)
        if unit.patterned:
            tend_flight(unit, flight, tick)
        if throttled:
            obey_controls(unit, copy.controls[0], course, step)
        elif unit.order == DRIVE:
            _drive(unit, course, flight, copy.commands[0].vx, copy.commands[0].vy, step)
        elif unit.order == ROUTE and aim_along_curve(unit, course, flight, signal, copy.waypoints):
            step = curve_step(unit, flight)
            step -= follow_curve(unit, course, flight, signal, copy.waypoints, step, step)
        else:
            step = (
                _pursuit_step(unit, prey, tick)
                if pursuing
                else forecast_step(unit, course, flight, tick)
            )
            if pursuing:
                aim(unit, chase, course, flight, prey, step)
                prey.x, prey.y = prey.x + prey.vx * step, prey.y + prey.vy * step
            spare = approach(unit, course, flight, step, step)
        count = _note(unit, points, count)
        time += step - max(spare, 0.0)
        if pursuing and not endless:
            if has_caught(unit, chase, prey, spare):
                return count, time
            if spare > 0.0 and not can_stop(unit):
                go_straight(unit, unit.speed * spare)
            time += max(spare, 0.0)
        elif spare >= 0.0:
            if not has_next_waypoint(unit, course):
                return count, math.inf if endless else time + time_to_face(unit, course)
            pass_waypoint(unit, course, signal, copy.waypoints)
        # Quicker prey can be met only until it has gone by.
        dx, dy, speed = prey.x - unit.x, prey.y - unit.y, cruise_speed(unit)
        uncatchable = pursuing and intercept_time(dx, dy, prey.vx, prey.vy, speed) == math.inf
        if signal.passes >= legs or (time >= GLIMPSE and (unit.order == DRIVE or uncatchable)):
            break
    return count, math.inf


@helper
def _drive(unit: Unit, course: Course, flight: Flight, vx: float, vy: float, dt: float) -> None:
    backwards = backs_for_velocity(unit, course, vx, vy)
    dt = change_gear(unit, REVERSE if backwards else FORWARD, dt)
    if dt > 0.0 and backwards:
        back_up(unit, course, flight, -vx, -vy, dt)
    elif dt > 0.0:
        take_velocity(unit, flight, vx, vy, dt)


@helper
def _note(unit: Unit, points: Points, count: int) -> int:
    if count and points[count - 1, 0] == unit.x and points[count - 1, 1] == unit.y:
        return count
    place = min(count, len(points) - 1)
    points[place, 0], points[place, 1] = unit.x, unit.y
    return place + 1


@helper
def _pursuit_step(unit: Unit, prey: Unit, tick: float) -> float:
    if has_inertia(unit):
        return tick
    closing = cruise_speed(unit) + length(prey.vx, prey.vy)
    return max(tick, 0.002 * length(prey.x - unit.x, prey.y - unit.y) / closing)


@helper
def _trace_pattern(unit: Unit, flight: Flight, signal: Signal, passes: int, points: Points) -> int:
    radius = radius_in_use(unit, flight)
    watch_target(unit, flight, signal, radius)
    count = 1
    for _ in range(len(points) - 1):
        stride = forecast_stride(plan_leg(unit, flight, radius, False)[0], radius)
        fly_pattern(unit, flight, signal, radius, False, stride)
        tend_flight(unit, flight, stride / cruise_speed(unit))
        radius = radius_in_use(unit, flight)
        count = _note(unit, points, count)
        if signal.passes >= passes:
            break
    return count
