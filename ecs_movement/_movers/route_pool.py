"""Keeps the points of every route in one array that kernels can read."""

from dataclasses import dataclass

import numpy as np

from ecs_movement._movers.tables import Course, Waypoint
from ecs_movement._store import trig
from ecs_movement._store.feature import Feature
from ecs_movement._store.records import Table
from ecs_movement._store.store import Store

RoutePoints = tuple[tuple[float, float], ...]


@dataclass(slots=True)
class _Entry:
    points: RoutePoints
    start: int
    users: int = 0


class RoutePool(Feature):
    """Units that share a Route share its points. Gaps are closed when they fill half the pool."""

    turn = 20

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.waypoints = Table(Waypoint, 16)
        self.courses = store.table(Course)
        self._entries: dict[int, _Entry] = {}  # By the id of the points.
        self._entry_of: dict[int, _Entry] = {}  # By row.
        self._end = self._unused = 0

    def assign(self, row: int, points: RoutePoints) -> None:
        entry = self._entries.get(id(points))
        if entry is None or self._entry_of.get(row) is not entry:
            self.release(row)
            if entry is None:
                entry = self._entries[id(points)] = _Entry(points, self._append(points))
            entry.users += 1
            self._entry_of[row] = entry
        self.courses.cells.start[row] = entry.start
        self.courses.cells.count[row] = len(points)

    def release(self, row: int) -> None:
        entry = self._entry_of.pop(row, None)
        if entry is not None:
            entry.users -= 1
            if not entry.users:
                del self._entries[id(entry.points)]
                self._unused += len(entry.points)

    def _append(self, points: RoutePoints) -> int:
        if self._end + len(points) > len(self.waypoints.array):
            if 2 * self._unused > self._end:
                self._close_gaps()
            needed = 2 * (self._end + len(points))
            if needed > len(self.waypoints.array):
                self.waypoints.grow(needed)
        start, self._end = self._end, self._end + len(points)
        write_waypoints(self.waypoints, start, points)
        return start

    def _close_gaps(self) -> None:
        kept: list[int] = []
        for entry in self._entries.values():
            old_start, entry.start = entry.start, len(kept)
            kept += range(old_start, old_start + len(entry.points))
        self._end, self._unused = len(kept), 0
        self.waypoints.array[: self._end] = self.waypoints.array[np.array(kept, np.int64)]
        for row, entry in self._entry_of.items():
            self.courses.cells.start[row] = entry.start


def write_waypoints(table: Table[Waypoint], start: int, points: RoutePoints) -> None:
    xs, ys, to_ends = table.cells.x, table.cells.y, table.cells.to_end
    place, to_end, following = start + len(points), 0.0, points[-1]
    for point in reversed(points):
        place -= 1
        to_end += trig.hypot(point[0] - following[0], point[1] - following[1])
        xs[place], ys[place] = following = point
        to_ends[place] = to_end
