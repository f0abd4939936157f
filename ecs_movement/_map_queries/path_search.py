"""The searches behind `find_path` and `reachable`. A radius of 0 is a point."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ecs_movement._geometry.plane import length
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.records import Flags, IntGrid, Ints, Points, Rows, new_rows
from ecs_movement._maps.links import ANYONE, LinkWay, Traveller, least_by_links, turned_round
from ecs_movement._maps.world_map import WorldMap
from ecs_movement._movers.polylines import Vertex
from ecs_movement._search.coarse_jumps import coarse_jump
from ecs_movement._search.coarse_search import coarse_path
from ecs_movement._search.descent import trace_field
from ecs_movement._search.flow_field import Field, Search, begin_field, expand, is_settled
from ecs_movement._search.graph import Graph, cell_of_node, component_of, octile
from ecs_movement._search.graphs import Graphs, key_for, search_radius
from ecs_movement._search.joining import can_reach, join_graph
from ecs_movement._search.jumps import ends_for, mark_reach
from ecs_movement._search.string_pulling import tighten
from ecs_movement._store.feature import Feature
from ecs_movement._store.identity import NOBODY
from ecs_movement._store.store import Store
from ecs_movement._walls.queries import fits, free_place, sees
from ecs_movement._walls.view import MapView

# In cells. Over less, the hierarchy's entrances could cost a large share of the way.
_EXACT_RANGE = 64
_EXACT_STEPS = 4_000
# Times that range, and its square times the steps: one entrance suits costs less well.
_WEIGHTED = 3
_POINT = 1e-3  # In cells: how far a point keeps from walls.

NO_WAY, NO_ROOM = -1, 0  # In place of a count of points.

Ends = tuple[float, float, float, float]
Joint = tuple[int, float, float]  # A point's node, and the point from which it sees that.


class Asker(NamedTuple):
    """Those who are alike in these take the same ways."""

    terrain_class: int = 0
    carries: bool = False
    radius: float = 0.0
    traveller: Traveller = ANYONE


class Trail(NamedTuple):
    """What a query needs besides its search."""

    ways: Rows[LinkWay]
    reached: Ints  # These two are as in Jumps.
    heap: IntGrid
    vertices: Rows[Vertex]  # Scratch.
    points: Points  # The answer: x, y, and the distance walked up to there.


class PathQueries(Feature):
    """Their memory, which is apart from the simulation's."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._map, self._graphs = store.feature(WorldMap), store.feature(Graphs)
        self._search = Search(8 * _EXACT_STEPS)
        self._vertices, self.points = new_rows(Vertex, 4096), np.empty((4096, 3))
        # Games ask for one body again and again, and a short search takes less time than a look-up.
        self._asked: object = None
        self._prepared: tuple[Any, ...] = ()

    def run(
        self, query: Callable[..., int], asker: Asker, *inputs: Any, backwards: bool = False
    ) -> int:
        """Call a kernel until it has room. With `backwards`, every link leads the other way."""
        while True:
            if (asked := (self._map.revision, asker, backwards)) != self._asked:
                self._prepared, self._asked = self._prepare(asker, backwards), asked
            if (answer := query(*self._prepared, *inputs)) != NO_ROOM:
                return answer
            size, self._asked = 2 * len(self.points), None
            self._vertices, self.points = new_rows(Vertex, size), np.empty((size, 3))

    def _prepare(self, asker: Asker, backwards: bool) -> tuple[MapView, Graph, Field, Trail]:
        view, ways = self._map.view_of(*asker[:2]), self._map.ways
        searched = search_radius(view, asker.radius or _POINT * view.cell)
        key = key_for(self._map, asker.terrain_class, asker.carries, searched)
        graph = self._graphs.build(key, view)
        jumps = self._graphs.jumps(key, view, asker.traveller, backwards)
        self._search.use(jumps.rows)
        self._search.prepare(graph)
        ways = turned_round(ways) if backwards and len(ways) else ways
        trail = Trail(ways, jumps.reached, jumps.heap, self._vertices, self.points)
        return view, graph, self._search.field, trail


@inlined
def leads_to(graph: Graph, field: Field, trail: Trail, node: int, other: int) -> bool:
    component = component_of(graph, node)
    mark_reach(field.jumps, trail.reached, component)
    return can_reach(trail.reached, component, component_of(graph, other))


@kernel
def find_joined(
    view: MapView,
    graph: Graph,
    field: Field,
    trail: Trail,
    starts: Points,
    goals: Points,
    radius: float,
    joined: Flags,
) -> int:
    for index in range(len(starts)):
        x, y, to_x, to_y = starts[index, 0], starts[index, 1], goals[index, 0], goals[index, 1]
        joined[index] = fits(view, x, y, radius) and fits(view, to_x, to_y, radius)
        if joined[index]:
            one = join_graph(view, graph, x, y, radius)[0]
            other = join_graph(view, graph, to_x, to_y, radius)[0]
            joined[index] = leads_to(graph, field, trail, one, other) or sees(
                view, x, y, to_x, to_y, radius
            )
    return 1


@kernel
def find_one_way(
    view: MapView, graph: Graph, field: Field, trail: Trail, ends: Ends, radius: float
) -> int:
    return find_way(view, graph, field, trail, ends, radius)


@helper
def find_way(
    view: MapView, graph: Graph, field: Field, trail: Trail, ends: Ends, radius: float
) -> int:
    """Write the trail's points. Returns how many, or NO_WAY or NO_ROOM."""
    x, y, to_x, to_y = ends
    if not (fits(view, x, y, radius) and fits(view, to_x, to_y, radius)):
        return NO_WAY
    in_sight = sees(view, x, y, to_x, to_y, radius)
    if in_sight and is_straightest(view, trail, ends):
        return straight_way(trail.points, ends)
    first, last = join_graph(view, graph, x, y, radius), join_graph(view, graph, to_x, to_y, radius)
    start, goal = first[0], last[0]
    if not leads_to(graph, field, trail, start, goal):
        return straight_way(trail.points, ends) if in_sight else NO_WAY
    (column, row), (to_column, to_row) = cell_of_node(start), cell_of_node(goal)
    scale = _WEIGHTED if view.weighted else 1
    exact = octile(to_column - column, to_row - row) < scale * _EXACT_RANGE
    if exact or len(field.jumps):
        begin_field(graph, field, goal, start, 0)
        expand(view, graph, field, start, scale * scale * _EXACT_STEPS)
        exact = is_settled(field, start)
    joints = (start, first[1], first[2]), (goal, last[1], last[2])
    count = trace_way(view, graph, field, trail, ends, joints, radius, exact)
    is_longer = count > 0 and trail.points[count - 1, 2] >= length(to_x - x, to_y - y)
    if in_sight and is_longer and not view.weighted:
        return straight_way(trail.points, ends)
    return count


@inlined
def is_straightest(view: MapView, trail: Trail, ends: Ends) -> bool:
    """Whether no cost and no link can make another way better than a clear straight line."""
    x, y, to_x, to_y = ends
    by_links = least_by_links(trail.ways, ANYONE, x, y, to_x, to_y)
    return not view.weighted and by_links >= length(to_x - x, to_y - y)


@inlined
def straight_way(points: Points, ends: Ends) -> int:
    points[0, 0], points[0, 1], points[1, 0], points[1, 1] = ends
    points[0, 2], points[1, 2] = 0.0, length(ends[2] - ends[0], ends[3] - ends[1])
    return 2


@helper
def trace_way(
    view: MapView,
    graph: Graph,
    field: Field,
    trail: Trail,
    ends: Ends,
    joints: tuple[Joint, Joint],
    radius: float,
    exact: bool,
) -> int:
    """Write a way that is known to exist, from link to link: down the field if `exact`, or else
    by the hierarchy. Returns how many points, or NO_ROOM.
    """
    (node, aim_x, aim_y), (goal, last_x, last_y) = joints
    x, y, vertices, points = ends[0], ends[1], trail.vertices, trail.points
    used, walked, jump, count, radius = 0, 0.0, NOBODY, 0, radius or _POINT * view.cell
    if len(field.jumps) and not exact:
        jump = coarse_jump(view, graph, field.jumps, trail.heap, node, goal, 1.0)[0]
    while True:
        if exact:
            added, _, jump = trace_field(view, graph, field, node, vertices, count)
        else:
            to = goal if jump == NOBODY else field.jumps[jump].source
            added = coarse_path(view, graph, node, to, 0, False, vertices, count)[0]
        if added == 0 or used + 1 >= len(points):
            return NO_ROOM
        end_x, end_y, far_x, far_y = ends[2], ends[3], 0.0, 0.0
        tail, count = ((last_x, last_y), (end_x, end_y), (end_x, end_y)), count + added
        if jump != NOBODY:
            taken = field.jumps[jump]
            end_x, end_y, far_x, far_y = ends_for(view, taken, trail.ways[taken.way], radius)
            tail = (taken.via_x, taken.via_y), (taken.x, taken.y), (end_x, end_y)
        for at_x, at_y in tail:
            if at_x != vertices[count - 1].x or at_y != vertices[count - 1].y:
                vertices[count].x, vertices[count].y, count = at_x, at_y, count + 1
        points[used, 0], points[used, 1], points[used, 2] = x, y, walked
        added = tighten(view, x, y, aim_x, aim_y, vertices, 0, count, radius, points[used + 1 :])
        if added == 0:
            return NO_ROOM
        walked, used = measure(points, used, used + added + 1), used + added + 1
        if jump == NOBODY:
            return used
        taken = field.jumps[jump]
        x, y, aim_x, aim_y = far_x, far_y, taken.to_x, taken.to_y
        vertices[0].x, vertices[0].y, count = taken.to_via_x, taken.to_via_y, 1
        node, jump = taken.target, taken.after


@inlined
def measure(points: Points, first: int, end: int) -> float:
    """Carry the distance walked on from the first of these points. Returns the last one's."""
    for at in range(first + 1, end):
        step = length(points[at, 0] - points[at - 1, 0], points[at, 1] - points[at - 1, 1])
        points[at, 2] = points[at - 1, 2] + step
    return float(points[end - 1, 2])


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
