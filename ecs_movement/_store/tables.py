"""Growable tables of records, and sets of their rows."""

from collections.abc import Iterator
from typing import Any, Generic, cast

import numpy as np
from numpy.typing import NDArray

from ecs_movement._kernels.records import Ints, R, Rows, grown


class Table(Generic[R]):
    """Growable records, in three views of the same memory.

    `rows` is for kernels, `array["x"]` is a column for numpy, and `fields.x[row]` reads or writes
    one Python number, several times faster than numpy does. Growth replaces `rows` and `array`,
    so never keep them across a sync.
    """

    def __init__(self, record: type[R], capacity: int) -> None:
        self.record = record
        self.fields: Any = record.fields_type()
        self._adopt(np.zeros(capacity, record.dtype))

    def grow(self, capacity: int) -> None:
        self._adopt(np.asarray(grown(self.rows, capacity)))

    def erase(self, rows: Ints) -> None:
        self.bytes[rows] = 0

    def _adopt(self, array: NDArray[Any]) -> None:
        self.array = array
        self.rows = cast(Rows[R], array)
        self.bytes = array.view(np.uint8).reshape(len(array), array.itemsize)
        for name in array.dtype.names or ():
            setattr(self.fields, name, array[name].data)


class RowSet:
    """A set of rows that a kernel can read, with constant-time changes and no fixed order."""

    def __init__(self) -> None:
        self._places: dict[int, int] = {}
        self._rows = np.zeros(16, np.int64)

    def __len__(self) -> int:
        return len(self._places)

    def __contains__(self, row: int) -> bool:
        return row in self._places

    def __iter__(self) -> Iterator[int]:
        return iter(self._places)

    @property
    def rows(self) -> Ints:
        return self._rows[: len(self._places)]

    def add(self, row: int) -> None:
        if row not in self._places:
            place = len(self._places)
            if place == len(self._rows):
                self._rows = np.resize(self._rows, 2 * place)
            self._rows[place] = row
            self._places[row] = place  # Last, so that an interrupt leaves the set as it was.

    def discard(self, row: int) -> None:
        place = self._places.get(row)
        if place is not None:
            last = self._rows[place] = int(self._rows[len(self._places) - 1])
            self._places[last] = place
            del self._places[row]
