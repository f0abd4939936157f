"""What `planned_path` and `eta` need to know of each mover, to simulate it in long steps."""

import math

from ecs_movement._geometry.paths import Path, piece_of
from ecs_movement._geometry.plane import length
from ecs_movement._kernels.compiled import helper
from ecs_movement._movers.abilities import can_stop, has_inertia, pivots_slowly, reverses_by_choice
from ecs_movement._movers.advance import angle_from
from ecs_movement._movers.inertia import drifts
from ecs_movement._movers.motion import goal_offset
from ecs_movement._movers.reversing import first_piece, plan_manoeuvre
from ecs_movement._movers.tables import EIGHT, ORBIT, Course, Flight
from ecs_movement._movers.throttle import cruise_speed
from ecs_movement._movers.turning import plan_to_goal, radius_in_use
from ecs_movement._store.store import Store
from ecs_movement._units.columns import LINEAR, TURNING, Unit

_ARC_STEP = 0.05  # Radians between the points of an arc.


@helper
def forecast_step(unit: Unit, course: Course, flight: Flight, tick: float) -> float:
    """Seconds that take the unit along a whole straight, or a little way round a curve."""
    speed = cruise_speed(unit)
    fastest = max(speed, unit.speed)
    if has_inertia(unit) and (unit.minimum > 0.0 or drifts(unit)):
        return tick
    if reverses_by_choice(unit) and unit.mover == TURNING:
        return _step_in_either_gear(unit, course, radius_in_use(unit, flight))
    if unit.mover == TURNING:
        radius = radius_in_use(unit, flight)
        return forecast_stride(plan_to_goal(unit, course, radius), radius) / fastest
    ahead, left = goal_offset(unit)
    if pivots_slowly(unit) and (ahead < 0.0 or unit.has_reverse or abs(left) > 1e-9 * ahead):
        return tick  # Seek's curve depends a little on the tick.
    return tick + length(ahead, left) / speed + fastest / unit.acceleration + fastest / unit.braking


@helper
def _step_in_either_gear(unit: Unit, course: Course, radius: float) -> float:
    plan_manoeuvre(unit, course, radius)
    side, run = first_piece(course)
    stride = max(min(abs(run), _ARC_STEP * radius) if side else abs(run), 0.2 * _ARC_STEP * radius)
    return stride / max(course.reverse_speed if run < 0.0 else unit.top_speed, abs(unit.speed))


@helper
def forecast_stride(path: Path, radius: float) -> float:
    shortest = 0.2 * _ARC_STEP * radius
    for index in range(3):
        bend, piece = piece_of(path, index)
        if piece > 1e-6 * radius:
            return max(piece if bend == 0.0 else min(piece, _ARC_STEP / abs(bend)), shortest)
    return shortest


@helper
def time_to_face(unit: Unit, course: Course) -> float:
    if not unit.has_goal_heading or not pivots_slowly(unit) or not can_stop(unit):
        return 0.0
    turn = angle_from(unit, course.facing_x, course.facing_y)
    if turn < 1e-12:
        return 0.0
    return turn / unit.turn if unit.turn > 0.0 else math.inf


def keep_velocity(prey: Unit) -> None:
    """Make a chaser take prey for one that moves within the tick, even if the game moves it."""
    prey.mover = LINEAR


def passes_to_show(store: Store, row: int) -> int:
    """Enough for the way in to a loiter or an attack, and one whole figure; 0 for neither."""
    flight = store.table(Flight).rows[row]
    if store.table(Unit).fields.mover[row] != TURNING or not (flight.attacking or flight.loiter):
        return 0
    return 2 if flight.attacking else {ORBIT: 1, EIGHT: 3}.get(int(flight.loiter), 2)
