"""Drive: an order to move at a velocity."""

from ecs_movement._geometry.plane import length
from ecs_movement._movers.throttle import cruise_speed
from ecs_movement._orders.order import Order
from ecs_movement._store.checks import finite
from ecs_movement._store.columns import DRIVE, GAME_MOVED, Intent, Unit
from ecs_movement._store.compiled import kernel
from ecs_movement._store.component import Setting
from ecs_movement._store.feature import Feature
from ecs_movement._store.records import Ints, Record, Rows, RowSet
from ecs_movement._store.stages import Stage
from ecs_movement._store.store import Store


class Stick(Record):
    vx: float
    vy: float


class Drive(Order):
    """Move at this velocity, within the unit's limits: for keys, a stick or a game's own AI."""

    __slots__ = ("_vx", "_vy")
    _fields = ("vx", "vy")
    _stages = (Stage.OrderSystem,)
    _precedence = 3

    vx = Setting(finite)
    vy = Setting(finite)

    def __init__(self, vx: float, vy: float) -> None:
        super().__init__()
        self.vx, self.vy = vx, vy

    def _write(self, store: Store, row: int) -> None:
        sticks = store.table(Stick).cells
        sticks.vx[row], sticks.vy[row] = self.vx, self.vy
        store.cells.order[row] = DRIVE
        store.feature(Drivers).members.add(row)

    def _detach(self, store: Store, row: int) -> None:
        store.feature(Drivers).members.discard(row)
        super()._detach(store, row)


class Drivers(Feature):
    turn = 50

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.members = RowSet()

    def steer(self) -> None:
        store = self.store
        _steer(self.members.rows, store.units.rows, store.intents.rows, store.table(Stick).rows)


@kernel
def _steer(rows: Ints, units: Rows[Unit], intents: Rows[Intent], sticks: Rows[Stick]) -> None:
    for row in rows:
        unit, stick = units[row], sticks[row]
        if unit.mover > GAME_MOVED:
            wanted = length(stick.vx, stick.vy)
            scale = min(cruise_speed(unit) / wanted, 1.0) if wanted > 0.0 else 0.0
            # A unit with no speed to spend can still turn to face the way.
            scale = scale if scale > 0.0 else 1.0
            intents[row].vx, intents[row].vy = stick.vx * scale, stick.vy * scale
            unit.steered = True
