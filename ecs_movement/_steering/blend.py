"""Mixes the behaviours with the velocity that the order wants."""

from typing import NamedTuple

from ecs_movement._geometry.plane import length
from ecs_movement._movers.patterns import flies_pattern
from ecs_movement._movers.tables import Flight
from ecs_movement._movers.throttle import cruise_speed
from ecs_movement._orders.chase import Chase
from ecs_movement._steering.flee import Fleeing, escape, locate_threat, skirt
from ecs_movement._steering.flock import Flocking
from ecs_movement._steering.wander import Wandering, roam, weave
from ecs_movement._store import trig
from ecs_movement._store.columns import (
    FOLLOW,
    GAME_MOVED,
    IDLE,
    ON_TARGET,
    STATION,
    TURNING,
    Identity,
    Intent,
    Unit,
)
from ecs_movement._store.compiled import helper, inlined, kernel
from ecs_movement._store.records import Ints, Rows

_REACTION_TIME = 0.4  # Seconds in which a unit gives in to its flock.
_ESCORT_LAG = 1.0  # Seconds over which a flocking escort closes its gap.
_MOST_URGE = 2.0  # Of top speed.
_MOST_DRIFT = 0.85  # Of the order's speed, so that a flock never stops a unit from arriving.


class Behaviours(NamedTuple):
    flees: Rows[Fleeing]
    wanders: Rows[Wandering]
    flocks: Rows[Flocking]
    chases: Rows[Chase]


@kernel
def blend(
    rows: Ints,
    dt: float,
    behaviours: Behaviours,
    units: Rows[Unit],
    intents: Rows[Intent],
    identities: Rows[Identity],
    flights: Rows[Flight],
) -> None:
    reaction = 1.0 - trig.exp(-dt / _REACTION_TIME)
    for row in rows:
        unit, intent = units[row], intents[row]
        if unit.mover <= GAME_MOVED or unit.hold:
            continue
        flee, wander, flock = behaviours.flees[row], behaviours.wanders[row], behaviours.flocks[row]
        speed = cruise_speed(unit)
        afraid = flee.weight > 0.0 and locate_threat(unit, flee, units, identities, dt)
        vx, vy = intent.vx, intent.vy
        escorting = unit.order == FOLLOW and behaviours.chases[row].stay
        if escorting and flock.weight > 0.0 and not flies_pattern(unit, flights[row]):
            vx, vy = _swarm(unit, vx, vy, wander, flock, reaction, dt)
        elif unit.order != IDLE or unit.steered:
            freedom = _freedom(unit, flights[row], speed)
            vx, vy = _deviate(vx, vy, wander, flock, freedom, reaction, dt)
        elif flock.weight > 0.0:
            lean = weave(wander, dt) if wander.weight > 0.0 else 0.0
            vx, vy = _cruise_with_flock(unit, flock, lean, speed)
        elif wander.weight > 0.0:
            x, y = roam(unit, wander, dt)
            vx, vy = x * speed * min(wander.weight, 1.0), y * speed * min(wander.weight, 1.0)
        elif afraid and unit.minimum == 0.0:
            vx, vy = escape(unit, flee, speed, dt)
            afraid = False
        if afraid:
            extra_x, extra_y = skirt(unit, flee, vx, vy, speed)
            vx, vy = vx + extra_x, vy + extra_y
        if unit.order == IDLE and not unit.steered and flock.weight > 0.0:
            vx, vy = unit.vx + (vx - unit.vx) * reaction, unit.vy + (vy - unit.vy) * reaction
        if vx != intent.vx or vy != intent.vy:
            intent.vx, intent.vy = _capped(vx, vy, speed)
            unit.steered = True


@inlined
def _capped(x: float, y: float, most: float) -> tuple[float, float]:
    size = length(x, y)
    return (x * most / size, y * most / size) if size > most else (x, y)


@helper
def _freedom(unit: Unit, flight: Flight, speed: float) -> float:
    """From 1 far from the goal to 0 near it, where the mover takes over and arrives exactly."""
    if unit.order < STATION or flies_pattern(unit, flight):
        return 1.0
    gap = length(unit.goal_x - unit.x, unit.goal_y - unit.y)
    # A wide radius is hit without aiming, so a flock need not funnel down to enter it.
    gap += -unit.goal_radius if unit.posed or unit.order == STATION else unit.goal_radius
    if unit.mover == TURNING:
        gap -= (4.0 if unit.posed else 2.0) * unit.turn
    return min(max(gap / max(speed, ON_TARGET) - 0.25, 0.0), 1.0)


@helper
def _deviate(
    vx: float,
    vy: float,
    wander: Wandering,
    flock: Flocking,
    freedom: float,
    reaction: float,
    dt: float,
) -> tuple[float, float]:
    """Bend an order's velocity."""
    speed, extra_x, extra_y = length(vx, vy), 0.0, 0.0
    if wander.weight > 0.0:
        lean = weave(wander, dt)
        extra_x, extra_y = -vy * lean, vx * lean
    if flock.weight > 0.0:
        _update_drift(flock, _MOST_DRIFT, reaction)
        extra_x, extra_y = extra_x + flock.drift_x * speed, extra_y + flock.drift_y * speed
    if freedom == 0.0 or (extra_x == 0.0 and extra_y == 0.0):
        return vx, vy
    return _capped(vx + freedom * extra_x, vy + freedom * extra_y, speed)


@helper
def _update_drift(flock: Flocking, most: float, reaction: float) -> None:
    urge_x, urge_y = _capped(flock.urge_x, flock.urge_y, most)
    flock.drift_x += (urge_x - flock.drift_x) * reaction
    flock.drift_y += (urge_y - flock.drift_y) * reaction


@helper
def _swarm(
    unit: Unit, vx: float, vy: float, wander: Wandering, flock: Flocking, reaction: float, dt: float
) -> tuple[float, float]:
    """An escort never arrives, so its flock may overrule it, or all would close on one point."""
    speed = cruise_speed(unit)
    gap = length(unit.goal_x - unit.x, unit.goal_y - unit.y) - unit.goal_radius
    vx, vy = _capped(vx, vy, max(gap, 0.0) / _ESCORT_LAG)
    lean = weave(wander, dt) if wander.weight > 0.0 else 0.0
    _update_drift(flock, _MOST_URGE, reaction)
    return vx - vy * lean + flock.drift_x * speed, vy + vx * lean + flock.drift_y * speed


@helper
def _cruise_with_flock(
    unit: Unit, flock: Flocking, lean: float, speed: float
) -> tuple[float, float]:
    """The velocity that a unit with no order tends to. It keeps going, so that it never spins."""
    x, y = unit.heading_x, unit.heading_y
    urge_x, urge_y = _capped(flock.urge_x, flock.urge_y, _MOST_URGE)
    ahead = min(max(0.9 + urge_x * x + urge_y * y, 0.4), 1.2)
    left = urge_y * x - urge_x * y + 0.5 * lean
    return (ahead * x - left * y) * speed, (ahead * y + left * x) * speed
