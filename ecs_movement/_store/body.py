"""Body: the room that a unit takes up."""

from ecs_movement._store.checks import flag, positive, positive_or_infinite
from ecs_movement._store.columns import Bulk
from ecs_movement._store.component import Component, Setting
from ecs_movement._store.stages import Stage
from ecs_movement._store.store import Store


class Body(Component):
    """Takes up room, avoids other bodies and obeys the map.

    Heavier bodies yield less, and `weight=inf` is never pushed. Flying bodies meet only each
    other, and ignore the map.
    """

    __slots__ = ("_flying", "_radius", "_weight")
    _fields = ("radius", "weight", "flying")
    _stages = (Stage.AvoidanceSystem, Stage.ContactSystem)

    radius = Setting(positive)
    weight = Setting(positive_or_infinite)
    flying = Setting(flag)

    def __init__(self, radius: float, *, weight: float = 1.0, flying: bool = False) -> None:
        super().__init__()
        self.radius, self.weight, self.flying = radius, weight, flying

    def _write(self, store: Store, row: int) -> None:
        bulks = store.table(Bulk).cells
        bulks.radius[row], bulks.weight[row] = self.radius, self.weight
        bulks.flying[row] = self.flying

    def _detach(self, store: Store, row: int) -> None:
        store.table(Bulk).cells.radius[row] = 0.0
