"""What a unit with limits on its turning needs, in order to reach an aim among walls."""

import math

from ecs_movement._geometry.paths import distance_to_disc, one_piece, path_length
from ecs_movement._geometry.plane import TAU, capped, length, rotated, sine_and_versine
from ecs_movement._geometry.reeds_shepp import PIECES
from ecs_movement._kernels import trig
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._kernels.records import Rows
from ecs_movement._movers.abilities import (
    can_pivot,
    can_stop,
    pivot_rate,
    pivots_slowly,
    reverses_by_choice,
    turns_at_once,
)
from ecs_movement._movers.motion import goal_distance, goal_offset
from ecs_movement._movers.patterns import plan_leg
from ecs_movement._movers.polylines import Vertex
from ecs_movement._movers.reversing import DEAD_ASTERN, plan_manoeuvre, seeks_backwards
from ecs_movement._movers.tables import Course, Flight
from ecs_movement._movers.throttle import cruise_speed
from ecs_movement._movers.turning import plan_to_goal
from ecs_movement._movers.waypoints import next_waypoint
from ecs_movement._navigation.tuning import ALIGNED
from ecs_movement._units.columns import ON_TARGET, Unit
from ecs_movement._walls.queries import cast, drive_along, drive_from, fits, sees
from ecs_movement._walls.view import MapView

_OFF_THE_WALL = 1.05  # In radii: an aircraft with this much room is touching no wall.
_TURNING_ROOM = 2.5  # In turn radii: how far ahead a vehicle that has no aim minds the walls.
_FEELERS = 16
_AVERSION = 0.25  # To turning. A clear way behind it is worth half of one ahead.
_TURNING_PACE = 0.05  # Of its speed: the least at which a seeker turns towards an aim.


@helper
def needs_no_help(view: MapView, unit: Unit, radius: float, course: Course, turn: float) -> bool:
    """Whether the mover's own way to a goal in plain sight is clear. `turn` is its circle."""
    ahead, left = goal_offset(unit)
    if not can_pivot(unit) and reverses_by_choice(unit):
        return _manoeuvre_is_clear(view, unit, radius, course, turn)
    if not can_pivot(unit):
        path = plan_to_goal(unit, course, turn)
        distance = path_length(path)
        if not unit.has_goal_heading and unit.goal_radius > 0.0:
            distance = distance_to_disc(path, ahead, left, unit.goal_radius)
        return drive_along(view, unit, 1.0, radius, path, distance)[0] == math.inf
    distance = length(ahead, left)
    if reverses_by_choice(unit) and seeks_backwards(unit, course):
        ahead = -ahead
    if turns_at_once(unit) or ahead >= ALIGNED * distance or distance <= unit.goal_radius:
        return True
    if not can_stop(unit):  # Only its mover knows how to come round again, but not off a wall.
        return fits(view, unit.x, unit.y, _OFF_THE_WALL * radius)
    # A seeker strays from the straight line by no more than this.
    swing = min(cruise_speed(unit) / max(pivot_rate(unit), ON_TARGET), distance)
    return fits(view, unit.x, unit.y, radius + 2.0 * swing * (1.0 - ahead / distance))


@helper
def pattern_is_clear(view: MapView, unit: Unit, flight: Flight, radius: float, turn: float) -> bool:
    """Whether no wall is on the next stretch of a loiter or an attack."""
    path, leg = plan_leg(unit, flight, turn, False)
    run = min(leg, _TURNING_ROOM * turn + radius)
    return drive_along(view, unit, 1.0, radius, path, run)[0] == math.inf


@helper
def open_ground(view: MapView, unit: Unit, radius: float, turn: float) -> tuple[float, float]:
    """An offset along which there is room to drive on, as near to its heading as may be."""
    reach, best, best_x, best_y = _TURNING_ROOM * turn + radius, -1.0, 0.0, 0.0
    for feeler in range(_FEELERS):
        sine, versine = sine_and_versine(TAU * feeler / _FEELERS)
        x, y = rotated(unit.heading_x, unit.heading_y, sine, versine)
        clear = cast(view, unit.x, unit.y, reach * x, reach * y, radius)[0]
        score = clear * clear * (1.0 - _AVERSION * versine)
        if score > best:
            best, best_x, best_y = score, reach * x, reach * y
    return best_x, best_y


@helper
def _manoeuvre_is_clear(
    view: MapView, unit: Unit, radius: float, course: Course, turn: float
) -> bool:
    plan_manoeuvre(unit, course, turn)
    x, y, way_x, way_y = unit.x, unit.y, unit.heading_x, unit.heading_y
    for index in range(PIECES):
        side, run = float(course.sides[index]), course.runs[index]
        sense = math.copysign(1.0, run)
        path = one_piece(sense * side / turn, abs(run))
        stop, _ = drive_from(view, x, y, sense * way_x, sense * way_y, radius, path, abs(run))
        if stop < math.inf:
            return False
        sine, versine = sine_and_versine(side * run / turn)
        ahead, left = side * turn * sine if side else run, side * turn * versine
        x, y = x + ahead * way_x - left * way_y, y + ahead * way_y + left * way_x
        way_x, way_y = rotated(way_x, way_y, sine, versine)
    return True


@inlined
def safe_speed(view: MapView, unit: Unit, radius: float, dx: float, dy: float, dt: float) -> float:
    """How fast to make for an aim at this offset: never past it, or into a wall."""
    distance = length(dx, dy)
    speed = min(cruise_speed(unit), distance / dt, math.sqrt(2.0 * unit.braking * distance))
    cosine = (dx * unit.heading_x + dy * unit.heading_y) / distance
    backs = reverses_by_choice(unit) and cosine < DEAD_ASTERN
    if pivots_slowly(unit) and not backs and cosine < ALIGNED and pivot_rate(unit) > 0.0:
        # Slow enough to finish the turn in the room ahead, and before passing the aim.
        seconds = trig.acos(max(cosine, -1.0)) / pivot_rate(unit)
        run = min(speed * seconds, distance)
        run *= cast(view, unit.x, unit.y, run * unit.heading_x, run * unit.heading_y, radius)[0]
        # It turns only towards a velocity, so that must not be zero.
        speed = max(run / seconds, _TURNING_PACE * speed)
    return speed


@helper
def may_run_on(
    view: MapView, unit: Unit, radius: float, course: Course, vertices: Rows[Vertex], dt: float
) -> bool:
    """Whether the mover may carry what is left of the tick at a waypoint into the next leg."""
    step = max(unit.top_speed, unit.speed) * dt
    spare = step - (goal_distance(unit) - unit.goal_radius)
    if spare <= 0.0 or fits(view, unit.x, unit.y, radius + step):
        return True
    following = vertices[course.start + next_waypoint(course)[0]]
    dx, dy = following.x - unit.goal_x, following.y - unit.goal_y
    if length(dx, dy) <= spare + 2.0 * max(unit.goal_radius, course.final_radius):
        return False
    dx, dy = capped(dx, dy, spare)
    return sees(view, unit.x, unit.y, unit.goal_x + dx, unit.goal_y + dy, radius)
