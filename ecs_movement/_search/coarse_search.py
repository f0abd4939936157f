"""A* from portal to portal, and then the corners within each block on the way."""

import math

from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._kernels.records import Rows
from ecs_movement._movers.polylines import Vertex
from ecs_movement._search.blocks import (
    BLOCK,
    FIRST,
    STRIDE,
    clear_distances,
    load_block,
    octile,
    spot_of,
    spread_distances,
    step_down,
)
from ecs_movement._search.flow_field import pop_from_heap, push_on_heap
from ecs_movement._search.hierarchy import Graph, block_at, corner_of, link_index, sides_of
from ecs_movement._store.identity import NOBODY
from ecs_movement._walls.nodes import node_in_world, node_point
from ecs_movement._walls.sight import grid_sees
from ecs_movement._walls.view import MapView

# When more units stand waiting than one tick can serve, each first gets a rough path.
HASTE = 1.5  # The greed of its search,
ROUGH_LEGS = 4  # and the number of blocks in which its corners are worked out.
# What the work takes, in the steps of a search cell by cell.
_SWEEP_STEPS = 14
_LEG_STEPS = 8
_KEYS_PER_CELL = 64.0

Leg = tuple[int, int, int, int]  # From a column and row, to a column and row.


@helper
def _flood_range(view: MapView, graph: Graph, index: int, column: int, row: int, reach: int) -> int:
    """Spread through one block from its nodes within reach of a node. Returns the steps taken."""
    state, sweep = graph.state[0], graph.sweep[0]
    left, bottom = corner_of(state, index)
    load_block(view, graph.labels, state.girth, left, bottom, sweep)
    clear_distances(sweep)
    for up in range(max(row - reach - bottom, 0), min(row + reach - bottom, BLOCK) + 1):
        for across in range(max(column - reach - left, 0), min(column + reach - left, BLOCK) + 1):
            dx, dy = left + across - column, bottom + up - row
            if dx * dx + dy * dy <= reach * reach and sweep.weights[spot_of(across, up)] < math.inf:
                sweep.distances[spot_of(across, up)] = 0.0
    return _SWEEP_STEPS * (spread_distances(sweep) + 1)


@inlined
def _distance_at(graph: Graph, index: int, column: int, row: int) -> float:
    left, bottom = corner_of(graph.state[0], index)
    distance: float = graph.sweep[0].distances[spot_of(column - left, row - bottom)]
    return distance


@inlined
def _offer(
    graph: Graph,
    queued: int,
    number: int,
    cost: float,
    parent: int,
    index: int,
    leg: Leg,
    greed: float,
) -> int:
    """Returns the new length of the queue. Each portal is sure of room to join it once."""
    portal, visit = graph.portals[number], graph.state[0].visit
    if portal.visit == visit and (
        portal.closed or cost >= portal.cost or queued + len(graph.portals) >= len(graph.heap)
    ):
        return queued
    portal.visit = visit
    portal.closed = False
    portal.cost = cost
    portal.parent = parent
    portal.block = index
    key = cost + greed * octile(int(portal.column) - leg[0], int(portal.row) - leg[1])
    push_on_heap(graph.heap, queued, int(key * _KEYS_PER_CELL), number)
    return queued + 1


@helper
def _search(view: MapView, graph: Graph, leg: Leg, reach: int, greed: float) -> tuple[int, int]:
    """From the goal back to the start. Returns the first portal, or NOBODY, and the steps."""
    state, (column, row, to_column, to_row) = graph.state[0], leg
    state.visit += 1
    home, best, first, queued, steps = block_at(state, column, row), math.inf, NOBODY, 0, 0
    top = min((to_row + reach) // BLOCK + 1, state.rows - 1)
    right = min((to_column + reach) // BLOCK + 1, state.columns - 1)
    for block_row in range(max(to_row - reach, 0) // BLOCK, top):
        for block_column in range(max(to_column - reach, 0) // BLOCK, right):
            index = block_row * state.columns + block_column
            steps += _flood_range(view, graph, index, to_column, to_row, reach)
            if index == home:
                best = _distance_at(graph, index, column, row)
            for slot in range(graph.blocks[index].count):
                number = int(graph.blocks[index].portals[slot])
                cost = _distance_at(
                    graph, index, graph.portals[number].column, graph.portals[number].row
                )
                if cost < math.inf:
                    queued = _offer(graph, queued, number, cost, NOBODY, index, leg, greed)
    steps += _flood_range(view, graph, home, column, row, 0)
    while queued and graph.heap[0, 0] < best * _KEYS_PER_CELL:
        queued -= 1
        number = pop_from_heap(graph.heap, queued)
        portal = graph.portals[number]
        if portal.closed:
            continue
        portal.closed = True
        for index, slot in sides_of(state, portal, number):
            if index == home:
                cost = portal.cost + _distance_at(graph, home, portal.column, portal.row)
                best, first = (cost, number) if cost < best else (best, first)
            if index == portal.block:  # It has just come through that one, the shortest way.
                continue
            block, costs = graph.blocks[index], graph.links[index].costs
            steps += 1 + block.count // 3
            for other in range(block.count):
                cost = (
                    portal.cost + float(costs[link_index(slot, other)])
                    if other != slot
                    else math.inf
                )
                if cost < math.inf:
                    queued = _offer(
                        graph, queued, int(block.portals[other]), cost, number, index, leg, greed
                    )
    return first, steps


@helper
def coarse_path(
    view: MapView,
    graph: Graph,
    leg: Leg,
    reach: int,
    rough: bool,
    vertices: Rows[Vertex],
    start: int,
) -> tuple[int, int]:
    """Write the corners from one node to within reach of another in the same component.

    A `rough` way is quick to find, but longer, and is clear only for its first legs.
    Returns how many corners, or 0 if they do not fit with three to spare, and the steps taken.
    """
    state, (column, row, to_column, to_row) = graph.state[0], leg
    number, steps = _search(view, graph, leg, reach, HASTE if rough else 1.0)
    index, end, legs = block_at(state, column, row), start, 0
    while end + BLOCK * BLOCK + 4 < len(vertices):
        if end == start:
            end = _add_corner(view, state.girth, column, row, vertices, end)
        portal = graph.portals[max(number, 0)]
        next_leg = column, row, int(portal.column), int(portal.row)
        legs += 1
        if rough and legs > ROUGH_LEGS and number != NOBODY:
            end = _add_corner(view, state.girth, next_leg[2], next_leg[3], vertices, end)
            number = int(portal.parent)
            continue
        if rough and legs > ROUGH_LEGS:
            end = _add_corner(view, state.girth, to_column, to_row, vertices, end)
            return end - start, steps
        if number == NOBODY:
            end, taken = _cross(
                view, graph, index, (column, row, to_column, to_row), reach, vertices, end
            )
            return end - start, steps + taken
        end, taken = _cross(view, graph, index, next_leg, 0, vertices, end)
        column = next_leg[2]
        row = next_leg[3]
        index = int(portal.block)
        number = int(portal.parent)
        steps = steps + taken
    return 0, steps


@inlined
def _add_corner(
    view: MapView, girth: int, column: int, row: int, vertices: Rows[Vertex], end: int
) -> int:
    vertices[end].x, vertices[end].y = node_in_world(view, girth, column, row)
    return end + 1


@helper
def _cross(
    view: MapView,
    graph: Graph,
    index: int,
    leg: Leg,
    reach: int,
    vertices: Rows[Vertex],
    end: int,
) -> tuple[int, int]:
    """Add the corners of a leg within one block. Returns the new end, and the steps taken."""
    block, girth, (column, row, to_column, to_row) = graph.blocks[index], graph.state[0].girth, leg
    if column == to_column and row == to_row:
        return end, 0
    (x, y), (to_x, to_y) = node_point(girth, column, row), node_point(girth, to_column, to_row)
    if (
        reach == 0
        and block.even
        and (block.plain or grid_sees(view, x, y, to_x, to_y, 0.5 * girth))
    ):
        end = _add_corner(view, girth, to_column, to_row, vertices, end)
        return end, 1 if block.plain else _LEG_STEPS
    steps = _LEG_STEPS + _flood_range(view, graph, index, to_column, to_row, reach)
    left, bottom = corner_of(graph.state[0], index)
    spot, last = spot_of(column - left, row - bottom), 0
    for _ in range(BLOCK * BLOCK):
        step = step_down(graph.sweep[0], spot, last)
        if last and step != last:
            up, across = divmod(spot - FIRST, STRIDE)
            end = _add_corner(view, girth, left + across, bottom + up, vertices, end)
        if step == 0:
            break
        spot, last = spot + step, step
    return end, steps
