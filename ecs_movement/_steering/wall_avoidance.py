"""Wall avoidance for units that have behaviours but no order, by casting feelers all round.

A direction scores by how far it is clear, and by how well it agrees with what the behaviours want.
So a unit leaves a wall well before it gets there, and breaks out of a corner along its side.
"""

import math

from ecs_movement._geometry.plane import (
    TAU,
    in_frame,
    length,
    rotated,
    sine_and_versine,
    turned_towards,
)
from ecs_movement._kernels.arithmetic import squared
from ecs_movement._kernels.compiled import helper, kernel
from ecs_movement._kernels.records import Ints, Rows
from ecs_movement._maps.world_map import has_map, view_of_tick
from ecs_movement._movers.abilities import turn_width, turns_at_once
from ecs_movement._movers.seek import turn_limit
from ecs_movement._movers.throttle import cruise_speed
from ecs_movement._steering.blend import Steering, Sum
from ecs_movement._steering.flee import Fleeing
from ecs_movement._steering.wander import Wandering
from ecs_movement._units.columns import (
    IDLE,
    ON_TARGET,
    STEERED,
    Collider,
    Holdup,
    NearWalls,
    Unit,
    Velocities,
)
from ecs_movement._units.tiers import Tiers
from ecs_movement._walls.queries import cast, room_at, solid_radius, view_to_plan
from ecs_movement._walls.view import MapView

_FEELERS = 16
_FORESIGHT = 0.9  # Seconds of travel that the feelers reach,
_FLIGHT_FORESIGHT = 2.0  # and for a unit that flees.
_OPEN_GROUND = 1.3  # What a clear way is worth, beside 1 for agreeing wholly with the behaviours,
_SAME_WAY = 0.4  # and this for agreeing with the heading.
_SWERVE = 6.0  # Radians a second, for a unit that could turn at once.


def turn_from_walls(steering: Steering, dt: float) -> None:
    store = steering.store
    if has_map(store) and len(rows := store.feature(Tiers).due(steering.members.rows)):
        tables = store.rows_of(
            (Unit, Velocities, Collider, NearWalls, Holdup, Wandering, Fleeing, Sum)
        )
        _turn(view_of_tick(store), rows, dt, *tables)


@kernel
def _turn(
    map_view: MapView,
    rows: Ints,
    dt: float,
    units: Rows[Unit],
    velocities: Rows[Velocities],
    colliders: Rows[Collider],
    walls: Rows[NearWalls],
    holdups: Rows[Holdup],
    wanders: Rows[Wandering],
    flees: Rows[Fleeing],
    sums: Rows[Sum],
) -> None:
    sine, versine = turn_limit(_SWERVE, dt)
    for row in rows:
        unit, own, radius = units[row], velocities[row], solid_radius(colliders[row])
        speed = length(own.steered_x, own.steered_y)
        if unit.order != IDLE or unit.follows != STEERED or radius == 0.0 or speed <= ON_TARGET:
            continue
        if wanders[row].sees_its_way and not holdups[row].threat:
            continue
        view, near = view_to_plan(map_view, colliders[row]), walls[row]
        reach = cruise_speed(unit) * (_FLIGHT_FORESIGHT if holdups[row].threat else _FORESIGHT)
        reach += 2.0 * (radius + turn_width(unit)) + 0.5 * squared(unit.speed) / unit.braking
        if room_at(view, unit.x, unit.y) > reach + 2.0 * radius:
            continue
        wish_x, wish_y, margin = own.steered_x / speed, own.steered_y / speed, radius
        if near.first_x != 0.0 or near.first_y != 0.0:
            margin = min(near.first_gap, radius)
        lean = 0.5 * (1.0 - margin / radius)  # Off a wall that it is brushing.
        x, y = wish_x + lean * near.first_x, wish_y + lean * near.first_y
        x, y, width = x / length(x, y), y / length(x, y), radius + 0.9 * margin
        x, y = _best_way(view, unit, flees[row], holdups[row].threat, x, y, reach, width)
        turned = abs(x - wish_x) + abs(y - wish_y) > 1e-9
        if turns_at_once(unit) and unit.speed > 0.5 * speed and (turned or holdups[row].threat):
            x, y, _ = turned_towards(unit.heading_x, unit.heading_y, x, y, 1.0, sine, versine)
        if turned and sums[row].eased and not turns_at_once(unit):
            # It slows down to turn. Easing from that speed in each tick would bring it to a stop.
            total = sums[row]
            speed = length(total.base_x + total.force_x, total.base_y + total.force_y)
            speed = min(speed, cruise_speed(unit))
        own.steered_x, own.steered_y = speed * x, speed * y
        wanders[row].started &= not turned  # It wanders on from its new heading.


@helper
def _best_way(
    view: MapView,
    unit: Unit,
    fleeing: Fleeing,
    flees: bool,
    x: float,
    y: float,
    reach: float,
    radius: float,
) -> tuple[float, float]:
    best, best_x, best_y, way_x, way_y = -math.inf, x, y, x, y
    sine, versine = sine_and_versine(TAU / _FEELERS)
    for feeler in range(_FEELERS):
        run = min(reach, _run_to_safety(unit, fleeing, way_x, way_y) + radius) if flees else reach
        clear = cast(view, unit.x, unit.y, run * way_x, run * way_y, radius)[0]
        if feeler == 0 and clear == 1.0:
            break
        agrees = (
            way_x * x + way_y * y + _SAME_WAY * (way_x * unit.heading_x + way_y * unit.heading_y)
        )
        score = clear * clear * (_OPEN_GROUND + _SAME_WAY + agrees)
        if score > best:
            best, best_x, best_y = score, way_x, way_y
        way_x, way_y = rotated(way_x, way_y, sine, versine)
    return best_x, best_y


@helper
def _run_to_safety(unit: Unit, fleeing: Fleeing, way_x: float, way_y: float) -> float:
    """How far a fleer must go along a direction to be safe. Walls beyond that do not matter.

    A threat that moves may follow, which makes the run longer.
    """
    ahead, left = in_frame(fleeing.x - unit.x, fleeing.y - unit.y, way_x, way_y)
    out = ahead + math.sqrt(max(squared(fleeing.distance) - left * left, 0.0))
    return max(out, 0.0) + 2.0 * _FLIGHT_FORESIGHT * fleeing.threat_speed
