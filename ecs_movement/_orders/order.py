"""What MoveTarget, Route and Drive share."""

from collections.abc import Collection

from ecs_movement._movers.limits import lack_for_moving
from ecs_movement._movers.tables import Course
from ecs_movement._store import trig
from ecs_movement._store.columns import IDLE
from ecs_movement._store.component import Component
from ecs_movement._store.store import Store


class Order(Component):
    """A unit has at most one. The store removes the others."""

    __slots__ = ()

    @classmethod
    def _lacks(cls, kinds: Collection[type[Component]]) -> str | None:
        return lack_for_moving(kinds)

    def _attach(self, store: Store, row: int) -> None:
        cells = store.cells
        cells.hold[row] = cells.steered[row] = False
        self._write(store, row)

    def _detach(self, store: Store, row: int) -> None:
        cells, signals = store.cells, store.signals.cells
        cells.order[row] = IDLE
        cells.posed[row] = cells.steered[row] = False
        signals.outcome[row] = signals.marks[row] = 0


def order_at(store: Store, row: int) -> Order | None:
    for kind, component in store.held[row].items():
        if kind._precedence:
            order: Order = component
            return order
    return None


def write_facing(store: Store, row: int, heading: float | None) -> None:
    courses = store.table(Course).cells
    courses.has_facing[row] = heading is not None
    if heading is not None:
        courses.facing_x[row], courses.facing_y[row] = trig.cos(heading), trig.sin(heading)
