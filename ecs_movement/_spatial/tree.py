"""A lazy k-d tree for a game's queries: a node is split only when a query first enters it.

Each node has the tight box round its items, and splits across the middle of that box's longer
side. So the cost does not depend on the units' scale, on clusters, or on a few that are far away.
"""

import math
from typing import NamedTuple

import numpy as np

from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.records import Ints, Record, Rows, new_rows
from ecs_movement._store.feature import Feature
from ecs_movement._store.identity import Identity, Tags
from ecs_movement._store.selection import Having, has_all
from ecs_movement._store.store import Store
from ecs_movement._units.census import Census
from ecs_movement._units.columns import Collider, Unit

_LEAF = 64  # A node with no more items than this is never split.


class Item(Record):
    x: float
    y: float
    entity: int
    row: int


class Branch(Record):
    left: float
    bottom: float
    right: float
    top: float
    start: int  # The span of its items.
    stop: int
    child: int  # The first of two; 0 until it is split.
    reach: float  # The largest radius among its items, if they are bodies.


class Tree(NamedTuple):
    items: Rows[Item]
    nodes: Rows[Branch]  # The root is 1. Node 0's `child` is the first that is free.
    stack: Ints  # Scratch for a search.
    colliders: Rows[Collider]  # Empty unless the items are bodies.


class Population(NamedTuple):
    count: int  # type: ignore[assignment]
    units: Rows[Unit]
    identities: Rows[Identity]
    tags: Rows[Tags]


def population_of(store: Store) -> Population:
    return Population(
        store.row_count, store.table(Unit).rows, store.identities.rows, store.table(Tags).rows
    )


_MOST_TREES = 16  # How many trees keep their memory for reuse.


class Trees(Feature):
    """A tree for each set of components that is asked for, until something moves."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.ready: dict[object, Tree] = {}  # By whatever key a query finds handy.
        self.scans = 0  # Queries that found no tree ready, since anything last moved.
        self._memory: dict[tuple[Having, bool], Tree] = {}

    def drop_stale(self) -> None:
        census = self.store.feature(Census)
        if census.moved:
            census.moved, self.ready, self.scans = False, {}, 0

    def of(self, having: Having, *, bodies: bool = False) -> Tree:
        self.drop_stale()
        store, key = self.store, (having, bodies)
        if key not in self.ready:
            tree, size = self._memory.pop(key, None), store.capacity
            if tree is None or len(tree.items) != size:  # Pages cost nothing until they are used.
                colliders = store.table(Collider).rows if bodies else new_rows(Collider, 0)
                stack = np.zeros(size + 2, np.int64)
                tree = Tree(new_rows(Item, size), new_rows(Branch, 2 * size + 2), stack, colliders)
            if len(self._memory) == _MOST_TREES:
                del self._memory[next(iter(self._memory))]
            self.ready[key] = self._memory[key] = tree
            _build(tree, population_of(store), having)
        return self.ready[key]


@inlined
def is_listed(everyone: Population, row: int, having: Having) -> bool:
    return (
        has_all(everyone.identities[row], everyone.tags[row], having)
        and not everyone.units[row].hidden
    )


@kernel
def _build(tree: Tree, everyone: Population, having: Having) -> None:
    count = 0
    for row in range(everyone.count):
        if is_listed(everyone, row, having):
            item, unit, count = tree.items[count], everyone.units[row], count + 1
            item.x = unit.x
            item.y = unit.y
            item.entity = everyone.identities[row].entity
            item.row = row
    tree.nodes[0].child = 2
    _enclose(tree, tree.nodes[1], 0, count)


@inlined
def _enclose(tree: Tree, node: Branch, start: int, stop: int) -> None:
    # All four are maxima: with minima among them, LLVM makes vector code that is twice as slow.
    west = south = east = north = -math.inf
    for place in range(max(start, 0), stop):
        x, y = tree.items[place].x, tree.items[place].y
        west, east = -x if -x > west else west, x if x > east else east
        south, north = -y if -y > south else south, y if y > north else north
    node.left, node.bottom, node.right, node.top = -west, -south, east, north
    node.start, node.stop, node.child, node.reach = start, stop, 0, 0.0
    for place in range(start, stop if len(tree.colliders) else 0):
        node.reach = max(node.reach, tree.colliders[tree.items[place].row].radius)


@inlined
def first_child(tree: Tree, node: Branch) -> int:
    """0 for a leaf."""
    if node.child == 0 and node.stop - node.start > _LEAF:
        _split(tree, node)
    return node.child


@helper
def _split(tree: Tree, node: Branch) -> None:
    across = node.right - node.left > node.top - node.bottom
    low, high = (node.left, node.right) if across else (node.bottom, node.top)
    if low == high:  # All on one point.
        return
    middle = 0.5 * (low + high) if 0.5 * (low + high) < high else low
    items, border = tree.items, max(node.start, 0)
    for place in range(border, node.stop):  # Each is swapped, as a branch would be mispredicted.
        item, other = items[place], items[border]
        border += (item.x if across else item.y) <= middle
        item.x, item.y, other.x, other.y = other.x, other.y, item.x, item.y
        item.entity, item.row, other.entity, other.row = (
            other.entity,
            other.row,
            item.entity,
            item.row,
        )
    child = node.child = tree.nodes[0].child
    tree.nodes[0].child += 2
    _enclose(tree, tree.nodes[child], node.start, border)
    _enclose(tree, tree.nodes[child + 1], border, node.stop)


@inlined
def squared_gap(node: Branch, x: float, y: float) -> float:
    """From a point to a node's box."""
    dx, dy = max(node.left - x, x - node.right, 0.0), max(node.bottom - y, y - node.top, 0.0)
    return dx * dx + dy * dy


@inlined
def push_children(tree: Tree, child: int, x: float, y: float, depth: int) -> int:
    """Push both children, the one nearer to (x, y) on top. Returns the stack's new depth."""
    second = squared_gap(tree.nodes[child + 1], x, y) < squared_gap(tree.nodes[child], x, y)
    tree.stack[depth], tree.stack[depth + 1] = child + 1 - second, child + second
    return depth + 2


@helper
def sort_span(values: Ints, start: int, stop: int) -> None:
    """Shell's sort, which needs no memory."""
    gap = stop - start
    while gap > 1:
        gap = gap // 3 | 1 if gap > 12 else 1
        for place in range(start + gap, stop):
            value, at = values[place], place
            while at - gap >= start and values[at - gap] > value:
                values[at], at = values[at - gap], at - gap
            values[at] = value
