"""A binary heap of (key, item) rows. Its length is the caller's to keep."""

from ecs_movement._kernels.compiled import helper
from ecs_movement._kernels.records import IntGrid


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
