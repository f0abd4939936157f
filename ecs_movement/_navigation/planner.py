"""Shares out each tick's search steps, and keeps the flow fields.

Every request first gets a few steps on a scratch field, so a short trip never queues behind a long
one. Long ones then take turns, on fields that are kept for whoever has the same goal.

Long searches read a copy of the map, the chart, which takes in edits only between searches.
Otherwise a door that opened and shut all the time would keep any from finishing.
"""

import numpy as np

from ecs_movement._navigation.paths import PathPool
from ecs_movement._navigation.requests import (
    answer,
    entry_node,
    is_of_use,
    open_requests,
    settle_for_less,
)
from ecs_movement._navigation.search import MOST_STEPS, Search
from ecs_movement._navigation.tables import LONG, NOTHING, REGION, SHORT
from ecs_movement._navigation.terrain import Terrain
from ecs_movement._store.records import Ints

STEPS_PER_TICK = 60_000
MOST_FIELDS = 32
MOST_FIELD_BYTES = 64 << 20

_SHORT_TRIP = 600  # Steps.
_WIPES_PER_STEP = 32  # Labels.
_CALL_STEPS = 400  # What the Python round one search costs, in steps.


def fields_allowed(cells: int) -> int:
    return min(max(MOST_FIELD_BYTES // (8 * cells), 1), MOST_FIELDS)


class Planner:
    def __init__(self, chart: Terrain, pool: PathPool) -> None:
        self.chart = chart
        self.searches: list[Search] = []  # The one used longest ago comes first.
        self.behind = False  # The map has been edited since the chart was drawn.
        self.busy = False  # A search had all of the last tick, and needs more.
        self.pool, self._tally = pool, pool.tally.cells
        self._scratch = Search(chart.clearance.shape)
        self._spare: list[Search] = []

    def work(self, terrain: Terrain, rows: Ints, budget: int) -> None:
        """Spend about `budget` steps on these units' requests, first come first served."""
        if self.behind and not self.busy:
            np.copyto(self.chart.clearance, terrain.clearance)
            self._spare += self.searches
            self.searches, self.behind = [], False
        tally, ways = self._tally, self.pool.ways
        requests = ways.cells.request
        tally.budget[0] = budget
        keep = budget // 3 if (ways.array["request"][rows] >= LONG).any() else 0
        open_requests(terrain, self._scratch.field, self.pool.desk(), rows, (budget + keep) // 2)

        short = rows[ways.array["request"][rows] == SHORT]
        for place, row in enumerate(short.tolist()):
            if tally.budget[0] <= keep:
                break
            if requests[row] == SHORT:
                self._try_briefly(terrain, short[place:])

        tally.answered[0] = 0
        long = rows[ways.array["request"][rows] >= LONG]
        for place, row in enumerate(long.tolist()):
            while requests[row] >= LONG and tally.budget[0] > 0:
                self._search_at_length(long[place:])
            if tally.budget[0] <= 0:
                break
        self.busy = bool(len(long) and not tally.answered[0])
        if self.behind:
            ways.array["stale"][long[ways.array["request"][long] == NOTHING]] = True

    def begin(self, *inputs: int) -> Search:
        """Start a search that is kept, in place of the oldest if there is no room."""
        if len(self.searches) >= fields_allowed(self.chart.clearance.size):
            self._spare.append(self.searches.pop(0))
            self._tally.budget[0] -= self._spare[-1].area // _WIPES_PER_STEP
        else:  # Memory is slower the first time.
            self._tally.budget[0] -= 4 * self.chart.clearance.size // _WIPES_PER_STEP
        search = self._spare.pop() if self._spare else Search(self.chart.clearance.shape)
        search.begin(*inputs)
        self.searches.append(search)
        return search

    def _inputs(self, terrain: Terrain, row: int) -> tuple[int, int, int, int, int] | None:
        """Those of a search for this unit. None if it has been answered without one."""
        self._tally.budget[0] -= _CALL_STEPS
        if self.pool.spare() < 4:
            self.pool.make_room(1024)
        column, node_row = entry_node(terrain, self._scratch.field, self.pool.desk(), row)
        ways = self.pool.ways.cells
        inputs = ways.girth[row], ways.target_column[row], ways.target_row[row], column, node_row
        return inputs if column else None

    def _try_briefly(self, terrain: Terrain, rows: Ints) -> None:
        inputs = self._inputs(terrain, int(rows[0]))
        if inputs is None:
            return
        if not self.behind and any(each.inputs[:3] == inputs[:3] for each in self.searches):
            ways = self.pool.ways.array
            same = ways["target_column"][rows] == inputs[1]
            same &= (ways["target_row"][rows] == inputs[2]) & (ways["request"][rows] == SHORT)
            ways["request"][rows[same]] = LONG
        else:
            self._scratch.begin(*inputs)
            self._answer(terrain, self._scratch, rows, _SHORT_TRIP)
            self._tally.budget[0] -= self._scratch.area // _WIPES_PER_STEP

    def _search_at_length(self, rows: Ints) -> None:
        row = int(rows[0])
        # By the chart, a unit may stand in a wall that has since been opened.
        inputs = self._inputs(self.chart, row)
        if inputs is None:
            return
        girth, _, _, column, node_row = inputs
        if self.pool.ways.cells.request[row] == REGION:
            search = self._region_round(girth, column, node_row)
            self._flood(search)
            if search.finished:
                settle_for_less(self.chart, search.field, self.pool.desk(), rows)
        else:
            search = self._shared_by(row, inputs) or self.begin(*inputs)
            self._answer(self.chart, search, rows, MOST_STEPS)
        self.searches.remove(search)
        self.searches.append(search)
        while (
            len(self.searches) > 1
            and sum(each.steps for each in self.searches) > MOST_STEPS  # integers
        ):
            self._spare.append(self.searches.pop(0))

    def _shared_by(self, row: int, inputs: tuple[int, ...]) -> Search | None:
        """The kept search that starts nearest to a unit's target, if the unit can use it."""
        girth, column, node_row = inputs[:3]
        nearest = min(
            (each for each in self.searches if each.inputs[0] == girth),
            key=lambda each: abs(each.inputs[1] - column) + abs(each.inputs[2] - node_row),
            default=None,
        )
        usable = nearest is not None and is_of_use(self.chart, nearest.field, self.pool.desk(), row)
        return nearest if usable else None

    def _region_round(self, girth: int, column: int, row: int) -> Search:
        """The search that has got furthest of those that have reached a node, or a new one."""
        reached = [
            each
            for each in self.searches
            if each.inputs[0] == girth and each.field.labels[row, column] > 0
        ]
        if not reached:
            return self.begin(girth, column, row, column, row)
        return max(reached, key=lambda each: each.steps)

    def _flood(self, search: Search) -> None:
        before = search.steps
        search.run_to(self.chart, before + max(self._tally.budget[0], 0))
        self._tally.budget[0] -= search.steps - before

    def _answer(self, terrain: Terrain, search: Search, rows: Ints, most_steps: int) -> None:
        pool = self.pool
        self._tally.budget[0] -= len(rows) // 8  # Each is asked whether it can share.
        place = answer(terrain, search.field, pool.desk(), rows, most_steps)
        while place >= 0:
            rows = rows[place:]
            search.make_room()
            if self._tally.pool_full[0]:
                pool.make_room(2 * pool.spare() + 1024)
            place = answer(terrain, search.field, pool.desk(), rows, most_steps)
