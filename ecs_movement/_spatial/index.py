"""A spatial hash: square cells, hashed into a table whose size follows the unit count.

A counting sort puts the units of a cell side by side, and cells of a row after each other. Far
cells may share a bucket, so every search checks a unit's cell. Within a cell, units keep the
order of the rows given, so results depend on neither row numbers nor the table's size.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.records import IntGrid, Ints, Rows
from ecs_movement._units.columns import Unit

_FARTHEST_CELL = 2.0**40
_LEAST_BUCKETS = 2048  # A search that is wider than the table wraps round, and is slow.

Places = Annotated[NDArray[np.int32], np.int32, 1]


class Grid(NamedTuple):
    """What a search needs. A place is a unit's position in the sorted order."""

    starts: Places  # Each bucket's first place, and then the end of the last bucket.
    places: Places  # The place of each row that was indexed, in the order given.
    count: int  # type: ignore[assignment]
    cell_size: float
    stride: int
    mask: int


class NeighbourIndex:
    """Owns the memory, and rebuilds the Grid in it."""

    def __init__(self) -> None:
        self._starts = self._places = np.zeros(0, np.int32)
        self._cells = np.zeros((0, 2), np.int64)

    def build(self, units: Rows[Unit], rows: Ints, cell_size: float) -> Grid:
        """Index these rows where they are now. It replaces the Grid that was built before."""
        buckets = max(1 << (2 * len(rows)).bit_length(), _LEAST_BUCKETS)
        if len(self._starts) != buckets + 2:
            self._starts = np.zeros(buckets + 2, np.int32)
            self._places = np.zeros(buckets // 2, np.int32)
            self._cells = np.zeros((buckets // 2, 2), np.int64)
        stride = _sort(units, rows, cell_size, self._cells, self._starts, self._places)
        return Grid(self._starts, self._places, len(rows), cell_size, stride, buckets - 1)


@inlined
def cell_of(coordinate: float, cell_size: float) -> int:
    return math.floor(min(max(coordinate / cell_size, -_FARTHEST_CELL), _FARTHEST_CELL))


@inlined
def places_in(grid: Grid, cell_x: int, cell_y: int) -> tuple[int, int]:
    """The span of places that holds a cell's units, and perhaps some from other cells."""
    bucket = (cell_x + cell_y * grid.stride) & grid.mask
    return int(grid.starts[bucket]), int(grid.starts[bucket + 1])


@helper
def _choose_stride(width: int, height: int, buckets: int) -> int:
    """Lay the cells out row by row if they fit. Otherwise wrap them round, with a skew."""
    if width <= buckets and width * height <= buckets:
        return width
    return int(math.sqrt(buckets) * 1.618) | 1


@kernel
def _sort(
    units: Rows[Unit], rows: Ints, cell_size: float, cells: IntGrid, starts: Places, places: Places
) -> int:
    low_x = low_y = 2**41
    high_x = high_y = -(2**41)
    for member in range(len(rows)):
        unit = units[rows[member]]
        cell_x, cell_y = cell_of(unit.x, cell_size), cell_of(unit.y, cell_size)
        cells[member, 0], cells[member, 1] = cell_x, cell_y
        low_x, high_x = min(low_x, cell_x), max(high_x, cell_x)
        low_y, high_y = min(low_y, cell_y), max(high_y, cell_y)
    buckets = len(starts) - 2
    stride = _choose_stride(max(high_x - low_x + 1, 1), max(high_y - low_y + 1, 1), buckets)

    # Counts go two slots on, so that filling each bucket leaves its start in its own slot.
    for slot in range(len(starts)):
        starts[slot] = 0
    for member in range(len(rows)):
        places[member] = bucket = (cells[member, 0] + cells[member, 1] * stride) & (buckets - 1)
        starts[bucket + 2] += 1
    before = 0
    for slot in range(len(starts)):
        starts[slot] = before = before + starts[slot]
    for member in range(len(rows)):
        slot = places[member] + 1
        places[member] = starts[slot]
        starts[slot] += 1
    return stride
