"""Shares out each tick's search steps, and keeps the flow fields.

A search cell by cell finds the very best path, and serves all who share its goal. It is used where
it costs no more than the hierarchy would for all of them, plus a share of what a quiet tick can
spare. Every other request is answered from the hierarchy.
"""

import numpy as np

from ecs_movement._kernels.records import Ints
from ecs_movement._maps.edits import Box
from ecs_movement._movers.polylines import Pool
from ecs_movement._navigation.requests import (
    KEY_BASE,
    Budget,
    Requests,
    answer,
    answer_coarsely,
    can_use_field,
    choose_searches,
    entry_node,
    open_requests,
)
from ecs_movement._navigation.tables import LONG, SHORT, PathState
from ecs_movement._navigation.tuning import (
    COARSE_STEPS,
    MOST_FIELD_BYTES,
    MOST_FIELDS,
    STEPS_PER_TICK,
)
from ecs_movement._navigation.world_map import WorldMap
from ecs_movement._search.flow_field import MOST_STEPS, Search, SearchInputs
from ecs_movement._store.tables import Table
from ecs_movement._units.columns import Unit
from ecs_movement._walls.view import MapView

_WIPES_PER_STEP = 32  # How many labels can be cleared in the time of one step.
_CALL_STEPS = 400  # The Python overhead of one search, in steps.


def fields_allowed(cells: int) -> int:
    return min(max(MOST_FIELD_BYTES // (8 * cells), 1), MOST_FIELDS)


class Planner:
    def __init__(
        self,
        world_map: WorldMap,
        scratch: Search,
        pool: Pool,
        units: Table[Unit],
        paths: Table[PathState],
    ) -> None:
        self.world_map, self.scratch, self.pool, self.paths = world_map, scratch, pool, paths
        self.searches: list[Search] = []  # The one used longest ago comes first.
        self._units, self._budget = units, Table(Budget, 1)
        self._left = self._budget.fields
        self._spare: list[Search] = []

    def begin_tick(self, budget: int) -> None:
        self._left.steps[0] = budget

    def untouched_by(self, boxes: list[Box]) -> list[Search]:
        tables = self.world_map.classes.tables
        current = [each for each in self.searches if tables[each.terrain_class] == each.table]
        return [each for each in current if not any(map(each.is_touched_by, boxes))]

    def drop_fields(self, boxes: list[Box]) -> None:
        kept = self.untouched_by(boxes)
        self._spare += [each for each in self.searches if each not in kept]
        self.searches = kept

    def _requests(self) -> Requests:
        tables = self._budget, self.pool.state, self._units, self.paths, self.pool.vertices
        return Requests._make(table.rows for table in tables)

    def work(self, rows: Ints) -> None:
        """Spend the tick's steps on these units' requests, first come first served."""
        paths, left = self.paths.array, self._left
        left.steps[0] = max(left.steps[0], STEPS_PER_TICK // 3)  # Anchors ask first.
        self.drop_fields([])
        keys = paths["terrain_class"][rows] * KEY_BASE + paths["girth"][rows]
        for key in dict.fromkeys(keys.tolist()):
            if left.steps[0] > 0:
                self._serve(rows[keys == key], *divmod(key, KEY_BASE))

    def _serve(self, rows: Ints, terrain_class: int, girth: int) -> None:
        view, graph = self.world_map.view(terrain_class), self.world_map.graph(terrain_class, girth)
        left, requests = self._left, self.paths.array["request"]
        budget = left.steps[0]
        standing = rows[self.paths.array["count"][rows] == 0]
        if hurry := len(standing) * COARSE_STEPS > budget:
            rows = standing  # Those that have some path can wait for a better.
        left.steps[0] -= budget // 2  # Kept for the searches.
        open_requests(view, self.world_map.view(0), graph, self._requests(), rows)
        left.steps[0] = max(left.steps[0], 0) + budget // 2
        short, sharers, allowances = self._worth_exact_search(
            view, terrain_class, rows[requests[rows] == SHORT]
        )
        keep = left.steps[0] // 3 if (requests[rows] == LONG).any() else 0
        for place, row in enumerate(short.tolist()):
            if left.steps[0] <= keep:
                break
            if requests[row] == SHORT:
                self._search_exactly(
                    view, terrain_class, short[place:], int(sharers[place]), int(allowances[place])
                )
        long = rows[requests[rows] == LONG]
        left.steps[0] = max(left.steps[0], keep, 1)
        while len(long):
            self._make_room_for_a_path()
            place = answer_coarsely(view, graph, self._requests(), long, hurry)
            long = long[place:] if place >= 0 else long[:0]
            if len(long):
                self.pool.make_room(2 * self.pool.spare() + 1024)

    def _worth_exact_search(
        self, view: MapView, terrain_class: int, rows: Ints
    ) -> tuple[Ints, Ints, Ints]:
        """Hand the rest to the hierarchy. Also gives each one's sharers, and the steps allowed."""
        if not len(rows):
            return rows, rows, rows
        paths = self.paths.array
        targets = paths["target_column"][rows] * KEY_BASE + paths["target_row"][rows]
        searches = (each.inputs for each in self.searches if each.terrain_class == terrain_class)
        kept = np.array([inputs.column * KEY_BASE + inputs.row for inputs in searches], np.int64)
        sharers, allowances = np.empty((2, len(rows)), np.int64)
        order = np.argsort(targets, kind="stable")
        choose_searches(view, self._requests(), rows, targets, order, kept, sharers, allowances)
        worth = allowances > 0
        return rows[worth], sharers[worth], allowances[worth]

    def _make_room_for_a_path(self) -> None:
        if self.pool.spare() < 1024:
            self.pool.make_room(2048)

    def _search_exactly(
        self, view: MapView, terrain_class: int, rows: Ints, sharers: int, allowance: int
    ) -> None:
        row, paths = int(rows[0]), self.paths.fields
        self._left.steps[0] -= _CALL_STEPS
        self._make_room_for_a_path()
        column, node_row, reach = entry_node(view, self._requests(), row)
        if not column:
            return
        target = paths.target_column[row], paths.target_row[row]
        inputs = SearchInputs(paths.girth[row], *target, column, node_row, reach)
        search = self._shared_by(view, terrain_class, row, inputs)
        if search is None and sharers == 1:  # It runs to its end, as nothing of it is kept.
            left, self._left.steps[0] = self._left.steps[0], allowance + 1
            self.scratch.begin(view, *inputs)
            self._answer(view, self.scratch, rows[:1], allowance, 1)
            self._left.steps[0] += left - allowance - 1 - self.scratch.area // _WIPES_PER_STEP
            return
        search = search or self.begin(terrain_class, *inputs)
        self._left.steps[0] = max(self._left.steps[0], COARSE_STEPS)
        self._answer(view, search, rows, search.steps + allowance, sharers)
        self.searches.remove(search)
        self.searches.append(search)
        kept = sum(each.steps for each in self.searches)  # integers
        while kept > MOST_STEPS and len(self.searches) > 1:
            kept -= self.searches[0].steps
            self._spare.append(self.searches.pop(0))

    def begin(self, terrain_class: int, *inputs: int) -> Search:
        """Start a search that is kept, in place of the oldest if there is no room."""
        height, width = self.world_map.shape
        if len(self.searches) >= fields_allowed(height * width):
            self._spare.append(self.searches.pop(0))
            self._left.steps[0] -= self._spare[-1].area // _WIPES_PER_STEP
        search = self._spare.pop() if self._spare else Search(self.world_map.shape)
        search.terrain_class, search.table = (
            terrain_class,
            self.world_map.classes.tables[terrain_class],
        )
        search.begin(self.world_map.view(terrain_class), *inputs)
        self.searches.append(search)
        return search

    def _shared_by(
        self, view: MapView, terrain_class: int, row: int, inputs: SearchInputs
    ) -> Search | None:
        """The kept search that starts nearest to a unit's target, if the unit can use it."""
        column, node_row = inputs.column, inputs.row
        nearest = min(
            (
                each
                for each in self.searches
                if each.terrain_class == terrain_class
                and (each.inputs.girth, each.inputs.reach) == (inputs.girth, inputs.reach)
            ),
            key=lambda each: abs(each.inputs.column - column) + abs(each.inputs.row - node_row),
            default=None,
        )
        usable = nearest and can_use_field(view, nearest.field, self._requests(), row)
        return nearest if usable else None

    def _answer(
        self, view: MapView, search: Search, rows: Ints, most_steps: int, sharers: int
    ) -> None:
        pool = self.pool
        self._left.steps[0] -= len(rows) // 8  # Each is asked whether it can share.
        place = answer(view, search.field, self._requests(), rows, most_steps, sharers)
        while place >= 0:
            rows = rows[place:]
            search.make_room()
            if pool.state.fields.full[0]:
                pool.make_room(2 * pool.spare() + 1024)
            place = answer(view, search.field, self._requests(), rows, most_steps, sharers)
