"""The fast path for most units on most ticks: at a steady speed far from the goal, or on a Command.

A loop with only these cases runs several times faster than `advance.py`, which moves all the other
units and would give the same results for these.
"""

import math
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from ecs_movement._geometry.paths import tangent_squared
from ecs_movement._geometry.plane import length, turned_towards
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.lanes import Number, RowLanes, bits_of, greater, load, put
from ecs_movement._kernels.prefetch import prefetch
from ecs_movement._kernels.records import Flags, Record, Rows, scratch
from ecs_movement._movers.curves import may_be_on_curve
from ecs_movement._movers.motion import go_straight, goal_offset, keep_in_bounds
from ecs_movement._movers.seek import turn_limit
from ecs_movement._movers.turning import go_round, rounding_slack
from ecs_movement._units.columns import (
    LINEAR,
    ON_TARGET,
    SEEK,
    STATION,
    WAITING,
    Command,
    Unit,
    has_command,
)

BLOCK = 8  # Rows that are moved at once. A table's length is a multiple of it.
_AHEAD = 128  # Rows to prefetch. Each takes a few nanoseconds, and memory can take hundreds.
_PerRow = Annotated[NDArray[np.float64], (np.float64, BLOCK)]


class _TurnLimits(Record):
    """The last block of seekers' turn limits. They are kept, as the next block's mostly match."""

    rate: _PerRow
    sine: _PerRow
    versine: _PerRow


@kernel
def cruise_units(
    start: int,
    stop: int,
    mover: int,
    dt: float,
    units: Rows[Unit],
    commands: Rows[Command],
    remaining: Flags,
) -> bool:
    """Move the plain cases in these blocks. Marks the rest, and returns whether there are any."""
    if mover == SEEK:
        return _cruise_seekers(start, stop, dt, units, remaining)
    any_remain = False
    for row in range(BLOCK * max(start, 0), BLOCK * stop):
        prefetch(units, row + _AHEAD)
        unit, remaining[row] = units[row], False
        if not _must_move(unit, mover):
            continue
        speed = unit.speed
        if _is_special(unit):
            done = False
        elif unit.order < STATION:
            done = mover == LINEAR and has_command(unit) and _obey(unit, commands[row], dt)
        elif speed != unit.top_speed or not 0.0 < speed <= unit.speed_cap:
            done = False
        elif mover == LINEAR:
            done = _cruise_linear(unit, speed, dt)
        else:
            done = not may_be_on_curve(unit) and _cruise_turning(unit, speed, dt)
        if done:
            unit.vx, unit.vy = unit.speed * unit.heading_x, unit.speed * unit.heading_y
        else:
            remaining[row] = any_remain = True
    return any_remain


@inlined
def _is_special(unit: Unit) -> bool:
    flags = unit.patterned | unit.sidestepping | unit.inertia | unit.has_reverse
    return flags | (unit.follows != 0)


@inlined
def _obey(unit: Unit, command: Command, dt: float) -> bool:
    """A linear unit with no momentum takes up a velocity, as in a formation."""
    wanted = math.sqrt(command.vx * command.vx + command.vy * command.vy)
    speed = min(wanted, unit.top_speed, unit.speed_cap)
    free = unit.minimum == 0.0 and min(unit.acceleration, unit.braking) == math.inf
    if speed <= ON_TARGET or not free or command.throttled:
        return False
    unit.heading_x, unit.heading_y = command.vx / wanted, command.vy / wanted
    unit.speed = speed
    go_straight(unit, speed * dt)
    keep_in_bounds(unit)
    return True


@inlined
def _must_move(unit: Unit, mover: int) -> bool:
    if unit.mover != mover or unit.tier:
        return False
    idle = unit.order <= WAITING and not (unit.follows or unit.patterned or unit.sidestepping)
    return not (idle and unit.speed == unit.minimum == 0.0 and unit.vx == 0.0 and unit.vy == 0.0)


@inlined
def _margin(goal_radius: Number, speed: Number, dt: float) -> Number:
    """Nearer to its goal than this, a unit may land within the tick."""
    return goal_radius + ON_TARGET + 2.0 * speed * dt


@inlined
def _cruise_linear(unit: Unit, speed: float, dt: float) -> bool:
    dx, dy = unit.goal_x - unit.x, unit.goal_y - unit.y
    distance = math.sqrt(dx * dx + dy * dy)
    room = distance - _margin(unit.goal_radius, speed, dt)
    if room <= 0.0 or 2.0 * room * unit.braking <= speed * speed:
        return False
    unit.heading_x, unit.heading_y = dx / distance, dy / distance
    go_straight(unit, speed * dt)
    return True


@helper
def _cruise_seekers(start: int, stop: int, dt: float, units: Rows[Unit], remaining: Flags) -> bool:
    any_remain, limits = False, scratch(_TurnLimits)
    put(limits.rate, 0.0)
    put(limits.sine, 0.0)
    put(limits.versine, 0.0)
    for block in range(max(start, 0), stop):
        at = BLOCK * block
        seekers = RowLanes(units, (at, at + 1, at + 2, at + 3, at + 4, at + 5, at + 6, at + 7))
        left = plain = 0
        for lane in range(BLOCK):
            prefetch(units, at + lane + _AHEAD)
            unit, remaining[at + lane] = units[at + lane], False
            if unit.mover == SEEK:
                left |= 1 << lane
                if unit.order >= STATION and not (unit.tier or _is_special(unit)):
                    plain |= (not may_be_on_curve(unit)) << lane
        if plain:
            for lane in range(BLOCK if bits_of(seekers.turn != load(limits.rate)) & plain else 0):
                limits.rate[lane] = rate = units[at + lane].turn
                limits.sine[lane], limits.versine[lane] = turn_limit(rate, dt)
            left ^= _step_seekers(seekers, plain, limits, dt, units, at)
        for lane in range(BLOCK if left else 0):
            if left >> lane & 1 and _must_move(units[at + lane], SEEK):
                remaining[at + lane] = any_remain = True
    return any_remain


@inlined
def _step_seekers(
    seekers: RowLanes[Unit], plain: int, limits: _TurnLimits, dt: float, units: Rows[Unit], at: int
) -> int:
    """Move the seekers in the bit set `plain` that keep their speed. Returns those that moved."""
    dx, dy, speed = seekers.goal_x - seekers.x, seekers.goal_y - seekers.y, seekers.speed
    distance = greater(length(dx, dy), 1e-100)
    x, y, facing = turned_towards(
        seekers.heading_x,
        seekers.heading_y,
        dx,
        dy,
        distance,
        load(limits.sine),
        load(limits.versine),
    )
    steady = (speed == seekers.top_speed) & (speed > 0.0) & (speed <= seekers.speed_cap)
    room = greater(distance - _margin(seekers.goal_radius, speed, dt), 1e-100)
    far = (room * load(limits.rate) > 2.0 * speed) | (facing & (room > ON_TARGET))
    far = far & (2.0 * room * seekers.braking > speed * speed)
    moved = plain & bits_of(steady & far)
    for lane in range(BLOCK):
        if moved >> lane & 1:
            unit, to_x, to_y = units[at + lane], x[lane], y[lane]
            unit.heading_x, unit.heading_y = to_x, to_y
            unit.vx, unit.vy = unit.speed * to_x, unit.speed * to_y
            go_straight(unit, unit.speed * dt)
    return moved


@inlined
def _cruise_turning(unit: Unit, speed: float, dt: float) -> bool:
    """Take a step that lies wholly on the tangent, or wholly on the arc before it."""
    ahead, left = goal_offset(unit)
    aside, radius, step = abs(left), unit.turn, speed * dt
    margin = _margin(unit.goal_radius, speed, dt) + 0.5 * speed * speed / unit.braking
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
