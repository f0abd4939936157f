"""Flee: keeping a distance from a threat."""

import math

from ecs_movement._geometry.plane import length
from ecs_movement._store.columns import ON_TARGET, STATION, UNPLACED, Identity, Unit
from ecs_movement._store.compiled import helper
from ecs_movement._store.records import Record, Rows

_TAPER = 0.5  # The share of the distance over which the urge grows to its full weight.


class Fleeing(Record):
    threat: int  # An entity, or 0 for a fixed point.
    threat_row: int  # Good only while that row's entity is still the threat.
    x: float  # For an entity, set each tick.
    y: float
    distance: float
    weight: float
    lead: bool
    present: bool


@helper
def locate_threat(
    unit: Unit, fleeing: Fleeing, units: Rows[Unit], identities: Rows[Identity], dt: float
) -> bool:
    """Put the place to flee from in `fleeing`. Returns whether the unit is too near to it."""
    if fleeing.threat:
        threat = units[fleeing.threat_row]
        if identities[fleeing.threat_row].entity != fleeing.threat or threat.mover == UNPLACED:
            return False
        # Never so far ahead that the threat seems to have passed the unit already.
        closing = max(unit.top_speed + length(threat.vx, threat.vy), ON_TARGET)
        meeting = length(threat.x - unit.x, threat.y - unit.y) / closing
        ahead = meeting if fleeing.lead else min(dt, meeting)
        fleeing.x, fleeing.y = threat.x + threat.vx * ahead, threat.y + threat.vy * ahead
    return length(unit.x - fleeing.x, unit.y - fleeing.y) < fleeing.distance - ON_TARGET


@helper
def _away(unit: Unit, fleeing: Fleeing) -> tuple[float, float, float]:
    """The direction from the threat, and how far inside the distance the unit is."""
    dx, dy = unit.x - fleeing.x, unit.y - fleeing.y
    apart = length(dx, dy)
    if apart <= ON_TARGET:
        return unit.heading_x, unit.heading_y, fleeing.distance
    return dx / apart, dy / apart, fleeing.distance - apart


@helper
def escape(unit: Unit, fleeing: Fleeing, speed: float, dt: float) -> tuple[float, float]:
    """The velocity of a unit with nothing else to do: out to the distance, and no further."""
    x, y, depth = _away(unit, fleeing)
    speed = min(speed * min(fleeing.weight, 1.0), depth / dt, math.sqrt(2.0 * unit.braking * depth))
    return x * speed, y * speed


@helper
def skirt(unit: Unit, fleeing: Fleeing, vx: float, vy: float, speed: float) -> tuple[float, float]:
    """What to add to a velocity, to take it round the threat."""
    x, y, depth = _away(unit, fleeing)
    urge = 2.0 * fleeing.weight * min(depth / (_TAPER * fleeing.distance), 1.0)
    # Sideways too, or it would stall against a threat dead ahead. There is no way round to a goal
    # that is itself too near.
    sideways = max(-(vx * x + vy * y), 0.0)
    goal_apart = length(unit.goal_x - fleeing.x, unit.goal_y - fleeing.y)
    if unit.order >= STATION and goal_apart < fleeing.distance:
        sideways = 0.0
    if x * vy - y * vx <= 1e-9 * speed:
        sideways = -sideways
    return urge * (x * speed - y * sideways), urge * (y * speed + x * sideways)
