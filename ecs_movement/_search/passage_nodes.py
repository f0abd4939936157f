"""Gives a block nodes in the passages that its lattice could miss, and joins them up.

Each such passage gets a node in its middle, and a few each way along the medial axis, until there
is room enough for the lattice. Each node then asks for an edge to the nearest node that it can see
in each of several directions, as in a Yao graph.
"""

import math
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from ecs_movement._geometry.plane import length
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._kernels.records import Record, Rows, scratch
from ecs_movement._search.graph import (
    BLOCK,
    EDGE_REACH,
    EDGES,
    MOST_CHOICES,
    NO_NODE,
    NODES,
    SHEET,
    Graph,
    GraphState,
    Node,
    block_of,
    cell_of_node,
    claim,
    corner_of,
    lattice_shift,
    node_at,
    number_in_cell,
    numbered,
    octile,
    passage_nodes,
    place_in_pool,
    point_of,
    span_of,
    spot_of,
)
from ecs_movement._walls.passages import Passage, list_passages, to_medial_axis
from ecs_movement._walls.sight import grid_fits, grid_sees, lenient, span
from ecs_movement._walls.view import MIXED, MapView, cell_value, grid_line_cost, has_shapes

# Lengths are in cells.
ROOM_FOR_LATTICE = 0.71  # With this much to spare, the body fits on the nearest lattice node too.
TRAIL = 1.5  # How far from a passage's middle its nodes may lie.
_MOST_TRAIL_STEPS = 8  # Tried, each way.
_SAME_PLACE = 0.3  # Of the room that a node has to spare. Another that near will do for it.
_SECTORS = 8  # For passages' nodes. The lattice has four more.
_TRIES = 4  # In each sector.


class _Candidates(Record):
    """The nearest few in each sector, in order."""

    nodes: Annotated[NDArray[np.int64], (np.int64, MOST_CHOICES * _TRIES)]
    squares: Annotated[NDArray[np.float64], (np.float64, MOST_CHOICES * _TRIES)]


@inlined
def _widest_between_cells(state: GraphState) -> int:
    """The lattice serves a gap between solid cells whose rows or columns number the girth."""
    return state.girth - 1 if math.sqrt(2.0) * (state.girth - 1) >= 1.999999 * state.radius else 0


@inlined
def needs_passages(view: MapView, state: GraphState) -> bool:
    return has_shapes(view) or _widest_between_cells(state) > 0


@helper
def place_nodes(view: MapView, graph: Graph, index: int, passages: Rows[Passage]) -> bool:
    """False if a pool, or `passages`, must grow first."""
    state, block, lasts = graph.state[0], graph.blocks[index], graph.sweep[0].tallies
    (left, bottom), count = corner_of(state, index), 0
    if needs_passages(view, state):
        count = _draft_nodes(view, graph, index, passages)
    # The draft lies at the pool's end, clear of any room that the block can claim.
    if state.used[NODES] + 3 * count > len(graph.nodes):
        state.wanted[NODES] = state.used[NODES] + 3 * count
        return False
    if state.most_passages > len(passages):
        return False
    if not (count or block.counts[NODES]):
        return True
    claim(graph, index, NODES, count)
    place = int(block.starts[NODES])
    for at in range(BLOCK * BLOCK):
        column, row, first = left + at % BLOCK, bottom + at // BLOCK, place
        drafted = int(lasts[at]) if count else 0
        while drafted:
            node, draft = graph.nodes[place], graph.nodes[drafted]
            node.x, node.y, node.id = draft.x, draft.y, numbered(draft.id, place - first + 1)
            drafted, place = draft.first_edge, place + 1
        graph.firsts[row, column] = first if place > first else 0
        if place > first:
            graph.nodes[first].in_cell = place - first
    return True


@helper
def _draft_nodes(view: MapView, graph: Graph, index: int, passages: Rows[Passage]) -> int:
    """List each cell's nodes, from its tally on through `first_edge`. Returns how many in all."""
    state, count = graph.state[0], 0
    (left, bottom), roomy = corner_of(state, index), state.radius + ROOM_FOR_LATTICE
    for at in range(BLOCK * BLOCK):
        graph.sweep[0].tallies[at] = 0
    x, y, half = left - state.margin + 0.5 * BLOCK, bottom - state.margin + 0.5 * BLOCK, 0.5 * BLOCK
    reach = half + TRAIL + roomy
    if state.radius > 1.5 * half and not grid_fits(view, x, y, state.radius - 1.5 * half):
        return 0
    first_row, end_row = span(y - reach, y + reach, view.height)
    first_column, end_column = span(x - reach, x + reach, view.cells.shape[1])
    widths = 2.0 * state.radius, 2.0 * roomy, _widest_between_cells(state)
    for row in range(first_row, end_row):
        column = first_column
        while column < end_column:
            value = cell_value(view, column, row)
            found = list_passages(view, column, row, widths, passages) if value <= MIXED else 0
            state.most_passages = max(state.most_passages, found)
            for place in range(min(found, len(passages))):
                passage = passages[place]
                if max(abs(passage.x - x), abs(passage.y - y)) <= half + TRAIL:
                    count = _draft_passage(view, graph, index, passage, count)
            column += max(value - 1, 1)
    return count


@helper
def _draft_passage(view: MapView, graph: Graph, index: int, passage: Passage, count: int) -> int:
    radius = graph.state[0].radius
    roomy, least = radius + ROOM_FOR_LATTICE, lenient(view, radius)
    middle_x, middle_y, middle_room = to_medial_axis(view, passage.x, passage.y, roomy)
    if middle_room < least or length(middle_x - passage.x, middle_y - passage.y) > TRAIL:
        return count
    count = _draft(graph, index, middle_x, middle_y, middle_room, count)
    for sense in (1.0, -1.0):
        x, y, room, stride = middle_x, middle_y, middle_room, min(middle_room, 0.5 * TRAIL)
        way_x, way_y = -sense * passage.across_y, sense * passage.across_x
        for _ in range(_MOST_TRAIL_STEPS):
            to_x, to_y = x + stride * way_x, y + stride * way_y
            to_x, to_y, to_room = to_medial_axis(view, to_x, to_y, roomy)
            if length(to_x - passage.x, to_y - passage.y) > TRAIL and x != middle_x:
                break
            onward = (to_x - x) * way_x + (to_y - y) * way_y > 0.3 * stride
            onward = onward and length(to_x - passage.x, to_y - passage.y) <= TRAIL
            if not (onward and to_room >= least and grid_sees(view, x, y, to_x, to_y, radius)):
                stride *= 0.5
                continue
            run = length(to_x - x, to_y - y)
            way_x, way_y, x, y, room = (to_x - x) / run, (to_y - y) / run, to_x, to_y, to_room
            count = _draft(graph, index, x, y, room, count)
            rest = TRAIL - length(x - passage.x, y - passage.y)
            if room >= 0.999 * roomy or rest < 0.15 * TRAIL:
                break
            stride = min(2.0 * stride, 0.9 * rest)  # The axis may bend, which takes the last tenth.
    return count


@helper
def _draft(graph: Graph, index: int, x: float, y: float, room: float, count: int) -> int:
    """Add a node, if it lies in the block and no other will do. Returns the new count."""
    state, lasts = graph.state[0], graph.sweep[0].tallies
    (left, bottom), shift = corner_of(state, index), lattice_shift(state)
    across, up = x + state.margin - left, y + state.margin - bottom
    if not (0.0 <= across < BLOCK and 0.0 <= up < BLOCK):
        return count
    at, near = int(up) * BLOCK + int(across), _SAME_PLACE * (room - state.radius) + 1e-9
    column, row = left + int(across), bottom + int(up)
    if graph.labels[row, column] and length(column + shift - x, row + shift - y) <= near:
        return count
    other = int(lasts[at])
    while other:
        if length(graph.nodes[other].x - x, graph.nodes[other].y - y) <= near:
            return count
        other = graph.nodes[other].first_edge
    place = len(graph.nodes) - 1 - count
    if place >= state.used[NODES]:
        node = graph.nodes[place]
        node.x, node.y, node.id, node.first_edge = x, y, node_at(column, row), lasts[at]
        lasts[at] = place
    return count + 1


@helper
def choose_edges(view: MapView, graph: Graph, index: int) -> None:
    radius, near = graph.state[0].radius, scratch(_Candidates)
    first, end = span_of(graph.blocks[index], NODES)
    for place in range(first, end):
        node, count = graph.nodes[place], 0
        _find_candidates(graph, node, near)
        for sector in range(MOST_CHOICES):
            node.choices[sector] = NO_NODE
            for slot in range(sector * _TRIES, (sector + 1) * _TRIES):
                if near.squares[slot] == math.inf:
                    break
                x, y = point_of(graph, int(near.nodes[slot]))
                if grid_sees(view, node.x, node.y, x, y, radius):
                    node.choices[count], count = near.nodes[slot], count + 1
                    break


@inlined
def _find_candidates(graph: Graph, node: Node, near: _Candidates) -> None:
    (home_column, home_row), (height, width) = cell_of_node(node.id), graph.steps.shape
    shift = lattice_shift(graph.state[0])
    for slot in range(MOST_CHOICES * _TRIES):
        near.squares[slot] = math.inf
    for row in range(max(home_row - EDGE_REACH, 0), min(home_row + EDGE_REACH + 1, height)):
        for column in range(
            max(home_column - EDGE_REACH, 0), min(home_column + EDGE_REACH + 1, width)
        ):
            if graph.labels[row, column]:
                dx, dy = column + shift - node.x, row + shift - node.y
                sector = _SECTORS + int(dx > 0.0) + 2 * int(dy > 0.0)
                _consider(near, sector, node_at(column, row), dx * dx + dy * dy)
            first, end = passage_nodes(graph, column, row)
            for place in range(first, end):
                other = graph.nodes[place]
                dx, dy = other.x - node.x, other.y - node.y
                sector = int(dx > 0.0) + 2 * int(dy > 0.0) + 4 * int(abs(dx) > abs(dy))
                if other.id != node.id:
                    _consider(near, sector, other.id, dx * dx + dy * dy)


@inlined
def _consider(near: _Candidates, sector: int, node: int, square: float) -> None:
    for slot in range(sector * _TRIES, (sector + 1) * _TRIES):
        if square < near.squares[slot]:
            square, near.squares[slot] = float(near.squares[slot]), square
            node, near.nodes[slot] = int(near.nodes[slot]), node


@helper
def list_edges(view: MapView, graph: Graph, index: int) -> bool:
    """Each edge that either of its ends asked for. False if the pool must grow first."""
    state, block, tallies = graph.state[0], graph.blocks[index], graph.sweep[0].tallies
    if state.used[NODES] == 1:
        return True
    (left, bottom), (first, end) = corner_of(state, index), span_of(block, NODES)
    for spot in range(SHEET):
        tallies[spot] = 0
    for place in range(first, end):
        graph.nodes[place].first_edge = 0
    count = _visit_edges(view, graph, index, False)
    if not (count or block.counts[EDGES]):
        return True
    if not claim(graph, index, EDGES, count + 1 if count else 0):  # One more ends the last list.
        return False
    # A counting sort by source. Each tally becomes its list's end, then counts down to its start.
    at = int(block.starts[EDGES])
    for cell in range(BLOCK * BLOCK):
        column, row = left + cell % BLOCK, bottom + cell // BLOCK
        spot = spot_of(graph, node_at(column, row))
        graph.firsts[len(graph.steps) + row, column] = at if tallies[spot] else 0
        state.most_edges = max(state.most_edges, int(tallies[spot]))
        tallies[spot] = at = at + int(tallies[spot])
        first, end = passage_nodes(graph, column, row)
        for place in range(first, end):
            node = graph.nodes[place]
            state.most_edges = max(state.most_edges, node.first_edge)
            at += node.first_edge
            node.first_edge = at if node.first_edge else 0
    graph.edges[at].source = NO_NODE
    graph.edges[at].target = graph.edges[at].target_spot = 0
    _visit_edges(view, graph, index, True)
    return True


@helper
def _visit_edges(view: MapView, graph: Graph, index: int, writes: bool) -> int:
    """Count the edges from each of the block's nodes, or else write them. Returns how many."""
    state, count, (height, width) = graph.state[0], 0, graph.steps.shape
    left, bottom = corner_of(state, index)
    for row in range(max(bottom - EDGE_REACH, 0), min(bottom + BLOCK + EDGE_REACH, height)):
        for column in range(max(left - EDGE_REACH, 0), min(left + BLOCK + EDGE_REACH, width)):
            first, end = passage_nodes(graph, column, row)
            for place in range(first, end):
                node = graph.nodes[place]
                for slot in range(MOST_CHOICES):
                    other = int(node.choices[slot])
                    if other == NO_NODE:
                        break
                    if block_of(state, node.id) == index:
                        count += _note_edge(view, graph, node.id, other, writes)
                    if block_of(state, other) == index and not _asks_for(graph, other, node.id):
                        count += _note_edge(view, graph, other, node.id, writes)
    return count


@inlined
def _asks_for(graph: Graph, node: int, other: int) -> bool:
    asks = False
    for slot in range(MOST_CHOICES if number_in_cell(node) else 0):
        asks |= graph.nodes[place_in_pool(graph, node)].choices[slot] == other
    return asks


@helper
def _note_edge(view: MapView, graph: Graph, source: int, target: int, writes: bool) -> int:
    state, spot, change = graph.state[0], spot_of(graph, source), -1 if writes else 1
    if spot < SHEET:
        at = graph.sweep[0].tallies[spot] = int(graph.sweep[0].tallies[spot]) + change
    else:
        at = graph.nodes[spot - SHEET].first_edge = graph.nodes[spot - SHEET].first_edge + change
    if writes:
        edge, within = graph.edges[at], block_of(state, source) == block_of(state, target)
        edge.source, edge.target, edge.spot = source, target, spot
        edge.target_spot = spot_of(graph, target) if within else 0
        x, y = point_of(graph, min(source, target))  # The same from both ends, to the last bit.
        to_x, to_y = point_of(graph, max(source, target))
        weight = grid_line_cost(view, x, y, to_x, to_y) / max(length(to_x - x, to_y - y), 1e-300)
        edge.cost = max(weight, 1.0) * octile(to_x - x, to_y - y) + 1e-6
    return 1
