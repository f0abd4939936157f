"""A flow field that is worked out only as far as it is needed.

It is A* run backwards, from the goal towards the first unit that asked (reverse resumable A*).
Every settled node has its true distance to the goal, so the same search can carry on later for
any other unit. The order of its steps depends on the graph and its three inputs alone: a save keeps
those and the number of steps, and a load takes the steps again.

Distances are whole numbers, so the queue is a ring of buckets (Dial's algorithm). The rare step
onto ground too dear for the ring waits in a heap.
"""

from typing import NamedTuple

import numpy as np

from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.records import IntGrid, Ints, Record, Rows
from ecs_movement._maps.edits import Box
from ecs_movement._movers.polylines import Vertex
from ecs_movement._search.building import cells_affected
from ecs_movement._search.graph import (
    EDGE_REACH,
    NO_NODE,
    NODES,
    SPARE_CORNERS,
    Edge,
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
    world_point_of,
)
from ecs_movement._search.graphs import GraphKey
from ecs_movement._search.heap import pop_from_heap, push_on_heap
from ecs_movement._store.tables import Table
from ecs_movement._walls.view import IndexGrid, MapView, has_shapes

MOST_STEPS = 60_000_000  # In one search, and in all that are kept: it bounds a load's replay.
MOST_REACH = 64  # Cells. The edge of a wider range would not fit in a new queue.

# A label is UNSEEN, or twice (distance + 1), plus 1 once that distance is settled.
UNSEEN = 0

_STRAIGHT, _DIAGONAL = 29, 41  # Their ratio is within 0.03% of the square root of 2.
_RING = 1024


class SearchInputs(NamedTuple):
    """With the graph, these decide every step of a search."""

    source: int  # The node that it spreads from,
    aim: int  # and the one that it leans towards.
    reach: int  # It also spreads from the nodes this many cells off: a goal's range.


class SearchState(Record):
    source: int
    aim_column: int
    aim_row: int
    reach: int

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


class Search:
    """Owns a Field's memory, which serves one search after another."""

    def __init__(self, queue: int = 1024) -> None:
        self.key = GraphKey(b"", False, 0.0)
        self.inputs, self.has_passages = SearchInputs(NO_NODE, NO_NODE, 0), False
        links, heap = np.zeros((2, queue, 2), np.int64)
        state, none = Table(SearchState, 1), np.zeros((0, 0), np.int64)
        extras, buckets = np.zeros(1, np.int64), np.zeros(_RING, np.int64)
        self.field = Field(state.rows, none, none.astype(np.int32), extras, buckets, links, heap)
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
        self.key, self.inputs, self._margin = key, inputs, int(graph.state[0].margin)
        self.has_passages = has_shapes(view) or key.radius > 0.5
        self.prepare(graph)
        begin_field(graph, self.field, *inputs)

    def prepare(self, graph: Graph) -> None:
        """Make room for the next step on this graph."""
        field, state, shape = self.field, self._state, graph.steps.shape
        if field.labels.shape != shape:
            field = field._replace(labels=np.zeros(shape, np.int64), bases=field.bases[:0].copy())
        if field.bases.shape != shape and graph.state[0].used[NODES] > 1:
            field = field._replace(bases=np.zeros(shape, np.int32))
        if len(field.extras) < len(graph.nodes):
            field = field._replace(extras=np.resize(field.extras, len(graph.nodes)))
        while state.in_ring[0] + state.in_heap[0] + _room_needed(graph) > len(field.links):
            links, heap = (np.concatenate([each, each]) for each in (field.links, field.heap))
            field = field._replace(links=links, heap=heap)
        self.field = field

    def run_to(self, view: MapView, graph: Graph, steps: int) -> None:
        while self.steps < steps and not self.finished:
            self.prepare(graph)
            expand(view, graph, self.field, NO_NODE, steps)


@inlined
def _room_needed(graph: Graph) -> int:
    return 16 + graph.state[0].most_edges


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
    return int(_STRAIGHT * max(across, up) + (_DIAGONAL - _STRAIGHT) * min(across, up))


@inlined
def _step_cost(view: MapView, graph: Graph, column: int, row: int, across: int, up: int) -> int:
    plain, state = _DIAGONAL if across != 0 and up != 0 else _STRAIGHT, graph.state[0]
    if not view.weighted:
        return plain
    beyond = lattice_weight(view, state, column + across, row + up)
    return int(0.5 * plain * (lattice_weight(view, state, column, row) + beyond) + 0.5)


@inlined
def _edge_cost(edge: Edge) -> int:
    return int(_STRAIGHT * edge.cost) + 2  # Rounded well up, so the estimate never falls by more.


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
        offer = here + 2 * _step_cost(view, graph, column, row, across, up)
        if label == UNSEEN or offer < label:
            field.labels[place] = offer
            key = (offer >> 1) - 1 + _estimate(state, column + across, row + up)
            _enqueue(field, state, max(key, state.key), node_at(column + across, row + up))


@kernel
def expand(view: MapView, graph: Graph, field: Field, to: int, most_steps: int) -> None:
    """Carry on until a node is settled, `steps` reaches `most_steps`, or the queue is full."""
    state, room = field.state[0], len(field.links) - _room_needed(graph)
    while not (state.finished or is_settled(field, to)):
        if state.steps >= most_steps or state.in_ring + state.in_heap > room:
            return
        node = _dequeue(field, state)
        (column, row), here = cell_of_node(node), label_of(field, node)
        if not here & 1:
            _set_label(graph, field, node, here + 1)
            state.left, state.right = min(state.left, column), max(state.right, column)
            state.bottom, state.top = min(state.bottom, row), max(state.top, row)
            mask = 0 if number_in_cell(node) else int(graph.steps[row, column])
            for way in range(8):
                if mask >> way & 1:
                    _offer_step(view, graph, field, here, column, row, way)
            at = first_edge(graph, node)
            while graph.edges[at].source == node:
                edge, at = graph.edges[at], at + 1
                _offer(graph, field, edge.target, here + 2 * _edge_cost(edge))
        state.steps += 1
        drained = state.in_ring + state.in_heap == 0
        state.finished = drained or state.steps >= MOST_STEPS


@inlined
def _downhill(view: MapView, graph: Graph, field: Field, node: int, last: int) -> tuple[int, int]:
    """The next node towards the goal, and its direction: `last` if that does, or -1 by an edge.

    At the goal it gives NO_NODE.
    """
    (column, row), here = cell_of_node(node), label_of(field, node)
    for turn in range(0 if number_in_cell(node) else 8):
        way = (max(last, 0) + turn) & 7
        if graph.steps[row, column] >> way & 1:
            across, up = direction(way)
            label = field.labels[row + up, column + across]
            if label & 1 and label + 2 * _step_cost(view, graph, column, row, across, up) == here:
                return node_at(column + across, row + up), way
    at = first_edge(graph, node)
    while graph.edges[at].source == node:
        edge, at = graph.edges[at], at + 1
        if label_of(field, edge.target) + 2 * _edge_cost(edge) == here:
            return edge.target, -1
    return NO_NODE, -1


@helper
def trace_field(
    view: MapView, graph: Graph, field: Field, node: int, vertices: Rows[Vertex], start: int
) -> tuple[int, int]:
    """Write the corners of the way down a field from `start` on. Returns how many, and steps.

    There are none if they do not fit with SPARE_CORNERS.
    """
    count, walked, last = 0, 0, -1
    while node != NO_NODE:
        after, way = _downhill(view, graph, field, node, last)
        if way != last or way < 0:
            if start + count + SPARE_CORNERS >= len(vertices):
                return 0, walked
            corner, count = vertices[start + count], count + 1
            corner.x, corner.y = world_point_of(view, graph, node)
        node, last, walked = after, way, walked + 1
    return count, walked
