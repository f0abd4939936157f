"""The steering sum: each behaviour adds to it, and the total becomes the steered velocity.

    steered = base + freedom * bend + force

The base is the wanted velocity. A bend never adds speed to it, and `freedom` fades the bend out
near the goal, so that the unit arrives exactly. A force can add speed, and never fades.
"""

from collections.abc import Callable, Collection
from typing import Any, ClassVar

import numpy as np

from ecs_movement._geometry.plane import capped, length
from ecs_movement._kernels import trig
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.records import Int8, Ints, Record, Rows
from ecs_movement._movers.abilities import circle_when_steered, is_self_propelled
from ecs_movement._movers.limits import lack_for_moving
from ecs_movement._movers.motion import goal_distance
from ecs_movement._movers.patterns import flies_pattern
from ecs_movement._movers.tables import Flight
from ecs_movement._movers.throttle import cruise_speed
from ecs_movement._movers.wanted_velocity import write_wanted
from ecs_movement._orders.chase import Chase
from ecs_movement._store.component import Component
from ecs_movement._store.feature import Feature
from ecs_movement._store.store import Store
from ecs_movement._store.tables import RowSet
from ecs_movement._units.columns import (
    FOLLOW,
    IDLE,
    ON_TARGET,
    STEERED,
    Unit,
    Velocities,
    has_goal,
    keeps_station,
)
from ecs_movement._units.stages import Stage
from ecs_movement._units.tiers import Tiers

REACTION_TIME = 0.4  # Seconds over which a unit's velocity responds to its flock.
MOST_URGE = 2.0  # Of top speed: the hardest that a behaviour pulls.
_MOST_BEND = 0.85  # Of the order's speed, so that a drift never stops a unit from arriving.
_ESCORT_LAG = 1.0  # Seconds over which a drifting escort closes its gap.


class Sum(Record):
    base_x: float
    base_y: float
    bend_x: float
    bend_y: float
    force_x: float
    force_y: float
    has_course: bool  # It has an order, or a behaviour has given it a base.
    escorting: bool
    strolls: bool  # Its base leads to `spot_x`, `spot_y`.
    spot_x: float
    spot_y: float
    eased: bool  # Its velocity tends to the total over REACTION_TIME, and not at once.
    behaviours: Int8  # How many the unit has.


class Steering(Feature):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.sums = store.table(Sum)
        self.game_steered = np.empty(0, np.int64)  # The rows given to `steer` for this tick.
        self.members = RowSet()

    def count(self, row: int, change: int) -> None:
        """Note that a unit has gained a behaviour, or lost one."""
        counts = self.sums.fields.behaviours
        counts[row] += change
        (self.members.add if counts[row] else self.members.discard)(row)

    def _due(self) -> Ints:
        rows, more = self.members.rows, self.game_steered
        if len(more):
            rows = np.append(rows, more[self.sums.array["behaviours"][more] == 0])
        return self.store.feature(Tiers).due(rows)

    def want(self, dt: float) -> None:
        write_wanted(self.store, self._due(), dt)

    def begin(self, dt: float) -> None:
        if len(rows := self._due()):
            _begin(rows, *self.store.rows_of((Unit, Velocities, Flight, Chase, Sum)))

    def blend(self, dt: float) -> None:
        if len(rows := self._due()):
            _blend(rows, dt, *self.store.rows_of((Unit, Velocities, Flight, Sum)))


class Behaviour(Feature):
    """The units that have one behaviour. Its `add` is a step of the steering phase."""

    record: ClassVar[type[Record]]

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.members = RowSet()
        self._steering = store.feature(Steering)

    def join(self, row: int) -> None:
        self.members.add(row)
        self._steering.count(row, 1)

    def leave(self, row: int) -> None:
        self.store.table(self.record).array[row] = 0
        self.members.discard(row)
        self._steering.count(row, -1)

    def run(self, kernel: Callable[..., None], dt: float, *more: Any) -> None:
        """Call `kernel(rows, dt, units, sums, records, *more)`."""
        if len(rows := self.store.feature(Tiers).due(self.members.rows)):
            kernel(rows, dt, *self.store.rows_of((Unit, Sum, self.record)), *more)


class BehaviourComponent(Component):
    __slots__ = ()
    _stages = (Stage.SteeringSystem,)
    _behaviour: ClassVar[type[Behaviour]]

    @classmethod
    def _lacks(cls, kinds: Collection[type[Component]]) -> str | None:
        return lack_for_moving(kinds)

    def _attach(self, store: Store, row: int) -> None:
        store.feature(self._behaviour).join(row)
        self._write(store, row)

    def _detach(self, store: Store, row: int) -> None:
        store.feature(self._behaviour).leave(row)


@inlined
def can_be_steered(unit: Unit) -> bool:
    return is_self_propelled(unit) and not unit.hold


@inlined
def drift_limit(own: Sum) -> float:
    """The most that `add_drift` should be given."""
    return MOST_URGE if own.escorting else _MOST_BEND


@helper
def add_drift(unit: Unit, own: Sum, x: float, y: float) -> None:
    """Sway a unit from its course, by a share of its speed.

    An escort never arrives, so a drift may overrule its order, or all would close on one point.
    """
    if own.escorting:
        gap = max(goal_distance(unit) - unit.goal_radius, 0.0)
        own.base_x, own.base_y = capped(own.base_x, own.base_y, gap / _ESCORT_LAG)
        own.force_x += x * cruise_speed(unit)
        own.force_y += y * cruise_speed(unit)
    else:
        speed = length(own.base_x, own.base_y)
        own.bend_x, own.bend_y = own.bend_x + x * speed, own.bend_y + y * speed


@kernel
def _begin(
    rows: Ints,
    units: Rows[Unit],
    velocities: Rows[Velocities],
    flights: Rows[Flight],
    chases: Rows[Chase],
    sums: Rows[Sum],
) -> None:
    for row in rows:
        unit, own = units[row], sums[row]
        own.base_x, own.base_y = velocities[row].wanted_x, velocities[row].wanted_y
        own.bend_x = own.bend_y = own.force_x = own.force_y = 0.0
        own.has_course, own.eased = unit.order != IDLE or unit.follows != 0, False
        own.strolls = False
        escorts = unit.order == FOLLOW and chases[row].stay
        own.escorting = escorts and not flies_pattern(unit, flights[row])


@kernel
def _blend(
    rows: Ints,
    dt: float,
    units: Rows[Unit],
    velocities: Rows[Velocities],
    flights: Rows[Flight],
    sums: Rows[Sum],
) -> None:
    reaction = 1.0 - trig.exp(-dt / REACTION_TIME)
    for row in rows:
        unit, own, velocity = units[row], sums[row], velocities[row]
        if not can_be_steered(unit):
            continue
        vx, vy, freedom = own.base_x, own.base_y, _freedom(unit, flights[row])
        if freedom > 0.0 and (own.bend_x != 0.0 or own.bend_y != 0.0):
            vx, vy = capped(vx + freedom * own.bend_x, vy + freedom * own.bend_y, length(vx, vy))
        vx, vy = vx + own.force_x, vy + own.force_y
        if own.eased:
            vx, vy = unit.vx + (vx - unit.vx) * reaction, unit.vy + (vy - unit.vy) * reaction
        if vx != velocity.wanted_x or vy != velocity.wanted_y:
            velocity.steered_x, velocity.steered_y = capped(vx, vy, cruise_speed(unit))
            unit.follows |= STEERED


@helper
def _freedom(unit: Unit, flight: Flight) -> float:
    """From 1 far from the goal to 0 near it, where the mover takes over and arrives exactly."""
    if not has_goal(unit) or flies_pattern(unit, flight):
        return 1.0
    # A wide radius is hit without aiming, so a flock need not funnel down to enter it.
    exact = unit.has_goal_heading or keeps_station(unit)
    gap = goal_distance(unit) + (-unit.goal_radius if exact else unit.goal_radius)
    gap -= (4.0 if unit.has_goal_heading else 2.0) * circle_when_steered(unit)
    return min(max(gap / max(cruise_speed(unit), ON_TARGET) - 0.25, 0.0), 1.0)
