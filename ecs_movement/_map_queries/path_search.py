"""The searches behind `find_path` and `reachable`. A radius of 0 is a point."""

import math

import numpy as np

from ecs_movement._kernels.compiled import kernel
from ecs_movement._kernels.records import Flags, Points, Rows, new_rows
from ecs_movement._maps.world_map import WorldMap
from ecs_movement._movers.polylines import Vertex
from ecs_movement._search.coarse_search import coarse_path
from ecs_movement._search.flow_field import (
    Field,
    Search,
    begin_field,
    expand,
    is_settled,
    trace_field,
)
from ecs_movement._search.graph import NO_NODE, Graph, cell_of_node, component_of, octile
from ecs_movement._search.graphs import Graphs, key_for, search_radius
from ecs_movement._search.joining import join_graph
from ecs_movement._search.tightening import tighten
from ecs_movement._store.feature import Feature
from ecs_movement._store.store import Store
from ecs_movement._walls.queries import fits, free_place, sees
from ecs_movement._walls.view import MapView

_EXACT_RANGE = (
    64  # Cells. Over less, the hierarchy's entrances could cost a large share of the way.
)
_EXACT_STEPS = 4_000
_WEIGHTED = (
    3  # Times that range, and its square times the steps: one entrance suits costs less well.
)
_POINT = 1e-3  # In cells: how far a point keeps from walls.

Ends = tuple[float, float, float, float]


class PathQueries(Feature):
    """Their memory, which is apart from the simulation's."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._map, self._graphs = store.feature(WorldMap), store.feature(Graphs)
        self._search = Search(8 * _EXACT_STEPS)
        self._vertices, self._points = new_rows(Vertex, 4096), np.empty((4096, 2))
        self._last: tuple[object, tuple[MapView, Graph]] | None = None

    def find_path(self, terrain_class: int, radius: float, ends: Ends) -> Points | None:
        view, graph = self._ways_for(terrain_class, radius)
        self._search.prepare(graph)
        inputs = view, graph, self._search.field, ends, radius
        while not (count := _find_path(*inputs, self._vertices, self._points)):
            size = 4 * len(self._points)
            self._vertices, self._points = new_rows(Vertex, size), np.empty((size, 2))
        return self._points[:count].copy() if count > 0 else None

    def are_joined(self, terrain_class: int, radius: float, starts: Points, goals: Points) -> Flags:
        joined = np.empty(len(starts), np.bool_)
        _find_joined(*self._ways_for(terrain_class, radius), starts, goals, radius, joined)
        return joined

    def _ways_for(self, terrain_class: int, radius: float) -> tuple[MapView, Graph]:
        """Games ask for one body again and again, and a short search takes less time than this."""
        asked = self._map.revision, terrain_class, radius
        if self._last is None or self._last[0] != asked:
            view = self._map.view_of(terrain_class)
            searched = search_radius(view, radius or _POINT * view.cell)
            key = key_for(self._map, terrain_class, False, searched)
            self._last = asked, (view, self._graphs.build(key, view))
        return self._last[1]


@kernel
def _find_joined(
    view: MapView, graph: Graph, starts: Points, goals: Points, radius: float, joined: Flags
) -> None:
    for index in range(len(starts)):
        x, y, to_x, to_y = starts[index, 0], starts[index, 1], goals[index, 0], goals[index, 1]
        joined[index] = fits(view, x, y, radius) and fits(view, to_x, to_y, radius)
        if joined[index]:
            one = component_of(graph, join_graph(view, graph, x, y, radius)[0])
            other = component_of(graph, join_graph(view, graph, to_x, to_y, radius)[0])
            joined[index] = one == other != 0 or sees(view, x, y, to_x, to_y, radius)


@kernel
def _find_path(
    view: MapView,
    graph: Graph,
    field: Field,
    ends: Ends,
    radius: float,
    vertices: Rows[Vertex],
    points: Points,
) -> int:
    """Returns the number of points; -1 if there is no way, or 0 if there is no room for it."""
    x, y, to_x, to_y = ends
    if not (fits(view, x, y, radius) and fits(view, to_x, to_y, radius)):
        return -1
    points[0, 0], points[0, 1], points[1, 0], points[1, 1] = ends
    in_sight = sees(view, x, y, to_x, to_y, radius)
    if in_sight and not view.weighted:
        return 2
    start, first_x, first_y, _ = join_graph(view, graph, x, y, radius)
    goal, last_x, last_y, _ = join_graph(view, graph, to_x, to_y, radius)
    if start == NO_NODE or component_of(graph, start) != component_of(graph, goal):
        return 2 if in_sight else -1
    (column, row), (to_column, to_row) = cell_of_node(start), cell_of_node(goal)
    count, scale = 0, _WEIGHTED if view.weighted else 1
    if octile(to_column - column, to_row - row) < scale * _EXACT_RANGE:
        begin_field(graph, field, goal, start, 0)
        expand(view, graph, field, start, scale * scale * _EXACT_STEPS)
        if is_settled(field, start):
            count = trace_field(view, graph, field, start, vertices, 0)[0]
    count = count or coarse_path(view, graph, start, goal, 0, False, vertices, 0)[0]
    if count == 0:
        return 0
    for at_x, at_y in ((last_x, last_y), (to_x, to_y)):
        if at_x != vertices[count - 1].x or at_y != vertices[count - 1].y:
            vertices[count].x, vertices[count].y, count = at_x, at_y, count + 1
    radius = radius or _POINT * view.cell
    count = tighten(view, x, y, first_x, first_y, vertices, 0, count, radius, points[1:])
    return count and count + 1


@kernel
def move_to_nearest_free(view: MapView, points: Points, radius: float) -> bool:
    """Returns False if there is no room anywhere."""
    for index in range(len(points)):
        x, y = points[index, 0], points[index, 1]
        x, y, _ = free_place(view, view, x, y, radius, math.inf, False)
        if math.isnan(x):
            return False
        points[index, 0], points[index, 1] = x, y
    return True
