"""The plain tick: a unit at a steady speed, far from its goal, that nothing steers.

That is most units on most ticks. In a loop of its own it runs several times faster than among
all the cases of `advance.py`, which gets the rest and would give the same results.
"""

import math

from ecs_movement._geometry.paths import tangent_squared
from ecs_movement._movers.motion import go_straight, goal_offset
from ecs_movement._movers.seek import face
from ecs_movement._movers.turning import go_round, rounding_slack
from ecs_movement._store.columns import LINEAR, ON_TARGET, STATION, TURNING, Unit
from ecs_movement._store.compiled import inlined, kernel
from ecs_movement._store.records import Ints, Rows


@kernel
def cruise_units(
    start: int, stop: int, mover: int, dt: float, units: Rows[Unit], rest: Ints
) -> int:
    """Move a mover's plain cases. The rest are listed in `rest`, from `start` to the result."""
    end = start
    for row in range(start, stop):
        unit = units[row]
        if unit.mover == mover and not _cruise(unit, mover, dt):
            rest[end] = row
            end += 1
    return end


@inlined
def _cruise(unit: Unit, mover: int, dt: float) -> bool:
    if unit.steered or unit.patterned:
        return False
    if unit.order < STATION:
        return unit.speed == 0.0 and unit.vx == 0.0 and unit.vy == 0.0
    speed = unit.speed
    if speed != unit.top_speed or speed > unit.pace or speed == 0.0:
        return False
    step = speed * dt
    margin = unit.goal_radius + 2.0 * step + ON_TARGET
    if unit.braking < math.inf:
        margin += 0.5 * speed * speed / unit.braking

    if mover != TURNING:
        dx, dy = unit.goal_x - unit.x, unit.goal_y - unit.y
        distance = math.sqrt(dx * dx + dy * dy)
        if distance <= margin:
            return False
        scale = 1.0 / distance
        if mover == LINEAR:
            unit.heading_x, unit.heading_y = dx * scale, dy * scale
        elif (distance - margin) * unit.turn < 2.0 * speed:  # Near enough to have to slow.
            return False
        else:
            face(unit, dx * scale, dy * scale, dt)
        go_straight(unit, step)
    elif unit.posed or not _cruise_turning(unit, step, margin):
        return False
    unit.vx, unit.vy = speed * unit.heading_x, speed * unit.heading_y
    return True


@inlined
def _cruise_turning(unit: Unit, step: float, margin: float) -> bool:
    """Take a step that lies wholly on the tangent, or wholly on the arc before it."""
    ahead, left = goal_offset(unit)
    aside, radius = abs(left), unit.turn
    if tangent_squared(ahead, aside, radius) <= margin * margin:
        return False
    if ahead > 0.0 and aside <= 0.1 * rounding_slack(unit, radius):
        go_straight(unit, step)
    # Along the arc, `aside` falls to zero at the tangent, and no faster than this.
    elif aside * radius > step * (abs(ahead) + aside + radius):
        go_round(unit, math.copysign(radius, left), step)
    else:
        return False
    return True
