"""The linear mover: straight lines, with a heading that snaps to the way of travel."""

import math

from ecs_movement._geometry.plane import length
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._movers.motion import go_straight, land
from ecs_movement._movers.throttle import cruise_speed, travel, travel_freely
from ecs_movement._units.columns import ON_TARGET, Unit

_FACING_TIME = 0.15  # Seconds over which a dodging unit's heading is smoothed.
_LEAN = 0.8  # How much the dodge itself counts in that heading, beside the way that it wants to go.


@inlined
def approach_linear(unit: Unit, dt: float) -> float:
    """Move towards the goal. Returns the time left over on reaching it, or UNDER_WAY."""
    dx, dy = unit.goal_x - unit.x, unit.goal_y - unit.y
    distance = length(dx, dy)
    to_goal = distance - unit.goal_radius
    if to_goal <= ON_TARGET:
        return dt
    step, spare = travel(unit, math.inf, to_goal, to_goal + unit.braking_room, dt)
    if step > 0.0:
        unit.heading_x, unit.heading_y = dx / distance, dy / distance
        go_straight(unit, step)
    if spare >= 0.0:
        land(unit)
    return spare


@helper
def steer_linear(unit: Unit, vx: float, vy: float, dt: float) -> None:
    """Take up a velocity."""
    wanted = length(vx, vy)
    if unit.minimum == 0.0 and (unit.acceleration < math.inf or unit.braking < math.inf):
        scale = min(cruise_speed(unit) / wanted, 1.0) if wanted > 0.0 else 0.0
        _change_velocity(unit, vx * scale, vy * scale, dt)
        return
    step = travel_freely(unit, wanted, dt)
    if wanted > ON_TARGET and step > 0.0:
        unit.heading_x, unit.heading_y = vx / wanted, vy / wanted
    go_straight(unit, step)


@helper
def _change_velocity(unit: Unit, to_vx: float, to_vy: float, dt: float) -> None:
    """Slide the velocity straight to another: by braking while it shrinks, then accelerating."""
    vx, vy = unit.speed * unit.heading_x, unit.speed * unit.heading_y
    gap = length(to_vx - vx, to_vy - vy)
    if gap > 0.0:
        along_x, along_y = (to_vx - vx) / gap, (to_vy - vy) / gap
        shrinking = min(max(-(vx * along_x + vy * along_y), 0.0), gap)
        if gap - shrinking < 1e-12 * gap:
            shrinking = gap
        for change, rate in ((shrinking, unit.braking), (gap - shrinking, unit.acceleration)):
            time = change / rate
            made = change if time <= dt else rate * dt
            time = min(time, dt)
            unit.x += (vx + 0.5 * made * along_x) * time
            unit.y += (vy + 0.5 * made * along_y) * time
            vx, vy, dt = vx + made * along_x, vy + made * along_y, dt - time
            if made < change:
                break
        else:
            vx, vy = to_vx, to_vy
    unit.x += vx * dt
    unit.y += vy * dt
    unit.speed = length(vx, vy)
    if unit.speed > ON_TARGET:
        unit.heading_x, unit.heading_y = vx / unit.speed, vy / unit.speed


@inlined
def face_way_of_travel(unit: Unit) -> None:
    """End a sidestep. The rest of this mover takes the heading for the way of travel."""
    speed = length(unit.vx, unit.vy)
    if speed > 0.0:
        unit.heading_x, unit.heading_y = unit.vx / speed, unit.vy / speed


@inlined
def sidestep(unit: Unit, x: float, y: float, to_vx: float, to_vy: float, dt: float) -> None:
    """After a dodge, ease the heading from (x, y) towards the velocity that the unit wanted."""
    size, fastest = length(to_vx, to_vy), max(unit.top_speed, abs(unit.speed), ON_TARGET)
    to_x, to_y = _LEAN * unit.vx / fastest, _LEAN * unit.vy / fastest
    if size > ON_TARGET:
        to_x, to_y = to_x + to_vx / size, to_y + to_vy / size
    if x * to_x + y * to_y < 0.0:  # Blending with a vector behind would only shorten the heading.
        size = math.copysign(length(to_x, to_y), x * to_y - y * to_x + 1e-9)
        to_x, to_y = -y * size, x * size
    if abs(x * to_y - y * to_x) > ON_TARGET:  # Or rounding would stir it for ever.
        share = min(dt / _FACING_TIME, 0.5)
        x, y = x + share * to_x, y + share * to_y
        size = length(x, y)
        x, y = x / size, y / size
    unit.heading_x, unit.heading_y = x, y
