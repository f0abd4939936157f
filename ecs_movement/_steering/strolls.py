"""Wander with a home or pauses: a walk to a random spot that is in sight, a rest, and another."""

import math

from ecs_movement._geometry.plane import TAU, in_frame, length
from ecs_movement._kernels import trig
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.records import Ints, Rows
from ecs_movement._maps.world_map import view_of_tick
from ecs_movement._movers.abilities import (
    can_pivot,
    can_stop,
    circle_when_steered,
    pivot_rate,
    pivots_slowly,
    turn_time,
    turn_width,
)
from ecs_movement._movers.throttle import cruise_speed
from ecs_movement._steering.blend import Sum, can_be_steered
from ecs_movement._steering.wander import Stroll, Wanderers, Wandering, random_share
from ecs_movement._store.identity import NOBODY
from ecs_movement._store.references import Reference
from ecs_movement._units.columns import ON_TARGET, Collider, Unit
from ecs_movement._units.relations import HOME, placed_row
from ecs_movement._walls.queries import is_map, share_seen, solid_radius, view_to_plan
from ecs_movement._walls.view import MapView

_TRIES = 8  # Spots that are looked at for one stroll.
_TIGHTEST = 0.1  # Of its distance: the radius that a unit slows down to turn in.
_THIRD_OF_A_TURN = 0.5 * math.sqrt(3.0), 1.5  # Where that ends, in turn radii ahead and aside.
_PATIENCE = 2.0  # Times as long as a stroll should take. Then bodies are in the way, and it ends.


def stroll(wanderers: Wanderers, dt: float) -> None:
    if wanderers.has_strolls:
        store = wanderers.store
        wanderers.choose_streams()
        tables = *store.rows_of((Stroll, Collider)), store.references(HOME).table.rows
        wanderers.run(_stroll, dt, *tables, view_of_tick(store))


@kernel
def _stroll(
    rows: Ints,
    dt: float,
    units: Rows[Unit],
    sums: Rows[Sum],
    wanders: Rows[Wandering],
    strolls: Rows[Stroll],
    colliders: Rows[Collider],
    homes: Rows[Reference],
    map_view: MapView,
) -> None:
    for row in rows:
        unit, own, wandering, walk = units[row], sums[row], wanders[row], strolls[row]
        wandering.sees_its_way = False
        if not walk.is_on:
            continue
        home = placed_row(homes[row], units)
        if home != NOBODY:
            walk.home_x, walk.home_y, walk.knows_home = units[home].x, units[home].y, True
        pace = cruise_speed(unit) * min(wandering.weight, 1.0)
        if own.has_course or not can_be_steered(unit) or pace < ON_TARGET:
            walk.time_left, walk.is_resting = 0.0, False
            continue
        radius = solid_radius(colliders[row]) if is_map(map_view) else 0.0
        view = view_to_plan(map_view, colliders[row])
        _keep_time(view, unit, walk, wandering.stream, radius, pace, dt)
        x, y = walk.home_x + walk.to_x, walk.home_y + walk.to_y
        own.has_course, own.strolls, own.spot_x, own.spot_y = True, True, x, y
        if not walk.is_resting:
            gap = max(length(x - unit.x, y - unit.y), ON_TARGET)
            speed = cruise_speed(unit) if _is_astray(unit, walk) else pace
            gentle = math.sqrt(unit.braking * gap)  # Half its braking is left for turning.
            if pivots_slowly(unit) and not _is_astray(unit, walk):
                aside = max(1.0 - _cosine_to(unit, x, y, gap), ON_TARGET)
                speed = min(speed, pivot_rate(unit) * _swing(unit, walk) / aside)
            speed = max(min(speed, gap / dt, gentle), unit.minimum)
            own.base_x, own.base_y = (x - unit.x) * speed / gap, (y - unit.y) * speed / gap
            wandering.sees_its_way = _share_clear(view, unit, x, y, radius) == 1.0


@inlined
def _is_astray(unit: Unit, walk: Stroll) -> bool:
    apart = length(unit.x - walk.home_x, unit.y - walk.home_y)
    return walk.has_home and apart > walk.distance + ON_TARGET


@inlined
def _cosine_to(unit: Unit, x: float, y: float, gap: float) -> float:
    return ((x - unit.x) * unit.heading_x + (y - unit.y) * unit.heading_y) / gap


@inlined
def _swing(unit: Unit, walk: Stroll) -> float:
    """The radius of its turns. One that can pivot slows down, so that they suit its ground."""
    return max(min(turn_width(unit), _TIGHTEST * walk.distance), circle_when_steered(unit))


@inlined
def _near_enough(unit: Unit, walk: Stroll, x: float, y: float) -> float:
    """It would only circle a spot that is nearer than its turn, and not ahead."""
    gap = max(length(x - unit.x, y - unit.y), ON_TARGET)
    return 2.0 * _swing(unit, walk) * min(1.0 - _cosine_to(unit, x, y, gap), 1.0)


@helper
def _share_clear(view: MapView, unit: Unit, x: float, y: float, radius: float) -> float:
    return share_seen(view, unit.x, unit.y, x, y, radius) if radius > 0.0 else 1.0


@helper
def _keep_time(
    view: MapView, unit: Unit, walk: Stroll, stream: int, radius: float, pace: float, dt: float
) -> None:
    """Go from strolling to resting, and back."""
    x, y = walk.home_x + walk.to_x, walk.home_y + walk.to_y
    gap = max(length(x - unit.x, y - unit.y), ON_TARGET)
    near = _near_enough(unit, walk, x, y) + abs(unit.speed) * dt + ON_TARGET
    if walk.time_left > 0.0 and not walk.is_resting and (gap <= near or walk.time_left <= dt):
        walk.is_resting = True
        walk.time_left = walk.pause * (1.0 + 0.5 * _draw(walk, stream)) if can_stop(unit) else 0.0
    if walk.time_left <= 0.0 or (walk.is_resting and _is_astray(unit, walk)):
        if not (walk.has_home and walk.knows_home):
            walk.home_x, walk.home_y, walk.knows_home = unit.x, unit.y, True
        gap = _choose_spot(view, unit, walk, stream, radius)
        needed = gap / pace + pace / min(unit.acceleration, unit.braking) + turn_time(unit)
        walk.is_resting, walk.time_left = False, min(_PATIENCE * (needed + dt), 1e12)
    walk.time_left = max(walk.time_left - dt, 0.0)


@helper
def _choose_spot(view: MapView, unit: Unit, walk: Stroll, stream: int, radius: float) -> float:
    """Returns how far it is. A unit that walls hem in goes as far towards one as it can."""
    # It may swing this far wide as it turns from one stroll to the next.
    reach = max(walk.distance - 2.0 * _swing(unit, walk), 0.0)
    longest, left, is_car = -1.0, 0.0, can_stop(unit) and not can_pivot(unit)
    for _ in range(_TRIES):
        sine, cosine = trig.sin_cos(0.5 * TAU * _draw(walk, stream))
        out = reach * math.sqrt(0.5 + 0.5 * _draw(walk, stream))
        x, y = walk.home_x + out * cosine, walk.home_y + out * sine
        _, left = in_frame(x - unit.x, y - unit.y, unit.heading_x, unit.heading_y)
        share, way = _share_clear(view, unit, x, y, radius), length(x - unit.x, y - unit.y)
        if share < 1.0 and not _is_astray(unit, walk):
            share = max(share - radius / way, 0.0)
            x, y, way = unit.x + share * (x - unit.x), unit.y + share * (y - unit.y), share * way
        if is_car and way <= _near_enough(unit, walk, x, y) + ON_TARGET:
            continue
        if share == 1.0 or way > longest:
            longest, walk.to_x, walk.to_y = way, x - walk.home_x, y - walk.home_y
        if share == 1.0:
            break
    if longest < 0.0:  # It would count each as reached and never move, so it drives on round.
        ahead, left = _THIRD_OF_A_TURN[0], math.copysign(_THIRD_OF_A_TURN[1], left)
        dx, dy = in_frame(ahead, left, unit.heading_x, -unit.heading_y)
        walk.to_x = unit.x + dx * _swing(unit, walk) - walk.home_x
        walk.to_y = unit.y + dy * _swing(unit, walk) - walk.home_y
        return 2.0 * _swing(unit, walk)
    return longest


@inlined
def _draw(walk: Stroll, stream: int) -> float:
    """A number from -1 to 1."""
    walk.draws = (walk.draws + 1) & 0xFFFFFFFF
    return random_share(stream ^ 0x2545F491, walk.draws)
