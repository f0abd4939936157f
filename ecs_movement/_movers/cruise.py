"""The plain tick: a unit at a steady speed, far from its goal, or simply obeying.

That is most units on most ticks. In a loop of its own it runs several times faster than among
all the cases of `advance.py`, which gets the rest and would give the same results.
"""

import math

from ecs_movement._geometry.paths import tangent_squared
from ecs_movement._geometry.plane import turned_towards
from ecs_movement._movers.motion import go_straight, goal_offset, keep_in_bounds
from ecs_movement._movers.seek import turn_limit
from ecs_movement._movers.turning import go_round, rounding_slack
from ecs_movement._store.columns import (
    LINEAR,
    ON_TARGET,
    STATION,
    TURNING,
    WAITING,
    Command,
    Unit,
    has_command,
)
from ecs_movement._store.compiled import inlined, kernel
from ecs_movement._store.records import Ints, Rows


@kernel
def cruise_units(
    start: int,
    stop: int,
    mover: int,
    dt: float,
    units: Rows[Unit],
    commands: Rows[Command],
    rest: Ints,
) -> int:
    """Move a mover's plain cases. The rest are listed in `rest`, from `start` to the result."""
    end = start
    rate = sine = versine = 0.0  # Neighbours mostly share a turn rate.
    for row in range(max(start, 0), stop):
        unit = units[row]
        if unit.mover != mover or unit.wave or _is_at_rest(unit):
            continue
        speed = unit.speed
        if unit.patterned | unit.follows | unit.sidestepping | unit.inertia | unit.has_reverse:
            done = False
        elif unit.order < STATION:
            done = mover == LINEAR and has_command(unit) and _obey(unit, commands[row], dt)
        elif speed != unit.top_speed or not 0.0 < speed <= unit.speed_cap:
            done = False
        elif mover == LINEAR:
            done = _cruise_linear(unit, speed, dt)
        elif mover == TURNING:
            done = _cruise_turning(unit, speed, dt)
        else:
            if unit.turn != rate:
                rate = unit.turn
                sine, versine = turn_limit(rate, dt)
            done = _cruise_seek(unit, speed, dt, sine, versine)
        if done:
            unit.vx, unit.vy = unit.speed * unit.heading_x, unit.speed * unit.heading_y
        else:
            rest[end] = row
            end += 1
    return end


@inlined
def _obey(unit: Unit, command: Command, dt: float) -> bool:
    """A linear unit with no momentum takes up a velocity, as in a formation."""
    wanted = math.sqrt(command.vx * command.vx + command.vy * command.vy)
    speed = min(wanted, unit.top_speed, unit.speed_cap)
    free = unit.minimum == 0.0 and min(unit.acceleration, unit.braking) == math.inf
    if speed <= ON_TARGET or not free:
        return False
    unit.heading_x, unit.heading_y = command.vx / wanted, command.vy / wanted
    unit.speed = speed
    go_straight(unit, speed * dt)
    keep_in_bounds(unit)
    return True


@inlined
def _is_at_rest(unit: Unit) -> bool:
    idle = unit.order <= WAITING and not (unit.follows or unit.patterned or unit.sidestepping)
    return idle and unit.speed == unit.minimum == 0.0 and unit.vx == 0.0 and unit.vy == 0.0


@inlined
def _margin(unit: Unit, speed: float, dt: float) -> float:
    """Nearer to its goal than this, a unit may land within the tick."""
    return unit.goal_radius + ON_TARGET + 2.0 * speed * dt


@inlined
def _can_stop_in(unit: Unit, speed: float, room: float) -> bool:
    return 2.0 * room * unit.braking > speed * speed


@inlined
def _cruise_linear(unit: Unit, speed: float, dt: float) -> bool:
    dx, dy = unit.goal_x - unit.x, unit.goal_y - unit.y
    distance = math.sqrt(dx * dx + dy * dy)
    if not _can_stop_in(unit, speed, distance - _margin(unit, speed, dt)):
        return False
    unit.heading_x, unit.heading_y = dx / distance, dy / distance
    go_straight(unit, speed * dt)
    return True


@inlined
def _cruise_seek(unit: Unit, speed: float, dt: float, sine: float, versine: float) -> bool:
    dx, dy = unit.goal_x - unit.x, unit.goal_y - unit.y
    distance = math.sqrt(dx * dx + dy * dy)
    room = distance - _margin(unit, speed, dt)
    if room * unit.turn <= 2.0 * speed or not _can_stop_in(unit, speed, room):
        return False  # It may have to slow.
    unit.heading_x, unit.heading_y, _ = turned_towards(
        unit.heading_x, unit.heading_y, dx, dy, distance, sine, versine
    )
    go_straight(unit, speed * dt)
    return True


@inlined
def _cruise_turning(unit: Unit, speed: float, dt: float) -> bool:
    """Take a step that lies wholly on the tangent, or wholly on the arc before it."""
    ahead, left = goal_offset(unit)
    aside, radius, step = abs(left), unit.turn, speed * dt
    margin = _margin(unit, speed, dt) + 0.5 * speed * speed / unit.braking
    if unit.has_goal_heading or tangent_squared(ahead, aside, radius) <= margin * margin:
        return False
    if ahead > 0.0 and aside <= 0.1 * rounding_slack(unit, radius):
        go_straight(unit, step)
    # Along the arc, `aside` falls to zero at the tangent, and no faster than this.
    elif aside * radius > step * (abs(ahead) + aside + radius):
        go_round(unit, math.copysign(radius, left), step)
    else:
        return False
    return True
