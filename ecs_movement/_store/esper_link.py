"""Learns which entities changed. The only module that touches esper's private names.

esper has no hooks, and any spawn flushes its cached queries, so asking it each tick would cost
more than moving the units. Instead, the set of entities that it keeps for each of our component
types is swapped for one that notes who is added or discarded.
"""

import itertools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import esper

from ecs_movement._store.component import KIND_BITS, ORDER_KINDS

Components = Mapping[Any, Any]
NOTHING: Components = {}
Note = Callable[[int], None]

_private: dict[str, Any] = vars(esper)

# Any release may change its private names. requirements.txt and .ci/run list the same ones.
_TESTED_RELEASES = ("3.8", "3.9")

if esper.version not in _TESTED_RELEASES:
    raise ImportError(
        f"ecs_movement works with esper {' or '.join(_TESTED_RELEASES)}, not {esper.version}: "
        f"run `pip install esper=={_TESTED_RELEASES[-1]}`"
    )


def _noting_set(entities: Iterable[int], note_added: Note, note_discarded: Note) -> set[int]:
    add, discard = set.add, set.discard

    class NotingSet(set[int]):
        __slots__ = ()
        __bool__ = True.__bool__  # esper drops a set that it finds empty.

        def add(self, entity: int) -> None:
            note_added(entity)
            add(self, entity)

        def discard(self, entity: Any) -> None:
            note_discarded(entity)
            discard(self, entity)

    return NotingSet(entities)


class Link:
    """The changes to the current world, at a cost that follows their number, not the world's."""

    def __init__(self) -> None:
        # While these three are empty, nothing has changed.
        self.changed: set[int] = set()
        # The types of order that each was given, in sequence. Any other change is in `changed`.
        self.ordered: dict[int, tuple[type, ...]] = {}
        self.doomed: set[int] = _private["_dead_entities"]
        self.in_hand: list[int] = []  # From `take_changes`, until the store has taken them in.
        self.unseen: list[tuple[int, Any]] = []  # Components that went before any sync.
        self._known_doomed: set[int] = set()
        self.last_ordered: dict[int, tuple[type, ...]] = {}  # As `take_changes` found it.
        self._sets: dict[type, set[int]] = _private["_components"]
        self._entities: dict[int, dict[Any, Any]] = _private["_entities"]
        self._id_counter = _private["_entity_count"]
        self._watched: set[type[Any]] = set()
        self.watch_new_kinds()

    def is_current(self) -> bool:
        """Whether this is still the current world, and it has not been cleared."""
        # Each world has its own counter, and `clear_database` replaces it.
        return _private["_entity_count"] is self._id_counter

    def watch_new_kinds(self) -> None:
        """Take in component types defined since the link was made."""
        for kind in KIND_BITS.keys() - self._watched:
            self.watch(kind)

    def watch(self, kind: type) -> None:
        entities = self._sets.get(kind, set())
        self.changed.update(entities)
        ordered, alone = self.ordered, (kind,)

        def note_order(entity: int) -> None:
            if ordered.setdefault(entity, alone) is not alone:
                ordered[entity] = (*(each for each in ordered[entity] if each is not kind), kind)

        def note_unseen(entity: int) -> None:
            self.changed.add(entity)
            if getattr(component := self._entities[entity].get(kind), "_store", True) is None:
                self.unseen.append((entity, component))

        note_added = note_order if kind in ORDER_KINDS else self.changed.add
        note_discarded = note_unseen if hasattr(kind, "_deleted_unseen") else self.changed.add
        self._sets[kind] = _noting_set(entities, note_added, note_discarded)
        self._watched.add(kind)

    def create_with_ids(self, entities: list[int]) -> None:
        """Make empty entities with these free, ascending ids. Later ids are higher."""
        esper.clear_dead_entities()
        self._known_doomed.clear()
        first_free = max([next(_private["_entity_count"]), *(each + 1 for each in entities[-1:])])
        self._id_counter = _private["_entity_count"] = itertools.count(first_free)
        self._entities.update({entity: {} for entity in entities})

    def take_changes(self) -> tuple[list[int], set[int]]:
        """The entities that may have changed, ascending; and those that only got an order."""
        if self.doomed:
            newly_doomed = self.doomed - self._known_doomed
            self.changed |= newly_doomed
            self._known_doomed |= newly_doomed
        else:
            self._known_doomed.clear()
        only_ordered = self.ordered.keys() - self.changed
        entities = sorted([*self.changed, *only_ordered])
        self.last_ordered = (self.last_ordered if self.in_hand else {}) | self.ordered
        self.in_hand = entities
        self.changed.clear()
        self.ordered.clear()
        return entities, only_ordered

    def components(self, entity: int) -> Components:
        """An entity's components by type; none if it is deleted or about to be."""
        return NOTHING if entity in self.doomed else self._entities.get(entity, NOTHING)

    def components_of_all(self, entities: list[int]) -> list[Components]:
        if self.doomed:
            return list(map(self.components, entities))
        return list(map(self._entities.get, entities, itertools.repeat(NOTHING)))

    def keep_latest_order(self, entity: int) -> None:
        """Remove an entity's other orders. Of any from before the link, esper lists it last."""
        held = [kind for kind in self._entities[entity] if kind in ORDER_KINDS]
        latest = [*held, *filter(held.__contains__, self.last_ordered.get(entity, ()))][-1]
        for kind in held:
            if kind is not latest:
                esper.remove_component(entity, kind)

    def add_orders(self, kind: type, entities: list[int], orders: Iterable[object]) -> None:
        """`esper.add_component` for many, which have had no order since the last sync."""
        self.ordered.update(dict.fromkeys(entities, (kind,)))
        for entity, order in zip(entities, orders, strict=True):
            self._entities[entity][kind] = order
        self._sets[kind].update(entities)
        esper.clear_cache()

    def tables_for_swapping(self) -> dict[int, Any]:
        """Each entity's components, in which one can be swapped for another unnoticed."""
        esper.clear_cache()
        return self._entities


class _Removed(esper.Processor):
    def process(self, *args: Any, **kwargs: Any) -> None:
        pass


def processors() -> list[esper.Processor]:
    """The current world's. `esper.get_processor` would not find a subclass."""
    return list(_private["_processors"])


def remove_processors(kinds: tuple[type[esper.Processor], ...]) -> None:
    """Safe while `esper.process` is going through its list, which must then keep its length."""
    running = _private["_processors"]
    _private["_processors"] = list(running)
    running[:] = [_Removed() if type(each) in kinds else each for each in running]
    for kind in kinds:
        esper.remove_processor(kind)
    # Of a type that was added twice, esper removes only the later.
    _private["_processors"] = [p for p in _private["_processors"] if type(p) not in kinds]
