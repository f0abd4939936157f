"""Turns the entities that a game names into rows."""

from collections.abc import Iterable
from itertools import filterfalse
from numbers import Integral
from typing import Any, NamedTuple

import esper
import numpy as np

from ecs_movement._checks import entity_id
from ecs_movement._errors import refusal
from ecs_movement._kernels.compiled import inlined, kernel
from ecs_movement._kernels.records import Ints, Rows
from ecs_movement._store.component import KIND_BITS, Component
from ecs_movement._store.feature import Feature
from ecs_movement._store.identity import NOBODY, Identity, Tags
from ecs_movement._store.store import Store

Entities = int | np.integer[Any] | Iterable[int] | Ints


def entity_list(label: str, entities: Entities) -> list[int]:
    """One id or many, as a list of Python ints."""
    given: Any = entities.tolist() if isinstance(entities, np.ndarray) else entities
    if isinstance(given, Integral):
        given = [given]
    elif isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise TypeError(refusal(label, "an entity id or a sequence of them", given))
    listed = list(given)
    if set(map(type, listed)) <= {int}:
        return listed
    return [entity_id(f"each of {label}", entity) for entity in listed]


def require_alive(label: str, entities: Iterable[int]) -> None:
    for entity in filterfalse(esper.entity_exists, entities):
        raise ValueError(f"{label}: entity {entity} does not exist, or has been deleted")


def rows_having(label: str, store: Store, entities: list[int], *kinds: type[Component]) -> Ints:
    """The entities' rows. Raises ValueError for one that is dead, or has none of these kinds."""
    try:
        rows = np.fromiter(map(store.row_of.__getitem__, entities), np.int64, len(entities))
        if (store.identities.array["kinds"][rows] & _bits_of(kinds)).all():
            return rows
    except KeyError:
        pass
    require_alive(label, entities)
    entity = next(
        each
        for each in entities
        if each not in store.row_of or store.held[store.row_of[each]].keys().isdisjoint(kinds)
    )
    names = " or ".join(kind.__name__ for kind in kinds)
    cause = store.faults.get(entity, f"entity {entity} has no {names}")
    raise ValueError(f"{label}: {cause}")


def rows_named(label: str, store: Store, entities: Entities, *kinds: type[Component]) -> Ints:
    """As `rows_having`, but checks a game's argument. An array of ids needs no Python loop."""
    if isinstance(entities, np.ndarray) and entities.dtype == np.int64 and entities.ndim == 1:
        rows = store.feature(_RowGuesses).look_up(np.array(entities), _bits_of(kinds))
        if rows is not None:
            return rows
    return rows_having(label, store, entity_list(f"{label} entities", entities), *kinds)


def _bits_of(kinds: tuple[type[Component], ...]) -> int:
    return sum(map(KIND_BITS.__getitem__, kinds))  # integers


class _RowGuesses(Feature):
    """A cache of rows, indexed by the low bits of the entity's id.

    An entry is checked whenever it is used, so spawns and deletions need not update it.
    """

    _rows = np.zeros(0, np.int64)

    def look_up(self, entities: Ints, bits: int) -> Ints | None:
        """None if an entity is dead, or lacks the component."""
        store, rows = self.store, np.empty(len(entities), np.int64)
        if len(self._rows) < 4 * store.capacity:
            self._rows = np.zeros(4 * store.capacity, np.int64)
        if _guess_rows(entities, self._rows, store.identities.rows, bits, rows):
            missed, places = np.unique(entities[rows < 0], return_inverse=True)
            found = np.array([store.row_of.get(each, NOBODY) for each in missed.tolist()])
            if (found < 0).any() or not (store.identities.array["kinds"][found] & bits).all():
                return None
            self._rows[missed % len(self._rows)], rows[rows < 0] = found, found[places]
        return rows


@kernel
def _guess_rows(
    entities: Ints, guesses: Ints, identities: Rows[Identity], bits: int, rows: Ints
) -> int:
    missed = 0
    for place, entity in enumerate(entities):
        row = guesses[entity & (len(guesses) - 1)]
        right = identities[row].entity == entity and identities[row].kinds & bits != 0
        rows[place] = row if right else NOBODY
        missed += not right
    return missed


class Having(NamedTuple):
    """The components that a unit must have: bits of `Identity.kinds`, and of `Tags`."""

    kinds: int
    tags: int


Kinds = type | tuple[type, ...] | None


def having_of(label: str, store: Store, having: Kinds, kinds: int, name: str = "having") -> Having:
    """Check a query's `having`, and add it to these bits. The store is left in step."""
    listed = () if having is None else having if isinstance(having, tuple) else (having,)
    if not all(isinstance(kind, type) for kind in listed):
        raise TypeError(refusal(f"{label} {name}", "a component type, or a tuple of them", having))
    tags = 0
    for kind in listed:
        if kind in KIND_BITS:
            kinds |= KIND_BITS[kind]
        else:
            tags |= store.tag_bit(kind)
    store.sync()
    return Having(kinds, tags)


@inlined
def has_all(identity: Identity, tags: Tags, having: Having) -> bool:
    ours = identity.kinds & having.kinds == having.kinds
    return ours and (having.tags == 0 or tags.bits & having.tags == having.tags)
