"""Shares out each tick's search steps, and keeps the flow fields.

A search cell by cell finds the very best path, and serves all who share its goal. It is used where
it costs no more than the hierarchy would for all of them, plus a share of what a quiet tick can
spare. Every other request is answered from the hierarchy.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ecs_movement._kernels.records import Ints
from ecs_movement._maps.edits import Box
from ecs_movement._maps.links import Traveller
from ecs_movement._maps.world_map import WorldMap
from ecs_movement._movers.polylines import Pool
from ecs_movement._navigation.requests import (
    Budget,
    Requests,
    answer,
    answer_coarsely,
    answer_exits,
    can_use_field,
    choose_searches,
    entry_node,
    open_requests,
)
from ecs_movement._navigation.tables import EXIT, LONG, SHORT, PathState
from ecs_movement._navigation.tuning import (
    COARSE_STEPS,
    FIELD_PATIENCE,
    MOST_FIELD_BYTES,
    MOST_FIELDS,
    STEPS_PER_TICK,
)
from ecs_movement._navigation.waiting import asking_for, count_standing, in_kinds
from ecs_movement._search.flow_field import MOST_STEPS, Search, SearchInputs
from ecs_movement._search.graph import NO_NODE, Graph, cell_of_node
from ecs_movement._search.graphs import GraphKey, Graphs, key_for
from ecs_movement._search.jumps import NO_JUMPS, Jumps
from ecs_movement._store.tables import Table
from ecs_movement._units.columns import Unit
from ecs_movement._walls.view import MapView, has_shapes

_WIPES_PER_STEP = 32  # How many labels can be cleared in the time of one step.
_CALL_STEPS = 400  # The Python overhead of one search, in steps.


def fields_allowed(cells: int) -> int:
    return min(max(MOST_FIELD_BYTES // (8 * cells), 1), MOST_FIELDS)


class Ways(NamedTuple):
    """The map as one kind of body searches it."""

    key: GraphKey
    view: MapView
    graph: Graph
    traveller: Traveller
    jumps: Jumps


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
        if boxes and len(self.world_map.ways):  # The edit may have moved any link's ends.
            return []
        passages = has_shapes(self.world_map.view)
        return [
            each
            for each in self.searches
            if not any(each.is_touched_by(box, passages or each.has_passages) for box in boxes)
        ]

    def drop_fields(self, boxes: list[Box]) -> None:
        kept = self.untouched_by(boxes)
        self._spare += [each for each in self.searches if each not in kept]
        self.searches = kept

    def drop_all_fields(self) -> None:
        self._spare, self.searches = self._spare + self.searches, []

    def ways_for(self, key: GraphKey, view: MapView, graph: Graph, traveller: Traveller) -> Ways:
        jumps = self.world_map.store.feature(Graphs).jumps(key, view, traveller)
        return Ways(key, view, graph, traveller, jumps)

    def _requests(self, jumps: Jumps) -> Requests:
        own = self._budget.rows, self.pool.state.rows, self._units.rows, self.paths.rows
        return Requests._make((*own, self.pool.vertices.rows, self.world_map.ways, *jumps))

    def work(self, rows: Ints, graph_for: Callable[[GraphKey, MapView], Graph | None]) -> None:
        """Spend the tick's steps on these units' requests, first come first served."""
        world_map, paths, left = self.world_map, self.paths.array, self._left
        left.steps[0] = max(left.steps[0], STEPS_PER_TICK // 3)  # Anchors ask first.
        if len(buried := asking_for(EXIT, rows, self.paths.rows)):
            rows = rows[paths["request"][rows] != EXIT]
            answer_exits(world_map.view, self._requests(NO_JUMPS), buried)
        for kind, traveller, alike in in_kinds(self.paths.rows, rows, len(world_map.ways) > 0):
            if left.steps[0] <= 0:
                break
            key, view = key_for(world_map, *kind), world_map.view_of(*kind[:2])
            if graph := graph_for(key, view):
                self._serve(self.ways_for(key, view, graph, traveller), alike)
            else:  # Waiting for a graph is not waiting for a flow field.
                paths["waited"][alike] = np.minimum(paths["waited"][alike], FIELD_PATIENCE // 2)

    def _serve(self, ways: Ways, rows: Ints) -> None:
        left, paths, world_map = self._left, self.paths.rows, self.world_map
        budget, standing = left.steps[0], np.empty(len(rows), np.int64)
        count, waited = count_standing(rows, paths, standing)
        if hurry := waited > FIELD_PATIENCE or count * COARSE_STEPS > budget:
            rows = standing[:count]  # Those that have some path can wait for a better.
        left.steps[0] -= budget // 2  # Kept for the searches.
        prey = world_map.obstacles.shapes()[0]
        open_requests(ways.view, world_map.view, ways.graph, prey, self._requests(ways.jumps), rows)
        left.steps[0] = max(left.steps[0], 0) + budget // 2
        short, sharers, allowances = self._worth_exact_search(ways, asking_for(SHORT, rows, paths))
        keep = left.steps[0] // 3 if len(asking_for(LONG, rows, paths)) else 0
        requests = self.paths.fields.request
        for place, row in enumerate(short.tolist()):
            if left.steps[0] <= keep:
                break
            if requests[row] == SHORT:
                self._search_exactly(ways, short[place:], sharers[place], allowances[place])

        long = asking_for(LONG, rows, paths)
        left.steps[0] = max(left.steps[0], keep, 1)
        while len(long):
            self._make_room_for_a_path()
            place = answer_coarsely(ways.view, ways.graph, self._requests(ways.jumps), long, hurry)
            long = long[place:] if place >= 0 else long[:0]
            if len(long):
                self.pool.make_room(2 * self.pool.spare() + 1024)

    def _worth_exact_search(self, ways: Ways, rows: Ints) -> tuple[Ints, list[int], list[int]]:
        """Hand the rest to the hierarchy. Also gives each one's sharers, and the steps allowed."""
        if not len(rows):
            return rows, [], []
        kept = np.array([each.inputs.source for each in self._searches_of(ways)], np.int64)
        chosen, heap = np.empty((3, len(rows)), np.int64), np.empty((len(rows), 2), np.int64)
        count = choose_searches(ways.view, self._requests(ways.jumps), rows, kept, heap, chosen)
        return chosen[0, :count], chosen[1, :count].tolist(), chosen[2, :count].tolist()

    def _searches_of(self, ways: Ways) -> list[Search]:
        return [e for e in self.searches if e.key == ways.key and e.traveller == ways.traveller]

    def _make_room_for_a_path(self) -> None:
        if self.pool.spare() < 1024:
            self.pool.make_room(2048)

    def _search_exactly(self, ways: Ways, rows: Ints, sharers: int, allowance: int) -> None:
        row = int(rows[0])
        self._left.steps[0] -= _CALL_STEPS
        self._make_room_for_a_path()
        node, _, reach = entry_node(ways.view, ways.graph, self._requests(ways.jumps), row)
        if node == NO_NODE:
            return
        inputs = SearchInputs(self.paths.fields.target[row], node, reach)
        search = self._shared_by(ways, row, inputs)
        if search is None and sharers == 1:  # It runs to its end, as nothing of it is kept.
            left, self._left.steps[0] = self._left.steps[0], allowance + 1
            self.scratch.use(ways.jumps.rows)
            self.scratch.begin(ways.view, ways.graph, ways.key, inputs)
            self._answer(ways, self.scratch, rows[:1], allowance, 1)
            self._left.steps[0] += left - allowance - 1 - self.scratch.area // _WIPES_PER_STEP
            return
        search = search or self.begin(ways, inputs)
        self._left.steps[0] = max(self._left.steps[0], COARSE_STEPS)
        self._answer(ways, search, rows, search.steps + allowance, sharers)
        self.searches.remove(search)
        self.searches.append(search)
        kept = sum(each.steps for each in self.searches)  # integers
        while kept > MOST_STEPS and len(self.searches) > 1:
            kept -= self.searches[0].steps
            self._spare.append(self.searches.pop(0))

    def begin(self, ways: Ways, inputs: SearchInputs) -> Search:
        """Start a search that is kept, in place of the oldest if there is no room."""
        view = ways.view
        if len(self.searches) >= fields_allowed(view.height * view.cells.shape[1]):
            self._spare.append(self.searches.pop(0))
            self._left.steps[0] -= self._spare[-1].area // _WIPES_PER_STEP
        search = self._spare.pop() if self._spare else Search()
        search.traveller = ways.traveller
        search.use(ways.jumps.rows)
        search.begin(view, ways.graph, ways.key, inputs)
        self.searches.append(search)
        return search

    def _shared_by(self, ways: Ways, row: int, inputs: SearchInputs) -> Search | None:
        """The kept search that starts nearest to a unit's target, if the unit can use it."""
        column, node_row = cell_of_node(inputs.source)

        def distance(search: Search) -> int:
            other_column, other_row = cell_of_node(search.inputs.source)
            apart = abs(other_column - column) + abs(other_row - node_row)
            return apart + (search.inputs.source != inputs.source)

        alike = (each for each in self._searches_of(ways) if each.inputs.reach == inputs.reach)
        nearest = min(alike, key=distance, default=None)
        usable = nearest and can_use_field(
            *ways[1:3], nearest.field, self._requests(ways.jumps), row
        )
        return nearest if usable else None

    def _answer(
        self, ways: Ways, search: Search, rows: Ints, most_steps: int, sharers: int
    ) -> None:
        pool, place = self.pool, 0
        self._left.steps[0] -= len(rows) // 8  # Each is asked whether it can share.
        while place >= 0:
            rows = rows[place:]
            search.prepare(ways.graph)
            if pool.state.fields.full[0]:
                pool.make_room(2 * pool.spare() + 1024)
            place = answer(
                *ways[1:3], search.field, self._requests(ways.jumps), rows, most_steps, sharers
            )
