"""One world's rows, and the work of keeping them equal to esper's entities."""

import heapq
from collections import Counter
from collections.abc import Callable
from typing import Any, Protocol, TypeVar

import numpy as np

from ecs_movement._kernels.compiled import kernel
from ecs_movement._kernels.records import ByteGrid, Ints, R, Record
from ecs_movement._store.batches import take_in_batches
from ecs_movement._store.component import KIND_BITS, ORDER_KINDS, Component
from ecs_movement._store.esper_link import Components, Link
from ecs_movement._store.feature import Feature
from ecs_movement._store.identity import NOBODY, Identity, Tags
from ecs_movement._store.interrupts import uninterrupted
from ecs_movement._store.references import Reference, References
from ecs_movement._store.tables import Table

FeatureType = TypeVar("FeatureType", bound=Feature)
T = TypeVar("T")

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


class _RowsOf(Protocol):
    def __call__(self, records: tuple[type[Record], ...], /) -> tuple[Any, ...]:
        """These tables, as kernels take them."""


class _Bundle(Protocol):
    def __call__(self, make: "Callable[[Store], T]", /) -> T:
        """The tables that `make` gathers for a kernel. It is called again after `drop_bundles`."""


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
        self._row_sets = _MadeOnUse(self._rows_of)
        self.rows_of: _RowsOf = self._row_sets.__getitem__
        self._bundles = _MadeOnUse(lambda make: make(self))
        self.bundle: _Bundle = self._bundles.__getitem__
        self.identities = self.table(Identity)
        self._references: dict[str, References] = {}

        # Hooks for higher layers: rows were given to entities; their component types changed.
        self.on_new_rows: list[Callable[[list[int]], None]] = []
        self.on_new_kinds: list[Callable[[list[int], int], None]] = []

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
        self._rows_with: dict[tuple[type[Component], ...], Ints] = {}
        self._syncing = False

    def _make_scratch(self) -> None:
        """Working arrays that any feature may use, but must not keep across calls."""
        self.scratch_rows = np.empty(self.capacity, np.int64)
        self.scratch_flags = np.zeros(self.capacity, np.bool_)

    def _rows_of(self, records: tuple[type[Record], ...]) -> tuple[Any, ...]:
        return tuple(self.tables[record].rows for record in records)

    def drop_bundles(self) -> None:
        """Call this on replacing any array that may be in one."""
        self._row_sets.clear()
        self._bundles.clear()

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
        rows = self._rows_with.get(kinds)
        if rows is None:
            bits = _bits_of(kinds)
            identities = self.identities.array[: self.row_count]
            rows = np.flatnonzero(identities["kinds"] & bits == bits)
            rows = rows[np.argsort(identities["entity"][rows], kind="stable")]
            self._rows_with[kinds] = rows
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
        while link.unseen:
            entity, component = link.unseen.pop()
            if not link.components(entity):
                component._deleted_unseen()
        while (changes := link.take_changes())[0]:
            for entity in take_in_batches(self, *changes):
                self._take_in(entity)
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
        for row in list(self.row_of.values()):
            self.remove([row])

    def _take_in(self, entity: int) -> None:
        """Release the components that the entity has lost, and attach those that it has gained."""
        row, components = self.row_of.get(entity), self.link.components(entity)
        if len(ORDER_KINDS.intersection(components)) > 1:
            self.link.keep_latest_order(entity)
        if KIND_BITS.keys().isdisjoint(components) and row is None:
            return
        if row is None:
            (row,) = self.allocate([entity])
        held, bits = self.held[row], 0
        if held and components:
            self.release(row, [c for kind, c in held.items() if components.get(kind) is not c])
        for kind, component in components.items():
            if kind in KIND_BITS and (kind in held or self.attach(entity, row, kind, component)):
                bits |= KIND_BITS[kind]
        if not bits:
            return self.remove([row])
        self.classify([row], bits)
        self.tag([row], components)

    def attach(self, entity: int, row: int, kind: type[Component], component: Component) -> bool:
        """Tie a component to a row. If it is refused, note the fault and return False."""
        if type(component) is not kind:
            self.faults[entity] = f"entity {entity} has {component!r} in place of a {kind.__name__}"
            return False
        if (component._store or kind._references) and (why := component._refusal(self, entity)):
            self.faults[entity] = why
            return False
        if component._store is None:
            component._row, component._store = row, self
        else:
            component._share(self, row)
        component._attach(self, row)
        self.held[row][kind] = component
        return True

    def release(self, row: int, components: list[Component]) -> None:
        for component in components:
            component._detach(self, row)
        held = self.held[row]
        for component in components:
            if component._others is None:
                component._store = None
            else:
                component._unshare(self, row)
            del held[type(component)]

    def remove(self, rows: list[int]) -> None:
        """Give up rows that all hold the same types of component."""
        held = [self.held[row] for row in rows]
        for kind in held[0]:
            if (retire := kind._retire) is not Component._retire:
                for row, components in zip(rows, held, strict=True):
                    retire(components[kind], self, row)
        for row, components in zip(rows, held, strict=True):
            for component in components.values():
                if component._others is None:
                    component._store = None
                else:
                    component._unshare(self, row)
            components.clear()
        self.classify(rows, 0)
        entities = self.identities.fields.entity
        for row in rows:
            del self.row_of[entities[row]]
            for references in self._references.values():
                references.note_row(entities[row], NOBODY)
        self._freed += rows

    def classify(self, rows: list[int], bits: int) -> None:
        """Set `Identity.kinds`, in rows that all had the same."""
        kinds, population = self.identities.fields.kinds, self.population
        if (old_bits := kinds[rows[0]]) == bits != 0:
            return
        for row in rows:
            kinds[row] = bits
        self._changed_kinds |= bits ^ old_bits
        if old_bits:
            population[old_bits] -= len(rows)
            if not population[old_bits]:
                del population[old_bits]
                self.population_revision += 1
        if bits:
            self.population_revision += bits not in population
            population[bits] = population.get(bits, 0) + len(rows)
        for notify in self.on_new_kinds:
            notify(rows, bits)

    def tag(self, rows: list[int], components: Components) -> None:
        if self._tag_bits:
            tags = 0
            for kind, bit in self._tag_bits.items():
                tags |= bit if kind in components else 0
            for row in rows:
                self.table(Tags).fields.bits[row] = tags

    def allocate(self, entities: list[int]) -> list[int]:
        rows: list[int] = []
        free = self._free
        while free and free[0] < self.row_count and len(rows) < len(entities):
            rows.append(heapq.heappop(free))
        if (end := self.row_count + len(entities) - len(rows)) > self.row_count:
            free.clear()
            rows += range(self.row_count, end)
            self.held += [{} for _ in range(len(self.held), end)]
            if end > self.capacity:
                self.capacity = 1 << (end - 1).bit_length()
                self._grow()
            self.row_count = end
        owners = self.identities.fields.entity
        for entity, row in zip(entities, rows, strict=True):
            owners[row] = entity
            for references in self._references.values():
                references.note_row(entity, row)
        for notify in self.on_new_rows:
            notify(rows)
        self.row_of.update(zip(entities, rows, strict=True))
        return rows

    def _grow(self) -> None:
        self.drop_bundles()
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
            for kinds in [each for each in self._rows_with if _bits_of(each) & self._changed_kinds]:
                del self._rows_with[kinds]
            self._changed_kinds = 0
        if self._summarised != self.population_revision:
            self._summarised, self.kinds_present = self.population_revision, 0
            for bits in self.population:
                self.kinds_present |= bits


def _bits_of(kinds: tuple[type[Component], ...]) -> int:
    return sum(map(KIND_BITS.__getitem__, kinds))  # integers


@kernel
def _erase(rows: Ints, table: ByteGrid) -> None:
    for row in rows:
        for byte in range(table.shape[1]):
            table[row, byte] = 0
