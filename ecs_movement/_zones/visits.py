"""Who is in which zone, and the events for each change."""

from typing import Any

import numpy as np

from ecs_movement._kernels.records import Ints, Rows
from ecs_movement._movers.polylines import Polylines
from ecs_movement._orders.events import ENTERED, EXITED
from ecs_movement._store.component import KIND_BITS
from ecs_movement._store.feature import Arrays, Feature, saved_array
from ecs_movement._store.identity import Identity
from ecs_movement._store.store import Store
from ecs_movement._store.tables import RowSet, Table
from ecs_movement._units.bends import NO_BENDS, Bends
from ecs_movement._units.columns import Collider, ContactFilter, Unit
from ecs_movement._units.world import current_world
from ecs_movement._zones.crossings import (
    AT_THE_START,
    Area,
    Crossing,
    StartPose,
    ZoneTables,
    find_crossings,
    fit_boxes,
    note_starts,
)

_ROW_BITS = 32  # A visit is one integer: the unit's row, and below that the zone's.
_ROW = (1 << _ROW_BITS) - 1
_TICKS_A_SORT = 64  # Zones that move drift from their neighbours in the tree, which slows it.
_SAME_TIME = 9  # Decimal places of a tick. A unit leaves one zone before it enters the next.


class Visits(Feature, saved_as="zones"):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._world, self._members = current_world(), RowSet()
        self._areas, self._starts = store.table(Area), store.table(StartPose)
        self._scenery = sum(bit for kind, bit in KIND_BITS.items() if kind._is_scenery)  # integers
        self._found = Table(Crossing, 64)
        self._leaves, self._boxes = np.empty(0, np.int64), np.empty((2, 4))
        self._ticks_to_sort = 0
        self._keep(np.empty(0, np.int64))
        store.feature(Polylines).holders.append(self._areas)

    def add(self, row: int) -> None:
        if row not in self._members:
            self._members.add(row)
            self._ticks_to_sort = 0

    def discard(self, row: int) -> None:
        self._members.discard(row)
        self._areas.array[row], self._ticks_to_sort = 0, 0

    def _keep(self, visits: Ints) -> None:
        self._visits = visits  # Ascending.
        self._rows = np.column_stack([visits >> _ROW_BITS, visits & _ROW])
        self._entities = self.store.identities.array["entity"][self._rows]

    def after_sync(self) -> None:
        """Rows are reused, so a visit must end as soon as its unit or its zone is gone."""
        if not len(self._visits):
            return
        is_there = self.store.identities.array["entity"][self._rows] == self._entities
        areas, zones = self._areas.array, self._rows[:, 1]
        is_there[:, 1] &= (areas["count"][zones] > 0) | (areas["radius"][zones] > 0.0)
        if not is_there.all():
            for unit, zone in sorted(self._entities[is_there[:, 0] & ~is_there[:, 1]].tolist()):
                self._world.notices.append((unit, EXITED, {"order": None, "zone": zone}))
            self._keep(self._visits[is_there.all(axis=1)])

    def note_starts(self, dt: float) -> None:
        if self._members:
            note_starts(self.store.row_count, self.store.table(Unit).rows, self._starts.rows)
            if Bends in self.store.tables:
                self.store.table(Bends).array["count"] = 0

    def bends_to_note(self) -> Rows[Bends]:
        """For a phase that takes units round corners. Empty if no zone needs to know."""
        return self.store.table(Bends).rows if self._members else NO_BENDS

    def report(self, dt: float) -> None:
        if not self._members:
            return
        found = self._find()
        visits, began = found["unit"] << _ROW_BITS | found["zone"], found["time"] == AT_THE_START
        inside = np.sort(visits[began])
        if began.all() and np.array_equal(inside, self._visits):
            return
        # What the game has changed since the last tick comes first.
        jumped = np.setxor1d(inside, self._visits, assume_unique=True)
        changes = np.concatenate([jumped, visits[~began]])
        times = np.concatenate([np.full(len(jumped), AT_THE_START), found["time"][~began]])
        by_visit = np.argsort(changes, kind="stable")
        changes, times = changes[by_visit], times[by_visit].round(_SAME_TIME)
        nth = np.arange(len(changes)) - np.searchsorted(changes, changes)
        enters = np.isin(changes, self._visits) == (nth % 2 == 1)
        # At one time exits come before entries, but never before the visit's own last change.
        for place in (np.flatnonzero((nth[1:] > 0) & (np.diff(times) == 0)) + 1).tolist():
            times[place] = np.nextafter(times[place - 1], 2.0)
        self._announce(changes, times, enters)
        changed, counts = np.unique(changes, return_counts=True)
        self._keep(np.setxor1d(self._visits, changed[counts % 2 == 1], assume_unique=True))

    def _announce(self, visits: Ints, times: Any, enters: Any) -> None:
        entities = self.store.identities.array["entity"]
        units, zones = entities[visits >> _ROW_BITS], entities[visits & _ROW]
        order = np.lexsort([zones, enters, times, units])
        news = zip(
            units[order].tolist(), enters[order].tolist(), zones[order].tolist(), strict=True
        )
        self._world.notices += [
            (unit, ENTERED if entered else EXITED, {"order": None, "zone": zone})
            for unit, entered, zone in news
        ]

    def _find(self) -> Any:
        store = self.store
        if not self._ticks_to_sort:
            self._sort()
        self._ticks_to_sort -= 1
        fit_boxes(
            self._leaves, store.table(Unit).rows, self._starts.rows, self._areas.rows, self._boxes
        )
        records = Unit, Identity, Collider, ContactFilter, StartPose, Area
        corners = store.feature(Polylines).vertices.rows
        bends = store.table(Bends).rows if Bends in store.tables else NO_BENDS
        tables = ZoneTables._make([*store.rows_of(records), corners, bends])
        given = store.row_count, self._scenery, self._leaves, self._boxes, tables
        while (count := find_crossings(*given, self._found.rows)) > len(self._found.rows):
            self._found = Table(Crossing, 2 * count)
        return self._found.array[:count]

    def _sort(self) -> None:
        """Put neighbours side by side among the tree's leaves: in strips, and along each strip."""
        rows, units = self._members.rows, self.store.table(Unit).array
        depth = (len(rows) - 1).bit_length()
        rows = rows[np.argsort(units["x"][rows], kind="stable")]
        self._leaves = rows[
            np.lexsort([units["y"][rows], np.arange(len(rows)) >> (depth + 1) // 2])
        ]
        self._boxes, self._ticks_to_sort = np.empty((2 << depth, 4)), _TICKS_A_SORT

    def export(self, rows: Ints) -> tuple[Arrays, Arrays]:
        places = np.zeros(self.store.row_count, np.int64)
        places[rows] = np.arange(len(rows))
        visits = places[self._rows]
        return {"visits": visits[np.lexsort(visits.T)]} if len(visits) else {}, {}

    @classmethod
    def parse(cls, durable: Arrays, cache: Arrays, count: int) -> Any:
        visits = saved_array(durable, "visits", np.int64, None, 2)
        if ((visits < 0) | (visits >= count)).any():
            raise ValueError("a visit to a zone is out of range")
        return visits

    def restore(self, parsed: Any, rows: Ints) -> None:
        if parsed is not None:
            units, zones = rows[parsed].astype(np.int64).T
            is_zone = np.isin(zones, self._members.rows)
            self._keep(np.union1d(self._visits, (units << _ROW_BITS | zones)[is_zone]))
