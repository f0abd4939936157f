"""The one place where orders end: it reads each unit's Signal, and sends the game its events."""

from functools import partial
from typing import Any

import esper
import numpy as np

from ecs_movement._kernels.compiled import inlined, kernel
from ecs_movement._kernels.records import Ints, Record, Rows
from ecs_movement._movers.abilities import can_pivot, is_carried, is_moved_by, is_placed
from ecs_movement._movers.motion import faces_goal_heading, goal_distance, is_at_goal
from ecs_movement._movers.patterns import flies_pattern
from ecs_movement._movers.tables import Course, Flight
from ecs_movement._orders.events import (
    ARRIVED,
    EVENTS,
    FAILED,
    PASSED,
    WAYPOINT,
    Event,
    is_heard,
    listing,
)
from ecs_movement._orders.order import order_at
from ecs_movement._orders.route import Route
from ecs_movement._store.feature import Feature
from ecs_movement._store.identity import Identity
from ecs_movement._store.store import Store
from ecs_movement._store.tables import Table
from ecs_movement._units.census import Census
from ecs_movement._units.columns import (
    BLOCKED,
    FOLLOW,
    ON_TARGET,
    POINT,
    REACHED,
    ROUTE,
    STOPPED_SHORT,
    TARGET_LOST,
    UNREACHABLE,
    Signal,
    Unit,
    next_report,
)
from ecs_movement._units.stages import Stage
from ecs_movement._units.world import World, current_world

REASONS = {TARGET_LOST: "target_lost", UNREACHABLE: "unreachable", BLOCKED: "blocked"}
_ALL_MOVERS = 0b111 << Stage.LinearMoveSystem


class Report(Record):
    """One unit's Signal, taken from the table."""

    entity: int
    row: int
    passes: int
    outcome: int
    on_route: bool


class Arrivals(Feature):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._world, self._census = current_world(), store.feature(Census)
        self._reports = Table(Report, store.capacity)

    def notice_unmoved(self, dt: float) -> None:
        """Report units that are on their goal already, though no mover has run to say so."""
        store = self.store
        if self._census.ordered_movers:
            ran = self._world.stages_run & _ALL_MOVERS if dt > 0.0 else 0
            if ran != _ALL_MOVERS or self._census.orders_game_moved:
                tables = store.rows_of((Unit, Signal, Course, Flight))
                _notice_unmoved(store.row_count, ran, *tables)

    def end_orders(self, dt: float) -> None:
        store, count = self.store, 0
        if self._census.ordered_movers:
            if len(self._reports.rows) < store.capacity:
                self._reports = Table(Report, store.capacity)
            signals = store.table(Signal)
            words = signals.array[: store.row_count].view(np.int64)
            tables = signals.rows, store.table(Unit).rows, store.identities.rows
            count = _collect(words, *tables, self._reports.rows)
        if count or self._world.notices or self._world.unlisted:
            _announce(self._world, self._reports.array[:count])


@inlined
def outcome_of(unit: Unit, signal: Signal) -> int:
    """How the order ends; 0 if it goes on."""
    if signal.prey == TARGET_LOST:
        return TARGET_LOST
    if unit.order == FOLLOW:
        done = signal.prey == REACHED
    else:
        done = signal.verdict == REACHED or (signal.reached and signal.verdict != STOPPED_SHORT)
    if done:
        return 0 if unit.awaits_members else signal.stranded or REACHED
    return signal.verdict if UNREACHABLE <= signal.verdict <= BLOCKED else 0


def _announce(world: World, reports: Any) -> None:
    store, outcomes = world.store, reports["outcome"]
    others = world.unlisted + [(entity, name) for entity, name, _ in world.notices]
    world.event_log.append(partial(_entities_with, reports.copy(), others))
    heard = {name for name in EVENTS if is_heard(world, name)}
    news = [(name, Event(each, **fields)) for each, name, fields in world.notices if name in heard]
    world.notices, world.unlisted = [], []
    if not heard & {PASSED, WAYPOINT}:
        reports = reports[np.flatnonzero(outcomes)]
    for entity, row, pass_count, outcome, on_route in reports.tolist():
        order: Any = order_at(store, row)
        if order is None:
            continue
        if isinstance(order, Route):
            order._restarts = outcome == REACHED and not order._was_shared
            passed = order._passed(store, row, pass_count) if WAYPOINT in heard else ()
            news += [(WAYPOINT, Event(entity, order, index=index)) for index in passed]
        elif PASSED in heard:
            news += [(PASSED, Event(entity, order))] * pass_count
        if outcome:
            name = ARRIVED if outcome == REACHED else FAILED
            if name in heard:
                failed_on_route = on_route and outcome > REACHED
                index = store.table(Course).fields.index[row] if failed_on_route else None
                news.append((name, Event(entity, order, index, REASONS.get(outcome))))
            esper.remove_component(entity, type(order))
    news.sort(key=lambda item: item[1].entity)
    world.news.extend([(name, event, []) for name, event in news])
    store.sync()  # Now, so that a handler which gives the same instance again gives a new order.


def _entities_with(reports: Any, others: list[tuple[int, str]], event: str) -> Ints:
    """One tick's entities for `events`. It is worked out only if the game asks."""
    passes, outcomes, on_route = reports["passes"], reports["outcome"], reports["on_route"]
    times = {
        ARRIVED: outcomes == REACHED,
        FAILED: outcomes > REACHED,
        WAYPOINT: passes * on_route,
        PASSED: passes * ~on_route,
    }
    noticed = listing(others)(event)
    return np.sort(np.append(np.repeat(reports["entity"], times.get(event, 0)), noticed))


@kernel
def _collect(
    words: Ints,
    signals: Rows[Signal],
    units: Rows[Unit],
    identities: Rows[Identity],
    reports: Rows[Report],
) -> int:
    """Move each Signal that has news into a Report. `words` views the signals as integers."""
    found, row = 0, next_report(words, 0, len(words))
    while row < len(words):
        signal, report, unit = signals[row], reports[found], units[row]
        report.entity, report.row, report.passes = identities[row].entity, row, signal.passes
        report.outcome = outcome_of(unit, signal)
        report.on_route = unit.order == ROUTE
        signal.passes = signal.prey = signal.verdict = signal.stranded = 0
        signal.reached = False
        if report.passes or report.outcome:
            found += 1
        row = next_report(words, row + 1, len(words))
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
    for row in range(count):
        unit, course = units[row], courses[row]
        if (
            unit.order != POINT
            or not is_placed(unit)
            or is_carried(unit)
            or is_moved_by(unit, movers_run)
        ):
            continue
        if not is_at_goal(unit) or flies_pattern(unit, flights[row]):
            continue
        exact = can_pivot(unit) or not unit.has_goal_heading or goal_distance(unit) <= ON_TARGET
        signals[row].reached |= exact and faces_goal_heading(unit, course)
