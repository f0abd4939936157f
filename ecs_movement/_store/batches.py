"""Takes in many changes of one sort together: deletions, new orders, or spawns.

Entities with the same types of component share the store's bookkeeping, and each type is attached
to all of them in one loop. The result is what the store would get by taking them one at a time.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING, Any

from ecs_movement._store.component import KIND_BITS, ORDER_KINDS, Component
from ecs_movement._store.esper_link import Components

if TYPE_CHECKING:
    from ecs_movement._store.store import Store

_FEWEST = 6  # A smaller batch costs more to set up than it saves.

_Batch = dict[int, Components]  # By entity.


def take_in_batches(store: "Store", entities: list[int], only_ordered: set[int]) -> Iterator[int]:
    """Yields the entities that the store must take in singly."""
    if len(entities) < _FEWEST:
        yield from entities
        return
    deleted: dict[Any, list[int]] = defaultdict(list)
    batches: dict[Any, _Batch] = defaultdict(dict)
    left, kinds, orders = [], store.identities.fields.kinds, store.link.last_ordered
    rows, tables = map(store.row_of.get, entities), store.link.components_of_all(entities)
    for entity, row, components in zip(entities, rows, tables, strict=True):
        if row is None:
            batches[0, tuple(components)][entity] = components
        elif not components:
            deleted[kinds[row], *store.held[row]].append(row)
        elif entity in only_ordered:
            batches[kinds[row], orders[entity]][entity] = components
        else:
            left.append(entity)
    for each in deleted.values():
        store.remove(each)
    # What lets go of a component comes first, as a spawn may have been given that component.
    yield from sorted(chain(left, *(each for each in batches.values() if len(each) < _FEWEST)))
    for (had, given), batch in batches.items():
        if len(batch) >= _FEWEST and not KIND_BITS.keys().isdisjoint(given):
            yield from _add(store, had, given, batch)


def _add(store: "Store", had: int, given: tuple[Any, ...], batch: _Batch) -> list[int]:
    """Attach the `given` types, to new rows or to those whose kinds are `had`. Returns any left."""
    entities, bits = list(batch), had
    kinds: list[type[Component]] = [kind for kind in given if kind in KIND_BITS]
    columns = [[components[kind] for components in batch.values()] for kind in kinds]
    orders = {kind for kind in ORDER_KINDS if had & KIND_BITS[kind] or kind in given}
    if len(orders) > 1 or any(
        set(map(type, column)) != {kind} for kind, column in zip(kinds, columns, strict=True)
    ):
        return entities
    rows = [store.row_of[each] for each in entities] if had else store.allocate(entities)
    refused = False
    for kind, column in zip(kinds, columns, strict=True):
        components, bits = dict(zip(rows, column, strict=True)), bits | KIND_BITS[kind]
        for row in kind._attach_plain(store, components):
            old, new = store.held[row].get(kind), components[row]
            if old is not new:
                if old is not None:
                    store.release(row, [old])
                refused |= not store.attach(store.entity_at(row), row, kind, new)
    if refused:
        return entities
    store.classify(rows, bits)
    if not had:
        store.tag(rows, batch[entities[0]])
    return []
