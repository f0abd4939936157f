"""Which cells of a map have changed."""

from collections import deque
from itertools import islice
from typing import NamedTuple

import numpy as np

from ecs_movement._kernels.records import Ints

_KEPT = 4096  # Boxes. A world that is further behind than this takes in the whole map again.
_PATCH = 16  # Scattered cells are boxed by squares of this side,
_MOST_PATCHES = 64  # unless that would take more.


class Box(NamedTuple):
    """Rows and columns of cells. `top` and `right` are exclusive."""

    bottom: int
    top: int
    left: int
    right: int
    gain: int = 0  # 1 if some way through it may have become better; RESCALED for no cell at all.

    @property
    def cells(self) -> tuple[slice, slice]:
        return slice(self.bottom, self.top), slice(self.left, self.right)

    def shifted(self, rows: int, columns: int) -> "Box":
        bottom, top, left, right, gain = self
        return Box(bottom + rows, top + rows, left + columns, right + columns, gain)

    def grown(self, by: int) -> "Box":
        return Box(self.bottom - by, self.top + by, self.left - by, self.right + by, self.gain)

    def within(self, shape: tuple[int, ...], border: int = 0) -> "Box":
        """The part that lies in an array of this shape, and not in its border."""
        (bottom, top, left, right, gain), high, wide = self, shape[0] - border, shape[1] - border
        rows = min(max(bottom, border), high), min(max(top, border), high)
        return Box(*rows, min(max(left, border), wide), min(max(right, border), wide), gain)


RESCALED = 2  # The least cost has changed, and so has every weight, though no way is any better.


def whole(shape: tuple[int, ...], gain: int = 1) -> Box:
    return Box(0, shape[0], 0, shape[1], gain)


def boxes_round(rows: Ints, columns: Ints, gain: int) -> list[Box]:
    bounds = Box(
        int(rows.min()), int(rows.max()) + 1, int(columns.min()), int(columns.max()) + 1, gain
    )
    if (bounds.top - bounds.bottom) * (bounds.right - bounds.left) <= 4 * len(rows):
        return [bounds]
    patches = rows // _PATCH * 4096 + columns // _PATCH
    distinct = np.unique(patches).tolist()
    if not 1 < len(distinct) <= _MOST_PATCHES:
        return [bounds]
    return [
        box
        for each in distinct
        for box in boxes_round(rows[patches == each], columns[patches == each], gain)
    ]


class EditLog:
    """Each world that uses the map keeps its own place in this."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.end = 0
        self._shape = shape
        self._boxes: deque[Box] = deque(maxlen=_KEPT)

    def add(self, boxes: list[Box]) -> None:
        self._boxes += boxes
        self.end += len(boxes)

    def since(self, place: int) -> list[Box]:
        if self.end - place > len(self._boxes):
            return [whole(self._shape), whole(self._shape, RESCALED)]
        return list(islice(reversed(self._boxes), self.end - place))[::-1]
