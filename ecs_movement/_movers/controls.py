"""Moves a unit as its Throttle says: a car on wheels, a tank on tracks, a ship by thrust."""

import math

from ecs_movement._geometry.plane import capped, length, rotated, sine_and_versine
from ecs_movement._kernels import trig
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._movers.motion import go_straight, keep_in_bounds
from ecs_movement._movers.tables import Controls, Course
from ecs_movement._movers.throttle import cruise_speed, travel_freely
from ecs_movement._movers.turning import go_round
from ecs_movement._units.columns import LINEAR, ON_TARGET, SEEK, TURNING, Unit

# A tick is cut into pieces, in which speed and heading change too little to affect each other.
_LONGEST_PIECE = 1 / 120  # Seconds.
_MOST_PIECES = 1200


@helper
def obey_controls(unit: Unit, controls: Controls, course: Course, dt: float) -> None:
    pieces = min(math.ceil(dt / _LONGEST_PIECE), _MOST_PIECES)
    thrusts = unit.inertia and unit.minimum == 0.0
    for _ in range(pieces):
        if thrusts:
            _thrust(unit, controls, dt / pieces)
        else:
            _roll(unit, controls, course, dt / pieces)
    if thrusts:
        aside = abs(unit.vx * unit.heading_y - unit.vy * unit.heading_x)
        astern = unit.vx * unit.heading_x + unit.vy * unit.heading_y < 0.0
        unit.sidestepping = astern or aside > ON_TARGET * unit.speed
    else:
        unit.vx, unit.vy = unit.speed * unit.heading_x, unit.speed * unit.heading_y
        unit.sidestepping = False
    keep_in_bounds(unit)


@inlined
def _roll(unit: Unit, controls: Controls, course: Course, dt: float) -> None:
    distance = _travel(unit, controls, course, dt)
    if unit.mover == TURNING and abs(controls.turn) > ON_TARGET:
        go_round(unit, unit.turn / controls.turn, distance)
    else:
        x, y = _swing(unit, controls, distance, dt)
        unit.x, unit.y = unit.x + distance * x, unit.y + distance * y


@helper
def _travel(unit: Unit, controls: Controls, course: Course, dt: float) -> float:
    """Update the speed, and return the distance covered. Both are negative in reverse."""
    gear = -1.0 if controls.forward < 0.0 and unit.minimum == 0.0 else 1.0
    top = course.reverse_speed if gear < 0.0 and unit.has_reverse else unit.top_speed
    wanted = max(gear * controls.forward, 0.0) * top
    if controls.drag > 0.0 and unit.minimum == 0.0 and controls.forward * unit.speed >= 0.0:
        left, mean = _decay(controls.drag, abs(unit.speed), dt)
        is_held_back = abs(unit.speed) > min(top, unit.speed_cap) and wanted > 0.0
        if left * abs(unit.speed) >= wanted and not is_held_back:  # Easing off is not braking.
            distance, unit.speed = unit.speed * mean * dt, unit.speed * left
            return distance
    speed, forwards, distance = gear * unit.speed, unit.top_speed, 0.0
    if speed < 0.0:  # It must stop before it goes the other way.
        time = min(-speed / unit.braking, dt)
        slower = speed + unit.braking * dt if time == dt else 0.0
        speed, distance, dt = slower, 0.5 * (speed + slower) * time, dt - time
    if dt > 0.0:
        unit.speed, unit.top_speed = speed, top
        distance += travel_freely(unit, wanted, dt)
        speed, unit.top_speed = unit.speed, forwards
    unit.speed = gear * speed + 0.0
    return gear * distance


@inlined
def _thrust(unit: Unit, controls: Controls, dt: float) -> None:
    """Its velocity is its own, whichever way it points."""
    vx, vy, top, facing = unit.vx, unit.vy, cruise_speed(unit), (unit.heading_x, unit.heading_y)
    speed = length(vx, vy)
    x, y = _swing(unit, controls, speed * dt, dt)
    left, mean = _decay(controls.drag if controls.forward == 0.0 else 0.0, speed, dt)
    gain = controls.forward * min(unit.acceleration * dt, 2.0 * top)
    most = max(top, speed - unit.braking * dt)
    unit.vx, unit.vy = capped(left * vx + gain * x, left * vy + gain * y, most)
    dx, dy = mean * vx + 0.5 * (unit.vx - left * vx), mean * vy + 0.5 * (unit.vy - left * vy)
    unit.x, unit.y, unit.speed = unit.x + dt * dx, unit.y + dt * dy, length(unit.vx, unit.vy)
    if unit.mover == TURNING:  # Only now is the distance known, which its turn goes by.
        unit.heading_x, unit.heading_y = facing
        _swing(unit, controls, dt * length(dx, dy), dt)


@helper
def _swing(unit: Unit, controls: Controls, distance: float, dt: float) -> tuple[float, float]:
    """Turn steadily. Returns the mean of the headings on the way."""
    angle = controls.turn * unit.turn * dt if unit.mover == SEEK else 0.0
    if unit.mover == TURNING:
        angle = controls.turn * distance / unit.turn
    x, y = unit.heading_x, unit.heading_y
    if angle == 0.0:
        return x, y
    sine, versine = sine_and_versine(angle)
    unit.heading_x, unit.heading_y = rotated(x, y, sine, versine)
    return (sine * x - versine * y) / angle, (sine * y + versine * x) / angle


@helper
def _decay(drag: float, speed: float, dt: float) -> tuple[float, float]:
    """The share of a speed that is left, and the mean share meanwhile."""
    fall = drag * dt
    if fall < 1e-6:  # Where the quotient would lose its digits.
        return 1.0 - fall, 1.0 - 0.5 * fall
    left = trig.exp(-fall)
    return left if left * speed > ON_TARGET else 0.0, (1.0 - left) / fall


@inlined
def skids(unit: Unit) -> bool:
    """Whether it is a vehicle that its thrust has left sliding, though its mover cannot."""
    return unit.sidestepping and unit.inertia and unit.mover != LINEAR and unit.minimum == 0.0


@helper
def skid(unit: Unit, dt: float) -> None:
    """Brake along the way of travel, without turning."""
    x, y, speed = unit.heading_x, unit.heading_y, length(unit.vx, unit.vy)
    if speed > 0.0:
        unit.heading_x, unit.heading_y, unit.speed = unit.vx / speed, unit.vy / speed, speed
        go_straight(unit, travel_freely(unit, 0.0, dt))
        unit.vx, unit.vy = unit.speed * unit.heading_x, unit.speed * unit.heading_y
    unit.heading_x, unit.heading_y, unit.sidestepping = x, y, unit.speed > 0.0 and speed > 0.0
    keep_in_bounds(unit)
