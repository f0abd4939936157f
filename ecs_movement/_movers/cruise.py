"""The plain tick: a unit at a steady speed, far from its goal, or simply obeying.

That is most units on most ticks. In a loop of its own it runs several times faster than among
all the cases of `advance.py`, which gets the rest and would give the same results.
"""

import math
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from ecs_movement._geometry.paths import tangent_squared
from ecs_movement._geometry.plane import length, turned_towards
from ecs_movement._movers.motion import go_straight, goal_offset, keep_in_bounds
from ecs_movement._movers.seek import turn_limit
from ecs_movement._movers.turning import go_round, rounding_slack
from ecs_movement._store.arithmetic import squared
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
from ecs_movement._store.compiled import helper, inlined, kernel
from ecs_movement._store.prefetch import prefetch
from ecs_movement._store.records import Ints, Record, Rows

_BATCH = 64
_AHEAD = 16  # Rows.
_Lanes = Annotated[NDArray[np.float64], (np.float64, _BATCH)]


class Seekers(Record):
    """A batch of them in columns, so that vector instructions turn several at once."""

    rows: Annotated[NDArray[np.int64], (np.int64, _BATCH)]
    dx: _Lanes  # To the goal.
    dy: _Lanes
    x: _Lanes  # The heading.
    y: _Lanes
    sine: _Lanes  # Of the most that it can turn.
    versine: _Lanes


@kernel
def cruise_units(
    start: int,
    stop: int,
    mover: int,
    dt: float,
    units: Rows[Unit],
    commands: Rows[Command],
    rest: Ints,
    batches: Rows[Seekers],
) -> int:
    """Move a mover's plain cases. The rest are listed in `rest`, from `start` to the result."""
    end, batch, batched = start, batches[0], 0
    rate = pace = braking = sine = versine = run_in = 0.0  # Neighbours mostly share their limits.
    for row in range(max(start, 0), stop):
        prefetch(units, row + _AHEAD)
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
            if (unit.turn != rate) | (speed != pace) | (unit.braking != braking):
                rate, pace, braking = unit.turn, speed, unit.braking
                sine, versine = turn_limit(rate, dt)
                run_in = max(2.0 * speed / max(rate, 1e-100), 0.5 * speed * speed / braking)
            dx, dy = unit.goal_x - unit.x, unit.goal_y - unit.y
            done = dx * dx + dy * dy > squared(_margin(unit, speed, dt) + run_in)  # Or it may slow.
            if done:
                lane = batched & (_BATCH - 1)
                batch.rows[lane], batch.dx[lane], batch.dy[lane] = row, dx, dy
                batch.x[lane], batch.y[lane] = unit.heading_x, unit.heading_y
                batch.sine[lane], batch.versine[lane], batched = sine, versine, batched + 1
                if batched == _BATCH:
                    _cruise_seekers(batch, batched, dt, units)
                    batched = 0
                continue
        if done:
            unit.vx, unit.vy = unit.speed * unit.heading_x, unit.speed * unit.heading_y
        else:
            rest[end] = row
            end += 1
    _cruise_seekers(batch, batched, dt, units)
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


@helper
def _cruise_seekers(batch: Seekers, count: int, dt: float, units: Rows[Unit]) -> None:
    for lane in range(count):
        dx, dy, x, y = batch.dx[lane], batch.dy[lane], batch.x[lane], batch.y[lane]
        batch.x[lane], batch.y[lane], _ = turned_towards(
            x, y, dx, dy, length(dx, dy), batch.sine[lane], batch.versine[lane]
        )
    for lane in range(count):
        unit, x, y = units[max(batch.rows[lane], 0)], batch.x[lane], batch.y[lane]
        unit.heading_x, unit.heading_y, unit.vx, unit.vy = x, y, unit.speed * x, unit.speed * y
        go_straight(unit, unit.speed * dt)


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
