"""The velocity that a unit's order calls for, as a start for steering and avoidance."""

import math

from ecs_movement._geometry.paths import Path, one_piece, piece_of, tangent_squared
from ecs_movement._geometry.plane import capped, length, rotated, sine_and_versine
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.records import Ints, Rows
from ecs_movement._kernels.threads import spread_rows
from ecs_movement._movers.abilities import has_inertia, reverses_by_choice
from ecs_movement._movers.inertia import SHARED_THRUST, drifts, line_up, pursues
from ecs_movement._movers.motion import goal_offset, is_at_goal
from ecs_movement._movers.patterns import flies_pattern, plan_leg
from ecs_movement._movers.reversing import (
    backs_along_detour,
    first_piece,
    first_run,
    plan_manoeuvre,
    seeks_backwards,
)
from ecs_movement._movers.tables import Course, Flight
from ecs_movement._movers.throttle import cruise_speed
from ecs_movement._movers.turning import plan_to_goal, radius_in_use
from ecs_movement._store.store import Store
from ecs_movement._units.columns import (
    FORWARD,
    GAME_MOVED,
    ON_TARGET,
    REVERSE,
    SAFE,
    SEEK,
    STEERED,
    TURNING,
    WANTED,
    Command,
    Detour,
    Unit,
    Velocities,
    has_command,
    has_goal,
)

_UNITS_PER_THREAD = 3_000
_LOOK_AHEAD = 0.5  # In turn radii, along a curved plan.


def write_wanted(store: Store, rows: Ints, dt: float) -> None:
    """Fill in the wanted velocity of rows that a later phase will read. `dt` must be positive."""
    if len(rows):
        tables = store.rows_of((Unit, Command, Detour, Course, Flight, Velocities))
        spread_rows(want, rows, _UNITS_PER_THREAD, dt, *tables)


@inlined
def unavoided_velocity(unit: Unit, own: Velocities) -> tuple[float, float]:
    """What the unit would do if no other body were there."""
    if unit.follows & STEERED:
        return own.steered_x, own.steered_y
    return own.wanted_x, own.wanted_y


@inlined
def set_safe(unit: Unit, own: Velocities, vx: float, vy: float, gear: int) -> None:
    own.safe_x, own.safe_y, own.gear = vx, vy, gear
    unit.follows |= SAFE


@kernel
def want(
    rows: Ints,
    dt: float,
    units: Rows[Unit],
    commands: Rows[Command],
    detours: Rows[Detour],
    courses: Rows[Course],
    flights: Rows[Flight],
    velocities: Rows[Velocities],
) -> None:
    for row in rows:
        unit, command, detour = units[row], commands[row], detours[row]
        backwards = False
        if unit.mover <= GAME_MOVED:
            vx, vy = unit.vx, unit.vy
        elif detour.active:
            vx, vy, unit.follows = detour.vx, detour.vy, WANTED
            backwards = reverses_by_choice(unit) and backs_along_detour(unit, courses[row], detour)
        elif has_command(unit):
            vx, vy = command.vx, command.vy
            if cruise_speed(unit) > 0.0:  # With no speed to spend, it can still turn to face it.
                vx, vy = capped(vx, vy, cruise_speed(unit))
        elif reverses_by_choice(unit) and has_goal(unit) and not flies_pattern(unit, flights[row]):
            vx, vy, backwards = _wanted_in_either_gear(unit, courses[row], flights[row], dt)
        else:
            vx, vy = _wanted_velocity(unit, courses[row], flights[row], dt)
        velocities[row].wanted_x, velocities[row].wanted_y = vx, vy
        velocities[row].wanted_gear = REVERSE if backwards else FORWARD


@inlined
def _wanted_velocity(unit: Unit, course: Course, flight: Flight, dt: float) -> tuple[float, float]:
    if not has_goal(unit):
        return unit.minimum * unit.heading_x, unit.minimum * unit.heading_y
    if has_inertia(unit) and unit.minimum == 0.0:
        if pursues(unit):
            return course.pursuit_x, course.pursuit_y
        if drifts(unit):
            return line_up(unit)
    speed = cruise_speed(unit)
    if unit.mover == TURNING:
        radius = radius_in_use(unit, flight)
        if flies_pattern(unit, flight):
            return _along(unit, plan_leg(unit, flight, radius, False)[0], radius, speed)
        ahead, left = goal_offset(unit)
        outside = length(ahead, left) > unit.goal_radius + ON_TARGET
        if unit.has_goal_heading or (outside and tangent_squared(ahead, abs(left), radius) < 0.0):
            return _along(unit, plan_to_goal(unit, course, radius), radius, speed)
    dx, dy = unit.goal_x - unit.x, unit.goal_y - unit.y
    distance = length(dx, dy)
    gap = distance - unit.goal_radius
    if gap <= ON_TARGET or (unit.minimum > 0.0 and _would_orbit(unit)):
        return unit.minimum * unit.heading_x, unit.minimum * unit.heading_y
    if unit.minimum == 0.0:
        speed = min(speed, gap / dt, math.sqrt(2.0 * unit.braking * (gap + unit.braking_room)))
        if unit.mover == SEEK and unit.turn > 0.0 and gap * unit.turn < speed:
            ahead, left = goal_offset(unit)  # Any faster, and it would circle the goal.
            aside = abs(left) if ahead > 0.0 else distance
            speed = min(speed, unit.turn * distance * distance / max(aside, ON_TARGET))
    return dx * speed / distance, dy * speed / distance


@helper
def _would_orbit(unit: Unit) -> bool:
    """Whether an aircraft must first fly on, as the goal is inside its slowest turn."""
    if unit.mover == SEEK and unit.turn > 0.0:
        circle = unit.minimum / unit.turn
    else:
        thrust = SHARED_THRUST * min(unit.acceleration, unit.braking)
        circle = unit.minimum * unit.minimum / thrust if has_inertia(unit) else 0.0
    ahead, left = goal_offset(unit)
    inside = circle if ahead <= 0.0 else 0.5 * circle  # For a near miss, it keeps turning.
    return length(ahead, abs(left) - circle) + unit.goal_radius < inside


@helper
def _wanted_in_either_gear(
    unit: Unit, course: Course, flight: Flight, dt: float
) -> tuple[float, float, bool]:
    if unit.mover == SEEK:
        vx, vy = _wanted_velocity(unit, course, flight, dt)
        backwards = seeks_backwards(unit, course)
        return (*capped(vx, vy, course.reverse_speed), True) if backwards else (vx, vy, False)
    if is_at_goal(unit) and not unit.has_goal_heading:
        return 0.0, 0.0, False
    radius = radius_in_use(unit, flight)
    plan_manoeuvre(unit, course, radius)
    (run, last), (side, piece) = first_run(course), first_piece(course)
    if run >= 0.0 and last and not unit.has_goal_heading:
        return (*_wanted_velocity(unit, course, flight, dt), False)
    speed = min(
        course.reverse_speed if run < 0.0 else unit.top_speed, unit.speed_cap, abs(run) / dt
    )
    # A run up to a change of gear is never shorter than its stop, so it must brake in this tick.
    room = abs(run) - (0.0 if last else abs(unit.speed) * dt)
    speed = min(speed, math.sqrt(2.0 * unit.braking * room)) if room > 0.0 else 0.0
    path = one_piece(math.copysign(1.0, run) * side / radius, abs(piece))
    return (*_along(unit, path, radius, math.copysign(speed, run)), run < 0.0)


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
