"""The graph that searches run on, for bodies of one radius and one table of terrain.

Most nodes lie on a lattice, one to a cell, and a mask says which of the eight steps from each are
open. They lie down the middle of corridors of cells: at cell centres for a body that is an odd
number of cells wide, rounded up, and at corners for an even one. The lattice misses tight gaps, so
passages have nodes of their own, which are joined to their neighbours by listed edges.

A node's id holds its column and row and, for a passage's node, its number within that cell. Blocks
of cells keep their lists in shared pools. No result depends on where in a pool a list lies.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._kernels.records import ByteGrid, Int8, Int32, IntGrid, Ints, Record, Rows
from ecs_movement._walls.view import IndexGrid, MapView, to_world, weight_at

BLOCK = 16  # Cells a side.
NO_NODE = 0  # The lattice's corner is never used.
EDGE_REACH = 2  # No edge spans more rows or columns.
MOST_CHOICES = 12  # Of the edges that one node asks for.
SPARE_CORNERS = 4  # Room that a search leaves after a path, for the way from its last node.
_BITS = 13
CELL_MASK = (1 << 2 * _BITS) - 1

# The pools.
NODES, EDGES, REGIONS, ENTRANCES, COSTS = range(5)
POOLS = 5

STRIDE = BLOCK + 1  # In a Sweep, a column of padding lies between rows, and a row above and below.
FIRST, END = STRIDE + 1, STRIDE * (BLOCK + 1)
SHEET = END + STRIDE + 2

PerPool = Annotated[NDArray[np.int64], (np.int64, POOLS)]
Sheet = Annotated[NDArray[np.float64], (np.float64, SHEET)]
LabelGrid = Annotated[NDArray[np.uint16], np.uint16, 2]
Costs = Annotated[NDArray[np.float32], np.float32, 1]


class Node(Record):
    """In a passage."""

    x: float  # In grid coordinates.
    y: float
    id: int
    distance: float  # Scratch, as in Sweep.
    in_cell: Int32  # How many nodes its cell has.
    first_edge: Int32
    region: Int32
    choices: Annotated[NDArray[np.int64], (np.int64, MOST_CHOICES)]  # Ids, then NO_NODE.


class Edge(Record):
    """Each is listed from both its ends, by its source."""

    source: int
    target: int
    cost: float
    spot: Int32  # The source's, in a Sweep.
    target_spot: Int32  # 0 if it lies in another block.


class Entrance(Record):
    """One end of a step or an edge that leads out of a block."""

    node: int
    other: int  # The node at its far end.
    x: float
    y: float
    step: float  # What it costs to get there.
    block: Int32
    twin: Int32  # The entrance at the far end.
    spot: Int32
    region: Int32  # In the pool.
    parent: Int32  # This and the rest are scratch, left over unless `visit` is the present one.
    closed: bool
    cost: float
    visit: int


class Block(Record):
    starts: PerPool
    counts: PerPool
    rooms: PerPool  # How much of the pool is its own.
    weight: float
    stage: Int8  # The next that it needs: see `building.py`.
    even: bool  # Its open nodes all have one weight,
    plain: bool  # and every step is open.


class Sweep(Record):
    """Scratch for one block, by spot. A step that cannot be made costs inf."""

    weights: Sheet
    east: Sheet  # The cost of the step from each node in that direction.
    north: Sheet
    north_east: Sheet
    north_west: Sheet
    distances: Sheet
    tallies: Annotated[NDArray[np.int64], (np.int64, SHEET)]


class Crossing(Record):
    """Scratch: a step or an edge from one block to another."""

    source: int
    target: int
    cost: float
    group: int  # Leads to the first of those that are side by side with it.
    last: int  # In that first one: the group's last step,
    best: int  # and the crossing that stands for it.


class GraphState(Record):
    radius: float  # In cells.
    girth: int  # The body's width in cells, rounded up.
    margin: int  # The lattice's columns and rows before the map's first.
    columns: int  # Of blocks.
    rows: int
    visit: int
    most_edges: int  # From one node.
    most_passages: int  # From one cell.
    used: PerPool
    wanted: PerPool  # Each pool must be this long before building can go on.


class Graph(NamedTuple):
    state: Rows[GraphState]  # Just one.
    steps: ByteGrid  # A bit for each `direction`.
    labels: LabelGrid  # 0 with no room. Otherwise the node's region in its block, from 1.
    firsts: IndexGrid  # For each cell its first Node; then, as many rows on, its first Edge.
    blocks: Rows[Block]
    nodes: Rows[Node]
    edges: Rows[Edge]
    roots: Ints  # For each region, the number of its component.
    entrances: Rows[Entrance]
    costs: Costs  # Between each pair of a block's entrances: see `pair_index`.
    sweep: Rows[Sweep]  # Just one.
    heap: IntGrid  # Scratch.


@inlined
def node_at(column: int, row: int) -> int:
    return row << _BITS | column


@inlined
def cell_of_node(node: int) -> tuple[int, int]:
    return node & ((1 << _BITS) - 1), (node & CELL_MASK) >> _BITS


@inlined
def number_in_cell(node: int) -> int:
    """From 1 for a passage's node; 0 on the lattice."""
    return node >> 2 * _BITS


@inlined
def numbered(cell: int, number: int) -> int:
    return number << 2 * _BITS | cell


@inlined
def direction(index: int) -> tuple[int, int]:
    """East, north, west and south, then the diagonal that follows each."""
    return (1, 0, -1, 0, 1, -1, -1, 1)[index], (0, 1, 0, -1, 1, 1, -1, -1)[index]


@inlined
def octile(across: float, up: float) -> float:
    """The length of a way by straight and diagonal steps. Edges are measured by it too."""
    return max(abs(across), abs(up)) + (math.sqrt(2.0) - 1.0) * min(abs(across), abs(up))


@inlined
def lattice_shift(state: GraphState) -> float:
    """From a column or a row to the grid coordinate of its lattice nodes."""
    return 0.5 * (state.girth & 1) - state.margin


@inlined
def passage_nodes(graph: Graph, column: int, row: int) -> tuple[int, int]:
    """The span of a cell's nodes, in the pool."""
    first = int(graph.firsts[row, column]) if graph.state[0].used[NODES] > 1 else 0
    return first, first + graph.nodes[first].in_cell if first else 0


@inlined
def place_in_pool(graph: Graph, node: int) -> int:
    """For a passage's node."""
    column, row = cell_of_node(node)
    return int(graph.firsts[row, column]) + number_in_cell(node) - 1


@inlined
def point_of(graph: Graph, node: int) -> tuple[float, float]:
    """In grid coordinates."""
    if number_in_cell(node):
        record = graph.nodes[place_in_pool(graph, node)]
        return record.x, record.y
    (column, row), shift = cell_of_node(node), lattice_shift(graph.state[0])
    return column + shift, row + shift


@inlined
def world_point_of(view: MapView, graph: Graph, node: int) -> tuple[float, float]:
    x, y = point_of(graph, node)
    return to_world(view, x, y)


@helper
def has_node(graph: Graph, node: int) -> bool:
    """For any id, such as one from before an edit."""
    column, row = cell_of_node(node)
    if column >= graph.steps.shape[1] or row >= graph.steps.shape[0]:
        return False
    first, end = passage_nodes(graph, column, row)
    number = number_in_cell(node)
    return number <= end - first if number else bool(graph.labels[row, column])


@inlined
def first_edge(graph: Graph, node: int) -> int:
    """Its edges run on from here while it is their source. Edge 0 is nobody's."""
    if number_in_cell(node):
        return int(graph.nodes[place_in_pool(graph, node)].first_edge)
    column, row = cell_of_node(node)
    has_any = graph.state[0].used[EDGES] > 1
    return int(graph.firsts[len(graph.steps) + row, column]) if has_any else 0


@inlined
def lattice_weight(view: MapView, state: GraphState, column: int, row: int) -> float:
    column, row = column - state.margin, row - state.margin
    if state.girth & 1:
        return weight_at(view, column, row)
    below = weight_at(view, column - 1, row - 1) + weight_at(view, column, row - 1)
    return 0.25 * (below + weight_at(view, column - 1, row) + weight_at(view, column, row))


@inlined
def block_of(state: GraphState, node: int) -> int:
    column, row = cell_of_node(node)
    return row // BLOCK * state.columns + column // BLOCK


@inlined
def corner_of(state: GraphState, block: int) -> tuple[int, int]:
    return block % state.columns * BLOCK, block // state.columns * BLOCK


@inlined
def span_of(block: Block, pool: int) -> tuple[int, int]:
    return int(block.starts[pool]), int(block.starts[pool] + block.counts[pool])


@inlined
def spot_of(graph: Graph, node: int) -> int:
    """Where a Sweep of its block keeps a node's distance. From SHEET on, that is in the Node."""
    if number_in_cell(node):
        return SHEET + place_in_pool(graph, node)
    column, row = cell_of_node(node)
    return FIRST + row % BLOCK * STRIDE + column % BLOCK


@inlined
def pair_index(one: int, other: int) -> int:
    high, low = max(one, other), min(one, other)
    return (high * (high - 1) >> 1) + low


@helper
def claim(graph: Graph, index: int, pool: int, count: int) -> bool:
    """Give a block's list its length. False if the pool must grow first."""
    state, block = graph.state[0], graph.blocks[index]
    if count > block.rooms[pool]:
        room = max(count, 2 * int(block.rooms[pool]))  # Which bounds what is left behind.
        sizes = len(graph.nodes), len(graph.edges), len(graph.roots), len(graph.entrances)
        if state.used[pool] + room > (len(graph.costs) if pool == COSTS else sizes[pool]):
            state.wanted[pool] = state.used[pool] + room
            return False
        block.starts[pool], block.rooms[pool] = state.used[pool], room
        state.used[pool] += room
    block.counts[pool] = count
    return True


@inlined
def region_of(graph: Graph, node: int) -> int:
    """Its place in the pool of regions."""
    column, row = cell_of_node(node)
    label = int(graph.labels[row, column])
    if number_in_cell(node):
        label = graph.nodes[place_in_pool(graph, node)].region
    return int(graph.blocks[block_of(graph.state[0], node)].starts[REGIONS]) + label - 1


@inlined
def component_of(graph: Graph, node: int) -> int:
    """Equal for two nodes only if there is a way between them. 0 for NO_NODE."""
    return int(graph.roots[region_of(graph, node)]) if node != NO_NODE else 0


@inlined
def nodes_in_block(graph: Graph, index: int) -> int:
    return BLOCK * BLOCK + int(graph.blocks[index].counts[NODES])


@inlined
def node_in_block(graph: Graph, index: int, number: int) -> int:
    """The lattice's come first. Each that has no room is NO_NODE."""
    if number >= BLOCK * BLOCK:
        return graph.nodes[graph.blocks[index].starts[NODES] + number - BLOCK * BLOCK].id
    left, bottom = corner_of(graph.state[0], index)
    column, row = left + number % BLOCK, bottom + number // BLOCK
    return node_at(column, row) if graph.labels[row, column] else NO_NODE
