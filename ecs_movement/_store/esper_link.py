"""Learns which entities changed. The only module that touches esper's private names.

esper has no hooks, and any spawn flushes its cached queries, so asking it each tick would cost
more than moving the units. Instead, the set of entities that it keeps for each of our component
types is swapped for one that notes who is added or discarded.
"""

import itertools
import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any

import esper

from ecs_movement._errors import MovementWarning
from ecs_movement._store.component import KIND_BITS, ORDER_KINDS

Components = Mapping[Any, Any]
NOTHING: Components = {}
Note = Callable[[int], None]

_private: dict[str, Any] = vars(esper)


def _noting_set(entities: Iterable[int], note_added: Note, note_discarded: Note) -> set[int]:
    add, discard = set.add, set.discard

    class NotingSet(set[int]):
        __slots__ = ()
        __bool__ = True.__bool__  # esper drops a set that it finds empty.

        def add(self, entity: int) -> None:
            add(self, entity)
            note_added(entity)

        def discard(self, entity: Any) -> None:
            discard(self, entity)
            note_discarded(entity)

    return NotingSet(entities)


class Link:
    """The slow way, through public queries. It serves an esper whose insides are unknown."""

    def __init__(self) -> None:
        # While these three are empty, nothing has changed. Here, something always may have.
        self.changed: set[int] = set()
        self.ordered: set[int] = set()  # Given an order. Any other change is in `changed`.
        self.doomed: set[int] = {0}
        self._registry = esper.event_registry
        self._id_counter = _private.get("_entity_count")
        self._seen: dict[int, dict[Any, Any]] = {}
        self._watched: set[type[Any]] = set()
        self.watch_new_kinds()

    def is_current(self) -> bool:
        """Whether this is still the current world, and it has not been cleared."""
        return (
            esper.event_registry is self._registry
            and _private.get("_entity_count") is self._id_counter
        )

    def watch_new_kinds(self) -> None:
        """Take in component types defined since the link was made."""
        for kind in KIND_BITS.keys() - self._watched:
            self.watch(kind)

    def watch(self, kind: type) -> None:
        self._watched.add(kind)

    def create_with_ids(self, entities: list[int]) -> None:
        """Make empty entities with these free, ascending ids. Later ids are higher."""
        raise ValueError("ids cannot be kept with this esper, whose layout is unknown")

    def take_changes(self) -> tuple[list[int], set[int]]:
        """The entities that may have changed, ascending; and those that only got an order."""
        now: dict[int, dict[Any, Any]] = {}
        for kind in self._watched:
            for entity, component in esper.get_component(kind):
                if esper.entity_exists(entity):
                    now.setdefault(entity, {})[kind] = component
        for entity in now.keys() | self._seen.keys():
            new, old = now.get(entity, NOTHING), self._seen.get(entity, NOTHING)
            if len(new) != len(old) or any(old.get(kind) is not new[kind] for kind in new):
                self.changed.add(entity)
        self._seen = now
        return self._drain()

    def components(self, entity: int) -> Components:
        """An entity's components by type; none if it is deleted or about to be."""
        return self._seen.get(entity, NOTHING)

    def remove(self, entity: int, kind: type) -> None:
        esper.remove_component(entity, kind)
        self._seen[entity].pop(kind)

    def tables_for_swapping(self) -> dict[int, Any] | None:
        """Each entity's components, in which one can be swapped for another unnoticed."""
        return None

    def _drain(self) -> tuple[list[int], set[int]]:
        only_ordered = self.ordered - self.changed
        entities = sorted([*self.changed, *only_ordered])
        self.changed.clear()
        self.ordered.clear()
        return entities, only_ordered


class NotingLink(Link):
    """The fast way: the cost follows the changes, not the population."""

    def __init__(self) -> None:
        self._sets: dict[type, set[int]] = _private["_components"]
        super().__init__()
        self.doomed = _private["_dead_entities"]
        self._entities: dict[int, Components] = _private["_entities"]
        self._known_doomed: set[int] = set()

    def is_current(self) -> bool:
        # Each world has its own counter, and `clear_database` replaces it.
        return _private["_entity_count"] is self._id_counter

    def watch(self, kind: type) -> None:
        entities = self._sets.get(kind, set())
        self.changed.update(entities)
        added = self.ordered if kind in ORDER_KINDS else self.changed
        self._sets[kind] = _noting_set(entities, added.add, self.changed.add)
        self._watched.add(kind)

    def create_with_ids(self, entities: list[int]) -> None:
        esper.clear_dead_entities()
        self._known_doomed.clear()
        first_free = max([next(_private["_entity_count"]), *(each + 1 for each in entities[-1:])])
        self._id_counter = _private["_entity_count"] = itertools.count(first_free)
        self._entities.update({entity: {} for entity in entities})

    def take_changes(self) -> tuple[list[int], set[int]]:
        if self.doomed:
            newly_doomed = self.doomed - self._known_doomed
            self._known_doomed |= newly_doomed
            self.changed |= newly_doomed
        else:
            self._known_doomed.clear()
        return self._drain()

    def components(self, entity: int) -> Components:
        return NOTHING if entity in self.doomed else self._entities.get(entity, NOTHING)

    def remove(self, entity: int, kind: type) -> None:
        esper.remove_component(entity, kind)

    def tables_for_swapping(self) -> dict[int, Any] | None:
        esper.clear_cache()
        return self._entities


@cache
def _layout_is_known() -> bool:
    """Try the swap in a world of its own, and see that esper behaves as expected."""
    home, scratch = esper.current_world, "ecs_movement layout check"
    esper.switch_world(scratch)
    try:
        notes: list[int] = []
        counter = _private["_entity_count"]
        noting = _private["_components"][str] = _noting_set((), notes.append, notes.append)
        entity = esper.create_entity("created")
        esper.remove_component(entity, str)
        esper.add_component(entity, "added")
        esper.delete_entity(entity)
        known = _private["_entities"][entity] == {str: "added"}
        known &= _private["_dead_entities"] == {entity}
        esper.clear_dead_entities()
        known &= notes == [entity] * 4 and _private["_components"][str] is noting
        esper.clear_database()
        known &= _private["_entity_count"] is not counter
    except (KeyError, TypeError, AttributeError):
        known = False
    finally:
        esper.switch_world(home)
        esper.delete_world(scratch)
    if not known:
        warnings.warn(
            "ecs_movement does not know this esper's layout, and falls back to its public "
            "queries: results are the same, but large worlds are much slower",
            MovementWarning,
            stacklevel=2,
        )
    return bool(known)


class _Removed(esper.Processor):
    def process(self, *args: Any, **kwargs: Any) -> None:
        pass


def remove_processors(kinds: tuple[type[esper.Processor], ...]) -> None:
    """Safe while `esper.process` is going through its list, which must then keep its length."""
    running = _private.get("_processors")
    if isinstance(running, list):
        _private["_processors"] = list(running)
        running[:] = [_Removed() if type(each) in kinds else each for each in running]
    for kind in kinds:
        esper.remove_processor(kind)
    if isinstance(running, list):  # Of a type that was added twice, esper removes only the later.
        _private["_processors"] = [p for p in _private["_processors"] if type(p) not in kinds]


def link_to_current_world() -> Link:
    return NotingLink() if _layout_is_known() else Link()
