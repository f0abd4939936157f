"""Knock-back."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecs_movement._checks import LARGEST, non_negative, number_array, points_for
from ecs_movement._kernels.records import Floats, Ints, Points
from ecs_movement._maps.world_map import world_map_of
from ecs_movement._navigation.walls import shorten_pushes
from ecs_movement._store.feature import Arrays, Feature
from ecs_movement._store.interrupts import uninterrupted
from ecs_movement._store.selection import Entities, rows_named
from ecs_movement._store.store import Store
from ecs_movement._units.census import Census
from ecs_movement._units.columns import Collider, Unit
from ecs_movement._units.pose import Position
from ecs_movement._units.world import synced_store


@uninterrupted
def push(entities: Entities, offsets: ArrayLike, *, duration: float = 0.0) -> None:
    """Displace units by one offset, or one each, at once or evenly over `duration` seconds.

    A push ignores the units' limits, keeps their order and heading, and stops at walls. Pushes add
    up. Raises ValueError, and pushes nobody, for a dead entity or a bad offset.
    """
    store = synced_store()
    rows = rows_named("push", store, entities, Position)
    shifts = points_for("push offsets", offsets, len(rows))
    if (duration := non_negative("push duration", duration)) > 0.0:
        store.feature(Pushes).add(rows, shifts, duration)
    else:
        _displace(store, rows, shifts)


def _displace(store: Store, rows: Ints, shifts: Points) -> None:
    rows, places = np.unique(rows, return_inverse=True)
    totals = np.zeros((len(rows), 2))
    np.add.at(totals, places, shifts)
    if store.feature(Census).has_riders and len(rows):
        store.feature(Census).note_displaced(
            int(rows[0])
        )  # That also puts back any rider that was pushed.
    if world_map := world_map_of(store):
        units, colliders = store.rows_of((Unit, Collider))
        shorten_pushes(world_map.view, units, colliders, rows, totals)
    for axis, name in enumerate("xy"):
        column = store.table(Unit).array[name]
        column[rows] = np.clip(column[rows] + totals[:, axis], -LARGEST, LARGEST)
    store.feature(Census).moved = True


class Pushes(Feature, saved_as="pushes"):
    """The pushes under way, oldest first. A unit can have several."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._rows = self._entities = np.empty(0, np.int64)
        self._left = np.empty((0, 3))  # The offset still to go, and the seconds left for it.

    def add(self, rows: Ints, shifts: Points, durations: float | Floats) -> None:
        left = np.column_stack([shifts, np.broadcast_to(durations, len(rows))])
        self._rows = np.concatenate([self._rows, rows])
        self._entities = np.append(self._entities, self.store.identities.array["entity"][rows])
        self._left = np.concatenate([self._left, left])

    def after_sync(self) -> None:
        if len(self._rows):
            self._keep(self.store.identities.array["entity"][self._rows] == self._entities)

    def apply(self, dt: float) -> None:
        if len(self._rows):
            seconds = self._left[:, 2]
            ending = seconds <= dt * (1.0 + 1e-9)
            share = np.where(ending, 1.0, dt / np.maximum(seconds, dt))
            spent = self._left * share[:, None]
            _displace(self.store, self._rows, spent[:, :2])
            self._left -= spent
            self._keep(~ending)
            self.store.sync()  # Riders follow now, and not whenever the game next looks.

    def _keep(self, kept: NDArray[np.bool_]) -> None:
        self._rows, self._entities = self._rows[kept], self._entities[kept]
        self._left = self._left[kept]

    def export(self, rows: Ints) -> tuple[Arrays, Arrays]:
        if not len(self._rows):
            return {}, {}
        place_of = np.zeros(self.store.capacity, np.int64)
        place_of[rows] = np.arange(len(rows))
        return {"units": place_of[self._rows], "left": self._left}, {}

    @classmethod
    def parse(cls, durable: Arrays, cache: Arrays, count: int) -> tuple[Ints, Points]:
        units, left = durable["units"], number_array("a push", durable["left"])
        if units.dtype != np.int64 or units.ndim != 1 or left.shape != (len(units), 3):
            raise ValueError("the pushes have the wrong shape")
        if ((units < 0) | (units >= count)).any():
            raise ValueError("a push is for a unit that is not there")
        return units, left

    def restore(self, parsed: tuple[Ints, Points] | None, rows: Ints) -> None:
        if parsed is not None:
            units, left = parsed
            self.add(rows[units], left[:, :2], left[:, 2])
