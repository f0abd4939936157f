"""A neighbour index: square cells, hashed into a table whose size follows the unit count.

A counting sort puts the units of a cell side by side, and cells of a row after each other. Far
cells may share a bucket, so every search checks an entry's cell. Within a cell, entries keep the
order of the rows given, so results depend on neither row numbers nor the table's size.
"""

import math
from typing import NamedTuple

import numpy as np

from ecs_movement._store.columns import Unit
from ecs_movement._store.compiled import helper, inlined, kernel
from ecs_movement._store.records import Ints, Record, Rows, new_rows

_FARTHEST_CELL = 2.0**40


class Entry(Record):
    x: float
    y: float
    cell_x: int
    cell_y: int
    row: int


class Grid(NamedTuple):
    """What a search needs. The first `count` entries are in use; an index into them is a place."""

    entries: Rows[Entry]
    starts: Ints  # For each bucket, its first place. One more at the end.
    places: Ints  # Of each row that was given, in that order.
    count: int  # type: ignore[assignment]
    cell_size: float
    stride: int
    mask: int


class NeighbourIndex:
    """Owns the memory, and rebuilds the Grid in it."""

    def __init__(self) -> None:
        self._entries = new_rows(Entry, 0)
        self._unsorted = new_rows(Entry, 0)
        self._starts = self._places = np.zeros(0, np.int64)

    def build(self, units: Rows[Unit], rows: Ints, cell_size: float) -> Grid:
        """Index these rows where they are now. It replaces the Grid that was built before."""
        buckets = 1 << max(2 * len(rows), 16).bit_length()
        if len(self._starts) != buckets + 2:
            self._entries = new_rows(Entry, buckets // 2)
            self._unsorted = new_rows(Entry, buckets // 2)
            self._starts = np.zeros(buckets + 2, np.int64)
            self._places = np.zeros(buckets // 2, np.int64)
        stride = _sort(
            units, rows, cell_size, self._unsorted, self._entries, self._starts, self._places
        )
        return Grid(
            self._entries, self._starts, self._places, len(rows), cell_size, stride, buckets - 1
        )


@inlined
def cell_of(coordinate: float, cell_size: float) -> int:
    return math.floor(min(max(coordinate / cell_size, -_FARTHEST_CELL), _FARTHEST_CELL))


@inlined
def places_in(grid: Grid, cell_x: int, cell_y: int) -> tuple[int, int]:
    """The span of places that holds a cell's entries, and perhaps some from other cells."""
    bucket = (cell_x + cell_y * grid.stride) & grid.mask
    return grid.starts[bucket], grid.starts[bucket + 1]


@inlined
def is_in_cell(entry: Entry, cell_x: int, cell_y: int) -> bool:
    return (entry.cell_x == cell_x) & (entry.cell_y == cell_y)


@helper
def _choose_stride(width: int, height: int, buckets: int) -> int:
    """Lay the cells out row by row if they fit. Otherwise wrap them round, with a skew."""
    if width <= buckets and width * height <= buckets:
        return width
    return int(math.sqrt(buckets) * 1.618) | 1


@kernel
def _sort(
    units: Rows[Unit],
    rows: Ints,
    cell_size: float,
    unsorted: Rows[Entry],
    entries: Rows[Entry],
    starts: Ints,
    places: Ints,
) -> int:
    low_x = low_y = 2**41
    high_x = high_y = -(2**41)
    for place, row in enumerate(rows):
        entry, unit = unsorted[place], units[row]
        entry.x, entry.y, entry.row = unit.x, unit.y, row
        entry.cell_x, entry.cell_y = cell_of(unit.x, cell_size), cell_of(unit.y, cell_size)
        low_x, high_x = min(low_x, entry.cell_x), max(high_x, entry.cell_x)
        low_y, high_y = min(low_y, entry.cell_y), max(high_y, entry.cell_y)
    buckets = len(starts) - 2
    stride = _choose_stride(max(high_x - low_x + 1, 1), max(high_y - low_y + 1, 1), buckets)

    # Counts go two slots on, so that filling each bucket leaves its start in its own slot.
    for slot in range(len(starts)):
        starts[slot] = 0
    for place in range(len(rows)):
        entry = unsorted[place]
        starts[((entry.cell_x + entry.cell_y * stride) & (buckets - 1)) + 2] += 1
    for slot in range(2, len(starts)):
        starts[slot] += starts[slot - 1]
    for place in range(len(rows)):
        entry = unsorted[place]
        slot = ((entry.cell_x + entry.cell_y * stride) & (buckets - 1)) + 1
        entries[starts[slot]], places[place] = entry, starts[slot]
        starts[slot] += 1
    return stride
