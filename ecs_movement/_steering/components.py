"""Flee, Wander and Flock. One instance may be given to many entities."""

from collections.abc import Collection, Iterable
from numbers import Integral
from typing import Any, ClassVar, Self

from ecs_movement._movers.limits import lack_for_moving
from ecs_movement._steering.flee import Fleeing
from ecs_movement._steering.flock import Flocking
from ecs_movement._steering.system import Steering
from ecs_movement._steering.wander import STREAMS, Wandering
from ecs_movement._store.checks import (
    entity_id,
    flag,
    integer,
    integer_in,
    non_negative,
    optional,
    pair,
    positive,
)
from ecs_movement._store.component import Component, Setting
from ecs_movement._store.records import Record
from ecs_movement._store.stages import Stage
from ecs_movement._store.store import Store


class _Behaviour(Component):
    __slots__ = ()
    _stages = (Stage.SteeringSystem,)
    _record: ClassVar[type[Record]]

    @classmethod
    def _lacks(cls, kinds: Collection[type[Component]]) -> str | None:
        return lack_for_moving(kinds)

    def _attach(self, store: Store, row: int) -> None:
        store.feature(Steering).join(row, self._record)
        self._write(store, row)

    def _detach(self, store: Store, row: int) -> None:
        store.feature(Steering).leave(row, self._record)


def _point_or_entity(label: str, value: Any) -> int | tuple[float, float]:
    return entity_id(label, value) if isinstance(value, Integral) else pair(label, value)


def _group_name(label: str, value: Any) -> int | str:
    if isinstance(value, str):
        return str.__str__(value)  # The plain text, even of a StrEnum.
    return integer_in(-(2**63), 2**63 - 1, "an integer or a string")(label, value)


class Flee(_Behaviour):
    """Keep `distance` away from `source`: a point (x, y) or an entity.

    A unit with an order skirts the threat and carries on. With `lead` it flees from where the
    entity is heading. A deleted entity is no threat.
    """

    __slots__ = ("_distance", "_lead", "_source", "_weight")
    _fields = ("source", "distance", "lead", "weight")
    _references = ("entity",)
    _record = Fleeing

    source = Setting(_point_or_entity)
    distance = Setting(positive)
    lead = Setting(flag)
    weight = Setting(non_negative)

    def __init__(
        self,
        source: int | Iterable[float],
        *,
        distance: float = 150.0,
        lead: bool = False,
        weight: float = 1.0,
    ) -> None:
        super().__init__()
        self.source = source  # type: ignore[assignment]
        self.distance, self.lead, self.weight = distance, lead, weight

    def _check_change(self, name: str, value: Any) -> None:
        if name == "source" and any(s.entity_at(row) == value for s, row in self._owners()):
            raise ValueError(f"Flee.source: entity {value} cannot flee from itself")

    def _refusal(self, store: Store, entity: int) -> str | None:
        if self.source == entity:
            return f"entity {entity} cannot flee from itself: change or remove its Flee"
        return None

    def _write(self, store: Store, row: int) -> None:
        cells, source = store.table(Fleeing).cells, self.source
        if isinstance(source, int):
            cells.threat[row] = source
            store.feature(Steering).unresolved.add(row)
        else:
            cells.threat[row] = 0
            cells.x[row], cells.y[row] = source
        cells.distance[row], cells.lead[row] = self.distance, self.lead
        cells.weight[row] = self.weight

    @classmethod
    def _export(cls, instances: list[Self]) -> dict[str, list[Any]]:
        values = super()._export(instances)
        sources = values.pop("source")
        values["entity"] = [each if isinstance(each, int) else None for each in sources]
        values["point"] = [None if isinstance(each, int) else each for each in sources]
        return values

    @classmethod
    def _import(cls, count: int, values: dict[str, list[Any]]) -> list[Self]:
        values = dict(values)
        either = zip(values.pop("entity"), values.pop("point"), strict=True)
        return super()._import(count, values | {"source": [a or b for a, b in either]})


class Wander(_Behaviour):
    """Roam in smooth curves, or weave on the way to a goal, the same at any frame rate.

    Units with one `seed` make the same turns; with None, each makes its own. `turn` is roughly
    how sharply, in radians a second. With no order, a `weight` under 1 is a share of top speed.
    """

    __slots__ = ("_seed", "_turn", "_weight")
    _fields = ("seed", "turn", "weight")
    _record = Wandering

    seed = Setting(optional(integer))
    turn = Setting(non_negative)
    weight = Setting(non_negative)

    def __init__(self, seed: int | None = None, *, turn: float = 1.0, weight: float = 1.0) -> None:
        super().__init__()
        self.seed, self.turn, self.weight = seed, turn, weight

    def _write(self, store: Store, row: int) -> None:
        cells = store.table(Wandering).cells
        cells.turn[row], cells.weight[row] = self.turn, self.weight
        if self.seed is not None:
            cells.stream[row] = -1 - self.seed % STREAMS
        elif cells.stream[row] <= 0:
            cells.stream[row] = 0
            store.feature(Steering).has_unseeded = True


class Flock(_Behaviour):
    """Move with the others of the same `group` within `radius` (Reynolds, 1987).

    `separation` keeps them apart, `alignment` matches their velocities and `cohesion` draws them
    together. With no order the flock cruises; with one it travels as a flock.
    """

    __slots__ = ("_alignment", "_cohesion", "_group", "_radius", "_separation", "_weight")
    _fields = ("group", "radius", "separation", "alignment", "cohesion", "weight")
    _record = Flocking

    group = Setting(_group_name)
    radius = Setting(positive)
    separation = Setting(non_negative)
    alignment = Setting(non_negative)
    cohesion = Setting(non_negative)
    weight = Setting(non_negative)

    def __init__(
        self,
        group: int | str = 0,
        *,
        radius: float = 100.0,
        separation: float = 1.0,
        alignment: float = 1.0,
        cohesion: float = 1.0,
        weight: float = 1.0,
    ) -> None:
        super().__init__()
        self.group, self.radius, self.weight = group, radius, weight
        self.separation, self.alignment, self.cohesion = separation, alignment, cohesion

    def _write(self, store: Store, row: int) -> None:
        cells, steering = store.table(Flocking).cells, store.feature(Steering)
        cells.group[row] = steering.group_numbers.setdefault(
            self.group, len(steering.group_numbers)
        )
        if cells.radius[row] != self.radius:
            steering.flock_type, steering.flock_radii = Flock, None
        cells.radius[row], cells.weight[row] = self.radius, self.weight
        cells.separation[row], cells.alignment[row] = self.separation, self.alignment
        cells.cohesion[row] = self.cohesion
