"""Each tick's decision for a ground unit: go straight, follow a path, wait, or leave a wall."""

import math
from typing import NamedTuple

from ecs_movement._geometry.plane import length
from ecs_movement._movers.patterns import flies_pattern
from ecs_movement._movers.tables import Course, Flight
from ecs_movement._movers.throttle import cruise_speed
from ecs_movement._movers.turning import radius_in_use
from ecs_movement._navigation.driving import choose_gear, needs_no_help, safe_speed
from ecs_movement._navigation.following import aims_at_end, shadow_goal, take_aim, way_left
from ecs_movement._navigation.nodes import girth_of
from ecs_movement._navigation.requests import NEAR_ENOUGH, goal_moves
from ecs_movement._navigation.sight import fits, nearest_wall, sees
from ecs_movement._navigation.tables import (
    DIRECT,
    EXIT,
    LEAVING,
    LOST,
    NOTHING,
    ON_PATH,
    RESTING,
    TARGET,
    TRAPPED,
    Corner,
    Stride,
    Way,
    forget,
    solid_radius,
)
from ecs_movement._navigation.terrain import Terrain, grid_radius, line_cost, room_at, to_grid
from ecs_movement._orders.chase import Chase
from ecs_movement._store import trig
from ecs_movement._store.columns import (
    FOLLOW,
    IDLE,
    LINEAR,
    ON_TARGET,
    STATION,
    TURNING,
    UNREACHABLE,
    Bulk,
    Intent,
    NearWalls,
    Signal,
    Unit,
)
from ecs_movement._store.compiled import helper, inlined, kernel
from ecs_movement._store.records import Ints, Record, Rows

_WALL_WARNING = 0.25  # Seconds: how soon avoidance hears of a wall, though never over 2 cells off.


# Those of the store's tables that make up Columns, in its order.
COLUMN_RECORDS: tuple[type[Record], ...] = (
    Unit,
    Bulk,
    Way,
    Stride,
    Intent,
    Signal,
    NearWalls,
    Course,
    Flight,
    Chase,
)


class Columns(NamedTuple):
    units: Rows[Unit]
    bulks: Rows[Bulk]
    ways: Rows[Way]
    strides: Rows[Stride]
    intents: Rows[Intent]
    signals: Rows[Signal]
    near_walls: Rows[NearWalls]
    courses: Rows[Course]
    flights: Rows[Flight]
    chases: Rows[Chase]
    corners: Rows[Corner]


@kernel
def review(terrain: Terrain, columns: Columns, rows: Ints, dt: float, waiting: Ints) -> int:
    """Bring each unit's Way up to date. Lists those with a request, and returns how many."""
    count = 0
    for row in rows:
        unit, way, bulk = columns.units[row], columns.ways[row], columns.bulks[row]
        x, y = to_grid(terrain, unit.x, unit.y)
        solid = grid_radius(terrain, solid_radius(bulk))
        clear = _sense_walls(terrain, unit, columns.near_walls[row], x, y, solid)
        if not clear and (bulk.radius > 0.0 or unit.order != IDLE):
            _plan_exit(terrain, way, x, y, solid)
        elif unit.order >= STATION:
            radius = max(solid, grid_radius(terrain, bulk.path_radius))
            if radius > solid and not fits(terrain, x, y, radius):
                radius = solid
            _note_goal(terrain, unit, way, x, y, radius)
            if _is_time_to_look(terrain, unit, way, x, y, dt):
                look(
                    terrain, unit, way, columns.courses[row], columns.flights[row], columns.corners
                )
            _keep_path_fresh(unit, way, x, y)
        elif way.mode != RESTING:
            forget(way)
        if way.request != NOTHING:
            waiting[count] = row
            count += 1
    return count


@inlined
def _sense_walls(
    terrain: Terrain, unit: Unit, near: NearWalls, x: float, y: float, radius: float
) -> bool:
    """Fill in NearWalls, which starts the tick empty. Returns whether the body is clear."""
    reach = radius + min(max(_WALL_WARNING * unit.top_speed / terrain.cell, radius), 2.0)
    distance, dx, dy = nearest_wall(terrain, x, y, reach, 0.0, 0.0)
    if distance < radius and not fits(terrain, x, y, radius):
        return False
    if dx != 0.0 or dy != 0.0:
        near.first_x, near.first_y = dx / distance, dy / distance
        near.first_gap = max(distance - radius, 0.0) * terrain.cell
        distance, dx, dy = nearest_wall(terrain, x, y, reach, dx, dy)
        if dx != 0.0 or dy != 0.0:
            near.second_x, near.second_y = dx / distance, dy / distance
            near.second_gap = max(distance - radius, 0.0) * terrain.cell
    return True


@helper
def _plan_exit(terrain: Terrain, way: Way, x: float, y: float, radius: float) -> None:
    """Ask for the way out, unless the last answer still holds."""
    disturbed = way.stale or way.radius != radius or way.looked_x != x or way.looked_y != y
    if way.mode == LEAVING and way.radius == radius:
        moved = length(x - way.looked_x, y - way.looked_y) > 0.01
        disturbed = moved or not fits(terrain, way.aim_x, way.aim_y, radius)
    if way.mode < LEAVING or (disturbed and way.request == NOTHING):
        forget(way)
        way.mode = TRAPPED
        way.request, way.radius, way.girth = EXIT, radius, girth_of(radius)
    way.looked_x, way.looked_y = x, y


@inlined
def _note_goal(terrain: Terrain, unit: Unit, way: Way, x: float, y: float, radius: float) -> None:
    goal_x, goal_y = to_grid(terrain, unit.goal_x, unit.goal_y)
    moved = length(goal_x - way.goal_x, goal_y - way.goal_y)
    leap = 2.0
    if goal_moves(unit):
        leap = max(leap, NEAR_ENOUGH * length(goal_x - x, goal_y - y))
    if way.mode == RESTING or way.mode >= LEAVING or moved > leap or way.girth != girth_of(radius):
        forget(way)
        way.mode = LOST
    if way.radius != radius or (moved > 0.0 and not goal_moves(unit)):
        way.must_look, way.doubts = True, 0
    way.goal_x, way.goal_y, way.goal_drift = goal_x, goal_y, min(way.goal_drift + moved, 1e6)
    way.radius, way.girth = radius, girth_of(radius)


@inlined
def _is_nimble(unit: Unit) -> bool:
    """Whether it takes up any velocity at once, and so can land on a point."""
    instant = min(unit.acceleration, unit.braking) == math.inf
    return unit.mover == LINEAR and unit.minimum == 0.0 and instant


@inlined
def _is_on_line(way: Way, x: float, y: float) -> bool:
    """Whether the unit has kept to the line that it saw to be clear."""
    dx, dy = way.aim_x - way.looked_x, way.aim_y - way.looked_y
    return abs((x - way.looked_x) * dy - (y - way.looked_y) * dx) <= 1e-7 * length(dx, dy)


@inlined
def _is_time_to_look(terrain: Terrain, unit: Unit, way: Way, x: float, y: float, dt: float) -> bool:
    """The nearer the walls, the more often. A unit that keeps to a clear line need never look."""
    if way.must_look or way.reversing:
        return True
    dx, dy = x - way.looked_x, y - way.looked_y
    to_x, to_y = way.aim_x - x, way.aim_y - y
    if way.mode == DIRECT:
        if not way.unaided:
            return True
        if way.goal_drift == 0.0 and _is_on_line(way, x, y):
            return dx * to_x + dy * to_y < 0.0
    elif way.mode == ON_PATH:
        if length(to_x, to_y) * terrain.cell <= 2.0 * cruise_speed(unit) * dt:
            return True
        if way.cut_short and way.goal_drift > 0.0 and aims_at_end(way):
            return True
    interval = max(0.5 * (room_at(terrain, x, y) - way.radius), min(way.radius, 0.25))
    return length(dx, dy) + way.goal_drift >= interval


@helper
def look(
    terrain: Terrain, unit: Unit, way: Way, course: Course, flight: Flight, corners: Rows[Corner]
) -> None:
    """Choose the mode and the aim, by what the unit can see from here."""
    x, y = to_grid(terrain, unit.x, unit.y)
    astray = not _is_nimble(unit) or (way.mode == ON_PATH and not _is_on_line(way, x, y))
    way.must_look, way.looked_x, way.looked_y, way.goal_drift = False, x, y, 0.0
    dx, dy = way.goal_x - x, way.goal_y - y
    reach = 0.0 if unit.posed and unit.mover == TURNING else unit.goal_radius / terrain.cell
    distance = length(dx, dy)
    share = 1.0 - reach / distance if distance > reach else 0.0
    rim_x, rim_y = x + share * dx, y + share * dy
    in_sight = sees(terrain, x, y, rim_x, rim_y, way.radius)
    direct = in_sight and (
        unit.order == STATION
        or line_cost(terrain, x, y, rim_x, rim_y) <= share * distance * (1.0 + 1e-6)
    )
    if direct:
        way.count, way.request, way.waited, way.cut_short = 0, NOTHING, 0, False
    elif way.count and take_aim(terrain, way, corners, x, y, astray):
        way.mode, direct = ON_PATH, in_sight and aims_at_end(way)
        if way.cut_short and aims_at_end(way) and goal_moves(unit):
            shadow_goal(terrain, way, x, y)
    else:
        way.mode, way.count, way.cut_short, way.reversing = LOST, 0, False, False
    turn = radius_in_use(unit, flight)
    way.unaided = False
    if direct:
        way.mode, way.aim_x, way.aim_y = DIRECT, way.goal_x, way.goal_y
        way.unaided = (
            unit.order == STATION
            or flies_pattern(unit, flight)
            or needs_no_help(terrain, unit, way, course, turn)
        )
    if way.unaided or unit.mover != TURNING:
        way.reversing = False
    elif way.mode != LOST:
        choose_gear(terrain, unit, way, turn, direct or aims_at_end(way))


@inlined
def _keep_path_fresh(unit: Unit, way: Way, x: float, y: float) -> None:
    """Ask for a path if there is none, or for a better one while following the old."""
    if way.request != NOTHING or (way.count == 0 and way.mode != LOST):
        return
    drift = length(way.goal_x - way.planned_x, way.goal_y - way.planned_y)
    allowed = 0.5
    if goal_moves(unit):
        allowed = max(1.0, NEAR_ENOUGH * length(way.goal_x - x, way.goal_y - y))
    if way.mode == ON_PATH and aims_at_end(way) and not (way.cut_short and goal_moves(unit)):
        allowed = min(allowed, length(way.aim_x - x, way.aim_y - y))
    if way.mode == LOST or way.stale or drift > allowed:
        way.request, way.stale = TARGET, False


@kernel
def steer(terrain: Terrain, columns: Columns, rows: Ints, dt: float) -> None:
    """Write the Intent of each unit that cannot be left to its mover."""
    for row in rows:
        unit, way, intent = columns.units[row], columns.ways[row], columns.intents[row]
        course, stride = columns.courses[row], columns.strides[row]
        stride.index, stride.backwards = course.index, course.backwards
        if way.mode == RESTING or (way.mode == DIRECT and way.unaided):
            continue
        x, y = to_grid(terrain, unit.x, unit.y)
        dx, dy = (way.aim_x - x) * terrain.cell, (way.aim_y - y) * terrain.cell
        if way.mode == DIRECT:
            dx, dy = unit.goal_x - unit.x, unit.goal_y - unit.y
        distance, speed = length(dx, dy), 0.0
        gives_up = way.mode == TRAPPED and way.request == NOTHING
        if way.mode == ON_PATH:
            intent.detour = max(way_left(way, columns.corners, x, y) * terrain.cell, ON_TARGET)
            there = way.cut_short and aims_at_end(way) and distance <= _leeway(terrain, unit, dt)
            gives_up = _is_last_word(way, there)
        elif way.mode != DIRECT and unit.order >= STATION:
            intent.detour = length(unit.goal_x - unit.x, unit.goal_y - unit.y)

        if way.mode == LEAVING:
            speed = unit.top_speed
        elif way.mode == DIRECT and _must_park(unit, distance, dt):
            stride.parking, way.reversing = True, False
            dx, dy, distance, speed = course.facing_x, course.facing_y, 1.0, cruise_speed(unit)
        elif way.mode <= ON_PATH and distance > ON_TARGET and not gives_up:
            if way.veer != 0.0 and way.mode == ON_PATH and not way.reversing:
                sine, cosine = trig.sin(way.veer), trig.cos(way.veer)
                dx, dy = dx * cosine - dy * sine, dx * sine + dy * cosine
            speed = safe_speed(terrain, unit, way, dx, dy, dt)
        scale = speed / max(distance, ON_TARGET)
        intent.vx, intent.vy, unit.steered = dx * scale, dy * scale, True
        stride.wish_x, stride.wish_y = intent.vx, intent.vy

        escorts = unit.order == FOLLOW and columns.chases[row].stay
        if gives_up and unit.order > STATION and not escorts:
            columns.signals[row].outcome = UNREACHABLE


@inlined
def _must_park(unit: Unit, distance: float, dt: float) -> bool:
    """With no room for the curve onto its final heading, it shuffles round on the goal."""
    return unit.mover == TURNING and unit.posed and distance <= unit.speed * dt + ON_TARGET


@inlined
def _leeway(terrain: Terrain, unit: Unit, dt: float) -> float:
    """How near to the end of its path a unit must come."""
    if _is_nimble(unit):
        return 1e-6 * terrain.cell
    return 0.01 * terrain.cell + unit.minimum * max(dt, 0.25)


@inlined
def _is_last_word(way: Way, there: bool) -> bool:
    """Whether to give up here. If the map has changed, the unit first asks again, but only once."""
    if not there:
        way.doubts = 0
    elif way.request != NOTHING and way.waited == 0:
        way.doubts = min(way.doubts + 1, 2)
    return there and (way.request == NOTHING or way.doubts == 2)
