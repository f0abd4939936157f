"""A* from entrance to entrance, and then the corners within each block on the way."""

import math

from ecs_movement._kernels.arithmetic import squared
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._kernels.records import Rows
from ecs_movement._movers.polylines import Vertex
from ecs_movement._search.blocks import (
    clear_distances,
    distance_at,
    load_block,
    set_distance,
    spread_distances,
    step_down,
)
from ecs_movement._search.graph import (
    BLOCK,
    COSTS,
    ENTRANCES,
    NO_NODE,
    SPARE_CORNERS,
    Entrance,
    Graph,
    block_of,
    cell_of_node,
    corner_of,
    node_at,
    nodes_in_block,
    octile,
    pair_index,
    point_of,
    span_of,
    spot_of,
    world_point_of,
)
from ecs_movement._search.heap import pop_from_heap, push_on_heap
from ecs_movement._store.identity import NOBODY
from ecs_movement._walls.sight import grid_sees
from ecs_movement._walls.view import MapView

# When more units stand waiting than one tick can serve, each first gets a rough path.
HASTE = 1.5  # The greed of its search,
ROUGH_LEGS = 4  # and the number of blocks in which its corners are worked out.
# What the work takes, in the steps of a search cell by cell.
_SWEEP_STEPS = 14
_LEG_STEPS = 8
KEYS_PER_CELL = 64.0


@helper
def flood_range(view: MapView, graph: Graph, index: int, node: int, reach: int) -> int:
    """Spread through a block from a node, and the lattice within reach. Returns the steps."""
    (left, bottom), (column, row) = corner_of(graph.state[0], index), cell_of_node(node)
    load_block(view, graph, index)
    clear_distances(graph, index)
    if block_of(graph.state[0], node) == index:
        set_distance(graph, spot_of(graph, node), 0.0)
    for at_row in range(max(row - reach, bottom), min(row + reach + 1, bottom + BLOCK)):
        for at_column in range(max(column - reach, left), min(column + reach + 1, left + BLOCK)):
            near = reach and squared(at_column - column) + squared(at_row - row) <= reach * reach
            if near and graph.labels[at_row, at_column]:
                set_distance(graph, spot_of(graph, node_at(at_column, at_row)), 0.0)
    return _SWEEP_STEPS * (spread_distances(graph, index) + 1)


@inlined
def _go_towards(
    graph: Graph,
    queued: int,
    entrance: Entrance,
    cost: float,
    parent: int,
    aim: tuple[float, float, float],
) -> int:
    """`aim` is a point, and how greedily to lean towards it."""
    twin = graph.entrances[entrance.twin]
    ahead = aim[2] * octile(twin.x - aim[0], twin.y - aim[1])
    return go_through(graph, queued, entrance, cost, parent, ahead)


@inlined
def go_through(
    graph: Graph, queued: int, entrance: Entrance, cost: float, parent: int, ahead: float
) -> int:
    """Queue the twin of an entrance that is reached at this cost. Returns the queue's new length.

    `ahead` is the estimate from there on. Each is sure of room in the queue once.
    """
    twin, visit, cost = graph.entrances[entrance.twin], graph.state[0].visit, cost + entrance.step
    if entrance.visit == visit and entrance.closed:  # The search has come the other way.
        return queued
    if twin.visit == visit and (
        twin.closed or cost >= twin.cost or queued + len(graph.entrances) >= len(graph.heap)
    ):
        return queued
    twin.visit, twin.closed, twin.cost, twin.parent = visit, False, cost, parent
    push_on_heap(graph.heap, queued, int((cost + ahead) * KEYS_PER_CELL), entrance.twin)
    return queued + 1


@helper
def _search(
    view: MapView, graph: Graph, start: int, goal: int, reach: int, greed: float
) -> tuple[int, int]:
    """From the goal back to the start. Returns the first entrance, or NOBODY, and the steps."""
    state, (column, row), (x, y) = graph.state[0], cell_of_node(goal), point_of(graph, start)
    state.visit += 1
    home, best, first, queued, steps = block_of(state, start), math.inf, NOBODY, 0, 0
    top = min((row + reach) // BLOCK + 1, state.rows)
    right = min((column + reach) // BLOCK + 1, state.columns)
    for block_row in range(max(row - reach, 0) // BLOCK, top):
        for block_column in range(max(column - reach, 0) // BLOCK, right):
            index = block_row * state.columns + block_column
            steps += flood_range(view, graph, index, goal, reach)
            if index == home:
                best = distance_at(graph, spot_of(graph, start))
            begin, end = span_of(graph.blocks[index], ENTRANCES)
            for place in range(begin, end):
                entrance = graph.entrances[place]
                cost = distance_at(graph, entrance.spot)
                if cost < math.inf:
                    queued = _go_towards(graph, queued, entrance, cost, NOBODY, (x, y, greed))

    steps += flood_range(view, graph, home, start, 0)
    while queued and graph.heap[0, 0] < best * KEYS_PER_CELL:
        queued -= 1
        number = pop_from_heap(graph.heap, queued)
        entrance = graph.entrances[number]
        twin = graph.entrances[entrance.twin]
        if entrance.closed or (twin.visit == state.visit and twin.closed):
            continue
        entrance.closed = True
        if entrance.block == home and entrance.cost + distance_at(graph, entrance.spot) < best:
            best, first = entrance.cost + distance_at(graph, entrance.spot), number
        block = graph.blocks[entrance.block]
        (begin, end), costs = span_of(block, ENTRANCES), int(block.starts[COSTS])
        steps += 1 + (end - begin) // 3
        for place in range(begin, end):
            other = graph.entrances[place]
            if place != number and other.region == entrance.region:
                within = float(graph.costs[costs + pair_index(number - begin, place - begin)])
                cost = entrance.cost + within
                queued = _go_towards(graph, queued, other, cost, number, (x, y, greed))
    return first, steps


@helper
def coarse_path(
    view: MapView,
    graph: Graph,
    node: int,
    goal: int,
    reach: int,
    rough: bool,
    vertices: Rows[Vertex],
    start: int,
) -> tuple[int, int]:
    """Write the corners from one node to within reach of another in the same component.

    A `rough` way is quick to find, but longer, and is clear only for its first legs.
    Returns how many corners, or 0 if they do not fit with SPARE_CORNERS, and the steps taken.
    """
    number, steps = _search(view, graph, node, goal, reach, HASTE if rough else 1.0)
    end, legs = start, 0
    while True:
        index, legs = block_of(graph.state[0], node), legs + 1
        if end + nodes_in_block(graph, index) + SPARE_CORNERS >= len(vertices):
            return 0, steps
        to = goal if number == NOBODY else graph.entrances[number].node
        if rough and legs > ROUGH_LEGS:
            end = _add_corner(view, graph, to, vertices, end)
        else:
            end = _add_corner(view, graph, node, vertices, end)
            within = reach if number == NOBODY else 0
            end, taken = _cross(view, graph, node, to, within, vertices, end)
            steps += taken
        if number == NOBODY:
            return end - start, steps
        node, number = graph.entrances[number].other, int(graph.entrances[number].parent)


@inlined
def _add_corner(view: MapView, graph: Graph, node: int, vertices: Rows[Vertex], end: int) -> int:
    vertices[end].x, vertices[end].y = world_point_of(view, graph, node)
    return end + 1


@helper
def _cross(
    view: MapView, graph: Graph, node: int, to: int, reach: int, vertices: Rows[Vertex], end: int
) -> tuple[int, int]:
    """Add the corners of a leg within one block. Returns the new end, and the steps taken."""
    state, index = graph.state[0], block_of(graph.state[0], node)
    if node == to:
        return end, 0
    block, (x, y), (to_x, to_y) = graph.blocks[index], point_of(graph, node), point_of(graph, to)
    if (
        reach == 0
        and block.even
        and (block.plain or grid_sees(view, x, y, to_x, to_y, state.radius))
    ):
        return _add_corner(view, graph, to, vertices, end), 1 if block.plain else _LEG_STEPS
    steps, last = _LEG_STEPS + flood_range(view, graph, index, to, reach), -1
    for taken in range(nodes_in_block(graph, index)):
        after, way = step_down(graph, node, last)
        if taken and (way != last or way < 0):
            end = _add_corner(view, graph, node, vertices, end)
        if after == NO_NODE:
            break
        node, last = after, way
    return end, steps
