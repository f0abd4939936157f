"""A flow field that is worked out only as far as it is needed.

It is A* run backwards, from the goal towards the first unit that asked (reverse resumable A*).
Every settled node has its true distance to the goal, so the same search can carry on later for
any other unit. The order of its steps depends on the map and its five inputs alone: a save keeps
those and the number of steps, and a load takes the steps again.

Distances are whole numbers, so the queue is a ring of buckets (Dial's algorithm). The rare step
onto ground too dear for the ring waits in a heap.
"""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecs_movement._navigation.nodes import Labels, node_point, steps_to_fit
from ecs_movement._navigation.sight import fits
from ecs_movement._navigation.terrain import Terrain
from ecs_movement._store.compiled import helper, inlined, kernel
from ecs_movement._store.records import Ints, Record, Rows, Table

Pairs = Annotated[NDArray[np.int64], np.int64, 2]

MOST_STEPS = 60_000_000  # In one search, and in all that are kept: it bounds a load's replay.

# A label is UNSEEN, CLOSED, or twice (distance + 1), plus 1 once that distance is settled.
UNSEEN = 0
CLOSED = -1

_STRAIGHT, _DIAGONAL = 29, 41  # Their ratio is within 0.03% of the square root of 2.
_RING = 1024
_COLUMN_BITS = 13


class Progress(Record):
    girth: int
    column: int  # The node that the search spreads from,
    row: int
    aim_column: int  # and the one that it leans towards.
    aim_row: int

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
    progress: Rows[Progress]  # Just one.
    labels: Labels
    buckets: Ints  # Each bucket's first link, or 0.
    links: Pairs  # A node, and the next link.
    heap: Pairs  # A key, and a node.


class Search:
    """Owns a Field's memory, which serves one search after another."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        links, heap = np.zeros((2, 1024, 2), np.int64)
        buckets, labels = np.zeros(_RING, np.int64), np.zeros(shape, np.int64)
        progress = Table(Progress, 1)
        self.field = Field(progress.rows, labels, buckets, links, heap)
        self._progress = progress.cells
        self.inputs = (0, 0, 0, 0, 0)

    @property
    def steps(self) -> int:
        return int(self._progress.steps[0])

    @property
    def finished(self) -> bool:
        return bool(self._progress.finished[0])

    @property
    def area(self) -> int:
        """How many labels the next search must wipe."""
        box = self._progress
        return int((box.right[0] - box.left[0]) * (box.top[0] - box.bottom[0]))

    def begin(self, girth: int, column: int, row: int, aim_column: int, aim_row: int) -> None:
        self.inputs = girth, column, row, aim_column, aim_row
        _begin(self.field, *self.inputs)

    def make_room(self) -> None:
        field = self.field
        if self._progress.in_ring[0] + self._progress.in_heap[0] + 16 > len(field.links):
            links, heap = (np.concatenate([each, each]) for each in (field.links, field.heap))
            self.field = field._replace(links=links, heap=heap)

    def run_to(self, terrain: Terrain, steps: int) -> None:
        while self.steps < steps and not self.finished:
            self.make_room()
            expand(terrain, self.field, 0, 0, steps)


@kernel
def _begin(field: Field, girth: int, column: int, row: int, aim_column: int, aim_row: int) -> None:
    progress = field.progress[0]
    height, width = field.labels.shape
    for old_row in range(max(progress.bottom - 1, 0), min(progress.top + 2, height)):
        labels = field.labels[old_row, max(progress.left - 1, 0) : min(progress.right + 2, width)]
        for place in range(len(labels)):
            labels[place] = UNSEEN
    for bucket in range(_RING):
        field.buckets[bucket] = 0
    progress.girth, progress.aim_column, progress.aim_row = girth, aim_column, aim_row
    progress.column = progress.left = progress.right = column
    progress.row = progress.bottom = progress.top = row
    progress.steps = progress.in_ring = progress.in_heap = progress.free_link = 0
    progress.links_used, progress.finished = 1, False
    progress.key = _estimate(progress, column, row)
    field.labels[row, column] = 2
    _enqueue(field, progress, progress.key, row << _COLUMN_BITS | column)


@inlined
def _estimate(progress: Progress, column: int, row: int) -> int:
    across, up = abs(column - progress.aim_column), abs(row - progress.aim_row)
    return _STRAIGHT * max(across, up) + (_DIAGONAL - _STRAIGHT) * min(across, up)


@inlined
def _weight(terrain: Terrain, girth: int, column: int, row: int) -> float:
    weights = terrain.weights
    if girth & 1:
        return float(weights[row, column])
    below = float(weights[row - 1, column - 1]) + float(weights[row - 1, column])
    return 0.25 * (below + float(weights[row, column - 1]) + float(weights[row, column]))


@inlined
def step_cost(terrain: Terrain, girth: int, column: int, row: int, across: int, up: int) -> int:
    plain = _DIAGONAL if across != 0 and up != 0 else _STRAIGHT
    if len(terrain.weights) == 0:
        return plain
    both = _weight(terrain, girth, column, row) + _weight(terrain, girth, column + across, row + up)
    return int(0.5 * plain * both + 0.5)


@inlined
def _enqueue(field: Field, progress: Progress, key: int, node: int) -> None:
    if key - progress.key >= _RING:
        _push_on_heap(field.heap, progress.in_heap, key, node)
        progress.in_heap += 1
        return
    link = progress.free_link
    if link:
        progress.free_link = field.links[link, 1]
    else:
        link = progress.links_used
        progress.links_used += 1
    bucket = key & (_RING - 1)
    field.links[link, 0], field.links[link, 1] = node, field.buckets[bucket]
    field.buckets[bucket] = link
    progress.in_ring += 1


@inlined
def _dequeue(field: Field, progress: Progress) -> int:
    """Of equal keys the newest comes first, which runs straight across open ground."""
    key = progress.key if progress.in_ring else field.heap[0, 0]
    due = field.heap[0, 0] if progress.in_heap else -1
    while key != due and field.buckets[key & (_RING - 1)] == 0:
        key += 1
    progress.key = key
    if key == due:
        progress.in_heap -= 1
        return _pop_from_heap(field.heap, progress.in_heap)
    link = field.buckets[key & (_RING - 1)]
    field.buckets[key & (_RING - 1)] = field.links[link, 1]
    field.links[link, 1], progress.free_link = progress.free_link, link
    progress.in_ring -= 1
    return int(field.links[link, 0])


@helper
def _push_on_heap(heap: Pairs, place: int, key: int, node: int) -> None:
    while place > 0 and heap[(place - 1) >> 1, 0] > key:
        parent = (place - 1) >> 1
        heap[place, 0], heap[place, 1] = heap[parent, 0], heap[parent, 1]
        place = parent
    heap[place, 0], heap[place, 1] = key, node


@helper
def _pop_from_heap(heap: Pairs, last: int) -> int:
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
def _has_room(terrain: Terrain, progress: Progress, column: int, row: int) -> bool:
    clearance, girth = int(terrain.clearance[row, column]), progress.girth
    if 2 * clearance > girth + 1 - (girth & 1) or clearance == 0:
        return clearance > 0
    progress.steps += steps_to_fit(girth)
    x, y = node_point(girth, column, row)
    return fits(terrain, x, y, 0.5 * girth)


@inlined
def _offer(
    terrain: Terrain, field: Field, here: int, column: int, row: int, across: int, up: int
) -> bool:
    """Offer a neighbour the way through a settled node. Returns whether the neighbour is open."""
    place = np.uint64(row + up), np.uint64(column + across)  # Unsigned: no check for wrapping.
    label, progress = field.labels[place], field.progress[0]
    if label & 1:
        return bool(label != CLOSED)
    if label == UNSEEN and not _has_room(terrain, progress, column + across, row + up):
        field.labels[place] = CLOSED
        return False
    offer = here + 2 * step_cost(terrain, progress.girth, column, row, across, up)
    if label == UNSEEN or offer < label:
        field.labels[place] = offer
        key = (offer >> 1) - 1 + _estimate(progress, column + across, row + up)
        _enqueue(field, progress, key, (row + up) << _COLUMN_BITS | (column + across))
    return True


@kernel
def expand(terrain: Terrain, field: Field, to_column: int, to_row: int, most_steps: int) -> None:
    """Carry on until a node is settled, `steps` reaches `most_steps`, or the queue is full."""
    progress, labels = field.progress[0], field.labels
    while not (progress.finished or is_settled(field, to_column, to_row)):
        if progress.steps >= most_steps:
            return
        if progress.in_ring + progress.in_heap + 16 > len(field.links):
            return
        node = _dequeue(field, progress)
        column, row = node & ((1 << _COLUMN_BITS) - 1), node >> _COLUMN_BITS
        here = labels[row, column]
        if not here & 1:
            labels[row, column] = here + 1
            progress.left, progress.right = min(progress.left, column), max(progress.right, column)
            progress.bottom, progress.top = min(progress.bottom, row), max(progress.top, row)
            # A diagonal step needs both its sides open.
            east = _offer(terrain, field, here, column, row, 1, 0)
            north = _offer(terrain, field, here, column, row, 0, 1)
            west = _offer(terrain, field, here, column, row, -1, 0)
            south = _offer(terrain, field, here, column, row, 0, -1)
            if east and north:
                _offer(terrain, field, here, column, row, 1, 1)
            if west and north:
                _offer(terrain, field, here, column, row, -1, 1)
            if west and south:
                _offer(terrain, field, here, column, row, -1, -1)
            if east and south:
                _offer(terrain, field, here, column, row, 1, -1)
        progress.steps += 1
        drained = progress.in_ring + progress.in_heap == 0
        progress.finished = drained or progress.steps >= MOST_STEPS


@inlined
def downhill(terrain: Terrain, field: Field, column: int, row: int, last: int) -> int:
    """A direction that leads to the goal, the same as `last` if that does. -1 at the goal."""
    labels, girth = field.labels, field.progress[0].girth
    for turn in range(8):
        index = (last + turn) & 7
        across, up = direction(index)
        label = labels[row + up, column + across]
        if label > 0 and labels[row + up, column] > 0 and labels[row, column + across] > 0:
            cost = step_cost(terrain, girth, column, row, across, up)
            if label & 1 and label + 2 * cost == labels[row, column]:
                return index
    return -1
