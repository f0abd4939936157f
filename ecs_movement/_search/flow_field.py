"""A flow field that is worked out only as far as it is needed.

It is A* run backwards, from the goal towards the first unit that asked (reverse resumable A*).
Every settled node has its true distance to the goal, so the same search can carry on later for
any other unit. The order of its steps depends on the graph and its three inputs alone: a save keeps
those and the number of steps, and a load takes the steps again.

Distances are whole numbers, so the queue is a ring of buckets (Dial's algorithm). The rare step
onto ground too dear for the ring waits in a heap. A link is one more edge, though a long one.
"""

from typing import NamedTuple

import numpy as np

from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.records import IntGrid, Ints, Record, Rows
from ecs_movement._maps.edits import Box
from ecs_movement._maps.links import ANYONE
from ecs_movement._search.building import cells_affected
from ecs_movement._search.graph import (
    EDGE_REACH,
    NO_NODE,
    NODES,
    Graph,
    cell_of_node,
    direction,
    first_edge,
    lattice_shift,
    lattice_weight,
    node_at,
    number_in_cell,
    passage_nodes,
    point_of,
)
from ecs_movement._search.graphs import GraphKey
from ecs_movement._search.heap import pop_from_heap, push_on_heap
from ecs_movement._search.jumps import NO_JUMPS, Jump, first_from, order_of
from ecs_movement._store.tables import Table
from ecs_movement._walls.view import IndexGrid, MapView, has_shapes

MOST_STEPS = 60_000_000  # In one search, and in all that are kept: it bounds a load's replay.
MOST_REACH = 64  # Cells. The edge of a wider range would not fit in a new queue.

# A label is UNSEEN, or twice (distance + 1), plus 1 once that distance is settled.
UNSEEN = 0

STRAIGHT, _DIAGONAL = 29, 41  # Their ratio is within 0.03% of the square root of 2.
_RING = 1024


class SearchInputs(NamedTuple):
    """With the graph, these decide every step of a search."""

    source: int  # The node that it spreads from,
    aim: int  # and the one that it leans towards, or NO_NODE.
    reach: int  # It also spreads from the nodes this many cells off: a goal's range.


class SearchState(Record):
    source: int
    aim_column: int
    aim_row: int
    reach: int
    most_estimate: int  # From the aim, a link leads anywhere for this much.

    steps: int
    finished: bool  # It has settled every node that it can reach.
    key: int  # Of the bucket being emptied.
    in_ring: int
    in_heap: int
    links_used: int
    free_link: int
    extras_used: int
    left: int  # The box round the settled nodes.
    right: int
    bottom: int
    top: int


class Field(NamedTuple):
    state: Rows[SearchState]  # Just one.
    labels: IntGrid  # Of the lattice.
    bases: IndexGrid  # For a cell with passages' nodes, where their labels begin in `extras`.
    extras: Ints
    buckets: Ints  # Each bucket's first link, or 0.
    links: IntGrid  # A node, and the next link.
    heap: IntGrid  # A key, and a node.
    jumps: Rows[Jump]


class Search:
    """Owns a Field's memory, which serves one search after another."""

    def __init__(self, queue: int = 1024) -> None:
        self.key, self.traveller = GraphKey(b"", False, 0.0), ANYONE
        self.inputs, self.has_passages = SearchInputs(NO_NODE, NO_NODE, 0), False
        links, heap = np.zeros((2, queue, 2), np.int64)
        state, none = Table(SearchState, 1), np.zeros((0, 0), np.int64)
        extras, buckets = np.zeros(1, np.int64), np.zeros(_RING, np.int64)
        bases, jumps = none.astype(np.int32), NO_JUMPS.rows
        self.field = Field(state.rows, none, bases, extras, buckets, links, heap, jumps)
        self._state, self._margin = state.fields, 0

    @property
    def steps(self) -> int:
        return int(self._state.steps[0])

    @property
    def finished(self) -> bool:
        return bool(self._state.finished[0])

    @property
    def area(self) -> int:
        """How many labels the next search must wipe."""
        box = self._state
        return int((box.right[0] - box.left[0]) * (box.top[0] - box.bottom[0]))

    def is_touched_by(self, box: Box, has_passages: bool) -> bool:
        """Whether an edit of these cells could have changed any step so far."""
        cells, own = cells_affected(self.key.radius, has_passages) + 1, self._state
        bottom, top, left, right, _ = box.grown(cells).shifted(self._margin, self._margin)
        across = left <= own.right[0] and own.left[0] <= right
        return bool(across and bottom <= own.top[0] and own.bottom[0] <= top)

    def begin(self, view: MapView, graph: Graph, key: GraphKey, inputs: SearchInputs) -> None:
        self.key, self.inputs = key, inputs
        self.has_passages = has_shapes(view) or key.radius > 0.5
        self.prepare(graph)
        begin_field(graph, self.field, *inputs)
        self._margin = int(np.asarray(graph.state)["margin"][0])  # A record is slow to read.

    def use(self, jumps: Rows[Jump]) -> None:
        """For the next search."""
        if jumps is not self.field.jumps:
            self.field = self.field._replace(jumps=jumps)

    def prepare(self, graph: Graph) -> None:
        """Make room for the next step on this graph."""
        field, shape = self.field, graph.steps.shape
        if field.labels.shape != shape:
            field = field._replace(labels=np.zeros(shape, np.int64), bases=field.bases[:0].copy())
        if field.bases.shape != shape and _has_passages(graph):
            field = field._replace(bases=np.zeros(shape, np.int32))
        if len(field.extras) < len(graph.nodes):
            field = field._replace(extras=np.resize(field.extras, len(graph.nodes)))
        while _is_full(graph, field):
            links, heap = (np.concatenate([each, each]) for each in (field.links, field.heap))
            field = field._replace(links=links, heap=heap)
        self.field = field

    def run_to(self, view: MapView, graph: Graph, steps: int) -> None:
        while self.steps < steps and not self.finished:
            self.prepare(graph)
            expand(view, graph, self.field, NO_NODE, steps)


@kernel
def _has_passages(graph: Graph) -> bool:
    return bool(graph.state[0].used[NODES] > 1)


@kernel
def _is_full(graph: Graph, field: Field) -> bool:
    state = field.state[0]
    return state.in_ring + state.in_heap + _room_needed(graph, field) > len(field.links)


@inlined
def _room_needed(graph: Graph, field: Field) -> int:
    return 16 + graph.state[0].most_edges + len(field.jumps)


@kernel
def begin_field(graph: Graph, field: Field, source: int, aim: int, reach: int) -> None:
    state, (height, width) = field.state[0], field.labels.shape
    first, end = max(state.left - EDGE_REACH, 0), min(state.right + EDGE_REACH + 1, width)
    for old_row in range(
        max(state.bottom - EDGE_REACH, 0), min(state.top + EDGE_REACH + 1, height)
    ):
        labels = field.labels[old_row, first:end]
        for place in range(len(labels)):
            labels[place] = UNSEEN
        for column in range(first, end if state.extras_used > 1 and len(field.bases) else 0):
            field.bases[old_row, column] = 0
    for bucket in range(_RING):
        field.buckets[bucket] = 0

    state.source, state.reach, (column, row) = source, reach, cell_of_node(source)
    state.aim_column, state.aim_row = cell_of_node(aim)
    state.most_estimate = 0 if aim == NO_NODE else 1 << 60
    for index in range(len(field.jumps)):
        jump, shift = field.jumps[index], lattice_shift(graph.state[0])
        x, y = point_of(graph, jump.source)
        through = _estimate(state, x - shift, y - shift) + edge_cost(jump.cost)
        state.most_estimate = min(state.most_estimate, through)
    state.steps = state.in_ring = state.in_heap = state.free_link = 0
    state.links_used, state.extras_used, state.finished = 1, 1, False
    state.key = max(_estimate(state, column, row) - _DIAGONAL * (reach + 1), 0)
    for up in range(max(-reach, -row), min(reach + 1, height - row)):
        for across in range(max(-reach, -column), min(reach + 1, width - column)):
            on_edge = (reach - 1.5) * abs(reach - 1.5) < across * across + up * up <= reach * reach
            node = node_at(column + across, row + up)
            if on_edge and reach and graph.labels[row + up, column + across] and node != source:
                _offer(graph, field, node, 2)
    _offer(graph, field, source, 2)
    state.left, state.right = column - reach, column + reach
    state.bottom, state.top = row - reach, row + reach


@inlined
def _estimate(state: SearchState, column: float, row: float) -> int:
    across, up = abs(column - state.aim_column), abs(row - state.aim_row)
    plain = int(STRAIGHT * max(across, up) + (_DIAGONAL - STRAIGHT) * min(across, up))
    return min(plain, state.most_estimate)


@inlined
def step_cost(view: MapView, graph: Graph, column: int, row: int, across: int, up: int) -> int:
    plain, state = _DIAGONAL if across != 0 and up != 0 else STRAIGHT, graph.state[0]
    if not view.weighted:
        return plain
    beyond = lattice_weight(view, state, column + across, row + up)
    return int(0.5 * plain * (lattice_weight(view, state, column, row) + beyond) + 0.5)


@inlined
def edge_cost(cost: float) -> int:
    return int(STRAIGHT * cost) + 2  # Rounded well up, so the estimate never falls by more.


@inlined
def _enqueue(field: Field, state: SearchState, key: int, node: int) -> None:
    if key - state.key >= _RING:
        push_on_heap(field.heap, state.in_heap, key, node)
        state.in_heap += 1
        return
    link = state.free_link
    if link:
        state.free_link = field.links[link, 1]
    else:
        link = state.links_used
        state.links_used += 1
    bucket = key & (_RING - 1)
    field.links[link, 0], field.links[link, 1] = node, field.buckets[bucket]
    field.buckets[bucket] = link
    state.in_ring += 1


@inlined
def _dequeue(field: Field, state: SearchState) -> int:
    """Of equal keys the newest comes first, which runs straight across open ground."""
    key = state.key if state.in_ring else field.heap[0, 0]
    due = field.heap[0, 0] if state.in_heap else -1
    while key != due and field.buckets[key & (_RING - 1)] == 0:
        key += 1
    state.key = key
    if key == due:
        state.in_heap -= 1
        return pop_from_heap(field.heap, state.in_heap)
    link = field.buckets[key & (_RING - 1)]
    field.buckets[key & (_RING - 1)] = field.links[link, 1]
    field.links[link, 1], state.free_link = state.free_link, link
    state.in_ring -= 1
    return int(field.links[link, 0])


@inlined
def label_of(field: Field, node: int) -> int:
    (column, row), number = cell_of_node(node), number_in_cell(node)
    if not number:
        return int(field.labels[row, column])
    base = int(field.bases[row, column])
    return int(field.extras[base + number - 1]) if base else UNSEEN


@inlined
def _set_label(graph: Graph, field: Field, node: int, label: int) -> None:
    (column, row), number, state = cell_of_node(node), number_in_cell(node), field.state[0]
    if not number:
        field.labels[row, column] = label
        return
    if not field.bases[row, column]:
        first, end = passage_nodes(graph, column, row)
        field.bases[row, column] = state.extras_used
        for _ in range(first, end):
            field.extras[state.extras_used] = UNSEEN
            state.extras_used += 1
    field.extras[field.bases[row, column] + number - 1] = label


@inlined
def is_settled(field: Field, node: int) -> bool:
    return label_of(field, node) & 1 == 1


@helper
def _offer(graph: Graph, field: Field, node: int, label: int) -> None:
    known, state = label_of(field, node), field.state[0]
    if known == UNSEEN or (label < known and not known & 1):
        _set_label(graph, field, node, label)
        (x, y), shift = point_of(graph, node), lattice_shift(graph.state[0])
        key = (label >> 1) - 1 + _estimate(state, x - shift, y - shift)
        _enqueue(field, state, max(key, state.key), node)


@inlined
def _offer_step(
    view: MapView, graph: Graph, field: Field, here: int, column: int, row: int, way: int
) -> None:
    """`_offer`, for a step of the lattice. This is where a search spends its time."""
    across, up = direction(way)
    place = np.uint64(row + up), np.uint64(column + across)  # Unsigned: no check for wrapping.
    label, state = field.labels[place], field.state[0]
    if not label & 1:
        offer = here + 2 * step_cost(view, graph, column, row, across, up)
        if label == UNSEEN or offer < label:
            field.labels[place] = offer
            key = (offer >> 1) - 1 + _estimate(state, column + across, row + up)
            _enqueue(field, state, max(key, state.key), node_at(column + across, row + up))


@helper
def _offer_jumps(graph: Graph, field: Field, node: int, here: int) -> None:
    at, state = first_from(field.jumps, order_of(graph, node)), field.state[0]
    while at < len(field.jumps) and field.jumps[at].target == node:
        jump, at = field.jumps[at], at + 1
        _offer(graph, field, jump.source, here + 2 * edge_cost(jump.cost))
        _enclose(state, jump.source)


@inlined
def _enclose(state: SearchState, node: int) -> None:
    column, row = cell_of_node(node)
    state.left, state.right = min(state.left, column), max(state.right, column)
    state.bottom, state.top = min(state.bottom, row), max(state.top, row)


@kernel
def expand(view: MapView, graph: Graph, field: Field, to: int, most_steps: int) -> None:
    """Carry on until a node is settled, `steps` reaches `most_steps`, or the queue is full."""
    state, room = field.state[0], len(field.links) - _room_needed(graph, field)
    while not (state.finished or is_settled(field, to)):
        if state.steps >= most_steps or state.in_ring + state.in_heap > room:
            return
        node = _dequeue(field, state)
        (column, row), here = cell_of_node(node), label_of(field, node)
        if not here & 1:
            _set_label(graph, field, node, here + 1)
            _enclose(state, node)
            mask = 0 if number_in_cell(node) else int(graph.steps[row, column])
            for way in range(8):
                if mask >> way & 1:
                    _offer_step(view, graph, field, here, column, row, way)
            at = first_edge(graph, node)
            while graph.edges[at].source == node:
                edge, at = graph.edges[at], at + 1
                _offer(graph, field, edge.target, here + 2 * edge_cost(edge.cost))
            if len(field.jumps):
                _offer_jumps(graph, field, node, here)
        state.steps += 1
        drained = state.in_ring + state.in_heap == 0
        state.finished = drained or state.steps >= MOST_STEPS
