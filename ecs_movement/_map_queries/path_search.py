"""Asking the map, with no unit. `body` is a Body, for its size and terrain; None is a point."""

import math

import numpy as np

from ecs_movement._geometry.plane import length
from ecs_movement._kernels.compiled import inlined, kernel
from ecs_movement._kernels.records import Flags, Points, Rows, new_rows
from ecs_movement._movers.polylines import Vertex
from ecs_movement._navigation.world_map import WorldMap
from ecs_movement._search.blocks import octile
from ecs_movement._search.coarse_search import Leg, coarse_path
from ecs_movement._search.flow_field import (
    Field,
    Search,
    begin_field,
    expand,
    is_settled,
    trace_field,
)
from ecs_movement._search.hierarchy import Graph, component_at
from ecs_movement._search.tightening import tighten
from ecs_movement._store.feature import Feature
from ecs_movement._store.store import Store
from ecs_movement._walls.nodes import (
    ANY_DISTANCE,
    girth_of,
    joining_node,
    nearest_node,
    node_point,
)
from ecs_movement._walls.queries import edge_towards, fits, sees
from ecs_movement._walls.sight import grid_fits
from ecs_movement._walls.view import MapView, grid_radius, to_grid, to_world

_EXACT_RANGE = 64  # Cells. Over less, the hierarchy's portals could cost a large share of the way.
_EXACT_STEPS = 4_000
_WEIGHTED = 3  # Times that range, and its square times the steps: one portal suits costs less well.
_POINT = 1e-3  # In cells: how far a point keeps from walls.


class PathQueries(Feature):
    """Their memory, which is apart from the simulation's."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._search = Search((0, 0))
        self._vertices, self._points = new_rows(Vertex, 4096), np.empty((4096, 2))

    def find_path(
        self,
        world_map: WorldMap,
        terrain_class: int,
        radius: float,
        ends: tuple[float, float, float, float],
    ) -> Points | None:
        view, graph, radius = _tools(world_map, terrain_class, radius)
        if self._search.field.labels.shape != world_map.shape:
            self._search = Search(world_map.shape, 8 * _EXACT_STEPS)
        inputs = view, graph, self._search.field, ends, radius
        while not (count := _find_path(*inputs, self._vertices, self._points)):
            size = 4 * len(self._points)
            self._vertices, self._points = new_rows(Vertex, size), np.empty((size, 2))
        return self._points[:count].copy() if count > 0 else None


def _tools(world_map: WorldMap, terrain_class: int, radius: float) -> tuple[MapView, Graph, float]:
    view = world_map.view(terrain_class)
    girth = girth_of(grid_radius(view, radius)) if radius else 1
    return view, world_map.graph(terrain_class, girth), radius or _POINT * view.cell


def are_joined(
    world_map: WorldMap, terrain_class: int, radius: float, starts: Points, goals: Points
) -> Flags:
    joined = np.empty(len(starts), np.bool_)
    view, graph, _ = _tools(world_map, terrain_class, radius)
    _find_joined(view, graph, starts, goals, radius, joined)
    return joined


@inlined
def _nodes_between(
    view: MapView, graph: Graph, x: float, y: float, to_x: float, to_y: float, radius: float
) -> Leg:
    """For two free points. The first column is 0 if there is no way."""
    column, row, _ = joining_node(view, x, y, radius)
    to_column, to_row, _ = joining_node(view, to_x, to_y, radius)
    joined = component_at(graph, column, row) == component_at(graph, to_column, to_row)
    return column * joined, row, to_column, to_row


@kernel
def _find_joined(
    view: MapView, graph: Graph, starts: Points, goals: Points, radius: float, joined: Flags
) -> None:
    for index in range(len(starts)):
        x, y, to_x, to_y = starts[index, 0], starts[index, 1], goals[index, 0], goals[index, 1]
        joined[index] = fits(view, x, y, radius) and fits(view, to_x, to_y, radius)
        if joined[index] and _nodes_between(view, graph, x, y, to_x, to_y, radius)[0] == 0:
            joined[index] = sees(view, x, y, to_x, to_y, radius)


@kernel
def _find_path(
    view: MapView,
    graph: Graph,
    field: Field,
    ends: tuple[float, float, float, float],
    radius: float,
    vertices: Rows[Vertex],
    points: Points,
) -> int:
    """Returns the number of points; -1 if there is no way, or 0 if there is no room for it."""
    x, y, to_x, to_y = ends
    size = radius if radius > _POINT * view.cell else 0.0
    if not (fits(view, x, y, size) and fits(view, to_x, to_y, size)):
        return -1
    points[0, 0], points[0, 1], points[1, 0], points[1, 1] = ends
    leg = _nodes_between(view, graph, x, y, to_x, to_y, size)
    in_sight = sees(view, x, y, to_x, to_y, size)
    if in_sight and (leg[0] == 0 or len(view.weights) == 0):
        return 2
    if leg[0] == 0:
        return -1
    count = 0
    scale = _WEIGHTED if len(view.weights) else 1
    if octile(leg[2] - leg[0], leg[3] - leg[1]) < scale * _EXACT_RANGE:
        begin_field(view, field, graph.state[0].girth, leg[2], leg[3], leg[0], leg[1], 0)
        expand(view, field, leg[0], leg[1], scale * scale * _EXACT_STEPS)
        if is_settled(field, leg[0], leg[1]):
            count = trace_field(view, field, leg[0], leg[1], vertices, 0)[0]
    count = count or coarse_path(view, graph, leg, 0, False, vertices, 0)[0]
    if count == 0:
        return 0
    vertices[count].x, vertices[count].y = to_x, to_y
    count = tighten(
        view, x, y, vertices[0].x, vertices[0].y, vertices, 1, count + 1, radius, points[1:]
    )
    return count and count + 1


@kernel
def move_to_nearest_free(view: MapView, points: Points, radius: float) -> bool:
    """Returns False if there is no room anywhere."""
    girth = girth_of(grid_radius(view, radius))
    for index in range(len(points)):
        x, y = points[index, 0], points[index, 1]
        if fits(view, x, y, radius):
            continue
        at_x, at_y = to_grid(view, x, y)
        column, row, _ = nearest_node(view, at_x, at_y, girth, ANY_DISTANCE, view, 0.0)
        if column == 0:
            return False
        # A place between nodes may be nearer, by a node that is a little further off.
        node_x, node_y = node_point(girth, column, row)
        reach, least = length(node_x - at_x, node_y - at_y) + 1.0, math.inf
        span = min(int(2.0 * reach), 16)
        for up in range(-span, span + 1):
            for across in range(-span, span + 1):
                near = length(node_x + across - at_x, node_y + up - at_y) <= reach
                if near and grid_fits(view, node_x + across, node_y + up, 0.5 * girth):
                    from_x, from_y = to_world(view, node_x + across, node_y + up)
                    to_x, to_y = edge_towards(view, from_x, from_y, x, y, radius)
                    if length(to_x - x, to_y - y) < least:
                        least = length(to_x - x, to_y - y)
                        points[index, 0] = to_x
                        points[index, 1] = to_y
    return True
