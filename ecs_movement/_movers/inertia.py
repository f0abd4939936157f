"""Linear units with inertia: acceleration and braking limit the change of velocity itself.

^ v                         One steady thrust slides the velocity until it points at the goal,
|   . - - - - - - - - x     as fast as still lets the unit stop there. From then on it is a
o '                         straight move, which lands exactly. A unit that is too fast for any
                            such line stops beyond the goal, and comes back.
"""

import math

from ecs_movement._geometry.plane import in_frame, length
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._movers.linear import approach_linear, steer_linear
from ecs_movement._movers.motion import goal_offset, passes_goal
from ecs_movement._movers.seek import approach_seek, steer_seek
from ecs_movement._movers.tables import Course
from ecs_movement._movers.throttle import UNDER_WAY, cruise_speed
from ecs_movement._movers.turning import rounding_slack
from ecs_movement._units.columns import FOLLOW, ON_TARGET, Unit

_IN_LINE = 1e-7  # Of top speed: a drift this slow counts as none.
_BISECTIONS = 10
SHARED_THRUST = math.sqrt(0.5)  # For turning, and for speed, while an aircraft does both.
_PURSUIT_THRUST = 0.8  # The share that a chaser plans on. The rest follows its prey's turns.


@inlined
def _slide(unit: Unit, to_vx: float, to_vy: float) -> tuple[float, float, float]:
    """For a steady change to a new velocity, returns a, b and the seconds that it takes.

    Meanwhile the unit moves by a times the old velocity plus b times the new.
    """
    vx, vy = unit.speed * unit.heading_x, unit.speed * unit.heading_y
    gap = length(to_vx - vx, to_vy - vy)
    if gap == 0.0:
        return 0.0, 0.0, 0.0
    share = min(max((vx * (vx - to_vx) + vy * (vy - to_vy)) / (gap * gap), 0.0), 1.0)
    slowing, gaining = share * gap / unit.braking, (1.0 - share) * gap / unit.acceleration
    later = 0.5 * (slowing * share + gaining * (1.0 + share))
    return slowing + gaining - later, later, slowing + gaining


@helper
def _line_at(unit: Unit, speed: float) -> tuple[float, float, bool]:
    """The velocity of this speed that points at the goal once the unit has slid to it.

    Also returns whether it is usable: the slide must end short of the goal, with room to brake.
    """
    dx, dy, lead = unit.goal_x - unit.x, unit.goal_y - unit.y, 0.0
    vx = vy = run = error = 0.0
    for _ in range(8):
        x, y = dx - lead * unit.speed * unit.heading_x, dy - lead * unit.speed * unit.heading_y
        distance = max(length(x, y), ON_TARGET)
        vx, vy, before = speed * x / distance, speed * y / distance, lead
        lead, later, _ = _slide(unit, vx, vy)
        run, error = distance - later * speed, abs(lead - before) * unit.speed / distance
        if error < 1e-10:
            break
    room = run - unit.goal_radius + unit.braking_room
    return vx, vy, error < 1e-2 and run > 0.0 and 0.5 * speed * speed / unit.braking <= room


@helper
def line_up(unit: Unit) -> tuple[float, float]:
    """The fastest usable velocity for a drifting unit to slide to, found by bisection."""
    low, high = 0.0, cruise_speed(unit)
    vx, vy, serves = _line_at(unit, high)
    if not serves:
        vx = vy = 0.0
        for _ in range(_BISECTIONS):
            x, y, serves = _line_at(unit, 0.5 * (low + high))
            if serves:
                low, vx, vy = 0.5 * (low + high), x, y
            else:
                high = 0.5 * (low + high)
    return vx, vy


@inlined
def drifts(unit: Unit) -> bool:
    """Whether a straight move to the goal would take more thrust than the unit has."""
    ahead, left = goal_offset(unit)
    distance, slow = length(ahead, left), _IN_LINE * unit.top_speed
    if unit.speed <= slow:
        return False
    if distance <= unit.goal_radius + ON_TARGET:
        return unit.braking_room == 0.0
    room = (distance - unit.goal_radius) * (1.0 + 1e-9) + rounding_slack(unit, 0.0)
    too_fast = unit.braking_room == 0.0 and 0.5 * unit.speed * unit.speed / unit.braking > room
    return too_fast or ahead < 0.0 or abs(left) * unit.speed > slow * distance


@inlined
def pursues(unit: Unit) -> bool:
    """For a unit with inertia: whether it follows `pursuit_velocity`."""
    return unit.order == FOLLOW and unit.braking_room > 0.0 and unit.minimum == 0.0


@helper
def approach_with_inertia(unit: Unit, course: Course, dt: float, turn_time: float) -> float:
    """Move towards the goal. Returns the time left over on reaching it, or UNDER_WAY."""
    if unit.minimum > 0.0:
        return _fly(unit, unit.goal_x - unit.x, unit.goal_y - unit.y, True, dt, turn_time)
    if pursues(unit):
        steer_linear(unit, course.pursuit_x, course.pursuit_y, dt)
        return UNDER_WAY
    for slides_left in range(3, -1, -1):
        if not drifts(unit):
            return approach_linear(unit, dt)
        x, y, (vx, vy) = unit.x, unit.y, line_up(unit)
        time = min(_slide(unit, vx, vy)[2], dt) if slides_left else dt
        steer_linear(unit, vx, vy, time)
        dt -= time
        if unit.braking_room > 0.0 and passes_goal(unit, x, y):
            return dt
        if dt <= 0.0:
            break
    return UNDER_WAY


@inlined
def steer_with_inertia(unit: Unit, vx: float, vy: float, dt: float) -> None:
    if unit.minimum > 0.0:
        _fly(unit, vx, vy, False, dt, dt)
    else:
        steer_linear(unit, vx, vy, dt)


@helper
def _fly(unit: Unit, x: float, y: float, to_goal: bool, dt: float, turn_time: float) -> float:
    """An aircraft must keep its speed, so it moves as a seeker whose thrust sets its turn rate."""
    limits = unit.turn, unit.acceleration, unit.braking
    ahead, left = in_frame(x, y, unit.heading_x, unit.heading_y)
    thrust = SHARED_THRUST * min(unit.acceleration, unit.braking)
    unit.turn = thrust / max(min(unit.speed + unit.acceleration * dt, unit.top_speed), unit.speed)
    if ahead < 0.0 or abs(left) > 1e-9 * ahead:
        unit.acceleration, unit.braking = SHARED_THRUST * limits[1], SHARED_THRUST * limits[2]
    spare = UNDER_WAY
    if to_goal:
        spare = approach_seek(unit, dt, turn_time)
    else:
        steer_seek(unit, x, y, dt)
    unit.turn, unit.acceleration, unit.braking = limits
    return spare


@helper
def pursuit_velocity(
    unit: Unit, dx: float, dy: float, vx: float, vy: float, gap: float, settles: bool, dt: float
) -> tuple[float, float]:
    """The velocity that closes `gap` on prey at offset (dx, dy), moving at (vx, vy).

    In the prey's own frame, this is the same problem as braking to a stop at a point.
    """
    thrust, top = _PURSUIT_THRUST * min(unit.acceleration, unit.braking), cruise_speed(unit)
    distance = max(length(dx, dy), ON_TARGET)
    drift = ((unit.vy - vy) * dx - (unit.vx - vx) * dy) / distance
    aside = 0.5 * drift * abs(drift) / (thrust * distance)  # Where the drift will have taken it.
    size = max(length(dx + aside * dy, dy - aside * dx), ON_TARGET)
    x, y = (dx + aside * dy) / size, (dy - aside * dx) / size
    slowing = thrust if settles else _PURSUIT_THRUST * unit.braking
    closing = min(math.sqrt(2.0 * slowing * gap), 0.5 * gap / dt) if gap > 0.0 and dt > 0.0 else 0.0
    along, across = in_frame(vx, vy, x, y)
    if abs(across) >= top or along >= top:  # It can only run after it.
        return top * x, top * y
    closing = min(closing, math.sqrt(top * top - across * across) - along)
    return vx + closing * x, vy + closing * y
