"""What a unit can do. Code outside the movers asks these, and never which mover a unit has."""

import math

import numpy as np

from ecs_movement._checks import LARGEST
from ecs_movement._geometry.plane import TAU
from ecs_movement._kernels.compiled import inlined, kernel
from ecs_movement._kernels.records import Floats, Ints, Rows
from ecs_movement._movers.tables import Flight
from ecs_movement._movers.throttle import cruise_speed
from ecs_movement._movers.turning import radius_in_use
from ecs_movement._store.store import Store
from ecs_movement._units.census import Census
from ecs_movement._units.columns import (
    CARRIED,
    GAME_MOVED,
    IDLE,
    LINEAR,
    SEEK,
    TURNING,
    UNPLACED,
    Unit,
    keeps_station,
)
from ecs_movement._units.stages import Stage

_TO_STAGE = int(Stage.LinearMoveSystem) - LINEAR


@inlined
def is_placed(unit: Unit) -> bool:
    """Whether it has a Position."""
    return unit.mover != UNPLACED


@inlined
def is_game_moved(unit: Unit) -> bool:
    return unit.mover == GAME_MOVED


@inlined
def is_carried(unit: Unit) -> bool:
    return unit.mover == CARRIED


@inlined
def is_self_propelled(unit: Unit) -> bool:
    return unit.mover > GAME_MOVED


@inlined
def is_moved_by(unit: Unit, stages: int) -> bool:
    """Whether the system that moves it is among `stages`, a set of bits."""
    return is_self_propelled(unit) and stages >> (int(unit.mover) + _TO_STAGE) & 1 == 1


@inlined
def can_stop(unit: Unit) -> bool:
    return unit.minimum == 0.0


@inlined
def has_momentum(unit: Unit) -> bool:
    """Whether its speed takes time to change."""
    return min(unit.acceleration, unit.braking) < math.inf


@inlined
def has_inertia(unit: Unit) -> bool:
    """Whether its way of travel takes time to change too, though it has no turn limit."""
    return unit.inertia and unit.mover == LINEAR


@inlined
def turns_at_once(unit: Unit) -> bool:
    return unit.mover < SEEK


@inlined
def is_nimble(unit: Unit) -> bool:
    """Whether it takes up any velocity at once, and so can land on a point."""
    return turns_at_once(unit) and can_stop(unit) and not has_momentum(unit)


@inlined
def can_pivot(unit: Unit) -> bool:
    """Whether it can turn without moving."""
    return unit.mover != TURNING


@inlined
def pivots_slowly(unit: Unit) -> bool:
    return can_pivot(unit) and not turns_at_once(unit)


@inlined
def reverses_by_choice(unit: Unit) -> bool:
    return unit.has_reverse and unit.mover >= SEEK


@inlined
def pivot_rate(unit: Unit) -> float:
    """Radians a second; inf for a unit with no such limit."""
    return unit.turn if unit.mover == SEEK else math.inf


@inlined
def tightest_circle(unit: Unit) -> float:
    """The radius that it needs even at a crawl; 0 if it can pivot."""
    return unit.turn if unit.mover == TURNING else 0.0


@inlined
def circle_when_steered(unit: Unit) -> float:
    """The radius of its turn towards a velocity. Only an aircraft does not slow down for that."""
    if can_stop(unit):
        return tightest_circle(unit)
    if has_inertia(unit):  # Turning gets most of its thrust.
        return 1.5 * unit.top_speed * unit.top_speed / min(unit.acceleration, unit.braking)
    return turn_width(unit)


@inlined
def turn_width(unit: Unit) -> float:
    """The radius of its circle at top speed; 0 if it turns at once, or never."""
    if unit.mover == SEEK and unit.turn > 0.0:
        return unit.top_speed / unit.turn
    return tightest_circle(unit)


@inlined
def turn_time(unit: Unit) -> float:
    """Seconds for a whole turn; 0 if it turns at once, or never."""
    if unit.mover == SEEK and unit.turn > 0.0:
        return TAU / unit.turn
    speed = cruise_speed(unit)
    return TAU * circle_when_steered(unit) / speed if speed > 0.0 else 0.0


def any_turn_slowly(census: Census) -> bool:
    return census.has_inertia or not census.movers.isdisjoint((SEEK, TURNING))


def radii_in_use(store: Store, rows: Ints) -> Floats:
    """The circle that each unit is turning on; 0 for one that can pivot."""
    radii = np.empty(len(rows))
    _read_radii(rows, store.table(Unit).rows, store.table(Flight).rows, radii)
    return radii


@kernel
def _read_radii(rows: Ints, units: Rows[Unit], flights: Rows[Flight], radii: Floats) -> None:
    for place, row in enumerate(rows):
        radii[place] = 0.0 if can_pivot(units[row]) else radius_in_use(units[row], flights[row])


def let_go(store: Store, row: int, fastest: float) -> None:
    """A unit that is no longer carried keeps what it can of its velocity."""
    units = store.table(Unit).fields
    vx, vy = units.vx[row], units.vy[row]
    speed = vx * units.heading_x[row] + vy * units.heading_y[row]
    if units.inertia[row] and not units.turn[row] and (speed := math.sqrt(vx * vx + vy * vy)):
        units.heading_x[row], units.heading_y[row] = vx / speed, vy / speed
    units.speed[row] = speed = min(max(min(speed, fastest), units.minimum[row]), LARGEST)
    units.vx[row], units.vy[row] = speed * units.heading_x[row], speed * units.heading_y[row]
    units.sidestepping[row] = False


@inlined
def is_on_duty(member: Unit) -> bool:
    """Whether a formation would steer this member."""
    free = member.order == IDLE or keeps_station(member)
    return is_self_propelled(member) and free and not member.hold
