"""The turning-circle mover: exact arcs and tangents, planned afresh each tick.

Nothing of the plan is kept, so a moved target, a push or a repeated order needs no special care.
`paths.py` and `dubins.py` in `_geometry` hold the circles and tangents themselves.
"""

import math

from ecs_movement._geometry.dubins import path_to_pose
from ecs_movement._geometry.paths import (
    Path,
    distance_to_disc,
    path_length,
    path_to_point,
    piece_of,
)
from ecs_movement._geometry.plane import length, rotated, sine_and_versine
from ecs_movement._kernels import trig
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._movers.motion import go_straight, goal_offset, land
from ecs_movement._movers.tables import Course, Flight
from ecs_movement._movers.throttle import travel, travel_freely
from ecs_movement._units.columns import ON_TARGET, Unit


@inlined
def radius_in_use(unit: Unit, flight: Flight) -> float:
    if not unit.patterned:
        return unit.turn
    eased = (1.0 - flight.blend) * unit.turn + flight.blend * flight.attack_radius
    return max(eased, flight.least_radius, ON_TARGET)


@inlined
def rounding_slack(unit: Unit, radius: float) -> float:
    """A distance above any rounding error that a whole turn can build up at this position."""
    return ON_TARGET + 1e-10 * radius + 2e-14 * (abs(unit.x) + abs(unit.y))


@helper
def plan_to_goal(unit: Unit, course: Course, radius: float) -> Path:
    ahead, left = goal_offset(unit)
    slack = rounding_slack(unit, radius)
    if not unit.has_goal_heading:
        return path_to_point(ahead, left, radius, 0.999 * unit.goal_radius, slack)
    facing_ahead = course.facing_x * unit.heading_x + course.facing_y * unit.heading_y
    facing_left = course.facing_y * unit.heading_x - course.facing_x * unit.heading_y
    return path_to_pose(ahead, left, facing_ahead, facing_left, radius, slack)


@inlined
def go_round(unit: Unit, signed_radius: float, distance: float) -> None:
    sine, versine = sine_and_versine(distance / signed_radius)
    forward, leftward = sine * signed_radius, versine * signed_radius
    unit.x += forward * unit.heading_x - leftward * unit.heading_y
    unit.y += forward * unit.heading_y + leftward * unit.heading_x
    unit.heading_x, unit.heading_y = rotated(unit.heading_x, unit.heading_y, sine, versine)


@helper
def fly(unit: Unit, path: Path, distance: float) -> None:
    """Move the unit this far along a path."""
    for index in range(3):
        bend, piece = piece_of(path, index)
        step = min(piece, distance)
        if bend == 0.0:
            go_straight(unit, step)
        elif step > 0.0:
            go_round(unit, 1.0 / bend, step)
        distance -= step


@helper
def approach_turning(unit: Unit, course: Course, radius: float, dt: float) -> float:
    """Move towards the goal. Returns the time left over on reaching it, or UNDER_WAY."""
    ahead, left = goal_offset(unit)
    if not unit.has_goal_heading and length(ahead, left) <= unit.goal_radius + ON_TARGET:
        return dt
    path = plan_to_goal(unit, course, radius)
    to_goal = path_length(path)
    if not unit.has_goal_heading and unit.goal_radius > 0.0:
        to_goal = distance_to_disc(path, ahead, left, unit.goal_radius)
    step, spare = to_goal, dt
    if to_goal > ON_TARGET:
        step, spare = travel(unit, math.inf, to_goal, to_goal + unit.braking_room, dt)
    fly(unit, path, step)
    if spare >= 0.0:
        land_on_pose(unit, course)
    return spare


@inlined
def land_on_pose(unit: Unit, course: Course) -> None:
    if unit.has_goal_heading:
        unit.x, unit.y = unit.goal_x, unit.goal_y
        unit.heading_x, unit.heading_y = course.facing_x, course.facing_y
    else:
        land(unit)


@helper
def steer_turning(unit: Unit, radius: float, vx: float, vy: float, dt: float) -> None:
    """Turn along the circle until the unit heads the way of a velocity, at its speed."""
    wanted = length(vx, vy)
    step = travel_freely(unit, wanted, dt)
    turn = 0.0
    if wanted > ON_TARGET:
        turn = trig.atan2(
            vy * unit.heading_x - vx * unit.heading_y, vx * unit.heading_x + vy * unit.heading_y
        )
    if turn < 1e-12 - math.pi:
        turn = math.pi  # Dead astern is a tie, which goes left.
    arc = abs(turn) * radius
    fly(unit, Path(math.copysign(1.0 / radius, turn), arc, 0.0, math.inf, 0.0, 0.0), step)
