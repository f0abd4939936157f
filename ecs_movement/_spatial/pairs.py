"""Finding pairs of units that are near each other."""

import numpy as np
from numpy.typing import ArrayLike

from ecs_movement._checks import numbers_for
from ecs_movement._kernels.arithmetic import squared
from ecs_movement._kernels.compiled import inlined, kernel
from ecs_movement._kernels.records import Floats, IntGrid, Ints, Rows
from ecs_movement._spatial.queries import any_reach
from ecs_movement._spatial.tree import Tree, Trees, first_child, sort_span, squared_gap
from ecs_movement._store.component import KIND_BITS, Component
from ecs_movement._store.identity import Identity
from ecs_movement._store.selection import Entities, Having, Kinds, having_of, rows_named
from ecs_movement._store.store import Store
from ecs_movement._units.columns import CONTACT_RANGE, ContactFilter, Unit, meet
from ecs_movement._units.pose import Position
from ecs_movement._units.world import synced_store

MOST_PAIRS = 20_000_000
_FIRST_ROOM = 1 << 18  # Pairs. If there are more, they are counted before more memory is taken.


def neighbours(entities: Entities, radius: ArrayLike, *, having: Kinds = None) -> IntGrid:
    """A (k, 2) array of (asked, found) ids whose centres are within `radius`, ascending.

    `radius` is one for all, or one each. `having` filters those found, and no unit is paired with
    itself. Raises ValueError for a dead entity, one with no Position, or over 20 million pairs.
    """
    store = synced_store()
    rows = rows_named("neighbours", store, entities, Position)
    radii = numbers_for("neighbours radius", radius, len(rows), any_reach)
    _, firsts, groups = np.unique(store.identities.array["entity"][rows], True, True)
    widest = radii[firsts]
    if len(firsts) < len(rows):  # Some entity is asked for twice.
        np.maximum.at(widest, groups, radii)
    tree = store.feature(Trees).of(having_of("neighbours", store, having, KIND_BITS[Position]))
    return _pairs("neighbours", store, tree, rows[firsts], widest)


def touching_pairs(store: Store, body: type[Component]) -> IntGrid:
    tree = store.feature(Trees).of(Having(KIND_BITS[Position] | KIND_BITS[body], 0), bodies=True)
    return _pairs("contacts", store, tree, store.rows_with(Position, body), np.empty(0))


def _pairs(label: str, store: Store, tree: Tree, rows: Ints, radii: Floats) -> IntGrid:
    tables = store.table(Unit).rows, store.identities.rows, store.table(ContactFilter).rows
    ends, found = np.empty(len(rows), np.int64), np.empty(_FIRST_ROOM, np.int64)
    count = _find_pairs(tree, rows, radii, *tables, ends, found)
    if count > MOST_PAIRS:
        raise ValueError(f"{label} would give over {MOST_PAIRS:,} pairs")
    if count >= len(found):
        found = np.empty(count + 1, np.int64)
        _find_pairs(tree, rows, radii, *tables, ends, found)
    pairs = np.empty((count, 2), np.int64)
    _write_pairs(rows, store.identities.rows, ends, found, pairs)
    return pairs


@kernel
def _find_pairs(
    tree: Tree,
    rows: Ints,
    radii: Floats,
    units: Rows[Unit],
    identities: Rows[Identity],
    filters: Rows[ContactFilter],
    ends: Ints,
    found: Ints,
) -> int:
    """Count the pairs, stopping once past MOST_PAIRS, and list as many as `found` has room for."""
    count, last, bodies = 0, len(found) - 1, len(tree.colliders) > 0
    for index, row in enumerate(rows):
        x, y, entity = units[row].x, units[row].y, identities[row].entity
        radius = tree.colliders[row].radius if bodies else radii[index]
        depth, tree.stack[0] = 1, 1
        while depth:
            depth -= 1
            node = tree.nodes[tree.stack[depth]]
            reach = _touching(radius + node.reach) if bodies else radius
            if squared_gap(node, x, y) > reach * reach:
                continue
            child = first_child(tree, node)
            if child:
                tree.stack[depth], tree.stack[depth + 1], depth = child, child + 1, depth + 2
                continue
            for place in range(max(node.start, 0), node.stop):
                item = tree.items[place]
                gap = squared(item.x - x) + squared(item.y - y)
                counts = (gap <= reach * reach) & (item.entity != entity)
                if bodies and counts:
                    own, other = tree.colliders[row], tree.colliders[item.row]
                    counts = item.entity > entity and own.flying == other.flying
                    counts &= gap <= squared(_touching(own.radius + other.radius))
                    counts &= meet(filters[row], filters[item.row])
                found[min(count, last)] = item.entity
                count += counts
        ends[index] = count
        if count > MOST_PAIRS:
            break
    return count


@inlined
def _touching(reach: float) -> float:
    return (CONTACT_RANGE + 1e-9) * reach


@kernel
def _write_pairs(
    rows: Ints, identities: Rows[Identity], ends: Ints, found: Ints, pairs: IntGrid
) -> None:
    start = 0
    for index, row in enumerate(rows):
        sort_span(found, start, ends[index])
        for place in range(start, ends[index]):
            pairs[place, 0], pairs[place, 1] = identities[row].entity, found[place]
        start = ends[index]
