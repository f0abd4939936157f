"""Classes of body, by their table of terrain, and the speed that the ground gives each unit."""

from collections.abc import Mapping
from functools import lru_cache
from types import MappingProxyType
from typing import Any

import numpy as np

from ecs_movement._checks import LARGEST, SMALLEST, integer_in, number_in
from ecs_movement._errors import refusal
from ecs_movement._kernels.compiled import inlined, kernel
from ecs_movement._kernels.records import Floats, IntGrid, Ints, Points, Record, Rows
from ecs_movement._movers.abilities import is_self_propelled
from ecs_movement._movers.limits import Speed
from ecs_movement._movers.tables import Course, FullSpeed
from ecs_movement._store.feature import Feature
from ecs_movement._store.store import Store
from ecs_movement._store.tables import RowSet
from ecs_movement._units.columns import Collider, Unit
from ecs_movement._walls.view import KINDS, MapView, is_on_grid, kind_at, to_grid

WORD_BITS = 62  # In each word of a set of classes.
Shares = tuple[tuple[int, float], ...]  # (kind, share of Speed), by kind. The rest are walls.

_kind = integer_in(0, KINDS - 1, "a whole number from 0 to 255")
_share = number_in(0.0, 1e3, "from 0 to 1,000")


def terrain_table(label: str, value: Any) -> Mapping[int, float] | None:
    if value is None:
        return None
    if not isinstance(value, Mapping):
        raise TypeError(refusal(label, "None, or a dict of {kind: share of Speed}", value))
    table = {
        _kind(f"each kind in {label}", k): _share(f"{label}[{k!r}]", v) for k, v in value.items()
    }
    return MappingProxyType(dict(sorted(table.items())))


def shares_of(table: Mapping[int, float] | None) -> Shares | None:
    return None if table is None else tuple(each for each in table.items() if each[1] >= SMALLEST)


def as_array(shares: Shares | None) -> Floats:
    array = np.full(KINDS, 1.0 if shares is None else 0.0)
    for kind, share in shares or ():
        array[kind] = share
    return array


def from_array(array: Floats) -> Shares | None:
    return None if (array == 1.0).all() else shares_of(dict(enumerate(array.tolist())))


@lru_cache(256)
def _common_to(*tables: Shares | None) -> Shares | None:
    return from_array(np.min([as_array(each) for each in tables or [None]], axis=0))


class OwnTerrain(Record):
    terrain_class: (
        int  # A body's own class. `Collider.terrain_class` differs for a formation's anchor.
    )


class TerrainClasses(Feature):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.tables: list[Shares | None] = [None]  # By number.
        self.revision = 0
        self.speed_changes = 0  # Ticks in which the ground has changed some unit's top speed.
        self._arrays = [as_array(None)]
        self.members = RowSet()  # The bodies that have a table.
        self._numbers: dict[Shares | None, int] = {None: 0}
        self._anchors = np.empty(0, np.int64)
        self._own_terrains, self._colliders = store.table(OwnTerrain), store.table(Collider)

    def number_of(self, shares: Shares | None) -> int:
        """A new table takes the place of one that nobody has, once there are a few."""
        if shares not in self._numbers:
            number = len(self.tables)
            if number >= 8:
                used = np.append(
                    self._own_terrains.array["terrain_class"],
                    self._colliders.array["terrain_class"],
                )
                number = int(np.setdiff1d(np.arange(1, number + 1), used)[0])
            if number < len(self.tables):
                del self._numbers[self.tables[number]]
            self.tables[number : number + 1], self._numbers[shares] = [shares], number
            self._arrays[number : number + 1] = [as_array(shares)]
            self.revision += 1
        return self._numbers[shares]

    @property
    def speeds(self) -> Points:
        """A row for each table, with each kind's share of Speed."""
        return np.array(self._arrays)

    def give(self, row: int, shares: Shares | None) -> None:
        store = self.store
        own_terrains, colliders = self._own_terrains.fields, self._colliders.fields
        own_terrains.terrain_class[row] = colliders.terrain_class[row] = (
            0  # Its old number may be reused.
        )
        own_terrains.terrain_class[row] = colliders.terrain_class[row] = self.number_of(shares)
        if shares is None:
            self.members.discard(row)
        else:
            self.members.add(row)
            store.table(FullSpeed)  # From now on, Speed keeps its limits there too.
        self._restore_speed(row)

    def restore_speeds(self) -> None:
        for row in self.members:
            self._restore_speed(row)

    def _restore_speed(self, row: int) -> None:
        if speed := self.store.held[row].get(Speed):
            speed._write_limits(self.store, row)
            self.store.revision += 1

    def lead(self, anchors: Ints, classes: IntGrid) -> None:
        """Keep each anchor to the ground that all of its row of classes, as bits, can go on."""
        numbers, tables = self._colliders.array["terrain_class"], list(enumerate(self.tables))
        numbers[self._anchors] = self._own_terrains.array["terrain_class"][self._anchors]
        self._anchors = anchors
        for words in sorted(set(map(tuple, classes.tolist()))):
            has = [each for n, each in tables if words[n // WORD_BITS] >> n % WORD_BITS & 1]
            numbers[anchors[(classes == words).all(axis=1)]] = self.number_of(_common_to(*has))


@inlined
def share_at(view: MapView, terrain_class: int, x: float, y: float) -> float:
    """Of a unit's Speed. On ground that is a wall to it, it walks out at full speed."""
    x, y = to_grid(view, x, y)
    kind = kind_at(view, int(x), int(y)) if is_on_grid(view, x, y) else 0
    return float(view.classes[terrain_class].speeds[kind]) or 1.0


@kernel
def set_speeds(
    view: MapView,
    rows: Ints,
    units: Rows[Unit],
    colliders: Rows[Collider],
    own_terrains: Rows[OwnTerrain],
    speeds: Rows[FullSpeed],
    courses: Rows[Course],
) -> bool:
    """Returns whether any changed."""
    changed = False
    for row in rows:
        unit, share = units[row], 1.0
        if is_self_propelled(unit) and not colliders[row].flying:
            share = share_at(view, own_terrains[row].terrain_class, unit.x, unit.y)
        top = min(max(share * speeds[row].forwards, unit.minimum), LARGEST)
        top *= speeds[row].forwards >= SMALLEST
        changed |= top != unit.top_speed
        unit.top_speed = top
        if unit.has_reverse:
            courses[row].reverse_speed = share * speeds[row].backwards
    return changed
