"""A flow field that is worked out only as far as it is needed.

It is A* run backwards, from the goal towards the first unit that asked (reverse resumable A*).
Every settled node has its true distance to the goal, so the same search can carry on later for
any other unit. The order of its steps depends on the map and its six inputs alone: a save keeps
those and the number of steps, and a load takes the steps again.

Distances are whole numbers, so the queue is a ring of buckets (Dial's algorithm). The rare step
onto ground too dear for the ring waits in a heap.
"""

from typing import NamedTuple

import numpy as np

from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.records import IntGrid, Ints, Record, Rows
from ecs_movement._maps.edits import Box
from ecs_movement._maps.terrain import Shares
from ecs_movement._movers.polylines import Vertex
from ecs_movement._store.tables import Table
from ecs_movement._walls.nodes import (
    is_plainly_open,
    node_in_world,
    node_point,
    node_weight,
    steps_to_fit,
)
from ecs_movement._walls.sight import grid_fits
from ecs_movement._walls.view import MapView

MOST_STEPS = 60_000_000  # In one search, and in all that are kept: it bounds a load's replay.
MOST_REACH = 64  # Cells. The edge of a wider range would not fit in a new queue.

# A label is UNSEEN, CLOSED, or twice (distance + 1), plus 1 once that distance is settled.
UNSEEN = 0
CLOSED = -1

_STRAIGHT, _DIAGONAL = 29, 41  # Their ratio is within 0.03% of the square root of 2.
_RING = 1024
_COLUMN_BITS = 13


class SearchState(Record):
    girth: int
    column: int  # The node that the search spreads from,
    row: int
    aim_column: int  # and the one that it leans towards.
    aim_row: int
    reach: int  # It also spreads from the nodes this many cells off: a goal's range.

    steps: int
    finished: bool  # It has settled every node that it can reach.
    key: int  # Of the bucket being emptied.
    in_ring: int
    in_heap: int
    links_used: int
    free_link: int
    left: int  # The box round the settled nodes.
    right: int
    bottom: int
    top: int


class Field(NamedTuple):
    state: Rows[SearchState]  # Just one.
    labels: IntGrid
    buckets: Ints  # Each bucket's first link, or 0.
    links: IntGrid  # A node, and the next link.
    heap: IntGrid  # A key, and a node.


class SearchInputs(NamedTuple):
    """With the map, these decide every step of a search. See SearchState."""

    girth: int
    column: int
    row: int
    aim_column: int
    aim_row: int
    reach: int


class Search:
    """Owns a Field's memory, which serves one search after another."""

    def __init__(self, shape: tuple[int, ...], queue: int = 1024) -> None:
        self.terrain_class = 0  # The class of body, and its table of terrain.
        self.table: Shares | None = None
        links, heap = np.zeros((2, queue, 2), np.int64)
        buckets, labels = np.zeros(_RING, np.int64), np.zeros(shape, np.int64)
        state = Table(SearchState, 1)
        self.field = Field(state.rows, labels, buckets, links, heap)
        self._state = state.fields
        self.inputs = SearchInputs(0, 0, 0, 0, 0, 0)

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

    def is_touched_by(self, box: Box) -> bool:
        """Whether an edit of these cells could have changed any step so far."""
        own, margin = self._state, self.inputs.girth + 3
        across = box.left - margin <= own.right[0] and own.left[0] <= box.right + margin
        return bool(
            across and box.bottom - margin <= own.top[0] and own.bottom[0] <= box.top + margin
        )

    def begin(self, view: MapView, *inputs: int) -> None:
        self.inputs = SearchInputs(*inputs)
        begin_field(view, self.field, *inputs)

    def make_room(self) -> None:
        field = self.field
        if self._state.in_ring[0] + self._state.in_heap[0] + 16 > len(field.links):
            links, heap = (np.concatenate([each, each]) for each in (field.links, field.heap))
            self.field = field._replace(links=links, heap=heap)

    def run_to(self, view: MapView, steps: int) -> None:
        while self.steps < steps and not self.finished:
            self.make_room()
            expand(view, self.field, 0, 0, steps)


@kernel
def begin_field(
    view: MapView,
    field: Field,
    girth: int,
    column: int,
    row: int,
    aim_column: int,
    aim_row: int,
    reach: int,
) -> None:
    state = field.state[0]
    height, width = field.labels.shape
    for old_row in range(max(state.bottom - 1, 0), min(state.top + 2, height)):
        labels = field.labels[old_row, max(state.left - 1, 0) : min(state.right + 2, width)]
        for place in range(len(labels)):
            labels[place] = UNSEEN
    for bucket in range(_RING):
        field.buckets[bucket] = 0
    state.girth, state.aim_column, state.aim_row = girth, aim_column, aim_row
    state.column, state.row = column, row
    state.steps = state.in_ring = state.in_heap = state.free_link = 0
    state.links_used, state.finished = 1, False
    state.reach, state.key = reach, max(_estimate(state, column, row) - _DIAGONAL * reach, 0)
    for up in range(max(-reach, 1 - row), min(reach + 1, height - 1 - row)):
        for across in range(max(-reach, 1 - column), min(reach + 1, width - 1 - column)):
            on_edge = (reach - 1.5) * abs(reach - 1.5) < across * across + up * up <= reach * reach
            at_column, at_row = column + across, row + up
            if across == up == 0 or (on_edge and _has_room(view, state, at_column, at_row)):
                field.labels[at_row, at_column] = 2
                key = _estimate(state, at_column, at_row)
                _enqueue(field, state, key, at_row << _COLUMN_BITS | at_column)
    state.left, state.right = column - reach, column + reach
    state.bottom, state.top = row - reach, row + reach


@inlined
def _estimate(state: SearchState, column: int, row: int) -> int:
    across, up = abs(column - state.aim_column), abs(row - state.aim_row)
    return _STRAIGHT * max(across, up) + (_DIAGONAL - _STRAIGHT) * min(across, up)


@inlined
def step_cost(view: MapView, girth: int, column: int, row: int, across: int, up: int) -> int:
    plain = _DIAGONAL if across != 0 and up != 0 else _STRAIGHT
    if len(view.weights) == 0:
        return plain
    both = node_weight(view, girth, column, row) + node_weight(
        view, girth, column + across, row + up
    )
    return int(0.5 * plain * both + 0.5)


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


@helper
def push_on_heap(heap: IntGrid, place: int, key: int, node: int) -> None:
    while place > 0 and heap[(place - 1) >> 1, 0] > key:
        parent = (place - 1) >> 1
        heap[place, 0], heap[place, 1] = heap[parent, 0], heap[parent, 1]
        place = parent
    heap[place, 0], heap[place, 1] = key, node


@helper
def pop_from_heap(heap: IntGrid, last: int) -> int:
    node, place = int(heap[0, 1]), 0
    while 2 * place + 1 < last:
        child = 2 * place + 1
        if child + 1 < last and heap[child + 1, 0] < heap[child, 0]:
            child += 1
        if heap[child, 0] >= heap[last, 0]:
            break
        heap[place, 0], heap[place, 1] = heap[child, 0], heap[child, 1]
        place = child
    heap[place, 0], heap[place, 1] = heap[last, 0], heap[last, 1]
    return node


@inlined
def is_settled(field: Field, column: int, row: int) -> bool:
    label = field.labels[row, column]
    return bool(label > 0 and label & 1)


@inlined
def direction(index: int) -> tuple[int, int]:
    """East, north, west and south, then the diagonal that follows each."""
    return (1, 0, -1, 0, 1, -1, -1, 1)[index], (0, 1, 0, -1, 1, 1, -1, -1)[index]


@inlined
def _has_room(view: MapView, state: SearchState, column: int, row: int) -> bool:
    clearance, girth = int(view.clearance[row, column]), state.girth
    if is_plainly_open(clearance, girth) or clearance == 0:
        return clearance > 0
    state.steps += steps_to_fit(girth)
    x, y = node_point(girth, column, row)
    return grid_fits(view, x, y, 0.5 * girth)


@inlined
def _offer(
    view: MapView, field: Field, here: int, column: int, row: int, across: int, up: int
) -> bool:
    """Offer a neighbour the way through a settled node. Returns whether the neighbour is open."""
    place = np.uint64(row + up), np.uint64(column + across)  # Unsigned: no check for wrapping.
    label, state = field.labels[place], field.state[0]
    if label & 1:
        return bool(label != CLOSED)
    if label == UNSEEN and not _has_room(view, state, column + across, row + up):
        field.labels[place] = CLOSED
        return False
    offer = here + 2 * step_cost(view, state.girth, column, row, across, up)
    if label == UNSEEN or offer < label:
        field.labels[place] = offer
        key = (offer >> 1) - 1 + _estimate(state, column + across, row + up)
        _enqueue(field, state, key, (row + up) << _COLUMN_BITS | (column + across))
    return True


@kernel
def expand(view: MapView, field: Field, to_column: int, to_row: int, most_steps: int) -> None:
    """Carry on until a node is settled, `steps` reaches `most_steps`, or the queue is full."""
    state, labels = field.state[0], field.labels
    while not (state.finished or is_settled(field, to_column, to_row)):
        if state.steps >= most_steps:
            return
        if state.in_ring + state.in_heap + 16 > len(field.links):
            return
        node = _dequeue(field, state)
        column, row = node & ((1 << _COLUMN_BITS) - 1), node >> _COLUMN_BITS
        here = labels[row, column]
        if not here & 1:
            labels[row, column] = here + 1
            state.left, state.right = min(state.left, column), max(state.right, column)
            state.bottom, state.top = min(state.bottom, row), max(state.top, row)
            # A diagonal step needs both its sides open.
            east = _offer(view, field, here, column, row, 1, 0)
            north = _offer(view, field, here, column, row, 0, 1)
            west = _offer(view, field, here, column, row, -1, 0)
            south = _offer(view, field, here, column, row, 0, -1)
            if east and north:
                _offer(view, field, here, column, row, 1, 1)
            if west and north:
                _offer(view, field, here, column, row, -1, 1)
            if west and south:
                _offer(view, field, here, column, row, -1, -1)
            if east and south:
                _offer(view, field, here, column, row, 1, -1)
        state.steps += 1
        drained = state.in_ring + state.in_heap == 0
        state.finished = drained or state.steps >= MOST_STEPS


@inlined
def downhill(view: MapView, field: Field, column: int, row: int, last: int) -> int:
    """A direction that leads to the goal, the same as `last` if that does. -1 at the goal."""
    labels, girth = field.labels, field.state[0].girth
    for turn in range(8):
        index = (last + turn) & 7
        across, up = direction(index)
        label = labels[row + up, column + across]
        if label > 0 and labels[row + up, column] > 0 and labels[row, column + across] > 0:
            cost = step_cost(view, girth, column, row, across, up)
            if label & 1 and label + 2 * cost == labels[row, column]:
                return index
    return -1


@helper
def trace_field(
    view: MapView, field: Field, column: int, row: int, vertices: Rows[Vertex], start: int
) -> tuple[int, int]:
    """Write the corners of the way down a field from `start` on. Returns how many, and steps.

    There are none if they do not fit with three to spare.
    """
    girth = field.state[0].girth
    count, walked, last = 0, 0, -1
    while True:
        index = downhill(view, field, column, row, max(last, 0))
        if index != last or index < 0:
            if start + count + 3 > len(vertices):
                return 0, walked
            corner = vertices[start + count]
            corner.x, corner.y = node_in_world(view, girth, column, row)
            count += 1
        if index < 0:
            return count, walked
        across, up = direction(index)
        column, row, last, walked = column + across, row + up, index, walked + 1
