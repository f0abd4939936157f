"""Drive: an order to move at a velocity."""

from ecs_movement._checks import finite
from ecs_movement._orders.order import NewOrders, Order
from ecs_movement._store.component import Setting
from ecs_movement._store.store import Store
from ecs_movement._units.columns import Command
from ecs_movement._units.stages import Stage


class Drive(Order):
    """Move at this velocity, within the unit's limits: for keys, a stick or a game's own AI."""

    __slots__ = ("_vx", "_vy")
    _fields = ("vx", "vy")
    _stages = (Stage.OrderSystem,)

    vx = Setting(finite)
    vy = Setting(finite)

    def __init__(self, vx: float, vy: float) -> None:
        super().__init__()
        self.vx, self.vy = vx, vy

    def _attach(self, store: Store, row: int) -> None:
        super()._attach(store, row)
        store.feature(NewOrders).add(row)

    def _write(self, store: Store, row: int) -> None:
        commands = store.table(Command).fields
        commands.vx[row], commands.vy[row] = self.vx, self.vy

    def _detach(self, store: Store, row: int) -> None:
        store.feature(NewOrders).waiting.discard(row)
        super()._detach(store, row)
