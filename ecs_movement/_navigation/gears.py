"""Chooses a vehicle's gear. One that cannot get round forwards shunts, as in a three-point turn."""

import math
from typing import NamedTuple

from ecs_movement._checks import LARGEST
from ecs_movement._geometry.paths import one_piece, path_to_point, tangent_squared
from ecs_movement._geometry.plane import TAU, in_frame, length
from ecs_movement._kernels import trig
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.records import Ints, Rows
from ecs_movement._movers.abilities import can_pivot, can_stop, reverses_by_choice
from ecs_movement._movers.reversing import goes_backwards
from ecs_movement._movers.tables import Course, Flight
from ecs_movement._movers.turning import radius_in_use
from ecs_movement._movers.wanted_velocity import set_safe, unavoided_velocity
from ecs_movement._navigation.tuning import ALIGNED, IN_LINE
from ecs_movement._units.columns import (
    CONTACT_RANGE,
    FORWARD,
    ON_TARGET,
    ON_THE_SPOT,
    REVERSE,
    SAFE,
    Collider,
    Detour,
    Unit,
    Velocities,
    has_goal,
)
from ecs_movement._walls.queries import drive_along, is_map, solid_radius, view_to_plan
from ecs_movement._walls.view import MapView

_HEAD_ON = 0.25  # The sine of the angle past which it cannot scrape along a wall.
_SHORTEST_SHUNT = 0.25  # In radii. With less room to back into, it turns where it stands.
_STOPPED = 0.1  # Of the speed that it wants.
_TOUCHING = CONTACT_RANGE - 1.0  # In radii: with less run than this, a vehicle changes gear.
_LAST_STEP = 0.25  # Of a run that this tick would use up: it still brakes for this much, not none.

GEAR_RECORDS = Unit, Collider, Velocities, Detour, Course, Flight


class GearTables(NamedTuple):
    units: Rows[Unit]
    colliders: Rows[Collider]
    velocities: Rows[Velocities]
    detours: Rows[Detour]
    courses: Rows[Course]
    flights: Rows[Flight]


@kernel
def shunt_anchors(rows: Ints, map_view: MapView, tables: GearTables, dt: float) -> None:
    """Choose a gear among walls for the vehicles that obey the map but have no Body."""
    for row in rows:
        if tables.colliders[row].radius == 0.0 and not can_pivot(tables.units[row]):
            shunt_among_walls(view_to_plan(map_view, tables.colliders[row]), tables, row, dt)


@helper
def shunt_among_walls(view: MapView, tables: GearTables, row: int, dt: float) -> None:
    unit, own, detour = tables.units[row], tables.velocities[row], tables.detours[row]
    vx, vy = (own.safe_x, own.safe_y) if unit.follows >= SAFE else unavoided_velocity(unit, own)
    speed, to_aim = length(vx, vy), detour.to_aim
    is_held = tables.courses[row].shunting or abs(unit.speed) < _STOPPED * speed
    if is_held and is_map(view) and not has_goal(unit):  # Only a way to go, and a wall may bar it.
        to_aim = LARGEST
    if detour.parks:
        set_safe(unit, own, detour.vx, detour.vy, ON_THE_SPOT)
    elif goes_backwards(unit, own, tables.courses[row], vx, vy):
        pass
    elif to_aim > 0.0 and speed > 0.0 and can_stop(unit):
        scale = to_aim / speed
        ahead, left = in_frame(vx * scale, vy * scale, unit.heading_x, unit.heading_y)
        gear, run = choose_gear(view, tables, row, ahead, left, math.inf, math.inf)
        scale = speed_for_run(unit, gear, speed, run, dt) / speed
        set_safe(unit, own, vx * scale, vy * scale, gear)
        return
    tables.courses[row].shunting = False


@inlined
def speed_for_run(unit: Unit, gear: int, speed: float, run: float, dt: float) -> float:
    if gear == ON_THE_SPOT:
        return speed
    braking = math.sqrt(2.0 * unit.braking * max(run - abs(unit.speed) * dt, _LAST_STEP * run))
    is_shunting = gear == REVERSE and not reverses_by_choice(unit)
    return min(0.5 * speed if is_shunting else speed, run / dt, braking)


@helper
def choose_gear(
    view: MapView,
    tables: GearTables,
    row: int,
    ahead: float,
    left: float,
    forwards: float,
    backwards: float,
) -> tuple[int, float]:
    """The gear in which to make for a point at (ahead, left), and how far to go in it.

    `forwards` and `backwards` are how far other bodies let the vehicle go each way.
    """
    unit, course, collider = tables.units[row], tables.courses[row], tables.colliders[row]
    turn, solid = radius_in_use(unit, tables.flights[row]), solid_radius(collider)
    orbits = tangent_squared(ahead, abs(left), turn) < 0.0
    # A shunt ends better lined up than it would begin, or the two gears would alternate.
    if ahead >= (ALIGNED if course.shunting or orbits else IN_LINE) * length(ahead, left):
        course.shunting = False
        return FORWARD, math.inf
    radius, walled = max(solid, collider.radius), is_map(view) and solid > 0.0
    bend, swing = math.copysign(1.0 / turn, left), turn * trig.atan2(abs(left), ahead)
    arc = TAU * turn if orbits else swing
    if not orbits and length(ahead, left) < 1e6 * turn:
        arc = path_to_point(ahead, left, turn, 0.0, ON_TARGET).first
    forwards = forwards if forwards < min(arc, 2.0 * turn) else math.inf
    to_wall, sine = math.inf, 0.0
    if walled:
        to_wall, sine = drive_along(view, unit, 1.0, radius, one_piece(bend, arc), arc)
    if orbits:
        # At a corner of its path, it need only get round far enough to see the next.
        last = tables.detours[row].length <= tables.detours[row].to_aim
        course.shunting |= to_wall > 0.5 * math.pi * turn if last else to_wall == math.inf
    elif min(forwards, to_wall) == math.inf:
        course.shunting = False
    blocked = forwards < _SHORTEST_SHUNT * radius
    forwards = to_wall if sine >= _HEAD_ON else math.inf
    blocked |= forwards <= _TOUCHING * radius
    if not (course.shunting or blocked):
        return FORWARD, forwards
    if walled:
        to_wall = drive_along(view, unit, -1.0, radius, one_piece(bend, swing), swing)[0]
        backwards = min(backwards, to_wall)
    course.shunting = backwards > (_TOUCHING if course.shunting else _SHORTEST_SHUNT) * radius
    if course.shunting:
        return REVERSE, backwards
    return (ON_THE_SPOT, 0.0) if blocked or orbits else (FORWARD, forwards)
