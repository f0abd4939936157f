"""`steer`: a game's own behaviour, given as velocities."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ecs_movement._checks import non_negative, points_for
from ecs_movement._geometry.plane import capped
from ecs_movement._kernels.compiled import kernel
from ecs_movement._kernels.records import Ints, Points, Record, Rows, saved
from ecs_movement._movers.throttle import cruise_speed
from ecs_movement._steering.blend import Steering, Sum, add_drift, can_be_steered, drift_limit
from ecs_movement._store.feature import Arrays, Feature
from ecs_movement._store.selection import Entities, rows_named
from ecs_movement._store.store import Store
from ecs_movement._units.columns import IDLE, Unit
from ecs_movement._units.pose import Position
from ecs_movement._units.tiers import Tiers
from ecs_movement._units.world import synced_store


class Steer(Record, saved_as="steer"):
    next_x: float = saved()  # The sum of the calls since the last tick began.
    next_y: float = saved()
    vx: float  # That sum, once the tick has taken it.
    vy: float


def steer(entities: Entities, velocities: ArrayLike, *, weight: float = 1.0) -> None:
    """Add a velocity, or one each, to the units' steering for the coming tick.

    A unit with no order moves at the sum of the calls, within its limits. One with an order is
    swayed as by a Flock, and still arrives. Raises ValueError, and steers nobody, for a dead
    entity, one with no Position, or a bad velocity.
    """
    store = synced_store()
    rows = rows_named("steer", store, entities, Position)
    amounts = points_for("steer velocities", velocities, len(rows))
    amounts *= non_negative("steer weight", weight)
    if len(rows):
        store.feature(GameSteering).waiting = True
        _add_up(rows, amounts, store.table(Steer).rows)


class GameSteering(Feature, saved_as="steer"):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.waiting = False
        self._steering = store.feature(Steering)

    def take(self, dt: float) -> None:
        """Any tick uses the calls up, even one of no time, or they would pile up in a pause."""
        store, count = self.store, 0
        if self.waiting:
            count = _take(store.row_count, store.table(Steer).rows, store.scratch_rows)
        self._steering.game_steered, self.waiting = store.scratch_rows[:count].copy(), False

    def export(self, rows: Ints) -> tuple[Arrays, Arrays]:
        steers = self.store.table(Steer).array[rows]
        waits = steers["next_x"].any() or steers["next_y"].any()
        return {"waiting": np.ones(1, np.bool_)} if waits else {}, {}

    def restore(self, parsed: Any, rows: Ints) -> None:
        self.waiting = True

    def add(self, dt: float) -> None:
        if len(rows := self.store.feature(Tiers).due(self._steering.game_steered)):
            _steer(rows, *self.store.rows_of((Unit, Sum, Steer)))


@kernel
def _take(count: int, steers: Rows[Steer], found: Ints) -> int:
    total = 0
    for row in range(count):
        own = steers[row]
        own.vx, own.vy, own.next_x, own.next_y = own.next_x, own.next_y, 0.0, 0.0
        found[total] = row
        total += own.vx != 0.0 or own.vy != 0.0
    return total


@kernel
def _add_up(rows: Ints, amounts: Points, steers: Rows[Steer]) -> None:
    for place, row in enumerate(rows):
        own = steers[row]
        x, y = own.next_x + amounts[place, 0], own.next_y + amounts[place, 1]
        own.next_x, own.next_y = capped(x, y, 1e29)


@kernel
def _steer(rows: Ints, units: Rows[Unit], sums: Rows[Sum], steers: Rows[Steer]) -> None:
    for row in rows:
        unit, own, vx, vy = units[row], sums[row], steers[row].vx, steers[row].vy
        speed = cruise_speed(unit)
        if not can_be_steered(unit) or speed == 0.0:
            continue
        if unit.order != IDLE:
            x, y = capped(vx / speed, vy / speed, drift_limit(own))
            add_drift(unit, own, x, y)
        elif own.has_course:
            own.force_x, own.force_y = own.force_x + vx, own.force_y + vy
        else:
            own.base_x, own.base_y, own.has_course = vx, vy, True
