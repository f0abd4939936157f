"""Link: a door, a stair or a teleporter. And the list of a world's links that kernels read."""

import hashlib
import math
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from ecs_movement._checks import bit_set, flag, non_negative, pair, signed
from ecs_movement._geometry.plane import length
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.records import Ints, Points, Record, Rows, new_rows
from ecs_movement._maps.obstacles import Obstacles
from ecs_movement._store.component import Component, Setting
from ecs_movement._store.feature import Feature
from ecs_movement._store.identity import Identity
from ecs_movement._store.store import Store
from ecs_movement._units.columns import Unit
from ecs_movement._units.pose import Position
from ecs_movement._units.stages import Stage

# Who is asking the way: the bits that are in every one of a party's layers, the bits that are in
# any, and its speed, which turns a link's duration into a distance.
Traveller = tuple[int, int, float]
ANYONE: Traveller = -1, -1, 0.0


class Link(Component):
    """A door, stair or teleporter, from the entity's Position to the point `to`. It needs no map.

    Ground bodies whose `layer` has a bit of `mask` use it wherever it is quicker than walking, in
    either direction unless it is `one_way`. Each is set down at the far end after `duration`
    seconds, and gets CROSSED. A driven unit does not use it.
    """

    __slots__ = ("_duration", "_mask", "_one_way", "_to")
    _fields = ("to", "duration", "one_way", "mask")
    _is_scenery = True
    _stages = (Stage.NavigationSystem, Stage.ArrivalSystem)

    to = Setting(pair)
    duration = Setting(non_negative)
    one_way = Setting(flag)
    mask = Setting(bit_set)

    def __init__(
        self, to: Iterable[float], *, duration: float = 0.0, one_way: bool = False, mask: int = -1
    ) -> None:
        super().__init__()
        self.to = to  # type: ignore[assignment]
        self.duration, self.one_way, self.mask = duration, one_way, mask

    @classmethod
    def _lacks(cls, kinds: Collection[type[Component]]) -> str | None:
        return None if Position in kinds else "Position, so it leads from nowhere"

    def _write(self, store: Store, row: int) -> None:
        own = store.feature(Links).settings.fields
        own.to_x[row], own.to_y[row] = self.to
        own.duration[row], own.one_way[row] = self.duration, self.one_way
        own.mask[row] = signed(self.mask)


class LinkSettings(Record):
    to_x: float
    to_y: float
    duration: float
    mask: int
    one_way: bool


class LinkWay(Record):
    """One direction of a Link."""

    x: float
    y: float
    to_x: float
    to_y: float
    duration: float
    mask: int


NO_WAYS = new_rows(LinkWay, 0)


class Links(Feature):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        store.feature(Obstacles)  # Like them, links give a world with no map a frame to search.
        self.settings = store.table(LinkSettings)
        self.ways = NO_WAYS  # By entity. A change gives a new array.
        self.entities = np.empty(0, np.int64)  # Of each way.
        self.digest = b""  # Of the ways: unlike a count of changes, it is the same after a load.
        self.has_masks = self.has_durations = False
        self._draft, self._listed = NO_WAYS, b""

    def catch_up(self) -> None:
        store, rows = self.store, self.store.rows_with(Position, Link)
        if len(self._draft) < 2 * len(rows):
            self._draft = new_rows(LinkWay, 4 * len(rows))
            self.entities = np.zeros(4 * len(rows), np.int64)
        tables = store.table(Unit).rows, store.identities.rows, self.settings.rows
        ways: Any = np.asarray(self._draft)[: _list_ways(rows, *tables, self._draft, self.entities)]
        if (listed := ways.tobytes()) != self._listed:
            self.ways, self._listed = ways.copy(), listed
            self.digest = listed and hashlib.sha256(listed).digest()
            self.has_masks = bool((ways["mask"] != -1).any())
            self.has_durations = bool(ways["duration"].any())

    def traveller(self, layer: int) -> Traveller:
        """For a query, which has no speed, and so counts a crossing as nothing."""
        return (signed(layer), signed(layer) or -1, 0.0) if self.has_masks else ANYONE


def turned_round(ways: Rows[LinkWay]) -> Rows[LinkWay]:
    turned: Any = np.array(ways)
    turned[["x", "y", "to_x", "to_y"]] = np.asarray(ways)[["to_x", "to_y", "x", "y"]]
    return turned  # type: ignore[no-any-return]


def ends_of(ways: Rows[LinkWay]) -> Points:
    columns = np.asarray(ways)
    return np.column_stack([columns[name] for name in ("x", "y", "to_x", "to_y")]).reshape(-1, 2)


@kernel
def _list_ways(
    rows: Ints,
    units: Rows[Unit],
    identities: Rows[Identity],
    settings: Rows[LinkSettings],
    ways: Rows[LinkWay],
    entities: Ints,
) -> int:
    count = 0
    for row in rows:
        unit, link = units[row], settings[row]
        x, y, to_x, to_y = unit.x, unit.y, link.to_x, link.to_y
        for _ in range(1 if link.one_way else 2):
            way, entities[count] = ways[count], identities[row].entity
            way.x, way.y, way.to_x, way.to_y = x, y, to_x, to_y
            way.duration, way.mask = link.duration, link.mask
            x, y, to_x, to_y, count = to_x, to_y, x, y, count + 1
    return count


@inlined
def admits(way: LinkWay, traveller: Traveller) -> bool:
    return way.mask & traveller[0] != 0 or traveller[1] & ~way.mask == 0


@helper
def least_by_links(
    ways: Rows[LinkWay], traveller: Traveller, x: float, y: float, to_x: float, to_y: float
) -> float:
    """No way that takes a link is shorter than this."""
    before = after = math.inf
    for index in range(len(ways)):
        way = ways[index]
        if admits(way, traveller):
            before = min(before, length(way.x - x, way.y - y) + way.duration * traveller[2])
            after = min(after, length(way.to_x - to_x, way.to_y - to_y))
    return before + after
