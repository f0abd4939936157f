"""Finding units by where they are.

`having` is a component type, the game's own included, or a tuple of types that must all be there.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from ecs_movement._checks import any_points, number_in, numbers_for, pair
from ecs_movement._kernels.arithmetic import squared
from ecs_movement._kernels.compiled import inlined, kernel
from ecs_movement._kernels.records import Floats, Ints, Points
from ecs_movement._spatial.tree import (
    Population,
    Tree,
    Trees,
    first_child,
    is_listed,
    population_of,
    push_children,
    sort_span,
    squared_gap,
)
from ecs_movement._store.component import KIND_BITS
from ecs_movement._store.identity import Tags
from ecs_movement._store.selection import Having, Kinds, having_of, rows_named
from ecs_movement._units.census import Census
from ecs_movement._units.pose import Position
from ecs_movement._units.world import synced_store

_SCANS_BEFORE_A_TREE = 6  # Building a tree costs about as much as this many full scans.

_extent = number_in(-math.inf, math.inf, "a number")
any_reach = number_in(0.0, math.inf, "0 or more")

Area = tuple[float, float, float, float, float, float, float]  # Left, bottom, right, top; a circle.
_EVERYWHERE = -math.inf, -math.inf, math.inf, math.inf, 0.0, 0.0, math.inf


def units(*, having: Kinds = None, without: Kinds = None) -> Ints:
    """The ids of all the units that have these components, and none of `without`, ascending."""
    store = synced_store()
    lacking = having_of("units", store, without, 0, "without")
    found = _search("units", _EVERYWHERE, having)
    if not any(lacking):
        return found
    rows = rows_named("units", store, found, Position)
    kinds, tags = store.identities.array["kinds"][rows], store.table(Tags).array["bits"][rows]
    return np.compress((kinds & lacking.kinds | tags & lacking.tags) == 0, found)


def within(point: ArrayLike | Position, radius: float, *, having: Kinds = None) -> Ints:
    """The ids of the units whose centres are in a circle, or on it, ascending."""
    (x, y), radius = pair("within point", point), any_reach("within radius", radius)
    span = radius * 1.000001
    return _search("within", (x - span, y - span, x + span, y + span, x, y, radius), having)


def in_rect(left: float, bottom: float, right: float, top: float, *, having: Kinds = None) -> Ints:
    """The ids of the units whose centres are in a rectangle, or on it, ascending.

    The corners may come in any order, as they do from a mouse drag.
    """
    left, right = sorted((_extent("in_rect left", left), _extent("in_rect right", right)))
    bottom, top = sorted((_extent("in_rect bottom", bottom), _extent("in_rect top", top)))
    return _search("in_rect", (left, bottom, right, top, 0.0, 0.0, math.inf), having)


def nearest(
    points: ArrayLike | Position, radius: ArrayLike = math.inf, *, having: Kinds = None
) -> Ints:
    """For one point or many, the id of the nearest unit within `radius`, or 0.

    `radius` is one for all, or one each. Distances are to centres, and a tie goes to the
    lower id.
    """
    asked = any_points("nearest points", points)
    radii = numbers_for("nearest radius", radius, len(asked), any_reach)
    store, found = synced_store(), np.empty(len(asked), np.int64)
    tree = store.feature(Trees).of(having_of("nearest", store, having, KIND_BITS[Position]))
    _find_nearest(tree, asked, radii, found)
    return found


def _search(label: str, area: Area, having: Kinds) -> Ints:
    store = synced_store()
    trees = store.feature(Trees)
    try:
        tree = None if store.feature(Census).moved else trees.ready.get(having)
    except TypeError:  # It cannot be hashed, and is refused below.
        tree = None
    if tree is None:
        wanted = having_of(label, store, having, KIND_BITS[Position])
        trees.drop_stale()
        trees.scans += 1
        if trees.scans <= _SCANS_BEFORE_A_TREE:
            found = store.scratch_rows
            return np.sort(found[: _scan(population_of(store), wanted, area, found)])
        tree = trees.ready[having] = trees.of(wanted)
    found = store.scratch_rows
    return found[: _look_up(tree, area, found)].copy()


@inlined
def _is_inside(area: Area, x: float, y: float) -> bool:
    left, bottom, right, top, centre_x, centre_y, radius = area
    in_circle = squared(x - centre_x) + squared(y - centre_y) <= radius * radius
    return (left <= x) & (x <= right) & (bottom <= y) & (y <= top) & in_circle


@kernel
def _scan(everyone: Population, having: Having, area: Area, found: Ints) -> int:
    count = 0
    for row in range(everyone.count):
        unit = everyone.units[row]
        if _is_inside(area, unit.x, unit.y) and is_listed(everyone, row, having):
            found[count] = everyone.identities[row].entity
            count += 1
    return count


@kernel
def _look_up(tree: Tree, area: Area, found: Ints) -> int:
    count, depth, tree.stack[0] = 0, 1, 1
    while depth:
        depth -= 1
        node = tree.nodes[tree.stack[depth]]
        if (
            area[0] > node.right
            or area[1] > node.top
            or area[2] < node.left
            or area[3] < node.bottom
        ):
            continue
        child = first_child(tree, node)
        if child:
            tree.stack[depth], tree.stack[depth + 1], depth = child, child + 1, depth + 2
            continue
        for place in range(max(node.start, 0), node.stop):
            item = tree.items[place]
            found[count] = item.entity
            count += _is_inside(area, item.x, item.y)
    sort_span(found, 0, count)
    return count


@kernel
def _find_nearest(tree: Tree, points: Points, radii: Floats, found: Ints) -> None:
    for index in range(len(points)):
        x, y, least, best = points[index, 0], points[index, 1], squared(radii[index]), 0
        depth, tree.stack[0] = 1, 1
        while depth:
            depth -= 1
            node = tree.nodes[tree.stack[depth]]
            if squared_gap(node, x, y) > least:
                continue
            child = first_child(tree, node)
            if child:
                depth = push_children(tree, child, x, y, depth)
                continue
            for place in range(max(node.start, 0), node.stop):
                item = tree.items[place]
                gap = squared(item.x - x) + squared(item.y - y)
                if gap <= least and (gap < least or best == 0 or item.entity < best):
                    least, best = gap, item.entity
        found[index] = best
