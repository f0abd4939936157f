"""Which way a formation faces, and how it wheels."""

import math

from ecs_movement._checks import SMALLEST
from ecs_movement._formations.tables import Anchor
from ecs_movement._formations.tuning import (
    ABOUT_TURN,
    AGILITY,
    FASTEST_SPIN,
    SPIN_UP_TIME,
    WHEEL_PACE,
)
from ecs_movement._geometry.plane import length, rotated, sine_and_versine
from ecs_movement._kernels import trig
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._kernels.records import Rows
from ecs_movement._movers.abilities import (
    can_pivot,
    is_on_duty,
    is_self_propelled,
    pivots_slowly,
    turns_at_once,
)
from ecs_movement._movers.tables import Course, Flight
from ecs_movement._movers.turning import radius_in_use
from ecs_movement._store.identity import NOBODY
from ecs_movement._units.columns import ON_TARGET, Unit, has_own_goal, keeps_station

_KEEPING_UP = 1.2  # Times the anchor's own rate of turn, so that the facing makes up what it lost.
_COMING_ABOUT = 0.2  # Of the outer file's rate of turn, while vehicles each turn where they are.


@helper
def wanted_facing(
    unit: Unit, anchor: Anchor, course: Course, parent_row: int, anchors: Rows[Anchor]
) -> tuple[float, float]:
    if anchor.parked and not unit.has_goal_heading:
        return anchor.facing_x, anchor.facing_y
    if anchor.coming_about or not is_self_propelled(unit):
        return anchor.aim_x, anchor.aim_y

    dx, dy = unit.goal_x - unit.x, unit.goal_y - unit.y
    distance = length(dx, dy)
    if parent_row != NOBODY and is_on_duty(unit):
        parent = anchors[parent_row]
        near = not keeps_station(unit) or distance <= parent.extent + 2.0 * anchor.extent
        if near and can_pivot(unit):
            return parent.facing_x, parent.facing_y
    elif has_own_goal(unit) and can_pivot(unit):
        # The last stretch is walked in the final facing: a short step back needs no turn at all.
        last_stretch = anchor.extent if turns_at_once(unit) else 0.0
        if unit.has_goal_heading and distance <= unit.goal_radius + last_stretch + ON_TARGET:
            return course.facing_x, course.facing_y
        if turns_at_once(unit) and unit.speed == 0.0 and distance > unit.goal_radius + ON_TARGET:
            return dx / distance, dy / distance
    return unit.heading_x, unit.heading_y


@helper
def wheel(
    unit: Unit, anchor: Anchor, flight: Flight, to_x: float, to_y: float, ease: float, dt: float
) -> None:
    """Turn the facing towards a unit vector, slowly enough for the outer file to keep up.

    `ease` is the share of the full pace that the stragglers allow.
    """
    x, y = anchor.facing_x, anchor.facing_y
    cross, dot = x * to_y - y * to_x, x * to_x + y * to_y
    turns_about = dot < ABOUT_TURN and not anchor.always_wheels and anchor.first != NOBODY
    if anchor.pause > 0.0 or turns_about:
        anchor.spin = 0.0
        return
    if dot > 0.0 and abs(cross) < 1e-9:
        anchor.facing_x, anchor.facing_y, anchor.spin = to_x, to_y, 0.0
        return
    side = -1.0 if cross < (-1e-12 if dot < 0.0 else 0.0) else 1.0  # Dead astern goes left.
    turn = trig.atan2(abs(cross), dot)
    spin = _top_spin(unit, anchor, flight, ease)
    agility = min(anchor.acceleration, anchor.braking)
    sluggish = pivots_slowly(unit) and agility < math.inf
    if turns_at_once(unit) or anchor.coming_about or unit.speed <= 0.0 or sluggish:
        # The anchor's own turn does not smooth the spin, so ease it in and out.
        change = spin / max(SPIN_UP_TIME, 2.0 / anchor.turn_rate)
        if anchor.slowest > 0.0:
            change = min(change, 0.5 * agility / max(anchor.extent, SMALLEST))
        spin = min(spin, math.sqrt(change * turn), max(side * anchor.spin, 0.0) + change * dt)
    if spin * dt >= turn:
        anchor.facing_x, anchor.facing_y, anchor.spin = to_x, to_y, side * min(turn / dt, spin)
    else:
        sine, versine = sine_and_versine(side * spin * dt)
        anchor.facing_x, anchor.facing_y = rotated(x, y, sine, versine)
        anchor.spin = side * spin


@inlined
def _top_spin(unit: Unit, anchor: Anchor, flight: Flight, ease: float) -> float:
    if anchor.slowest == 0.0:
        return FASTEST_SPIN
    limit = anchor.slowest / max(anchor.extent, SMALLEST)
    if not can_pivot(unit) and unit.speed > 0.0:
        if anchor.coming_about and anchor.turn_radius > 0.0:
            return min(
                _COMING_ABOUT * unit.speed / (anchor.turn_radius + anchor.extent), FASTEST_SPIN
            )
        return min(
            limit, _KEEPING_UP * unit.speed / radius_in_use(unit, flight), 2.0 * FASTEST_SPIN
        )
    return min(WHEEL_PACE * ease * limit, AGILITY * anchor.turn_rate, FASTEST_SPIN)
