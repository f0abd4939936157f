"""What all orders share."""

from collections.abc import Collection
from typing import Any

import numpy as np

from ecs_movement._kernels import trig
from ecs_movement._kernels.compiled import kernel
from ecs_movement._kernels.records import Ints, Rows
from ecs_movement._movers.curves import FEWEST_POINTS
from ecs_movement._movers.limits import lack_for_moving
from ecs_movement._movers.polylines import Polylines, Vertex
from ecs_movement._movers.tables import Course
from ecs_movement._movers.waypoints import aim_at_waypoint
from ecs_movement._store.component import Component
from ecs_movement._store.feature import Feature
from ecs_movement._store.store import Store
from ecs_movement._store.tables import RowSet
from ecs_movement._units.columns import DRIVE, IDLE, ROUTE, WAITING, Signal, Unit
from ecs_movement._units.world import current_world


class Order(Component):
    """A unit has at most one. The store removes all but the latest."""

    __slots__ = ()
    _is_order = True

    def __init__(self) -> None:
        super().__init__()
        current_world()  # Even a world that was just cleared now notes which order comes last.

    @classmethod
    def _lacks(cls, kinds: Collection[type[Component]]) -> str | None:
        return lack_for_moving(kinds)

    def _attach(self, store: Store, row: int) -> None:
        units = store.table(Unit).fields
        units.hold[row], units.follows[row] = False, 0
        self._write(store, row)

    def _detach(self, store: Store, row: int) -> None:
        units, signals = store.table(Unit).fields, store.table(Signal).fields
        units.order[row] = IDLE
        units.has_goal_heading[row], units.follows[row] = False, 0
        signals.reached[row], signals.passes[row] = False, 0


def order_at(store: Store, row: int) -> Order | None:
    for kind, component in store.held[row].items():
        if kind._is_order:
            order: Order = component
            return order
    return None


def write_facing(store: Store, row: int, heading: float | None) -> None:
    courses = store.table(Course).fields
    courses.has_facing[row] = heading is not None
    if heading is not None:
        courses.facing_x[row], courses.facing_y[row] = trig.cos(heading), trig.sin(heading)


class NewOrders(Feature):
    """Routes and Drives that are new or changed, until OrderSystem starts them."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.waiting = RowSet()

    def add(self, row: int) -> None:
        self.store.table(Unit).fields.order[row] = WAITING
        self.store.table(Course).fields.started[row] = False
        self.waiting.add(row)

    def start(self, dt: float) -> None:
        if self.waiting:
            self._start(self.waiting.rows)

    def restore(self, parsed: Any, rows: Ints) -> None:
        courses, rows = self.store.table(Course).array, np.intersect1d(rows, self.waiting.rows)
        routes = rows[courses["count"][rows] > 0]
        courses["index"][routes] = np.minimum(courses["count"] - 1, courses["index"])[routes]
        # On a curve the goal is some way ahead, and each tick sets it afresh.
        units, long = self.store.table(Unit).array, rows[courses["count"][rows] >= FEWEST_POINTS]
        goals = units["goal_x"][long], units["goal_y"][long]
        self._start(rows[courses["started"][rows]])
        units["goal_x"][long], units["goal_y"][long] = goals

    def _start(self, rows: Ints) -> None:
        start_orders(self.store, rows)
        for row in rows.tolist():
            self.waiting.discard(row)


def start_orders(store: Store, rows: Ints) -> None:
    vertices = store.feature(Polylines).vertices.rows
    _start(rows, store.table(Unit).rows, store.table(Course).rows, vertices)


@kernel
def _start(rows: Ints, units: Rows[Unit], courses: Rows[Course], waypoints: Rows[Vertex]) -> None:
    for row in rows:
        unit, course = units[row], courses[row]
        unit.order, course.started = ROUTE if course.count else DRIVE, True
        if course.count:
            aim_at_waypoint(unit, course, waypoints)
