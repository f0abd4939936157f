"""Reading many units at once."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ecs_movement._movers.abilities import is_placed
from ecs_movement._spatial.index import Grid, NeighbourIndex, cell_of, is_in_cell, places_in
from ecs_movement._store import trig
from ecs_movement._store.checks import LARGEST, number_in, pair
from ecs_movement._store.columns import Unit
from ecs_movement._store.compiled import inlined, kernel
from ecs_movement._store.feature import Feature
from ecs_movement._store.pose import Heading, Position
from ecs_movement._store.records import Floats, Ints, Points, Rows
from ecs_movement._store.selection import Entities, entity_list, rows_having
from ecs_movement._store.store import Store
from ecs_movement._store.world import synced_store

# Building the index costs about as much as this many plain scans.
_SCANS_BEFORE_INDEXING = 8

_extent = number_in(-math.inf, math.inf, "a number")
_reach = number_in(0.0, math.inf, "0 or more")


def positions(entities: Entities) -> Points:
    """An (n, 2) array, in the order asked. A ValueError for a dead entity, or no Position."""
    return _pairs("positions", entities, Position, "x", "y")


def velocities(entities: Entities) -> Points:
    """An (n, 2) array, in the order asked. For a unit with no Speed, it is measured."""
    return _pairs("velocities", entities, Position, "vx", "vy")


def headings(entities: Entities) -> Floats:
    """An array of angles, in the order asked. A ValueError for a dead entity, or no Heading."""
    facing = _pairs("headings", entities, Heading, "heading_x", "heading_y")
    angles = trig.angles_of(facing)
    angles[angles == -math.pi] = math.pi
    return angles


def _pairs(label: str, entities: Entities, kind: type[Position | Heading], *names: str) -> Points:
    store = synced_store()
    rows = rows_having(label, store, entity_list(f"{label} entities", entities), kind)
    return np.column_stack([store.units.array[name][rows] for name in names])


def within(point: ArrayLike | Position, radius: float) -> Ints:
    """The ids of the units whose centres are in a circle, or on it, ascending."""
    (x, y), radius = pair("within point", point), _reach("within radius", radius)
    span = min(radius, 4 * LARGEST) * (1.0 + 1e-12)
    return _search(Area(x - span, y - span, x + span, y + span, x, y, radius))


def in_rect(left: float, bottom: float, right: float, top: float) -> Ints:
    """The ids of the units whose centres are in a rectangle, or on it, ascending.

    The corners may come in any order, as they do from a mouse drag.
    """
    left, right = sorted((_extent("in_rect left", left), _extent("in_rect right", right)))
    bottom, top = sorted((_extent("in_rect bottom", bottom), _extent("in_rect top", top)))
    return _search(Area(left, bottom, right, top, 0.0, 0.0, math.inf))


class Area(NamedTuple):
    """Where a rectangle and a circle overlap."""

    left: float
    bottom: float
    right: float
    top: float
    x: float
    y: float
    radius: float


def _search(area: Area) -> Ints:
    store = synced_store()
    entities: Ints = store.identities.array["entity"][store.feature(_Searches).rows_in(area)]
    entities.sort()
    return entities


class _Searches(Feature):
    """Scans for the first few queries after a change, and indexes for the rest."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._index = NeighbourIndex()
        self._grid: Grid | None = None
        self._scans = 0

    def rows_in(self, area: Area) -> Ints:
        store, units, found = self.store, self.store.units.rows, self.store.scratch_rows
        if store.moved:
            store.moved, self._grid, self._scans = False, None, 0
        size = max(area.right - area.left, area.top - area.bottom)
        if self._scans >= _SCANS_BEFORE_INDEXING and 0.0 < size < LARGEST:
            self._grid = self._index.build(units, store.rows_with(Position), 0.5 * size)
            self._scans = 0
        count = -1 if self._grid is None else _look_up(self._grid, area, units, found)
        if count < 0:
            self._scans += 1
            count = _scan(store.row_count, area, units, found)
        return found[:count]


@inlined
def _is_inside(area: Area, x: float, y: float) -> bool:
    dx, dy = x - area.x, y - area.y
    in_circle = dx * dx + dy * dy <= area.radius * area.radius
    return area.left <= x <= area.right and area.bottom <= y <= area.top and in_circle


@kernel
def _scan(count: int, area: Area, units: Rows[Unit], found: Ints) -> int:
    total = 0
    for row in range(count):
        unit = units[row]
        if _is_inside(area, unit.x, unit.y) and is_placed(unit) and not unit.hidden:
            found[total] = row
            total += 1
    return total


@kernel
def _look_up(grid: Grid, area: Area, units: Rows[Unit], found: Ints) -> int:
    """Like `_scan`, but returns -1 if the area covers so many cells that a scan is quicker."""
    left, right = cell_of(area.left, grid.cell_size), cell_of(area.right, grid.cell_size)
    bottom, top = cell_of(area.bottom, grid.cell_size), cell_of(area.top, grid.cell_size)
    if (right - left + 1.0) * (top - bottom + 1.0) > 16 + grid.count / 4:
        return -1
    total = 0
    for cell_y in range(bottom, top + 1):
        for cell_x in range(left, right + 1):
            start, stop = places_in(grid, cell_x, cell_y)
            for place in range(start, stop):
                entry = grid.entries[place]
                inside = is_in_cell(entry, cell_x, cell_y) and _is_inside(area, entry.x, entry.y)
                if inside and not units[entry.row].hidden:
                    found[total] = entry.row
                    total += 1
    return total
