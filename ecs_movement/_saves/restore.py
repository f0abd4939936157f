"""Turns named values back into units. Everything is checked before the world is touched."""

from dataclasses import dataclass
from typing import Any

import esper
import numpy as np

from ecs_movement._kernels.arithmetic import lengths
from ecs_movement._kernels.records import Ints, Record
from ecs_movement._orders.progress import Progress, ProgressTracker
from ecs_movement._saves.capture import CACHE
from ecs_movement._saves.unheard_events import NOT_SAVED, SavedEvents
from ecs_movement._store.component import KIND_BITS, Component
from ecs_movement._store.feature import Arrays, Feature
from ecs_movement._store.interrupts import uninterrupted
from ecs_movement._units.pose import Heading
from ecs_movement._units.world import current_world, synced_store


@dataclass
class _Batch:
    """All the saved components of one type."""

    kind: type[Component]
    owners: list[int]  # Places.
    instance_numbers: list[int]  # One for each owner.
    columns: dict[str, list[Any]]

    @property
    def refers(self) -> bool:
        references = (self.columns.get(field, []) for field in self.kind._references)
        return any(column.count(None) < len(column) for column in references)

    def build(self, ids: dict[int, int] | None = None) -> list[Component]:
        """A component for each owner. `ids` maps the places that they refer to."""
        columns = dict(self.columns)
        for field in self.kind._references if ids else ():
            columns[field] = [None if at is None else (ids or {})[at] for at in columns[field]]
        count = max(self.instance_numbers) + 1
        if any(len(column) != count for column in columns.values()):
            raise ValueError(f"the values of {self.kind.__name__} differ in number")
        instances = self.kind._import(count, columns)
        return [instances[number] for number in self.instance_numbers]


class CheckedSave:
    """Raises, whatever the error, if the contents are not those of a world."""

    def __init__(self, values: dict[str, Any], arrays: Arrays) -> None:
        self._old_ids = _indices(arrays.pop("entities"), "entity ids", 1, 2**63 - 1, ascending=True)
        count = len(self._old_ids)
        if values.pop("units") != count:
            raise ValueError("the number of units is wrong")

        self._components: list[list[Component]] = [[] for _ in range(count)]
        self._referring: list[_Batch] = []
        for kind in KIND_BITS:
            if kind._saved and f"owners/{kind.__name__}" in arrays:
                self._add(_take_batch(kind, count, values, arrays))
        owned = {place for batch in self._referring for place in batch.owners}
        if not all(held or place in owned for place, held in enumerate(self._components)):
            raise ValueError("a unit has no components")

        self._state = _take_state(count, arrays)
        self._events = SavedEvents(count, values, arrays)
        self._features = {}
        for name, feature in Feature.by_saved_name.items():
            parts = [_take(f"{part}feature/{name}/", arrays) for part in ("", CACHE)]
            if any(parts):
                self._features[feature] = feature.parse(parts[0], parts[1], count)
        if values or arrays:
            raise ValueError(f"{min([*values, *arrays])!r} is unknown")

    def _add(self, batch: _Batch) -> None:
        if batch.refers:
            # A trial, with stand-ins for the ids that do not exist yet.
            batch.build({place: 2**62 + place for place in range(NOT_SAVED, len(self._old_ids))})
            self._referring.append(batch)
        else:
            for place, component in zip(batch.owners, batch.build(), strict=True):
                self._components[place].append(component)

    def _create(self, keep_ids: bool) -> list[int]:
        if not keep_ids:
            return [esper.create_entity(*components) for components in self._components]
        if taken := next(filter(esper.entity_exists, self._old_ids), 0):
            raise ValueError(f"load cannot keep ids: entity {taken} already exists")
        if self._old_ids and self._old_ids[-1] > 2**62:
            raise ValueError("load cannot keep ids: they are over 2**62")
        synced_store().link.create_with_ids(self._old_ids)
        for entity, components in zip(self._old_ids, self._components, strict=True):
            for component in components:
                esper.add_component(entity, component)
        return self._old_ids

    @uninterrupted
    def add_to_world(self, keep_ids: bool) -> dict[int, int]:
        """Returns {saved id: new id}."""
        new_ids = self._create(keep_ids)
        ids = dict(enumerate(new_ids))
        if self._referring or self._events.names_the_gone:
            ids[NOT_SAVED] = esper.create_entity()
            esper.delete_entity(ids[NOT_SAVED], immediate=True)
            for batch in self._referring:
                for place, component in zip(batch.owners, batch.build(ids), strict=True):
                    esper.add_component(new_ids[place], component)
        store = synced_store()
        faults = [store.faults[entity] for entity in store.faults.keys() & set(new_ids)]
        if faults or not all(map(store.row_of.__contains__, new_ids)):
            for entity in filter(esper.entity_exists, new_ids):
                esper.delete_entity(entity, immediate=True)
            raise ValueError(f"the save is damaged: {min(faults, default='a unit cannot exist')}")

        rows = np.array([store.row_of[entity] for entity in new_ids], np.int64)
        for record, columns in self._state.items():
            if columns or record in store.tables:
                for field in record.saved_fields:
                    store.table(record).array[field][rows] = columns.get(field, 0)
        for entity in new_ids:
            if heading := esper.try_component(entity, Heading):
                heading._keep_saved_angle(store, store.row_of[entity])
        if self._state[Progress]:  # Whatever held those units up may be gone from the save.
            store.feature(ProgressTracker)
        for kind in self._features:
            store.feature(kind)
        for feature in list(store.features.values()):
            feature.restore(self._features.get(type(feature)), rows)
        self._events.add_to(current_world(), new_ids, None if keep_ids else ids.get(NOT_SAVED))
        return dict(zip(self._old_ids, new_ids, strict=True))


def _take(prefix: str, source: dict[str, Any]) -> dict[str, Any]:
    return {key[len(prefix) :]: source.pop(key) for key in list(source) if key.startswith(prefix)}


def _indices(array: Ints, what: str, low: int, high: int, *, ascending: bool) -> list[int]:
    if array.dtype != np.int64 or array.ndim != 1 or ((array < low) | (array > high)).any():
        raise ValueError(f"the {what} are out of range")
    if ascending and (np.diff(array) <= 0).any():
        raise ValueError(f"the {what} are out of order")
    listed: list[int] = array.tolist()
    return listed


def _take_batch(
    kind: type[Component], count: int, values: dict[str, Any], arrays: Arrays
) -> _Batch:
    name = kind.__name__
    owners = _indices(arrays.pop(f"owners/{name}"), f"{name} owners", 0, count - 1, ascending=True)
    sharing = arrays.pop(f"instances/{name}", np.arange(len(owners), dtype=np.int64))
    numbers = _indices(sharing, f"{name} instances", 0, len(owners) - 1, ascending=False)
    prefix = f"component/{name}/"
    columns = {field: array.tolist() for field, array in _take(prefix, arrays).items()}
    columns |= _take(prefix, values)
    if not all(isinstance(column, list) for column in columns.values()):
        raise ValueError(f"the values of {name} are not lists")
    return _Batch(kind, owners, numbers, columns)


def _take_state(count: int, arrays: Arrays) -> dict[type[Record], Arrays]:
    state: dict[type[Record], Arrays] = {}
    for name, record in Record.by_saved_name.items():
        taken = _take(f"state/{name}/", arrays) | _take(f"{CACHE}state/{name}/", arrays)
        state[record] = taken
        for field, column in taken.items():
            limits = record.saved_fields[field]
            element = record.dtype[field]
            fits = column.shape == (count, *element.shape) and column.dtype == element.base
            if not (
                fits and limits.low <= float(column.min()) <= float(column.max()) <= limits.high
            ):
                raise ValueError(f"{name} {field} is out of range")
    pose = state[Record.by_saved_name["unit"]]
    size = lengths(np.column_stack([pose.get(f"heading_{axis}", np.zeros(count)) for axis in "xy"]))
    if (abs(size - 1.0) > 1e-6).any():
        raise ValueError("a heading is not a direction")
    return state
