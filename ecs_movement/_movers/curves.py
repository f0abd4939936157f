"""Dense routes, followed as curves by pure pursuit (Coulter, 1992).

    . . . x . .           Where points are closer than a unit can turn, touching each would take a
  .    _.-'     .         loop. So it steers along the arc through a point some way ahead (x), and
.   o'            .       passes the points before that one as it draws level with them.
"""

import math

from ecs_movement._geometry.paths import tangent_squared
from ecs_movement._geometry.plane import in_frame, length
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.records import Ints, Rows
from ecs_movement._movers.abilities import can_stop, has_inertia, turn_width
from ecs_movement._movers.inertia import SHARED_THRUST
from ecs_movement._movers.motion import go_straight, goal_distance, goal_offset
from ecs_movement._movers.polylines import Vertex
from ecs_movement._movers.tables import BOUNCE, LOOP, Course, Flight
from ecs_movement._movers.throttle import cruise_speed, travel
from ecs_movement._movers.turning import go_round, radius_in_use
from ecs_movement._movers.waypoints import aim_at_waypoint, pass_waypoint, waypoint_after
from ecs_movement._units.columns import ON_TARGET, ROUTE, SEEK, TURNING, Signal, Unit

FEWEST_POINTS = 6  # A shorter route is no curve, however small it is.

# In radii of the unit's turn.
_ON_CURVE = 2.5  # It follows the curve from this near, which leaves it room to turn about.
_NEAR_MISS = 0.5  # Points up to two radii apart are touched, unless missed by less than this.
_SLOWING_LOOK = 0.5  # One that can slow for a bend looks this far ahead, and others a whole radius.
_MOST_CUT = 2 / 3  # A bend that is deeper than this is touched, even with a loop.

_OVERSWING = 1.5  # Of a bend. It comes to a point turned a little past the line from the last.

_STRIDE = 0.125  # Of the look-ahead: how far it goes before it steers again.
_CLOSE = 0.25  # Of the same: nearer than this, a point is too close to steer by.


@inlined
def _width(unit: Unit, flight: Flight) -> float:
    """The radius of its turn at top speed; 0 if it turns at once, or never."""
    if has_inertia(unit):
        return unit.top_speed * unit.top_speed / _side_thrust(unit)
    return radius_in_use(unit, flight) if unit.mover == TURNING else turn_width(unit)


@inlined
def _side_thrust(unit: Unit) -> float:
    return SHARED_THRUST * min(unit.acceleration, unit.braking)


@inlined
def _slows_for_bends(unit: Unit) -> bool:
    return can_stop(unit) and unit.mover != TURNING


@inlined
def _look_ahead(unit: Unit, flight: Flight) -> float:
    return _width(unit, flight) * (_SLOWING_LOOK if _slows_for_bends(unit) else 1.0)


@helper
def _spacing(
    unit: Unit, course: Course, waypoints: Rows[Vertex], index: int, backwards: bool, width: float
) -> tuple[float, float, float]:
    """How far apart the points are at one of them, and the route's direction there.

    A bend counts as a longer gap. A point where the unit must stop or turn back counts as infinite.
    A shallow bend that it could touch only with a loop, in a turn of this width, counts as 0.
    """
    last, backwards = course.count - 1, backwards and course.ending == BOUNCE
    waits = course.waits and can_stop(unit) and waypoints[course.start + index].wait > 0.0
    is_last = index == last or (backwards and index == 0)
    if waits or (is_last and course.ending != LOOP):
        return math.inf, 0.0, 0.0
    if course.ending != LOOP:  # The first point goes by the second.
        index = max(index, 1)
    sense = -1 if backwards else 1
    before = waypoints[course.start + (index - sense + course.count) % course.count]
    after = waypoints[course.start + (index + sense + course.count) % course.count]
    here = waypoints[course.start + index]
    in_x, in_y, out_x, out_y = (
        here.x - before.x,
        here.y - before.y,
        after.x - here.x,
        after.y - here.y,
    )
    into, out = length(in_x, in_y), length(out_x, out_y)
    cosine = (in_x * out_x + in_y * out_y) / (into * out) if into * out > 0.0 else 1.0
    gap, sine = max(into, out), math.sqrt(max(1.0 - cosine * cosine, 0.0))
    loops = cosine > 0.0 and gap < 2.0 * width * min(_OVERSWING * sine, 1.0)
    if loops and gap * math.sqrt(max(0.5 - 0.5 * cosine, 0.0)) < _MOST_CUT * width:
        gap = 0.0
    return 2.0 * gap / max(1.0 + cosine, 1e-12), in_x + out_x, in_y + out_y


@helper
def aim_along_curve(
    unit: Unit, course: Course, flight: Flight, signal: Signal, waypoints: Rows[Vertex]
) -> int:
    """Pass the points that the unit is level with, and set its goal.

    Returns how many points the goal is beyond the next one, which is 0 unless it is on a curve.
    """
    width, look = _width(unit, flight), _look_ahead(unit, flight)
    if course.count < FEWEST_POINTS or width <= course.passing_radius:
        return 0
    for _ in range(course.count):
        aim_at_waypoint(unit, course, waypoints)
        spacing, way_x, way_y = _spacing(
            unit, course, waypoints, int(course.index), course.backwards, width
        )
        distance = goal_distance(unit)
        on_curve = spacing < look and distance < _ON_CURVE * width
        is_level = (unit.x - unit.goal_x) * way_x + (unit.y - unit.goal_y) * way_y > 0.0
        is_level &= on_curve or (spacing < 2.0 * width and distance < _NEAR_MISS * width)
        if not (is_level or (on_curve and distance <= unit.goal_radius + ON_TARGET)):
            ahead, is_end = _aim_ahead(unit, course, flight, waypoints) if on_curve else (0, True)
            # Where a curve doubles back, the unit cuts across and never draws level with the tip.
            if not ahead or goal_distance(unit) > (ON_TARGET if is_end else _CLOSE * look):
                return ahead
        pass_waypoint(unit, course, signal, waypoints)
    return 0


@helper
def _aim_ahead(
    unit: Unit, course: Course, flight: Flight, waypoints: Rows[Vertex]
) -> tuple[int, bool]:
    """Aim at the first point far enough on that the unit can turn to, or at the curve's end."""
    width, look = _width(unit, flight), _look_ahead(unit, flight)
    own_index, own_way = course.index, course.backwards
    index, backwards, x, y = int(own_index), own_way, unit.goal_x, unit.goal_y
    run = min(goal_distance(unit), _CLOSE * look)
    for ahead in range(1, course.count):
        index, backwards = waypoint_after(course, index, backwards)
        point = waypoints[course.start + index]
        run, x, y = run + length(point.x - x, point.y - y), point.x, point.y
        forward, left = in_frame(x - unit.x, y - unit.y, unit.heading_x, unit.heading_y)
        can_turn = _slows_for_bends(unit) or tangent_squared(forward, abs(left), look) >= 0.0
        is_end = _spacing(unit, course, waypoints, index, backwards, width)[0] >= look
        if is_end or (run >= look and can_turn):
            course.index, course.backwards = index, backwards
            aim_at_waypoint(unit, course, waypoints)
            course.index, course.backwards = own_index, own_way
            return ahead, is_end
    return 0, True


@inlined
def may_be_on_curve(unit: Unit) -> bool:
    """A quick test for a vehicle, by how far off a goal on a curve can be."""
    return unit.order == ROUTE and goal_distance(unit) < (_ON_CURVE + 2.0) * turn_width(unit)


@inlined
def curve_step(unit: Unit, flight: Flight) -> float:
    """Seconds between one steer and the next."""
    return _STRIDE * _look_ahead(unit, flight) / max(cruise_speed(unit), unit.speed, ON_TARGET)


@helper
def bend_to_goal(unit: Unit, flight: Flight, dt: float) -> bool:
    """Move along the arc through the goal. False, with no move, if that is a job for the mover."""
    ahead, left = goal_offset(unit)
    distance, fastest = length(ahead, left), max(cruise_speed(unit), unit.speed)
    is_near = distance - unit.goal_radius <= 2.0 * fastest * dt
    if ahead <= 0.5 * distance or unit.speed < 0.0 or unit.has_goal_heading or is_near:
        return False
    radius = distance * distance / max(2.0 * abs(left), 1e-12 * distance)
    if unit.mover == TURNING and radius < radius_in_use(unit, flight):
        return False
    limits, limit = (unit.acceleration, unit.braking), math.inf
    if unit.mover == SEEK:
        limit = unit.turn * radius
    elif unit.mover != TURNING:
        limit = math.sqrt(_side_thrust(unit) * radius)
        unit.acceleration, unit.braking = SHARED_THRUST * limits[0], SHARED_THRUST * limits[1]
    before, to_stop = unit.speed, distance - unit.goal_radius + unit.braking_room
    step = travel(unit, limit, math.inf, to_stop, dt)[0]
    unit.acceleration, unit.braking = limits
    if unit.mover == SEEK:
        radius = max(radius, step / (unit.turn * dt))
    elif unit.mover != TURNING:
        radius = max(radius, max(before, unit.speed) * step / (_side_thrust(unit) * dt))
    if left == 0.0:
        go_straight(unit, step)
    else:
        go_round(unit, math.copysign(radius, left), step)
    return True


@kernel
def aim_along_curves(
    rows: Ints,
    units: Rows[Unit],
    courses: Rows[Course],
    flights: Rows[Flight],
    signals: Rows[Signal],
    waypoints: Rows[Vertex],
) -> None:
    for row in rows:
        unit, course = units[row], courses[row]
        if unit.order == ROUTE and course.count >= FEWEST_POINTS:
            aim_at_waypoint(unit, course, waypoints)  # It may no longer have a turn limit.
            aim_along_curve(unit, course, flights[row], signals[row], waypoints)
