"""Chooses a vehicle's gear. One that cannot get round forwards makes a three-point turn."""

import math

from ecs_movement._crowd.tables import CrowdState
from ecs_movement._geometry.paths import one_piece, path_to_point, tangent_squared
from ecs_movement._geometry.plane import TAU, in_frame, length
from ecs_movement._movers.abilities import can_pivot, can_stop
from ecs_movement._movers.tables import Flight
from ecs_movement._movers.throttle import cruise_speed
from ecs_movement._movers.turning import radius_in_use
from ecs_movement._movers.wanted_velocity import unavoided_velocity
from ecs_movement._navigation.queries import drive_along
from ecs_movement._navigation.tables import solid_radius
from ecs_movement._navigation.terrain import Terrain
from ecs_movement._navigation.tuning import ALIGNED
from ecs_movement._store import trig
from ecs_movement._store.columns import (
    FORWARD,
    ON_TARGET,
    ON_THE_SPOT,
    REVERSE,
    SAFE,
    Collider,
    Detour,
    Unit,
    Velocities,
)
from ecs_movement._store.compiled import inlined, kernel
from ecs_movement._store.records import Ints, Rows

_HEAD_ON = 0.25  # The sine of the angle past which a vehicle cannot scrape along a wall.
_TOUCHING = 0.02  # In radii: with less run than this, it changes gear.
_SHORTEST_SHUNT = 1.0  # In radii: with less room than this behind it, it turns on the spot.


@kernel
def shunt(
    terrain: Terrain,
    rows: Ints,
    dt: float,
    units: Rows[Unit],
    velocities: Rows[Velocities],
    detours: Rows[Detour],
    colliders: Rows[Collider],
    flights: Rows[Flight],
    states: Rows[CrowdState],
) -> None:
    for row in rows:
        unit, own, detour, state = units[row], velocities[row], detours[row], states[row]
        if (
            can_pivot(unit)
            or not (detour.to_aim > 0.0 or detour.parks)
            or (unit.follows >= SAFE and own.gear != FORWARD)
        ):
            state.reversing = False
            continue
        vx, vy = (own.safe_x, own.safe_y) if unit.follows >= SAFE else unavoided_velocity(unit, own)
        speed, gear = length(vx, vy), ON_THE_SPOT
        if detour.parks:
            vx, vy, speed = detour.vx, detour.vy, cruise_speed(unit)
        elif speed > 0.0 and can_stop(unit):
            ahead, left = in_frame(
                vx * detour.to_aim / speed,
                vy * detour.to_aim / speed,
                unit.heading_x,
                unit.heading_y,
            )
            radius, turn = solid_radius(colliders[row]), radius_in_use(unit, flights[row])
            gear, run = _choose_gear(terrain, unit, state, radius, turn, ahead, left)
            if gear != ON_THE_SPOT:
                braking = math.sqrt(
                    2.0 * unit.braking * max(run - abs(unit.speed) * dt, 0.25 * run)
                )
                limit = min(0.5 * speed if gear == REVERSE else speed, run / dt, braking)
                vx, vy = vx * limit / speed, vy * limit / speed
        else:
            continue
        own.safe_x, own.safe_y, own.gear = vx, vy, gear
        unit.follows |= SAFE


@inlined
def _choose_gear(
    terrain: Terrain,
    unit: Unit,
    state: CrowdState,
    radius: float,
    turn: float,
    ahead: float,
    left: float,
) -> tuple[int, float]:
    """For an aim at this offset: the gear, and how far the unit can drive in it."""
    if ahead >= ALIGNED * length(ahead, left):
        state.reversing = False
        return FORWARD, math.inf
    bend = math.copysign(1.0 / turn, left)
    orbits = tangent_squared(ahead, abs(left), turn) < 0.0
    arc = TAU * turn if orbits else path_to_point(ahead, left, turn, 0.0, ON_TARGET).first
    forwards, sine = drive_along(terrain, unit, 1.0, radius, one_piece(bend, arc), arc)
    if orbits:
        state.reversing |= forwards > 0.5 * math.pi * turn
    elif forwards == math.inf:
        state.reversing = False
    if sine < _HEAD_ON:
        forwards = math.inf
    blocked = forwards <= _TOUCHING * radius
    if not (state.reversing or blocked):
        return FORWARD, forwards
    arc = turn * trig.atan2(abs(left), ahead)
    backwards, sine = drive_along(terrain, unit, -1.0, radius, one_piece(bend, arc), arc)
    if not state.reversing and backwards < _SHORTEST_SHUNT * radius:
        return ON_THE_SPOT, 0.0
    state.reversing = backwards > _TOUCHING * radius
    if state.reversing:
        return REVERSE, backwards
    return (ON_THE_SPOT, 0.0) if blocked else (FORWARD, forwards)
