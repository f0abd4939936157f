"""Which way a formation faces, and how it wheels."""

import math

from ecs_movement._formations.survey import AGILITY, is_on_duty
from ecs_movement._formations.tables import NOBODY, Anchor
from ecs_movement._geometry.plane import length, rotated, sine_and_versine
from ecs_movement._movers.tables import Course, Flight
from ecs_movement._movers.turning import radius_in_use
from ecs_movement._store import trig
from ecs_movement._store.checks import SMALLEST
from ecs_movement._store.columns import (
    GAME_MOVED,
    LINEAR,
    ON_TARGET,
    SEEK,
    STATION,
    TURNING,
    Unit,
)
from ecs_movement._store.compiled import helper, inlined
from ecs_movement._store.records import Rows

ABOUT = -0.5 - 1e-9  # The cosine under which a turn is an about-turn: over 120 degrees.
_WHEEL_SHARE = 0.6  # Of the slowest member's speed, at the outermost slot.
_FASTEST_SPIN = 4.0  # Radians a second.
_EASING = 0.2  # Seconds to reach full spin.


@helper
def wanted_facing(
    unit: Unit, anchor: Anchor, course: Course, anchors: Rows[Anchor]
) -> tuple[float, float]:
    if anchor.reversing or unit.mover <= GAME_MOVED:
        return anchor.aim_x, anchor.aim_y

    dx, dy = unit.goal_x - unit.x, unit.goal_y - unit.y
    distance = length(dx, dy)
    if anchor.parent != NOBODY and is_on_duty(unit):
        parent = anchors[anchor.parent]
        near = unit.order != STATION or distance <= parent.reach + 2.0 * anchor.reach
        if near and unit.mover != TURNING:
            return parent.facing_x, parent.facing_y
    elif unit.order > STATION and unit.mover != TURNING:
        # The last stretch is walked in the final facing: a short step back needs no turn at all.
        last_stretch = anchor.reach if unit.mover == LINEAR else 0.0
        if unit.posed and distance <= unit.goal_radius + last_stretch + ON_TARGET:
            return course.facing_x, course.facing_y
        if unit.mover == LINEAR and unit.speed == 0.0 and distance > unit.goal_radius + ON_TARGET:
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
    turns_about = dot < ABOUT and not anchor.always_wheels and anchor.first != NOBODY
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
    sluggish = unit.mover == SEEK and agility < math.inf
    if unit.mover < SEEK or anchor.reversing or unit.speed == 0.0 or sluggish:  # Ease in and out.
        change = spin / max(_EASING, 2.0 / anchor.turn_rate)
        if anchor.slowest > 0.0:
            change = min(change, 0.5 * agility / max(anchor.reach, SMALLEST))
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
        return _FASTEST_SPIN
    limit = anchor.slowest / max(anchor.reach, SMALLEST)
    if unit.mover == TURNING and unit.speed > 0.0:
        if anchor.reversing and anchor.turn_radius > 0.0:
            return min(0.2 * unit.speed / (anchor.turn_radius + anchor.reach), _FASTEST_SPIN)
        return min(limit, 1.2 * unit.speed / radius_in_use(unit, flight), 2.0 * _FASTEST_SPIN)
    if unit.mover == SEEK and unit.speed > 0.0:  # The inner file must not have to back up.
        limit = min(limit, max(1.4 * unit.speed / anchor.slowest, 0.1) * limit)
    return min(_WHEEL_SHARE * ease * limit, AGILITY * anchor.turn_rate, _FASTEST_SPIN)
