"""Shares out each tick's search steps, and keeps the flow fields.

Every request first gets a few steps on a scratch field, so a short trip never queues behind a long
one. Long ones then take turns, on fields that are kept for whoever has the same goal.

Long searches read a snapshot of the map, which takes in edits only between searches.
Otherwise a door that opened and shut all the time would keep any from finishing.
"""

import numpy as np

from ecs_movement._movers.polylines import Pool
from ecs_movement._navigation.requests import (
    Budget,
    Requests,
    answer,
    can_use_field,
    entry_node,
    open_requests,
    retarget_unreachable,
)
from ecs_movement._navigation.search import MOST_STEPS, Search
from ecs_movement._navigation.tables import LONG, NO_REQUEST, REGION, SHORT, PathState
from ecs_movement._navigation.terrain import Terrain
from ecs_movement._navigation.tuning import (
    MOST_FIELD_BYTES,
    MOST_FIELDS,
    SHORT_TRIP,
    STEPS_PER_TICK,
)
from ecs_movement._store.columns import Unit
from ecs_movement._store.records import Ints, Table

_WIPES_PER_STEP = 32  # How many labels can be cleared in the time of one step.
_CALL_STEPS = 400  # The Python overhead of one search, in steps.


def fields_allowed(cells: int) -> int:
    return min(max(MOST_FIELD_BYTES // (8 * cells), 1), MOST_FIELDS)


class Planner:
    def __init__(
        self, snapshot: Terrain, pool: Pool, units: Table[Unit], paths: Table[PathState]
    ) -> None:
        self.snapshot, self.pool, self.paths = snapshot, pool, paths
        self.searches: list[Search] = []  # The one used longest ago comes first.
        self.behind = False  # The map has been edited since the snapshot was taken.
        self.busy = False  # A search had all of a tick, and needs more.
        self._was_busy = False
        self._units, self._budget = units, Table(Budget, 1)
        self._left = self._budget.cells
        self._scratch = Search(snapshot.clearance.shape)
        self._spare: list[Search] = []

    def begin_tick(self, budget: int) -> None:
        self._was_busy, self.busy, self._left.steps[0] = self.busy, False, budget

    def _requests(self) -> Requests:
        tables = self._budget, self.pool.state, self._units, self.paths, self.pool.vertices
        return Requests._make(table.rows for table in tables)

    def work(self, terrain: Terrain, rows: Ints) -> None:
        """Spend the tick's steps on these units' requests, first come first served."""
        if self.behind and not (self._was_busy or self.busy):
            np.copyto(self.snapshot.clearance, terrain.clearance)
            self._spare += self.searches
            self.searches, self.behind = [], False
        left, paths = self._left, self.paths
        requests = paths.cells.request
        # Anchors ask first, and must not starve the rest.
        budget = left.steps[0] = max(left.steps[0], STEPS_PER_TICK // 3)
        keep = budget // 3 if (paths.array["request"][rows] >= LONG).any() else 0
        open_requests(terrain, self._scratch.field, self._requests(), rows, (budget + keep) // 2)

        short = rows[paths.array["request"][rows] == SHORT]
        for place, row in enumerate(short.tolist()):
            if left.steps[0] <= keep:
                break
            if requests[row] == SHORT:
                self._search_short(terrain, short[place:])

        left.answered[0] = 0
        long = rows[paths.array["request"][rows] >= LONG]
        for place, row in enumerate(long.tolist()):
            while requests[row] >= LONG and left.steps[0] > 0:
                self._search_long(long[place:])
            if left.steps[0] <= 0:
                break
        self.busy |= bool(len(long) and not left.answered[0])
        if self.behind:
            paths.array["stale"][long[paths.array["request"][long] == NO_REQUEST]] = True

    def begin(self, *inputs: int) -> Search:
        """Start a search that is kept, in place of the oldest if there is no room."""
        if len(self.searches) >= fields_allowed(self.snapshot.clearance.size):
            self._spare.append(self.searches.pop(0))
            self._left.steps[0] -= self._spare[-1].area // _WIPES_PER_STEP
        else:  # New memory is slow to touch.
            self._left.steps[0] -= 4 * self.snapshot.clearance.size // _WIPES_PER_STEP
        search = self._spare.pop() if self._spare else Search(self.snapshot.clearance.shape)
        search.begin(self.snapshot, *inputs)
        self.searches.append(search)
        return search

    def _inputs(self, terrain: Terrain, row: int) -> tuple[int, ...] | None:
        """The inputs of a search for this unit. None if it has been answered without one."""
        self._left.steps[0] -= _CALL_STEPS
        if self.pool.spare() < 4:
            self.pool.make_room(1024)
        column, node_row, reach = entry_node(terrain, self._scratch.field, self._requests(), row)
        paths = self.paths.cells
        inputs = paths.girth[row], paths.target_column[row], paths.target_row[row], column, node_row
        return (*inputs, reach) if column else None

    def _search_short(self, terrain: Terrain, rows: Ints) -> None:
        inputs = self._inputs(terrain, int(rows[0]))
        if inputs is None:
            return
        if not self.behind and any(each.inputs[:3] == inputs[:3] for each in self.searches):
            paths = self.paths.array
            same = paths["target_column"][rows] == inputs[1]
            same &= (paths["target_row"][rows] == inputs[2]) & (paths["request"][rows] == SHORT)
            paths["request"][rows[same]] = LONG
        else:
            self._scratch.begin(terrain, *inputs)
            self._answer(terrain, self._scratch, rows, SHORT_TRIP)
            self._left.steps[0] -= self._scratch.area // _WIPES_PER_STEP

    def _search_long(self, rows: Ints) -> None:
        row = int(rows[0])
        # By the snapshot, a unit may stand in a wall that has since been opened.
        inputs = self._inputs(self.snapshot, row)
        if inputs is None:
            return
        girth, _, _, column, node_row, _ = inputs
        if self.paths.cells.request[row] == REGION:
            search = self._region_round(girth, column, node_row)
            self._flood(search)
            if search.finished:
                retarget_unreachable(self.snapshot, search.field, self._requests(), rows)
        else:
            search = self._shared_by(row, inputs) or self.begin(*inputs)
            self._answer(self.snapshot, search, rows, MOST_STEPS)
        self.searches.remove(search)
        self.searches.append(search)
        while (
            len(self.searches) > 1
            and sum(each.steps for each in self.searches) > MOST_STEPS  # integers
        ):
            self._spare.append(self.searches.pop(0))

    def _shared_by(self, row: int, inputs: tuple[int, ...]) -> Search | None:
        """The kept search that starts nearest to a unit's target, if the unit can use it."""
        _, column, node_row = inputs[:3]
        nearest = min(
            (each for each in self.searches if each.inputs[::5] == inputs[::5]),
            key=lambda each: abs(each.inputs[1] - column) + abs(each.inputs[2] - node_row),
            default=None,
        )
        usable = nearest and can_use_field(self.snapshot, nearest.field, self._requests(), row)
        return nearest if usable else None

    def _region_round(self, girth: int, column: int, row: int) -> Search:
        """The search that has got furthest of those that have reached a node, or a new one."""
        reached = [
            each
            for each in self.searches
            if each.inputs[::5] == (girth, 0) and each.field.labels[row, column] > 0
        ]
        if not reached:
            return self.begin(girth, column, row, column, row, 0)
        return max(reached, key=lambda each: each.steps)

    def _flood(self, search: Search) -> None:
        before = search.steps
        search.run_to(self.snapshot, before + max(self._left.steps[0], 0))
        self._left.steps[0] -= search.steps - before

    def _answer(self, terrain: Terrain, search: Search, rows: Ints, most_steps: int) -> None:
        pool = self.pool
        self._left.steps[0] -= len(rows) // 8  # Each is asked whether it can share.
        place = answer(terrain, search.field, self._requests(), rows, most_steps)
        while place >= 0:
            rows = rows[place:]
            search.make_room()
            if pool.state.cells.full[0]:
                pool.make_room(2 * pool.spare() + 1024)
            place = answer(terrain, search.field, self._requests(), rows, most_steps)
