"""Turns a world into named values. Units are numbered by ascending id: that is their place."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecs_movement._kernels.records import Ints, Record
from ecs_movement._maps.obstacles import Obstacles
from ecs_movement._navigation.navigator import Navigator
from ecs_movement._saves.unheard_events import NOT_SAVED, capture_events
from ecs_movement._store.component import KIND_BITS, Component
from ecs_movement._store.feature import Arrays, Feature
from ecs_movement._store.store import Store
from ecs_movement._units.world import current_world

CACHE = "cache/"  # Begins the name of all that only the same release reads.


def capture(store: Store) -> tuple[Ints, dict[str, Any], Arrays]:
    """The ids, and apart from them all the state: as JSON values, and as arrays."""
    store.raise_first_fault()
    if (
        Obstacles in store.features
    ):  # As the first tick will, so that a save before it is no different.
        store.feature(Navigator)
    kinds = [kind for kind in KIND_BITS if kind._saved]
    identities = store.identities.array[: store.row_count]
    wanted = sum(KIND_BITS[kind] for kind in kinds)  # integers
    rows = np.flatnonzero(identities["kinds"] & wanted)
    rows = rows[np.argsort(identities["entity"][rows], kind="stable")]
    entities, bits = identities["entity"][rows], identities["kinds"][rows]

    values: dict[str, Any] = {"units": len(rows)}
    arrays: Arrays = {}
    for kind in kinds:
        places = np.flatnonzero(bits & KIND_BITS[kind])
        if len(places):
            held = [store.held[row][kind] for row in rows[places].tolist()]
            _capture_components(kind, held, places, entities, values, arrays)
    for name, record in Record.by_saved_name.items():
        if record in store.tables:
            for field, marks in record.saved_fields.items():
                column = store.tables[record].array[field][rows]
                if column.view(np.uint8).any():  # So that an unused table equals an absent one.
                    part = "" if marks.durable else CACHE
                    arrays[f"{part}state/{name}/{field}"] = column
    for name, feature in Feature.by_saved_name.items():
        if feature in store.features:
            for part, own in zip(("", CACHE), store.features[feature].export(rows), strict=True):
                arrays |= {f"{part}feature/{name}/{key}": _widened(own[key]) for key in own}
    arrays |= capture_events(current_world(), entities.tolist(), values)
    return entities, values, arrays


def _widened(array: NDArray[Any]) -> NDArray[Any]:
    """numpy's default integers have 32 bits in a browser, and a save must not show that."""
    return array.astype(np.int64) if array.dtype == np.int32 else array


def _capture_components(
    kind: type[Component],
    held: list[Component],
    places: Ints,
    entities: Ints,
    values: dict[str, Any],
    arrays: Arrays,
) -> None:
    name = kind.__name__
    arrays[f"owners/{name}"] = _widened(places)
    instances = list({id(each): each for each in held}.values())
    if len(instances) < len(held):
        number_of = {id(each): number for number, each in enumerate(instances)}
        arrays[f"instances/{name}"] = np.array([number_of[id(each)] for each in held], np.int64)
    for field, column in kind._export(instances).items():
        key = f"component/{name}/{field}"
        if field in kind._references and any(column):
            place_of = dict(zip(entities.tolist(), range(len(entities)), strict=True))
            column = [None if each is None else place_of.get(each, NOT_SAVED) for each in column]
        if set(map(type, column)) == {float}:
            arrays[key] = np.array(column)
        else:
            values[key] = column
