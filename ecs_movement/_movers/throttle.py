"""Speed along a path, by a trapezoidal profile: accelerate, hold, brake.

Each of the three parts is integrated exactly, so the frame rate changes nothing.
"""

import math

from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._units.columns import ON_TARGET, Unit

UNDER_WAY = -1.0  # In place of the time left over, when the goal was not reached.


@inlined
def cruise_speed(unit: Unit) -> float:
    """The fastest that the unit may go this tick."""
    return max(min(unit.top_speed, unit.speed_cap), unit.minimum)


@inlined
def travel(
    unit: Unit, limit: float, to_goal: float, to_stop: float, dt: float
) -> tuple[float, float]:
    """Update the speed, and return the distance covered and the time left over at the goal.

    The unit goes no faster than `limit`, and brakes in time to rest after `to_stop`.
    """
    limit = max(min(limit, unit.top_speed, unit.speed_cap), unit.minimum)
    if unit.acceleration < math.inf or unit.braking < math.inf:
        return _ramp(unit, limit, to_goal, math.inf if unit.minimum > 0.0 else to_stop, dt)
    unit.speed = limit
    step = limit * dt
    if step < to_goal - ON_TARGET or limit == 0.0:
        return step, UNDER_WAY
    return to_goal, max(dt - to_goal / limit, 0.0)


@inlined
def travel_freely(unit: Unit, limit: float, dt: float) -> float:
    """Update the speed with no goal in view, and return the distance covered."""
    return travel(unit, limit, math.inf, math.inf, dt)[0]


@helper
def _ramp(
    unit: Unit, limit: float, to_goal: float, to_stop: float, dt: float
) -> tuple[float, float]:
    """
    speed |      ______________
          |    /                \\      reach the peak, hold it, brake
          |  /                    \\
          +-------------------------- time
    """
    speed = max(unit.speed, unit.minimum)
    rise, fall = 1.0 / unit.acceleration, 1.0 / unit.braking  # Seconds per unit of speed.
    if speed > limit:
        peak, change_time = limit, (speed - limit) * fall
    else:
        highest = math.sqrt((2.0 * to_stop + speed * speed * rise) / (rise + fall))
        peak = max(min(limit, highest), speed)
        change_time = (peak - speed) * rise
    hold_time = math.inf
    if peak > 0.0:
        slopes = 0.5 * (speed + peak) * change_time + 0.5 * peak * peak * fall
        hold_time = max(to_stop - slopes, 0.0) / peak

    covered = 0.0
    for duration, end_speed in ((change_time, peak), (hold_time, peak), (peak * fall, 0.0)):
        if duration <= 0.0:
            speed = end_speed
            continue
        slope, time = (end_speed - speed) / duration, min(duration, dt)
        next_speed = end_speed if duration <= dt else speed + slope * time
        step, remaining = 0.5 * (speed + next_speed) * time, to_goal - covered
        if step >= remaining - ON_TARGET and step > 0.0:
            unit.speed = math.sqrt(max(speed * speed + 2.0 * slope * remaining, 0.0))
            if remaining < step:
                time = 2.0 * remaining / (speed + unit.speed) if remaining > 0.0 else 0.0
            return to_goal, max(dt - time, 0.0)
        covered, speed, dt = covered + step, next_speed, dt - time
        if dt <= 0.0:
            break
    unit.speed = speed
    return covered, UNDER_WAY
