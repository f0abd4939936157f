"""One pool for the points of every route and path, in an array that kernels can read.

A polyline is `count` vertices from `start`. A table with those two fields is called a holder. New
polylines go on the end. When the pool is full, those still in a holder are copied to a new pool, as
in a copying garbage collector.
"""

from typing import Any

import numpy as np

from ecs_movement._geometry.plane import length
from ecs_movement._kernels.arithmetic import total
from ecs_movement._kernels.compiled import kernel
from ecs_movement._kernels.records import Ints, Points, Record, Rows
from ecs_movement._movers.tables import Course
from ecs_movement._store.feature import Arrays, Feature, saved_array
from ecs_movement._store.store import Store
from ecs_movement._store.tables import Table

Polyline = tuple[tuple[float, float], ...]


class Vertex(Record):
    x: float
    y: float
    to_end: float  # Along the rest of its polyline.
    wait: float  # Seconds, on a route.


class PoolState(Record):
    end: int  # No vertex from here on is in use.
    full: bool  # A kernel had no room for a polyline.


class Pool:
    def __init__(self) -> None:
        self.vertices = Table(Vertex, 16)
        self.state = Table(PoolState, 1)
        self.holders: list[Table[Any]] = []
        # By the ids of a route's two tuples: the tuples, kept so that the ids hold, and its start.
        self._shared: dict[tuple[int, int], tuple[object, int]] = {}

    def spare(self) -> int:
        return len(self.vertices.array) - int(self.state.fields.end[0])

    def share(self, points: Polyline, waits: tuple[float, ...]) -> int:
        """The start of a polyline, which is added unless these very tuples are there already."""
        key = id(points), id(waits)
        if key not in self._shared:
            start = self._claim(len(points))
            fields = self.vertices.fields
            for place, (x, y) in enumerate(points, start):
                fields.x[place], fields.y[place] = x, y
            if waits:
                self.vertices.array["wait"][start : start + len(points)] = waits
            measure_polyline(self.vertices.rows, start, len(points))
            self._shared[key] = (points, waits), start
        return self._shared[key][1]

    def points_of(self, holder: Table[Any], rows: Ints) -> Points:
        """These rows' polylines, one after another."""
        held = holder.array[rows]
        vertices = self.vertices.array[_places(held["start"], held["count"])]
        return np.column_stack([vertices["x"], vertices["y"]])

    def add(self, holder: Table[Any], rows: Ints, counts: Ints, points: Points) -> None:
        """Undo `points_of`."""
        first = self._claim(len(points))
        added, starts = self.vertices.array[first:][: len(points)], first + _starts(counts)
        added["x"], added["y"] = points.T
        holder.array["start"][rows], holder.array["count"][rows] = starts, counts
        for start, count in np.column_stack([starts, counts])[counts > 0].tolist():
            measure_polyline(self.vertices.rows, start, count)

    def make_room(self, wanted: int) -> None:
        """Drop what nobody holds, and leave at least `wanted` vertices spare."""
        held = [(each.array, np.flatnonzero(each.array["count"])) for each in self.holders]
        starts, counts = (
            np.concatenate([array[name][rows] for array, rows in held], dtype=np.int64)
            for name in ("start", "count")
        )
        starts, firsts = np.unique(starts, return_index=True)
        kept = self._numbers().take(_places(starts, counts[firsts]), axis=0)
        moved = _starts(counts[firsts])
        for array, rows in held:
            array["start"][rows] = moved[np.searchsorted(starts, array["start"][rows])]
        moved_to = dict(zip(starts.tolist(), moved.tolist(), strict=True))
        self._shared = {
            key: (points, moved_to[start])
            for key, (points, start) in self._shared.items()
            if start in moved_to
        }
        # Each collection scans the holders, so a pool at least their size keeps that rare.
        self.vertices = Table(Vertex, max(3 * (len(kept) + wanted), len(held[0][0])))
        self._numbers()[: len(kept)] = kept
        self.state.array[0] = len(kept), False

    def _numbers(self) -> Points:
        """The vertices as a plain array, which numpy copies many times faster than records."""
        return self.vertices.array.view(np.float64).reshape(len(self.vertices.array), -1)

    def _claim(self, count: int) -> int:
        if self.spare() < count:
            self.make_room(count)
        start: int = self.state.fields.end[0]
        self.state.fields.end[0] += count
        return start


class Polylines(Feature, Pool):
    """The world's pool."""

    def __init__(self, store: Store) -> None:
        Feature.__init__(self, store)
        Pool.__init__(self)
        self.holders.append(store.table(Course))

    def make_room(self, wanted: int) -> None:
        self.store.drop_bundles()
        super().make_room(wanted)


def parse_lines(arrays: Arrays, count: int) -> tuple[Ints, Points]:
    """Check the saved "counts" and "points" of the lines of `count` units."""
    points = saved_array(arrays, "points", np.float64, None, 2)
    counts = saved_array(arrays, "counts", np.int64, count)
    if ((counts < 0) | (counts > len(points))).any() or total(counts) != len(points):
        raise ValueError("the paths' lengths do not match their points")
    if not (np.abs(points) <= 1e30).all():
        raise ValueError("a path has a point that is out of range")
    return counts, points


def _starts(counts: Ints) -> Ints:
    starts: Ints = np.cumsum(counts) - counts
    return starts


def _places(starts: Ints, counts: Ints) -> Ints:
    places: Ints = np.repeat(starts - _starts(counts), counts)
    return places + np.arange(len(places))


@kernel
def measure_polyline(vertices: Rows[Vertex], start: int, count: int) -> None:
    vertices[start + count - 1].to_end = 0.0
    for place in range(start + count - 2, start - 1, -1):
        vertex, after = vertices[place], vertices[place + 1]
        vertex.to_end = after.to_end + length(after.x - vertex.x, after.y - vertex.y)
