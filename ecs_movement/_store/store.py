"""One world's rows, and the work of keeping them equal to esper's entities."""

import heapq
import math
from collections.abc import Iterable, MutableSequence
from typing import Any, TypeVar

import numpy as np

from ecs_movement._kernels.compiled import kernel
from ecs_movement._kernels.records import ByteGrid, Ints, R, Record, Rows
from ecs_movement._store.columns import GAME_MOVED, NOBODY, Command, Identity, Signal, Tags, Unit
from ecs_movement._store.component import KIND_BITS, ORDER_KINDS, Component
from ecs_movement._store.esper_link import Components, Link
from ecs_movement._store.feature import Feature, Walls
from ecs_movement._store.game_moved import GameMoved
from ecs_movement._store.profiles import Profile, profile_of
from ecs_movement._store.references import Reference, References
from ecs_movement._store.tables import Table

FeatureType = TypeVar("FeatureType", bound=Feature)

_FIRST_CAPACITY = 64
MOST_TAGS = 63


class Store:
    """A row in every table for each entity that has any of our components.

    An entity keeps its row for life, and freed rows are reused, so row order is an accident of
    history. No result may depend on it: where order matters, use `rows_with`.
    """

    def __init__(self, link: Link) -> None:
        self.link = link
        self.row_of: dict[int, int] = {}
        self.held: list[dict[Any, Any]] = []  # By row: our components, by type.
        self.row_count = 0  # No row from here on is in use.
        self.capacity = _FIRST_CAPACITY
        self._make_scratch()
        self.tables: dict[object, Table[Any]] = {}
        self.identities = self.table(Identity)
        self.units = self.table(Unit)
        self.commands = self.table(Command)
        self.signals = self.table(Signal)
        self.cells = self.units.cells
        self.xs: MutableSequence[float] = self.cells.x  # Games read these most of all.
        self.ys: MutableSequence[float] = self.cells.y

        self.features: dict[type, Any] = {}
        self.walls: Walls | None = None
        self._references: dict[str, References] = {}

        # Anchors move in waves, ahead of their members. These are the wave that is moving.
        self.wave = 0
        self.wave_rows: Ints | None = None  # None in a world with no formations.

        # A summary of the population, so that a system with no work returns at once.
        self.profiles: list[Profile] = []
        self.movers: set[int] = set()
        self.ordered_movers: set[int] = set()
        self.orders_game_moved = False  # A unit with no Speed has an order.
        self.kinds_present = 0

        self.faults: dict[int, str] = {}  # By entity: why no tick can run.
        self.suspects: set[int] = set()  # Entities that may deserve a warning.
        self.profiles_changed = False
        self.fresh_orders: set[int] = set()  # Rows ordered since the last tick began.
        self.revision = 0  # Rises whenever a component is added, removed or given a new setting.
        self.moved = True  # Set by whatever changes a position; cleared by the queries.

        self.has_inertia = self.has_terrain = False  # Some unit has had it.
        self.has_riders = False  # Some entity is Attached.

        self._tag_bits: dict[type, int] = {}
        self._free: list[int] = []
        self._freed: list[int] = []
        self._population: dict[int, int] = {}  # By `Identity.kinds`.
        self._changed_kinds = 0
        self._rows_with: dict[int, Ints] = {}
        self._syncing = False

    def _make_scratch(self) -> None:
        """For use within one call."""
        self.scratch_rows = np.empty(self.capacity, np.int64)
        self.scratch_flags = np.zeros(self.capacity, np.bool_)

    def table(self, record: type[R]) -> Table[R]:
        """The table of these records, made on first use."""
        table = self.tables.get(record)
        if table is None:
            table = self.tables[record] = Table(record, self.capacity)
        return table

    def rows_of(self, records: Iterable[type[Record]]) -> list[Any]:
        """These tables, as kernels take them."""
        tables = self.tables
        return [(tables.get(record) or self.table(record)).rows for record in records]

    def feature(self, kind: type[FeatureType]) -> FeatureType:
        """This world's instance of a feature, made on first use."""
        feature: FeatureType | None = self.features.get(kind)
        if feature is None:
            feature = self.features[kind] = kind(self)
        return feature

    def references(self, kind: str) -> References:
        """The references of one kind, made on first use."""
        if kind not in self._references:
            table = self.tables[kind] = Table(Reference, self.capacity)
            self._references[kind] = References(table, self.row_of)
        return self._references[kind]

    def due(self, rows: Ints) -> Ints:
        """Those of these rows that are in the wave that is moving."""
        if self.wave_rows is None:
            return rows
        due = np.empty(len(rows), np.int64)
        return due[: _list_wave(rows, self.wave, self.units.rows, due)]

    def has_any(self, kind: type[Component]) -> bool:
        return bool(self.kinds_present & KIND_BITS[kind])

    def entity_at(self, row: int) -> int:
        entity: int = self.identities.cells.entity[row]
        return entity

    def rows_with(self, *kinds: type[Component]) -> Ints:
        """The rows that have all these components, by ascending entity. Do not change it.

        The same array is returned until one of the types is added or removed somewhere.
        """
        bits = sum(KIND_BITS[kind] for kind in kinds)  # integers
        rows = self._rows_with.get(bits)
        if rows is None:
            identities = self.identities.array[: self.row_count]
            rows = np.flatnonzero(identities["kinds"] & bits == bits)
            rows = rows[np.argsort(identities["entity"][rows], kind="stable")]
            self._rows_with[bits] = rows
        return rows

    def tag_bit(self, kind: type) -> int:
        """The bit in Tags of one of the game's own types, tracked from the next sync on."""
        if kind not in self._tag_bits:
            if len(self._tag_bits) == MOST_TAGS:
                raise ValueError(
                    f"queries in one world can ask for at most {MOST_TAGS} of a game's own types"
                )
            self._tag_bits[kind] = 1 << len(self._tag_bits)
            self.link.watch(kind)
        return self._tag_bits[kind]

    def note_displaced(self, row: int) -> None:
        """A unit was moved or turned outside the movers. Its riders follow at the next sync."""
        self.moved = True
        if self.has_riders:
            self.link.changed.add(self.entity_at(row))

    def sync(self) -> None:
        """Catch up with esper. This must be the current world's store."""
        link = self.link
        if self._syncing or not (link.changed or link.ordered or link.doomed or self.faults):
            return
        self._syncing = True
        try:
            link.changed.update(self.faults)
            self.faults.clear()
            while (changes := link.take_changes())[0]:
                self._take_in(*changes)
                self._summarise()
                for feature in list(self.features.values()):
                    feature.after_sync()
        finally:
            self._syncing = False

    def raise_first_fault(self) -> None:
        if self.faults:
            raise ValueError(self.faults[min(self.faults)])

    def close(self) -> None:
        """Let go of every component: the world is cleared or deleted."""
        self._syncing = True
        for entity, row in list(self.row_of.items()):
            self._remove(entity, row)

    def disown(self, row: int, kind: type[Component]) -> None:
        """Let go of a component that has moved to another entity, ahead of the sync."""
        self._release(row, [self.held[row][kind]])

    def _take_in(self, entities: list[int], only_ordered: set[int]) -> None:
        """This is the whole cost of a spawn, a deletion or an order, so it is kept flat."""
        rows, components_of = list(map(self.row_of.get, entities)), self.link.components
        for entity, row in zip(entities, rows, strict=True):
            components = components_of(entity)
            if row is None:
                if not KIND_BITS.keys().isdisjoint(components):
                    self._reconcile(entity, self._allocate(entity), components)
            elif not components:
                self._remove(entity, row)
            elif not (entity in only_ordered and self._replace_order(entity, row, components)):
                self._reconcile(entity, row, components)

    def _replace_order(self, entity: int, row: int, components: Components) -> bool:
        """The quick way, for an order in place of one of its kind. Returns whether that was all."""
        held, kinds = self.held[row], ORDER_KINDS.intersection(components)
        kind = kinds.pop() if len(kinds) == 1 else None
        old = held.get(kind)
        if old is None:
            return False
        new = components[kind]
        if type(new) is not kind or new._store is not None or new._refusal(self, entity):
            return False
        old._detach(self, row)
        if old._others is None:
            old._store = None
        else:
            old._unshare(self, row)
        held[kind], new._store, new._row = new, self, row
        new._attach(self, row)
        self.fresh_orders.add(row)
        return True

    def _remove(self, entity: int, row: int) -> None:
        held = self.held[row]
        for component in held.values():
            component._retire(self, row)
        for component in held.values():
            if component._others is None:
                component._store = None
            else:
                component._unshare(self, row)
        held.clear()
        self._reclassify(entity, row, 0)
        del self.row_of[entity]
        self._freed.append(row)
        for references in self._references.values():
            references.note_row(entity, NOBODY)

    def _reconcile(self, entity: int, row: int, components: Components) -> None:
        held = self.held[row]
        if held:
            self._release(row, [c for kind, c in held.items() if components.get(kind) is not c])

        bits = 0
        for kind, component in components.items():
            bit = KIND_BITS.get(kind)
            if bit is None:
                continue
            if kind not in held:
                if kind._precedence:
                    if len(ORDER_KINDS.intersection(components)) > 1:
                        self._keep_one_order(entity, row, components)
                        return self._reconcile(entity, row, components)
                    self.fresh_orders.add(row)
                if type(component) is not kind or component._store is not None or kind._references:
                    if not self._bind_with_care(entity, row, kind, component):
                        continue
                else:
                    component._store = self
                    component._row = row
                held[kind] = component
                component._attach(self, row)
            bits |= bit
        if not bits:
            return self._remove(entity, row)
        if bits != self.identities.cells.kinds[row]:
            self._reclassify(entity, row, bits)
        if self._tag_bits:
            tags = 0
            for kind, bit in self._tag_bits.items():
                tags |= bit if kind in components else 0
            self.table(Tags).cells.bits[row] = tags

    def _bind_with_care(self, entity: int, row: int, kind: type, component: Component) -> bool:
        if type(component) is not kind:
            self.faults[entity] = f"entity {entity} has {component!r} in place of a {kind.__name__}"
        elif refusal := component._refusal(self, entity):
            self.faults[entity] = refusal
        elif component._store is None:
            component._store = self
            component._row = row
            return True
        else:
            component._share(self, row)
            return True
        return False

    def _release(self, row: int, components: list[Component]) -> None:
        for component in components:
            component._detach(self, row)
        held = self.held[row]
        for component in components:
            del held[type(component)]
            if component._others is None:
                component._store = None
            else:
                component._unshare(self, row)

    def _keep_one_order(self, entity: int, row: int, components: Components) -> None:
        """An order given since the last tick beats an older one; then precedence decides."""
        held = self.held[row]
        fresh = row in self.fresh_orders
        *losers, _ = sorted(
            ORDER_KINDS.intersection(components),
            key=lambda kind: (fresh or kind not in held, kind._precedence),
        )
        for kind in losers:
            self.link.remove(entity, kind)

    def _reclassify(self, entity: int, row: int, bits: int) -> None:
        kinds, population = self.identities.cells.kinds, self._population
        old_bits = kinds[row]
        kinds[row] = bits
        self._changed_kinds |= bits ^ old_bits
        if old_bits:
            population[old_bits] -= 1
            if not population[old_bits]:
                del population[old_bits]
                self.profiles_changed = True
        if bits in population:
            population[bits] += 1
        elif bits:
            population[bits] = 1
            self.profiles_changed = True

        mover, _, complaints, _ = profile_of(bits)
        if complaints:
            self.suspects.add(entity)
        movers = self.cells.mover
        if movers[row] != mover:
            if mover == GAME_MOVED:
                self.feature(GameMoved).add(row)
            elif movers[row] == GAME_MOVED:
                self.feature(GameMoved).discard(row)
            movers[row] = mover

    def _allocate(self, entity: int) -> int:
        if self._free and self._free[0] < self.row_count:
            row = heapq.heappop(self._free)
        else:
            self._free.clear()
            row = self.row_count
            self.row_count += 1
            if row == len(self.held):
                self.held.append({})
            if row == self.capacity:
                self.capacity *= 2
                for table in self.tables.values():
                    table.grow(self.capacity)
                self.xs, self.ys = self.cells.x, self.cells.y
                self._make_scratch()
        self.row_of[entity] = row
        self.identities.cells.entity[row] = entity
        for references in self._references.values():
            references.note_row(entity, row)
        cells = self.cells
        cells.heading_x[row] = 1.0
        cells.speed_cap[row] = math.inf
        return row

    def _summarise(self) -> None:
        self.moved = True
        self.revision += 1
        if self._freed:
            freed = np.array(self._freed)
            for table in self.tables.values():
                _erase(freed, table.bytes)
            for row in self._freed:
                heapq.heappush(self._free, row)
            self._freed.clear()
            while self.row_count and not self.entity_at(self.row_count - 1):
                self.row_count -= 1
        if self._changed_kinds:
            for bits in [bits for bits in self._rows_with if bits & self._changed_kinds]:
                del self._rows_with[bits]
            self._changed_kinds = 0
        if self.profiles_changed:
            self.profiles = [profile_of(bits) for bits in self._population]
            self.movers = {profile.mover for profile in self.profiles}
            self.ordered_movers = {each.mover for each in self.profiles if each.ordered}
            self.orders_game_moved = GAME_MOVED in self.ordered_movers
            self.kinds_present = 0
            for bits in self._population:
                self.kinds_present |= bits


@kernel
def _list_wave(rows: Ints, wave: int, units: Rows[Unit], listed: Ints) -> int:
    count = 0
    for row in rows:
        listed[count] = row
        count += units[row].wave == wave
    return count


@kernel
def _erase(rows: Ints, table: ByteGrid) -> None:
    for row in rows:
        for byte in range(table.shape[1]):
            table[row, byte] = 0
