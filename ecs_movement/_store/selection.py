"""Turns the entities that a game names into rows."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import esper
import numpy as np

from ecs_movement._store.checks import entity_id, refusal
from ecs_movement._store.component import KIND_BITS, Component
from ecs_movement._store.records import Ints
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


def require_alive(label: str, entities: list[int]) -> None:
    for entity in entities:
        if not esper.entity_exists(entity):
            raise ValueError(f"{label}: entity {entity} does not exist, or has been deleted")


def rows_having(label: str, store: Store, entities: list[int], kind: type[Component]) -> Ints:
    """The entities' rows. Raises ValueError for one that is dead or lacks the component."""
    try:
        rows = np.fromiter(map(store.row_of.__getitem__, entities), np.int64, len(entities))
        if (store.identities.array["kinds"][rows] & KIND_BITS[kind]).all():
            return rows
    except KeyError:
        pass
    require_alive(label, entities)
    entity = next(
        each
        for each in entities
        if each not in store.row_of or kind not in store.held[store.row_of[each]]
    )
    cause = store.faults.get(entity, f"entity {entity} has no {kind.__name__}")
    raise ValueError(f"{label}: {cause}")
