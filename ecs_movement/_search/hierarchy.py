"""A coarse graph of a map for one girth, after HPA* (Botea, Mueller and Schaeffer, 2004).

+----o----+      The nodes are cut into blocks. Each open stretch of a block's side has one
|  ###    o      portal, and a block knows the cost between any two of its portals. Portals
o    #    |      that lead to each other share a component, which tells at once whether there
+-o--#--o-+      is a way. An edit rebuilds only the blocks that it touches.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecs_movement._geometry.plane import capped
from ecs_movement._kernels.arithmetic import squared
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.records import ByteGrid, Int8, Int32, IntGrid, Record, Rows, new_rows
from ecs_movement._search.blocks import (
    BLOCK,
    Sweep,
    flood_from,
    load_block,
    new_sweep,
    octile,
    spot_of,
)
from ecs_movement._walls.nodes import ANY_DISTANCE, is_plainly_open, node_point, node_weight
from ecs_movement._walls.sight import grid_fits
from ecs_movement._walls.view import MOST_CLEARANCE, MapView

_PER_SIDE = BLOCK // 2
PER_BLOCK = 2 * _PER_SIDE  # A block owns the portals on its west side, then those on its south.
SLOTS = 4 * _PER_SIDE
_UNLABELLED = 255
_ENCLOSED = 64  # Labels from here on are of regions that have no portal.

Int16 = Annotated[int, np.int16]
Slots = Annotated[NDArray[np.int32], (np.int32, SLOTS)]
Costs = Annotated[NDArray[np.float32], (np.float32, SLOTS * (SLOTS - 1) // 2)]


class Portal(Record):
    column: Int16  # 0 if it is not in use.
    row: Int16
    own_slot: Int8  # In the block that owns it,
    other_slot: Int8  # and in the block on its other side.
    closed: bool  # This and the next four are scratch, left over unless `visit` is the present one.
    parent: Int32
    block: Int32  # That lies between it and its parent.
    cost: float
    visit: int
    component: int


class Block(Record):
    count: Int32
    even: bool  # Its open nodes all have one weight,
    plain: bool  # and all its nodes are open.
    weight: float
    portals: Slots


class Links(Record):
    costs: Costs  # Between each pair of slots: see `link_index`.


class GraphState(Record):
    girth: int
    columns: int  # Of blocks.
    rows: int
    visit: int
    components: int  # The last number that was given out.
    labelled: bool  # The components are up to date.


class Graph(NamedTuple):
    state: Rows[GraphState]  # Just one.
    labels: ByteGrid  # By node: 0 with no room; else 1 + the slot of a portal that it leads to.
    blocks: Rows[Block]
    links: Rows[Links]
    portals: Rows[Portal]
    sweep: Rows[Sweep]  # Just one.
    heap: IntGrid  # Scratch.


def bytes_for_graph(shape: tuple[int, ...]) -> int:
    records = Block.dtype.itemsize + Links.dtype.itemsize + PER_BLOCK * Portal.dtype.itemsize
    return (shape[0] // BLOCK + 2) * (shape[1] // BLOCK + 2) * (BLOCK * BLOCK + records)


def new_graph(view: MapView, girth: int) -> Graph:
    """A spare row and column of blocks lie past the map, so that each has all its neighbours."""
    rows, columns = (side // BLOCK + 2 for side in view.clearance.shape)
    state, count = new_rows(GraphState, 1), rows * columns
    np.asarray(state)[0] = girth, columns, rows, 0, 0, False
    graph = Graph(
        state,
        np.zeros((rows * BLOCK, columns * BLOCK), np.uint8),
        new_rows(Block, count),
        new_rows(Links, count),
        new_rows(Portal, count * PER_BLOCK),
        new_sweep(),
        np.zeros((4 * count * PER_BLOCK, 2), np.int64),
    )
    _build(view, graph, 0, rows - 1, 0, columns - 1)
    return graph


@inlined
def link_index(one: int, other: int) -> int:
    high, low = max(one, other), min(one, other)
    return (high * (high - 1) >> 1) + low


@inlined
def block_at(state: GraphState, column: int, row: int) -> int:
    return row // BLOCK * state.columns + column // BLOCK


@inlined
def corner_of(state: GraphState, block: int) -> tuple[int, int]:
    return block % state.columns * BLOCK, block // state.columns * BLOCK


@inlined
def sides_of(
    state: GraphState, portal: Portal, number: int
) -> tuple[tuple[int, int], tuple[int, int]]:
    """Its two blocks, each with its slot there."""
    own = number // PER_BLOCK
    other = own - (1 if number % PER_BLOCK < _PER_SIDE else state.columns)
    return (own, int(portal.own_slot)), (other, int(portal.other_slot))


@inlined
def component_at(graph: Graph, column: int, row: int) -> int:
    """Equal for two nodes only if there is a way between them. 0 for a node with no room."""
    label, block = int(graph.labels[row, column]), block_at(graph.state[0], column, row)
    if label == 0 or label >= _ENCLOSED:
        return -(256 * block + label) if label else 0
    return graph.portals[graph.blocks[block].portals[label - 1]].component


@kernel
def repair(view: MapView, graph: Graph, bottom: int, top: int, left: int, right: int) -> None:
    """After an edit of these cells. The components stand unless it joins or parts any portals."""
    state = graph.state[0]
    margin = state.girth // 2 + 2
    bottom, top = max(bottom - margin, 0) // BLOCK, min((top + margin) // BLOCK + 1, state.rows - 1)
    left = max(left - margin, 0) // BLOCK
    right = min((right + margin) // BLOCK + 1, state.columns - 1)
    before = _label_window(graph, bottom, top, left, right) if state.labelled else 0
    _build(view, graph, bottom, top, left, right)
    if state.labelled:
        state.labelled = before == _label_window(graph, bottom, top, left, right)


@kernel
def label_components(graph: Graph) -> None:
    state = graph.state[0]
    if not state.labelled:
        _label_window(graph, 0, state.rows - 1, 0, state.columns - 1)
        state.labelled = True


@helper
def _label_window(graph: Graph, bottom: int, top: int, left: int, right: int) -> int:
    """Spread components in from the window's edge. Returns a digest of which portals there join."""
    state, digest = graph.state[0], 0
    state.visit += 1
    for from_edge in (True, False):
        for block_row in range(bottom, top):
            for block_column in range(left, right):
                block = graph.blocks[block_row * state.columns + block_column]
                for slot in range(block.count):
                    number = int(block.portals[slot])
                    portal = graph.portals[number]
                    if number % PER_BLOCK < _PER_SIDE:
                        on_edge = portal.column == left * BLOCK or portal.column == right * BLOCK
                    else:
                        on_edge = portal.row == bottom * BLOCK or portal.row == top * BLOCK
                    if portal.visit != state.visit and on_edge == from_edge:
                        if not on_edge:
                            state.components = portal.component = state.components + 1
                        _spread_component(graph, number, bottom, top, left, right)
                    if on_edge and from_edge:
                        digest = (digest * 1_000_003 + int(portal.parent)) % 8_796_093_022_151
    return digest


@inlined
def _spread_component(
    graph: Graph, first: int, bottom: int, top: int, left: int, right: int
) -> None:
    state, stack, depth = graph.state[0], graph.heap, 1
    component = graph.portals[first].component
    stack[0, 0], graph.portals[first].visit, graph.portals[first].parent = first, state.visit, first
    while depth:
        depth -= 1
        number = stack[depth, 0]
        for index, slot in sides_of(state, graph.portals[number], number):
            block_row, block_column = divmod(index, state.columns)
            if not (bottom <= block_row < top and left <= block_column < right):
                continue
            block, costs = graph.blocks[index], graph.links[index].costs
            for other_slot in range(block.count):
                other = graph.portals[block.portals[other_slot]]
                if other.visit != state.visit and costs[link_index(slot, other_slot)] < math.inf:
                    other.visit, other.parent, other.component = state.visit, first, component
                    stack[depth, 0], depth = block.portals[other_slot], depth + 1


@kernel
def _build(view: MapView, graph: Graph, bottom: int, top: int, left: int, right: int) -> None:
    """A window of blocks, whose outer sides must be as they were."""
    columns = graph.state[0].columns
    for stage in range(3):  # Each reads what the one before did for the block's neighbours.
        for block_row in range(bottom, top):
            for index in range(block_row * columns + left, block_row * columns + right):
                if stage == 0:
                    _find_room(view, graph, index)
                elif stage == 1:
                    _place_portals(view, graph, index, 0, 1)
                    _place_portals(view, graph, index, 1, 0)
                else:
                    _link_portals(view, graph, index)


@inlined
def _find_room(view: MapView, graph: Graph, index: int) -> None:
    (left, bottom), girth = corner_of(graph.state[0], index), graph.state[0].girth
    height, width = view.clearance.shape
    everywhere = nowhere = False
    if girth > MOST_CLEARANCE:  # A giant is slow to fit, so try the whole block first.
        x, y = left + 0.5 * BLOCK, bottom + 0.5 * BLOCK
        everywhere = grid_fits(view, x, y, 0.5 * girth + 0.75 * BLOCK)
        nowhere = girth > min(height, width) or not grid_fits(
            view, x, y, 0.5 * girth - 0.75 * BLOCK
        )
    for row in range(bottom, min(bottom + BLOCK, height)):
        for column in range(left, min(left + BLOCK, width)):
            clearance = int(view.clearance[row, column])
            has_room = everywhere or (clearance > 0 and not nowhere)
            if has_room and not (everywhere or is_plainly_open(clearance, girth) or girth == 1):
                x, y = node_point(girth, column, row)
                has_room = grid_fits(view, x, y, 0.5 * girth)
            graph.labels[row, column] = _UNLABELLED * has_room


@helper
def _place_portals(view: MapView, graph: Graph, index: int, across: int, up: int) -> None:
    """Along one side. Each goes on its stretch's cheapest ground, as near the middle as may be."""
    (left, bottom), girth = corner_of(graph.state[0], index), graph.state[0].girth
    first, count, start = index * PER_BLOCK + across * _PER_SIDE, 0, 0
    for along in range(BLOCK + 1):
        if along < BLOCK and graph.labels[bottom + up * along, left + across * along]:
            continue
        best, least = (start + along) // 2, math.inf
        for at in range(start, along if len(view.weights) else 0):
            weight = node_weight(view, girth, left + across * at, bottom + up * at)
            weight *= 1.0 + 0.02 * abs(at - (start + along) // 2)
            best, least = (at, weight) if weight < least else (best, least)
        if along > start:
            portal, count = graph.portals[first + count], count + 1
            portal.column, portal.row = left + across * best, bottom + up * best
        start = along + 1
    for unused in range(count, _PER_SIDE):
        graph.portals[first + unused].column = 0


@helper
def _link_portals(view: MapView, graph: Graph, index: int) -> None:
    state, block, sweep = graph.state[0], graph.blocks[index], graph.sweep[0]
    (left, bottom), costs, block.count = corner_of(state, index), graph.links[index].costs, 0
    own = index * PER_BLOCK
    east = (index + 1) * PER_BLOCK
    north = (index + state.columns) * PER_BLOCK
    for first in (own, own + _PER_SIDE, east, north + _PER_SIDE):
        for number in range(first, first + _PER_SIDE):
            portal = graph.portals[number]
            if portal.column == 0:
                break
            if first < east:
                portal.own_slot = block.count
            else:
                portal.other_slot = block.count
            block.portals[block.count] = number
            block.count += 1
    load_block(view, graph.labels, state.girth, left, bottom, sweep)
    _note_evenness(block, sweep)
    for slot in range(block.count):
        portal = graph.portals[block.portals[slot]]
        if not block.plain:
            flood_from(sweep, spot_of(portal.column - left, portal.row - bottom))
            _label_reached(graph, left, bottom, slot + 1)
        for other_slot in range(slot):
            other = graph.portals[block.portals[other_slot]]
            cost = sweep.distances[spot_of(other.column - left, other.row - bottom)]
            if block.plain:
                cost = block.weight * octile(other.column - portal.column, other.row - portal.row)
            costs[link_index(slot, other_slot)] = cost
    label = _ENCLOSED
    for row in range(bottom, bottom + BLOCK):
        for column in range(left, left + BLOCK):
            if block.plain:
                graph.labels[row, column] = 1
            elif graph.labels[row, column] == _UNLABELLED:
                flood_from(sweep, spot_of(column - left, row - bottom))
                _label_reached(graph, left, bottom, label)
                label += 1


@inlined
def _note_evenness(block: Block, sweep: Sweep) -> None:
    least, most, closed = math.inf, 0.0, 0
    for up in range(BLOCK + 1):
        for across in range(BLOCK + 1):
            weight = sweep.weights[spot_of(across, up)]
            closed += weight == math.inf
            least, most = min(least, weight), max(most, weight if weight < math.inf else 0.0)
    block.even, block.plain, block.weight = least == most, least == most and closed == 0, least


@inlined
def _label_reached(graph: Graph, left: int, bottom: int, label: int) -> None:
    distances = graph.sweep[0].distances
    for up in range(BLOCK):
        line = graph.labels[bottom + up, left : left + BLOCK]
        for across in range(BLOCK):
            line[across] = label if distances[spot_of(across, up)] < math.inf else line[across]


@helper
def nearest_in_component(
    view: MapView, graph: Graph, component: int, x: float, y: float
) -> tuple[int, int, int]:
    """The column and row of its node nearest to a point in grid coordinates, and the steps."""
    state, (height, width) = graph.state[0], view.clearance.shape
    on_x, on_y = min(max(x, 0.0), width - 1.0), min(max(y, 0.0), height - 1.0)
    dx, dy = capped(x - on_x, y - on_y, ANY_DISTANCE)  # Further off, squares would lose the cells.
    x, y, off_map = on_x + dx, on_y + dy, dx * dx + dy * dy
    best, best_column, best_row, looked = math.inf, 0, 0, 0
    centre_column, centre_row = int(on_x) // BLOCK, int(on_y) // BLOCK
    for ring in range(max(state.columns, state.rows)):
        if ring > 1 and off_map + squared((ring - 1.0) * BLOCK) >= best:
            break
        for block_row in range(max(centre_row - ring, 0), min(centre_row + ring + 1, state.rows)):
            stride = 1 if abs(block_row - centre_row) == ring else 2 * ring
            for block_column in range(centre_column - ring, centre_column + ring + 1, stride):
                left, bottom, looked = block_column * BLOCK, block_row * BLOCK, looked + 1
                gap = squared(max(left - x, x - left - BLOCK, 0.0)) + squared(
                    max(bottom - y, y - bottom - BLOCK, 0.0)
                )
                if not 0 <= block_column < state.columns or gap >= best:
                    continue
                if not _holds(graph, block_row * state.columns + block_column, component):
                    continue
                looked += BLOCK * BLOCK // 2
                for row in range(bottom, bottom + BLOCK):
                    for column in range(left, left + BLOCK):
                        node_x, node_y = node_point(state.girth, column, row)
                        gap = squared(node_x - x) + squared(node_y - y)
                        if gap < best and component_at(graph, column, row) == component:
                            best, best_column, best_row = gap, column, row
    return best_column, best_row, looked // 8


@inlined
def _holds(graph: Graph, index: int, component: int) -> bool:
    block, holds = graph.blocks[index], component < 0 and -component // 256 == index
    for slot in range(block.count):
        holds |= graph.portals[block.portals[slot]].component == component
    return holds
