"""ArrivalSystem: ends the orders that are done, then tells the game."""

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
from ecs_movement._store.world import World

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
            store.row_count,
            store.signals.rows,
            store.units.rows,
            store.identities.rows,
            self.table.rows,
        )


def _announce(world: World, reports: Any) -> None:
    store = world.store
    reports = reports[np.argsort(reports["entity"])]
    entities, marks, outcomes = reports["entity"], reports["marks"], reports["outcome"]
    on_route = reports["on_route"]
    _log(world, WAYPOINT, np.repeat(entities, marks * on_route))
    _log(world, PASSED, np.repeat(entities, marks * ~on_route))
    _log(world, ARRIVED, entities[outcomes == REACHED])
    _log(world, FAILED, entities[outcomes > REACHED])

    heard = {name for name in (ARRIVED, PASSED, WAYPOINT, FAILED) if is_heard(world, name)}
    news = _take_notices(world)
    if not heard & {PASSED, WAYPOINT}:
        reports = reports[outcomes != 0]
    for entity, row, mark_count, outcome, _ in reports.tolist():
        order: Any = order_at(store, row)
        if order is None:
            continue
        if isinstance(order, Route):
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


def _take_notices(world: World) -> list[tuple[str, Event]]:
    notices, world.notices = sorted(world.notices, key=lambda notice: notice[0]), []
    for entity, name, _ in notices:
        _log(world, name, np.array([entity], np.int64))
    return [(name, Event(entity, **fields)) for entity, name, fields in notices]


def _log(world: World, name: str, entities: Ints) -> None:
    if len(entities):
        world.event_log.setdefault(name, []).append(entities)


@kernel
def _collect(
    count: int,
    signals: Rows[Signal],
    units: Rows[Unit],
    identities: Rows[Identity],
    reports: Rows[Report],
) -> int:
    found = 0
    for row in range(count):
        signal = signals[row]
        if signal.marks == 0 and signal.outcome == 0:
            continue
        report, unit = reports[found], units[row]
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
