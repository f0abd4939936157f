"""The lengths of the ways from one point to many: Dijkstra's search, and each way pulled taut."""

import math

from ecs_movement._geometry.plane import length
from ecs_movement._kernels.compiled import kernel
from ecs_movement._kernels.records import Floats, Points
from ecs_movement._map_queries.path_search import NO_ROOM, Trail, is_straightest, trace_way
from ecs_movement._maps.links import ANYONE, least_by_links
from ecs_movement._search.flow_field import (
    STRAIGHT,
    Field,
    begin_field,
    expand,
    is_settled,
    label_of,
)
from ecs_movement._search.graph import NO_NODE, Graph, component_of
from ecs_movement._search.joining import join_graph
from ecs_movement._walls.queries import fits, sees
from ecs_movement._walls.view import MapView

# A way from node to node is at most this many times as long as when it is taut, plus these cells.
_SLACK, _SLACK_CELLS = 1.3, 4.0
_STEPS_AT_ONCE = 64


@kernel
def find_lengths(
    view: MapView,
    graph: Graph,
    field: Field,
    trail: Trail,
    start: tuple[float, float],
    goals: Points,
    radius: float,
    limit: float,
    lengths: Floats,
) -> int:
    """A field leads to its source, so each way is traced backwards, by links that are too."""
    (x, y), state = start, field.state[0]
    for index in range(len(goals)):
        lengths[index] = math.inf
    if not fits(view, x, y, radius):
        return 1
    source, via_x, via_y, _ = join_graph(view, graph, x, y, radius)
    if source != NO_NODE:
        begin_field(graph, field, source, NO_NODE, 0)
    furthest = math.inf if view.weighted else STRAIGHT * (_SLACK * limit / view.cell + _SLACK_CELLS)
    furthest += STRAIGHT * _SLACK_CELLS * min(len(field.jumps), limit / view.cell)
    for index in range(len(goals)):
        from_x, from_y = goals[index, 0], goals[index, 1]
        ends, straight = (from_x, from_y, x, y), length(x - from_x, y - from_y)
        if straight > limit and least_by_links(trail.ways, ANYONE, from_x, from_y, x, y) > limit:
            continue
        if not fits(view, from_x, from_y, radius):
            continue
        way = straight if sees(view, from_x, from_y, x, y, radius) else math.inf
        if source != NO_NODE and not (way < math.inf and is_straightest(view, trail, ends)):
            node, aim_x, aim_y, _ = join_graph(view, graph, from_x, from_y, radius)
            joined = len(field.jumps) > 0 or component_of(graph, node) == component_of(
                graph, source
            )
            joined &= node != NO_NODE
            while joined and not (
                is_settled(field, node) or state.finished or state.key > furthest
            ):
                steps = state.steps
                expand(view, graph, field, node, steps + _STEPS_AT_ONCE)
                if state.steps == steps:
                    return NO_ROOM
            if joined and is_settled(field, node) and label_of(field, node) <= 2.0 * furthest:
                joints = (node, aim_x, aim_y), (source, via_x, via_y)
                count = trace_way(view, graph, field, trail, ends, joints, radius, True)
                if count == NO_ROOM:
                    return NO_ROOM
                way = min(trail.points[count - 1, 2], math.inf if view.weighted else way)
        if way <= limit:
            lengths[index] = way
    return 1
