"""Throttle: an order that works a vehicle's own controls."""

from collections.abc import Collection

from ecs_movement._checks import number_in
from ecs_movement._kernels.compiled import kernel
from ecs_movement._kernels.records import Ints, Rows, new_rows
from ecs_movement._movers.abilities import is_self_propelled
from ecs_movement._movers.controls import obey_controls
from ecs_movement._movers.tables import Controls, Course
from ecs_movement._orders.order import NewOrders, Order
from ecs_movement._store.component import Component, Setting
from ecs_movement._store.feature import Feature
from ecs_movement._store.store import Store
from ecs_movement._units.columns import Command, Unit
from ecs_movement._units.pose import Heading
from ecs_movement._units.stages import Stage

_share = number_in(-1.0, 1.0, "from -1 to 1")


class Throttle(Order):
    """A player's controls for a car, a tank or a ship, each from -1 to 1.

    `turn` is a share of the TurnRate, or of the tightest curvature, and positive is left. `forward`
    is a share of the Speed: below 0 the unit brakes, and then reverses. With `Speed.inertia` it is
    a share of the acceleration, along the Heading, and at 0 the unit coasts. Neither behaviours nor
    avoidance steer such a unit.
    """

    __slots__ = ("_forward", "_turn")
    _fields = ("forward", "turn")
    _stages = (Stage.OrderSystem,)

    forward = Setting(_share)
    turn = Setting(_share)

    def __init__(self, forward: float = 0.0, turn: float = 0.0) -> None:
        super().__init__()
        self.forward, self.turn = forward, turn

    @classmethod
    def _lacks(cls, kinds: Collection[type[Component]]) -> str | None:
        lack = None if Heading in kinds else "Heading, so it has no way to point"
        return super()._lacks(kinds) or lack

    def _attach(self, store: Store, row: int) -> None:
        super()._attach(store, row)
        store.feature(NewOrders).add(row)
        store.feature(Throttles).hand_over(row, True)

    def _write(self, store: Store, row: int) -> None:
        controls = store.table(Controls).fields
        controls.forward[row], controls.turn[row] = self.forward, self.turn

    def _detach(self, store: Store, row: int) -> None:
        store.feature(NewOrders).waiting.discard(row)
        store.feature(Throttles).hand_over(row, False)
        super()._detach(store, row)


class Throttles(Feature):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._trial = new_rows(Unit, 1)

    def hand_over(self, row: int, is_throttled: bool) -> None:
        self.store.table(Command).fields.throttled[row] = is_throttled
        for component in self.store.held[row].values():
            component._note_throttle(self.store, row)

    def foresee(self, dt: float) -> None:
        """To the other phases a Throttle is a Drive, at the velocity that it is about to give."""
        if dt > 0.0 and len(rows := self.store.rows_with(Throttle)):
            _foresee(rows, dt, self._trial, *self.store.rows_of((Unit, Controls, Course, Command)))


@kernel
def _foresee(
    rows: Ints,
    dt: float,
    trial: Rows[Unit],
    units: Rows[Unit],
    controls: Rows[Controls],
    courses: Rows[Course],
    commands: Rows[Command],
) -> None:
    for row in rows:
        if is_self_propelled(units[row]):
            trial[0] = units[row]
            obey_controls(trial[0], controls[row], courses[row], dt)
            commands[row].vx, commands[row].vy = trial[0].vx, trial[0].vy
