"""Body: the room that a unit takes up."""

from ecs_movement._crowd.crowd import Crowd
from ecs_movement._store.checks import flag, positive, positive_or_infinite
from ecs_movement._store.columns import Collider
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

    def _attach(self, store: Store, row: int) -> None:
        store.feature(Crowd).kind = Body
        self._write(store, row)

    def _write(self, store: Store, row: int) -> None:
        colliders = store.table(Collider).cells
        colliders.radius[row], colliders.weight[row] = self.radius, self.weight
        colliders.flying[row] = self.flying

    def _detach(self, store: Store, row: int) -> None:
        store.table(Collider).cells.radius[row] = 0.0
