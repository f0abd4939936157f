"""Keeps the corners of every path in one array that kernels can read."""

import numpy as np

from ecs_movement._navigation.requests import Desk, Tally, measure_path
from ecs_movement._navigation.tables import Corner, Way
from ecs_movement._store.columns import Unit
from ecs_movement._store.records import Ints, Points, Table


class PathPool:
    """New paths go on the end. When it is full, those still in use move to a new array."""

    def __init__(self, units: Table[Unit], ways: Table[Way]) -> None:
        self.units, self.ways = units, ways
        self.corners = Table(Corner, 1024)
        self.tally = Table(Tally, 1)
        self._tally = self.tally.cells

    def desk(self) -> Desk:
        return Desk(self.tally.rows, self.units.rows, self.ways.rows, self.corners.rows)

    def spare(self) -> int:
        return len(self.corners.array) - int(self._tally.pool_end[0])

    def make_room(self, wanted: int) -> None:
        ways = self.ways.array
        rows = np.flatnonzero(ways["count"])
        counts, kept = ways["count"][rows], self.corners.array[self._places(rows)]
        self.corners = Table(Corner, max(2 * len(kept) + wanted, len(ways)))
        self.corners.array[: len(kept)] = kept
        ways["start"][rows] = np.cumsum(counts) - counts
        self._tally.pool_end[0], self._tally.pool_full[0] = len(kept), False

    def points_of(self, rows: Ints) -> Points:
        """These units' corners, one path after another."""
        corners = self.corners.array[self._places(rows)]
        return np.column_stack([corners["x"], corners["y"]])

    def add(self, rows: Ints, counts: Ints, points: Points) -> None:
        """Undo `points_of`."""
        self.make_room(len(points) + 1024)
        end = int(self._tally.pool_end[0])
        added, starts = (
            self.corners.array[end : end + len(points)],
            end + np.cumsum(counts) - counts,
        )
        added["x"], added["y"] = points.T
        self.ways.array["start"][rows], self.ways.array["count"][rows] = starts, counts
        self._tally.pool_end[0] += len(points)
        for start, count in zip(
            starts[counts > 0].tolist(), counts[counts > 0].tolist(), strict=True
        ):
            measure_path(self.corners.rows, start, count)

    def _places(self, rows: Ints) -> Ints:
        starts, counts = self.ways.array["start"][rows], self.ways.array["count"][rows]
        places: Ints = np.repeat(starts - (np.cumsum(counts) - counts), counts)
        return places + np.arange(len(places))
