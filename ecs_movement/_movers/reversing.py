"""Vehicles with a reverse gear, which back up whenever that is quicker.

Backing up is driving forwards with the ends swapped, so the movers' own code serves both gears.
"""

import math

from ecs_movement._geometry.plane import in_frame, length
from ecs_movement._geometry.reeds_shepp import (
    PIECES,
    Gearing,
    manoeuvre_to_point,
    manoeuvre_to_pose,
)
from ecs_movement._kernels import trig
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._movers.abilities import reverses_by_choice
from ecs_movement._movers.motion import (
    brake_to_rest,
    go_straight,
    goal_distance,
    goal_offset,
    is_at_goal,
)
from ecs_movement._movers.seek import approach_seek
from ecs_movement._movers.tables import Course
from ecs_movement._movers.throttle import UNDER_WAY, travel
from ecs_movement._movers.turning import go_round, land_on_pose, rounding_slack
from ecs_movement._units.columns import ON_TARGET, REVERSE, SEEK, Detour, Unit, Velocities, has_goal

DEAD_ASTERN = -0.9  # The cosine past which a vehicle backs along a path among walls.


@inlined
def swap_ends(unit: Unit, course: Course) -> None:
    unit.heading_x, unit.heading_y, unit.speed = -unit.heading_x, -unit.heading_y, -unit.speed
    if reverses_by_choice(unit):
        unit.top_speed, course.reverse_speed = course.reverse_speed, unit.top_speed


@inlined
def backs_for_velocity(unit: Unit, course: Course, vx: float, vy: float) -> bool:
    """With no goal, it backs up for a velocity that lies behind it, if it can go that fast."""
    behind = vx * unit.heading_x + vy * unit.heading_y < 0.0
    return (
        reverses_by_choice(unit)
        and behind
        and length(vx, vy) <= course.reverse_speed * (1.0 + 1e-9)
    )


@inlined
def goes_backwards(unit: Unit, own: Velocities, course: Course, vx: float, vy: float) -> bool:
    """Whether a unit that is given this velocity, and no gear, takes it up in reverse."""
    if not reverses_by_choice(unit):
        return False
    if not has_goal(unit):
        return backs_for_velocity(unit, course, vx, vy)
    return own.wanted_gear == REVERSE and vx * unit.heading_x + vy * unit.heading_y < 0.0


@inlined
def _seconds_to(unit: Unit, top: float, speed: float, angle: float, distance: float) -> float:
    """A rough time to reach a point that lies at `angle` from the direction of travel."""
    rate = max(unit.turn if unit.mover == SEEK else top / unit.turn, ON_TARGET)
    away = max(-speed, -speed * trig.cos(angle), 0.0)
    stopping = away * (1.0 + 0.5 * away / top) / unit.braking
    return stopping + max(angle / rate, distance / top + (angle - trig.sin(angle)) / rate)


@helper
def is_quicker_backwards(unit: Unit, course: Course, dx: float, dy: float, distance: float) -> bool:
    """For a way of this length that sets off along (dx, dy)."""
    ahead, left = in_frame(dx, dy, unit.heading_x, unit.heading_y)
    angle = trig.atan2(abs(left), ahead)
    forwards = _seconds_to(unit, unit.top_speed, unit.speed, angle, distance)
    backwards = _seconds_to(unit, course.reverse_speed, -unit.speed, math.pi - angle, distance)
    if unit.has_goal_heading and unit.mover == SEEK and unit.turn > 0.0:
        ahead, left = in_frame(course.facing_x, course.facing_y, dx, dy)
        backwards += (math.pi - 2.0 * trig.atan2(abs(left), ahead)) / unit.turn
    return backwards < forwards


@inlined
def backs_along_detour(unit: Unit, course: Course, detour: Detour) -> bool:
    ahead = detour.vx * unit.heading_x + detour.vy * unit.heading_y
    if detour.parks or ahead >= DEAD_ASTERN * length(detour.vx, detour.vy):
        return False
    size, way = length(detour.vx, detour.vy), max(detour.length, detour.to_aim)
    return is_quicker_backwards(unit, course, detour.vx / size, detour.vy / size, way)


@helper
def seeks_backwards(unit: Unit, course: Course) -> bool:
    dx, dy, distance = unit.goal_x - unit.x, unit.goal_y - unit.y, goal_distance(unit)
    if distance <= unit.goal_radius + ON_TARGET:
        return unit.speed < 0.0
    return is_quicker_backwards(
        unit, course, dx / distance, dy / distance, distance - unit.goal_radius
    )


@helper
def approach_seek_either_way(unit: Unit, course: Course, dt: float, turn_time: float) -> float:
    backwards = seeks_backwards(unit, course)
    if unit.speed > 0.0 if backwards else unit.speed < 0.0:
        dt = brake_to_rest(unit, dt)
        if dt <= 0.0:
            return UNDER_WAY
    if backwards:
        swap_ends(unit, course)
    spare = approach_seek(unit, dt, min(turn_time, dt))
    if backwards:
        swap_ends(unit, course)
    return spare


@inlined
def _digest(unit: Unit, course: Course, radius: float) -> float:
    """A hash of all that a plan depends on. Unrelated factors keep changes from cancelling out."""
    pose = 1.1 * (unit.goal_x - unit.x) + math.pi * (unit.goal_y - unit.y)
    pose += radius * (math.sqrt(2.0) * unit.heading_x + math.sqrt(3.0) * unit.heading_y + 7.3)
    if unit.has_goal_heading:
        pose += radius * (math.sqrt(5.0) * course.facing_x + math.sqrt(7.0) * course.facing_y + 9.7)
    return pose + 1.7 * unit.goal_radius + 1.3 * unit.top_speed + 2.3 * course.reverse_speed


@helper
def plan_manoeuvre(unit: Unit, course: Course, radius: float) -> None:
    """Make a plan unless the last still holds, as one costs as much as a hundred ticks' moves."""
    if course.planned_for == _digest(unit, course, radius):
        return
    ahead, left = goal_offset(unit)
    ahead, left, slack = ahead / radius, left / radius, rounding_slack(unit, radius) / radius
    gearing = Gearing(
        unit.top_speed / radius,
        course.reverse_speed / radius,
        radius / unit.acceleration,
        radius / unit.braking,
        unit.speed / radius,
    )
    if unit.has_goal_heading:
        x, y = in_frame(course.facing_x, course.facing_y, unit.heading_x, unit.heading_y)
        plan = manoeuvre_to_pose(gearing, ahead, left, x, y, slack)
    else:
        plan = manoeuvre_to_point(gearing, ahead, left, unit.goal_radius / radius, slack)
    for index in range(PIECES):
        course.sides[index], course.runs[index] = int(plan.sides[index]), plan.runs[index] * radius
    course.planned_for = _digest(unit, course, radius)


@inlined
def first_run(course: Course) -> tuple[float, bool]:
    """How far the plan goes before it changes gear, with the sign, and whether that is all."""
    run = 0.0
    for index in range(PIECES):
        if course.runs[index] * run < 0.0:
            return run, False
        run += course.runs[index]
    return run, True


@inlined
def first_piece(course: Course) -> tuple[float, float]:
    """The side and the signed length of the plan's first piece that is not yet driven."""
    for index in range(PIECES):
        if course.runs[index] != 0.0:
            return float(course.sides[index]), course.runs[index]
    return 0.0, 0.0


@inlined
def _drive(unit: Unit, course: Course, radius: float, step: float, whole: bool) -> None:
    """Drive `step` along the plan, and use that up. With `whole`, finish this gear exactly."""
    for index in range(PIECES):
        run = course.runs[index]
        if run * step < 0.0:
            break
        made = run if whole or abs(run) < abs(step) else step
        if course.sides[index] == 0:
            go_straight(unit, made)
        elif made != 0.0:
            go_round(unit, course.sides[index] * radius, made)
        course.runs[index] = run - made
        if not whole:
            step -= made


@helper
def approach_reversing(unit: Unit, course: Course, radius: float, dt: float) -> float:
    """Move towards the goal. Returns the time left over on reaching it, or UNDER_WAY."""
    if not unit.has_goal_heading and is_at_goal(unit):
        return dt
    for _ in range(2 * PIECES):
        plan_manoeuvre(unit, course, radius)
        run, last = first_run(course)
        overshoots = not last and 0.5 * unit.speed * unit.speed / unit.braking > abs(run) * (
            1.0 + 1e-6
        )
        if run != 0.0 and (unit.speed * run < 0.0 or overshoots):
            dt = brake_to_rest(unit, dt)
            if dt <= 0.0:
                break
            continue
        if run != 0.0:
            if run < 0.0:
                swap_ends(unit, course)
            step, dt = travel(
                unit, math.inf, abs(run), abs(run) + (unit.braking_room if last else 0.0), dt
            )
            if run < 0.0:
                swap_ends(unit, course)
            _drive(unit, course, radius, math.copysign(step, run), dt >= 0.0)
        if last and dt >= 0.0:
            land_on_pose(unit, course)
            course.planned_for = 0.0
            return dt
        course.planned_for = _digest(unit, course, radius)
        if dt < 0.0:
            break
        unit.speed = 0.0
    return UNDER_WAY
