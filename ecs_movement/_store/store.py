"""One world's rows, and the work of keeping them equal to esper's entities."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, Protocol, TypeVar

import numpy as np

from ecs_movement._kernels.compiled import kernel
from ecs_movement._kernels.records import ByteGrid, Ints, R, Record
from ecs_movement._store.component import KIND_BITS, ORDER_KINDS, Component
from ecs_movement._store.esper_link import Components, Link
from ecs_movement._store.feature import Feature
from ecs_movement._store.identity import NOBODY, Identity, Tags
from ecs_movement._store.interrupts import uninterrupted
from ecs_movement._store.references import Reference, References
from ecs_movement._store.tables import Table

FeatureType = TypeVar("FeatureType", bound=Feature)

_FIRST_CAPACITY = 64
MOST_TAGS = 63


class _MadeOnUse(dict[Any, Any]):
    def __init__(self, make: Callable[[Any], Any]) -> None:
        self._make = make

    def __missing__(self, kind: Any) -> Any:
        made = self[kind] = self._make(kind)
        return made


class _TableOf(Protocol):
    def __call__(self, record: type[R], /) -> Table[R]:
        """The table of these records, made on first use."""


class _FeatureOf(Protocol):
    def __call__(self, kind: type[FeatureType], /) -> FeatureType:
        """This world's instance of a feature, made on first use."""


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
        self.tables: dict[object, Table[Any]] = _MadeOnUse(lambda kind: Table(kind, self.capacity))
        self.features: dict[type, Any] = _MadeOnUse(lambda kind: kind(self))
        # Every spawn and tick calls these many times, and a dict's own lookup runs no Python.
        self.table: _TableOf = self.tables.__getitem__
        self.feature: _FeatureOf = self.features.__getitem__
        self.identities = self.table(Identity)
        self._references: dict[str, References] = {}

        # Hooks for higher layers: a row was given to an entity; its component types changed.
        self.on_new_row: list[Callable[[int], None]] = []
        self.on_new_kinds: list[Callable[[int, int], None]] = []

        self.population: dict[int, int] = {}  # How many entities have each `Identity.kinds`.
        self.population_revision = 0  # Rises when one of those appears or disappears.
        self.kinds_present = 0
        self.faults: dict[int, str] = {}  # By entity: why no tick can run.
        self.revision = 0  # Rises whenever a component is added, removed or given a new setting.
        self._tag_bits: dict[type, int] = {}
        self._free: list[int] = []  # A heap of erased rows, so that the lowest is reused first.
        self._freed: list[int] = []  # Rows given up in this sync, and not yet erased.
        self._summarised = 0  # The `population_revision` that `kinds_present` is true for.
        self._changed_kinds = 0
        self._rows_with: dict[int, Ints] = {}
        self._syncing = False

    def _make_scratch(self) -> None:
        """Working arrays that any feature may use, but must not keep across calls."""
        self.scratch_rows = np.empty(self.capacity, np.int64)
        self.scratch_flags = np.zeros(self.capacity, np.bool_)

    def rows_of(self, records: Iterable[type[Record]]) -> list[Any]:
        """These tables, as kernels take them."""
        return [self.tables[record].rows for record in records]

    def references(self, kind: str) -> References:
        """The references of one kind, made on first use."""
        if kind not in self._references:
            table = self.tables[kind] = Table(Reference, self.capacity)
            self._references[kind] = References(table, self.row_of)
        return self._references[kind]

    def has_any(self, kind: type[Component]) -> bool:
        return bool(self.kinds_present & KIND_BITS[kind])

    def entity_at(self, row: int) -> int:
        entity: int = self.identities.fields.entity[row]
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

    def sync(self) -> None:
        """Catch up with esper. This must be the current world's store."""
        link = self.link
        if not self._syncing and (link.changed or link.ordered or link.doomed or self.faults):
            self._finish(self._catch_up)

    @uninterrupted
    def _finish(self, work: Callable[[], None]) -> None:
        """Do work that can be started again. An interrupt is raised only once it is done."""
        try:
            self._syncing = True
            work()
            self._syncing = False
        except BaseException as error:
            try:
                self._mend()
                if not isinstance(error, Exception):
                    work()
            finally:
                self._syncing = False
            raise

    def _catch_up(self) -> None:
        link = self.link
        link.changed.update(self.faults)
        self.faults.clear()
        while (changes := link.take_changes())[0]:
            self._take_in(*changes)
            self._summarise()
            for feature in list(self.features.values()):
                feature.after_sync()
            link.in_hand = []

    def _mend(self) -> None:
        """After work was cut short, make all else agree with `row_of` and `held`."""
        self._grow()
        kinds = self.identities.array["kinds"]
        self.link.changed.update(self.link.in_hand)
        for entity in self.link.in_hand:
            row = self.row_of.get(entity, NOBODY)
            for references in self._references.values():
                references.note_row(entity, row)
            if row != NOBODY:
                kinds[row], held = 0, self.held[row]
                for each in (*held.values(), *self.link.components(entity).values()):
                    if isinstance(each, Component):
                        each._set_owner(self, row, held.get(type(each)) is each)
        self._free, self._freed = [], sorted({*range(self.row_count)} - {*self.row_of.values()})
        self.population = dict(Counter(filter(None, kinds[[*self.row_of.values()]].tolist())))
        self.population_revision, self._changed_kinds = self.population_revision + 1, -1

    def raise_first_fault(self) -> None:
        if self.faults:
            raise ValueError(self.faults[min(self.faults)])

    def close(self) -> None:
        """Let go of every component: the world is cleared or deleted."""
        self._finish(self._remove_all)
        self._syncing = True

    def _remove_all(self) -> None:
        self.link.in_hand = list(self.row_of)
        for entity, row in list(self.row_of.items()):
            self._remove(entity, row)

    def disown(self, row: int, kind: type[Component]) -> None:
        """Let go of a component that has moved to another entity, ahead of the sync."""
        self._release(row, [self.held[row][kind]])

    def _take_in(self, entities: list[int], only_ordered: set[int]) -> None:
        """Update these entities' rows. Every spawn runs this, so it makes few calls."""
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
        """Swap an order for a new one of the same type. False if it needs a full `_reconcile`."""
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
        new._row, new._store = row, self
        new._attach(self, row)
        held[kind] = new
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
        self._reclassify(row, 0)
        del self.row_of[entity]
        self._freed.append(row)
        for references in self._references.values():
            references.note_row(entity, NOBODY)

    def _reconcile(self, entity: int, row: int, components: Components) -> None:
        """Release the components that the entity has lost, and attach those that it has gained."""
        held = self.held[row]
        if held:
            self._release(row, [c for kind, c in held.items() if components.get(kind) is not c])

        bits = 0
        for kind, component in components.items():
            bit = KIND_BITS.get(kind)
            if bit is None:
                continue
            if kind not in held:
                if kind._is_order and len(ORDER_KINDS.intersection(components)) > 1:
                    self.link.keep_latest_order(entity)
                    return self._reconcile(entity, row, components)
                if type(component) is not kind or component._store is not None or kind._references:
                    if not self._bind_checked(entity, row, kind, component):
                        continue
                else:
                    component._row = row
                    component._store = self
                component._attach(self, row)
                held[kind] = component
            bits |= bit
        if not bits:
            return self._remove(entity, row)
        if bits != self.identities.fields.kinds[row]:
            self._reclassify(row, bits)
        if self._tag_bits:
            tags = 0
            for kind, bit in self._tag_bits.items():
                tags |= bit if kind in components else 0
            self.table(Tags).fields.bits[row] = tags

    def _bind_checked(self, entity: int, row: int, kind: type, component: Component) -> bool:
        """Bind a component that may be shared or invalid. On a refusal, note the fault."""
        if type(component) is not kind:
            self.faults[entity] = f"entity {entity} has {component!r} in place of a {kind.__name__}"
        elif refusal := component._refusal(self, entity):
            self.faults[entity] = refusal
        elif component._store is None:
            component._row = row
            component._store = self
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
            if component._others is None:
                component._store = None
            else:
                component._unshare(self, row)
            del held[type(component)]

    def _reclassify(self, row: int, bits: int) -> None:
        kinds, population = self.identities.fields.kinds, self.population
        old_bits = kinds[row]
        kinds[row] = bits
        self._changed_kinds |= bits ^ old_bits
        if old_bits:
            population[old_bits] -= 1
            if not population[old_bits]:
                del population[old_bits]
                self.population_revision += 1
        if bits in population:
            population[bits] += 1
        elif bits:
            population[bits] = 1
            self.population_revision += 1
        for notify in self.on_new_kinds:
            notify(row, bits)

    def _allocate(self, entity: int) -> int:
        if self._free and self._free[0] < self.row_count:
            row = heapq.heappop(self._free)
        else:
            self._free.clear()
            row = self.row_count
            if row == len(self.held):
                self.held.append({})
            if row == self.capacity:
                self.capacity *= 2
                self._grow()
            self.row_count += 1
        self.identities.fields.entity[row] = entity
        for references in self._references.values():
            references.note_row(entity, row)
        for notify in self.on_new_row:
            notify(row)
        self.row_of[entity] = row
        return row

    def _grow(self) -> None:
        for table in self.tables.values():
            table.grow(self.capacity)
        self._make_scratch()

    def _summarise(self) -> None:
        """After a batch of changes: erase the freed rows, and renew what is derived from kinds."""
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
        if self._summarised != self.population_revision:
            self._summarised, self.kinds_present = self.population_revision, 0
            for bits in self.population:
                self.kinds_present |= bits


@kernel
def _erase(rows: Ints, table: ByteGrid) -> None:
    for row in rows:
        for byte in range(table.shape[1]):
            table[row, byte] = 0
