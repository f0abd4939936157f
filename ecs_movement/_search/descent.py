"""Reading the way to the goal out of a flow field."""

from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._kernels.records import Rows
from ecs_movement._movers.polylines import Vertex
from ecs_movement._search.flow_field import Field, edge_cost, label_of, step_cost
from ecs_movement._search.graph import (
    NO_NODE,
    SPARE_CORNERS,
    Graph,
    cell_of_node,
    direction,
    first_edge,
    node_at,
    number_in_cell,
    world_point_of,
)
from ecs_movement._store.identity import NOBODY
from ecs_movement._walls.view import MapView


@inlined
def _downhill(view: MapView, graph: Graph, field: Field, node: int, last: int) -> tuple[int, int]:
    """The next node towards the goal, and its direction: `last` if that does, or -1 by an edge.

    At the goal, and where the way goes on by a link, it gives NO_NODE.
    """
    (column, row), here = cell_of_node(node), label_of(field, node)
    for turn in range(0 if number_in_cell(node) else 8):
        way = (max(last, 0) + turn) & 7
        if graph.steps[row, column] >> way & 1:
            across, up = direction(way)
            label = field.labels[row + up, column + across]
            if label & 1 and label + 2 * step_cost(view, graph, column, row, across, up) == here:
                return node_at(column + across, row + up), way
    at = first_edge(graph, node)
    while graph.edges[at].source == node:
        edge, at = graph.edges[at], at + 1
        if label_of(field, edge.target) + 2 * edge_cost(edge.cost) == here:
            return edge.target, -1
    return NO_NODE, -1


@helper
def _jump_from(field: Field, node: int) -> int:
    """The jump that the way takes from a node where it goes no further on foot, or NOBODY."""
    for index in range(len(field.jumps)):
        jump = field.jumps[index]
        is_downhill = jump.source == node and (
            label_of(field, jump.target) + 2 * edge_cost(jump.cost) == label_of(field, node)
        )
        if is_downhill:
            return index
    return NOBODY


@helper
def trace_field(
    view: MapView, graph: Graph, field: Field, node: int, vertices: Rows[Vertex], start: int
) -> tuple[int, int, int]:
    """Write the corners of the way down a field from `start` on, as far as any jump.

    Returns how many, the steps taken, and that jump or NOBODY. There are no corners if they do not
    fit with SPARE_CORNERS.
    """
    count, walked, last = 0, 0, -1
    while True:
        after, way = _downhill(view, graph, field, node, last)
        if way != last or way < 0:
            if start + count + SPARE_CORNERS >= len(vertices):
                return 0, walked, NOBODY
            corner, count = vertices[start + count], count + 1
            corner.x, corner.y = world_point_of(view, graph, node)
        if after == NO_NODE:
            return count, walked + 1, _jump_from(field, node)
        node, last, walked = after, way, walked + 1
