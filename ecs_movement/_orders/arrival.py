"""ArrivalSystem: ends the orders that are done, then tells the game."""

from functools import partial
from typing import Any

import esper
import numpy as np

from ecs_movement._geometry.plane import length
from ecs_movement._movers.motion import is_at_goal
from ecs_movement._movers.patterns import flies_pattern
from ecs_movement._movers.tables import Course, Flight
from ecs_movement._orders.chase import Chases
from ecs_movement._orders.events import ARRIVED, FAILED, PASSED, WAYPOINT, Event, deliver, is_heard
from ecs_movement._orders.order import order_at
from ecs_movement._orders.route import Route
from ecs_movement._store.columns import (
    BLOCKED,
    GAME_MOVED,
    LINEAR,
    ON_TARGET,
    POINT,
    REACHED,
    ROUTE,
    TARGET_LOST,
    TURNING,
    UNPLACED,
    UNREACHABLE,
    Identity,
    Signal,
    Unit,
)
from ecs_movement._store.compiled import kernel
from ecs_movement._store.feature import Feature
from ecs_movement._store.records import Ints, Record, Rows, Table
from ecs_movement._store.stages import Stage
from ecs_movement._store.store import Store
from ecs_movement._store.system import System
from ecs_movement._store.world import Notice, World

_REASONS = {TARGET_LOST: "target_lost", UNREACHABLE: "unreachable", BLOCKED: "blocked"}
_ALL_MOVERS = 0b111 << Stage.LinearMoveSystem


class Report(Record):
    """One unit's Signal, taken from the table."""

    entity: int
    row: int
    marks: int
    outcome: int
    on_route: bool


class ArrivalSystem(System):
    """Removes each finished order, then sends the tick's events by ascending entity id.

    So a handler may give orders, spawn or delete. Alone, it completes an order whose unit is
    already there.
    """

    _stage = Stage.ArrivalSystem

    def _run(self, world: World, dt: float) -> None:
        store = world.store
        if store.ordered_movers:
            ran = world.stages_run & _ALL_MOVERS if dt > 0.0 else 0
            if ran != _ALL_MOVERS or GAME_MOVED in store.ordered_movers:
                _notice_unmoved(
                    store.row_count,
                    ran >> Stage.LinearMoveSystem << LINEAR,
                    store.units.rows,
                    store.signals.rows,
                    store.table(Course).rows,
                    store.table(Flight).rows,
                )
            chases = store.features.get(Chases)
            if chases is not None and chases.chasers:
                chases.judge()
        reports = store.feature(_Reports)
        count = reports.collect() if store.ordered_movers else 0
        if count or world.notices:
            _announce(world, reports.table.array[:count])


class _Reports(Feature):
    turn = 60

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.table = Table(Report, store.capacity)

    def collect(self) -> int:
        store = self.store
        if len(self.table.rows) < store.capacity:
            self.table = Table(Report, store.capacity)
        return _collect(
            store.signals.array[: store.row_count].view(np.int64),
            store.signals.rows,
            store.units.rows,
            store.identities.rows,
            self.table.rows,
        )


def _announce(world: World, reports: Any) -> None:
    store, outcomes = world.store, reports["outcome"]
    world.event_log.append(partial(_entities_with, reports.copy(), world.notices))
    news = [(name, Event(entity, **fields)) for entity, name, fields in world.notices]
    world.notices = []
    heard = {name for name in (ARRIVED, PASSED, WAYPOINT, FAILED) if is_heard(world, name)}
    if not heard & {PASSED, WAYPOINT}:
        reports = reports[np.flatnonzero(outcomes)]
    for entity, row, mark_count, outcome, _ in reports.tolist():
        order: Any = order_at(store, row)
        if order is None:
            continue
        if isinstance(order, Route):
            order._restarts = outcome == REACHED and not order._was_shared
            passed = order._passed(store, row, mark_count) if WAYPOINT in heard else ()
            news += [(WAYPOINT, Event(entity, order, index=index)) for index in passed]
        elif PASSED in heard:
            news += [(PASSED, Event(entity, order))] * mark_count
        if outcome:
            name = ARRIVED if outcome == REACHED else FAILED
            if name in heard:
                news.append((name, Event(entity, order, reason=_REASONS.get(outcome))))
            esper.remove_component(entity, type(order))
    store.sync()  # Now, so that a handler which gives the same instance again gives a new order.
    news.sort(key=lambda item: item[1].entity)
    deliver(world, news)


def _entities_with(reports: Any, notices: list[Notice], event: str) -> Ints:
    """One tick's entities for `events`. It is worked out only if the game asks."""
    marks, outcomes, on_route = reports["marks"], reports["outcome"], reports["on_route"]
    times = {
        ARRIVED: outcomes == REACHED,
        FAILED: outcomes > REACHED,
        WAYPOINT: marks * on_route,
        PASSED: marks * ~on_route,
    }
    noticed = np.array([entity for entity, name, _ in notices if name == event], np.int64)
    return np.sort(np.append(np.repeat(reports["entity"], times.get(event, 0)), noticed))


@kernel
def _collect(
    words: Ints,
    signals: Rows[Signal],
    units: Rows[Unit],
    identities: Rows[Identity],
    reports: Rows[Report],
) -> int:
    """`words` are the signals as plain integers, in which silence is quicker to skip."""
    found = 0
    for row in range(len(words)):
        if words[row] == 0:
            continue
        signal, report, unit = signals[row], reports[found], units[row]
        report.entity, report.row, report.marks = identities[row].entity, row, signal.marks
        report.outcome = 0 if signal.outcome == REACHED and unit.awaiting else signal.outcome
        report.on_route = unit.order == ROUTE
        signal.marks = signal.outcome = 0
        if report.marks or report.outcome:
            found += 1
    return found


@kernel
def _notice_unmoved(
    count: int,
    movers_run: int,
    units: Rows[Unit],
    signals: Rows[Signal],
    courses: Rows[Course],
    flights: Rows[Flight],
) -> None:
    """Complete the orders of units that are already there, though no mover has said so."""
    for row in range(count):
        unit, course = units[row], courses[row]
        if unit.order != POINT or unit.mover == UNPLACED or movers_run >> int(unit.mover) & 1:
            continue
        if not is_at_goal(unit) or flies_pattern(unit, flights[row]):
            continue
        if unit.posed:
            askew = length(unit.heading_x - course.facing_x, unit.heading_y - course.facing_y)
            away = length(unit.x - unit.goal_x, unit.y - unit.goal_y)
            if askew > ON_TARGET or (unit.mover == TURNING and away > ON_TARGET):
                continue
        signals[row].outcome = REACHED
