"""From points to nodes. Points are in world units."""

import math

from ecs_movement._geometry.plane import TAU, capped
from ecs_movement._kernels import trig
from ecs_movement._kernels.arithmetic import squared
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._kernels.records import Ints
from ecs_movement._search.graph import (
    BLOCK,
    NO_NODE,
    REGIONS,
    Graph,
    component_of,
    first_edge,
    lattice_shift,
    node_at,
    node_in_block,
    nodes_in_block,
    numbered,
    passage_nodes,
    point_of,
    span_of,
)
from ecs_movement._walls.sight import grid_cast, grid_nearest_wall, grid_sees
from ecs_movement._walls.view import MapView, grid_radius, to_grid, to_world

_MOST_STEPS = 1_000_000
_ANY_DISTANCE = 16384.0  # In cells: further than any map is wide.
_BEARINGS = 16  # Tried from a nook that no node can be seen from.


@helper
def join_graph(
    view: MapView, graph: Graph, x: float, y: float, radius: float
) -> tuple[int, float, float, int]:
    """The node by which a body at a free point joins the graph, or NO_NODE.

    Also gives the point from which the body sees it, which is nearly always its own, and the steps
    that the search took.
    """
    (at_x, at_y), radius = to_grid(view, x, y), grid_radius(view, radius)
    node, steps = _nearest_in_sight(view, graph, at_x, at_y, radius)
    if node != NO_NODE:
        return node, x, y, steps
    # Bearings start from the nearest wall, since the only way out of a tight gap is along it.
    _, out_x, out_y = grid_nearest_wall(view, at_x, at_y, 2.0 * radius, 0.0, 0.0)
    for bearing in range(_BEARINGS):
        sine, cosine = trig.sin_cos(trig.atan2(out_y, out_x) + TAU * bearing / _BEARINGS)
        reach, share = 1.0 + 2.0 * radius, 1.0
        while share == 1.0 and reach < _ANY_DISTANCE and steps < _MOST_STEPS:
            dx, dy = reach * cosine, reach * sine
            share = grid_cast(view, at_x, at_y, dx, dy, radius)[0]
            via_x, via_y = at_x + 0.6 * share * dx, at_y + 0.6 * share * dy
            if 0.6 * share * reach > 0.1 * radius:
                node, more = _nearest_in_sight(view, graph, via_x, via_y, radius)
                steps += more
                if node != NO_NODE:
                    x, y = to_world(view, via_x, via_y)
                    return node, x, y, steps
            reach *= 2.0
    return NO_NODE, x, y, steps


@helper
def _nearest_in_sight(
    view: MapView, graph: Graph, x: float, y: float, radius: float
) -> tuple[int, int]:
    state, (height, width) = graph.state[0], graph.steps.shape
    shift = lattice_shift(state)
    on_x = min(max(x, 1.0 + shift), width - 2.0 + shift)
    on_y = min(max(y, 1.0 + shift), height - 2.0 + shift)
    home_column, home_row = int(on_x - shift + 0.5), int(on_y - shift + 0.5)
    best, found, looked, steps = math.inf, NO_NODE, 0, 1
    for ring in range(state.girth + 3):
        if (found != NO_NODE and squared(ring - 0.5) >= best) or steps > _MOST_STEPS:
            break
        for row in range(max(home_row - ring, 0), min(home_row + ring + 1, height)):
            stride = 1 if abs(row - home_row) == ring else 2 * ring
            for column in range(home_column - ring, home_column + ring + 1, stride):
                looked += 1
                if not 0 <= column < width:
                    continue
                first, end = passage_nodes(graph, column, row)
                # A lattice node in a nook may have room, but lead nowhere.
                leads_on = graph.steps[row, column] or first_edge(graph, node_at(column, row))
                for number in range(0 if leads_on else 1, end - first + 1):
                    node = numbered(node_at(column, row), number)
                    node_x, node_y = point_of(graph, node)
                    far = squared(node_x - on_x) + squared(node_y - on_y)
                    if far < best:
                        steps += 1 + state.girth // 2
                        if grid_sees(view, x, y, node_x, node_y, radius):
                            best, found = far, node
    return found, steps + looked // 8


@inlined
def can_reach(reached: Ints, component: int, other: int) -> bool:
    """On foot, or by the links that `mark_reach` last followed from that component."""
    return component != 0 and (
        other == component or (0 < other < len(reached) and reached[other] == component)
    )


@helper
def nearest_in_reach(
    view: MapView, graph: Graph, reached: Ints, component: int, x: float, y: float
) -> tuple[int, int]:
    """Of the nodes that a component leads to, the nearest to a point. Also the steps taken."""
    state, (height, width), (x, y) = graph.state[0], graph.steps.shape, to_grid(view, x, y)
    x, y = x + state.margin, y + state.margin
    on_x, on_y = min(max(x, 0.0), width - 1.0), min(max(y, 0.0), height - 1.0)
    dx, dy = capped(x - on_x, y - on_y, _ANY_DISTANCE)  # Further off, squares would lose the cells.
    x, y, off_map = on_x + dx, on_y + dy, dx * dx + dy * dy
    best, found, looked = math.inf, NO_NODE, 0
    centre_column, centre_row = int(on_x) // BLOCK, int(on_y) // BLOCK
    for ring in range(max(state.columns, state.rows)):
        if ring > 1 and off_map + squared((ring - 1.0) * BLOCK) >= best:
            break
        for block_row in range(max(centre_row - ring, 0), min(centre_row + ring + 1, state.rows)):
            stride = 1 if abs(block_row - centre_row) == ring else 2 * ring
            for block_column in range(centre_column - ring, centre_column + ring + 1, stride):
                left, bottom, looked = block_column * BLOCK, block_row * BLOCK, looked + 1
                across, up = (
                    max(left - x, x - left - BLOCK, 0.0),
                    max(bottom - y, y - bottom - BLOCK, 0.0),
                )
                if not 0 <= block_column < state.columns or across * across + up * up >= best:
                    continue
                index = block_row * state.columns + block_column
                if not _holds(graph, index, reached, component):
                    continue
                looked += BLOCK * BLOCK // 2
                for number in range(nodes_in_block(graph, index)):
                    node = node_in_block(graph, index, number)
                    if node != NO_NODE:
                        node_x, node_y = point_of(graph, node)
                        gap = squared(node_x + state.margin - x) + squared(
                            node_y + state.margin - y
                        )
                        if gap < best and can_reach(reached, component, component_of(graph, node)):
                            best, found = gap, node
    return found, looked // 8


@inlined
def _holds(graph: Graph, index: int, reached: Ints, component: int) -> bool:
    (first, end), holds = span_of(graph.blocks[index], REGIONS), False
    for region in range(first, end):
        holds |= can_reach(reached, component, int(graph.roots[region]))
    return holds
