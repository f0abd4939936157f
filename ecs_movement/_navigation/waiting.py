"""Sorts and sifts the rows of the units that wait for a path.

Most ticks have only a few. For so few, each of numpy's steps would cost more than a search does.
"""

from collections.abc import Iterator

import numpy as np

from ecs_movement._kernels.compiled import kernel
from ecs_movement._kernels.records import Flags, IntGrid, Ints, Rows
from ecs_movement._maps.links import ANYONE, Traveller
from ecs_movement._navigation.tables import PathState, traveller_of
from ecs_movement._search.heap import pop_from_heap, push_on_heap
from ecs_movement._store.identity import Identity

Kind = tuple[int, bool, float]  # Its class of terrain, whether it carries, and its search radius.

_ENTITY_BITS, _LONGEST_WAIT = 48, 2**14 - 1  # As they are packed into one key.


def marked(rows: Ints, marks: Flags) -> Ints:
    listed = np.empty(len(rows), np.int64)
    return listed[: _list_marked(rows, marks, listed)]


@kernel
def _list_marked(rows: Ints, marks: Flags, listed: Ints) -> int:
    count = 0
    for row in rows:
        listed[count] = row
        count += marks[row]
    return count


def asking_for(request: int, rows: Ints, paths: Rows[PathState]) -> Ints:
    listed = np.empty(len(rows), np.int64)
    return listed[: _list_asking(request, rows, paths, listed)]


@kernel
def _list_asking(request: int, rows: Ints, paths: Rows[PathState], listed: Ints) -> int:
    count = 0
    for row in rows:
        listed[count] = row
        count += paths[row].request == request
    return count


def in_turn(rows: Ints, paths: Rows[PathState], identities: Rows[Identity]) -> Ints:
    """Those with no path at all come first, then those who have waited longest."""
    listed = np.empty(len(rows), np.int64)
    _sort(rows, paths, identities, np.empty((len(rows), 2), np.int64), listed)
    return listed


@kernel
def _sort(
    rows: Ints, paths: Rows[PathState], identities: Rows[Identity], heap: IntGrid, listed: Ints
) -> None:
    for place, row in enumerate(rows):
        path = paths[row]
        turn = (path.count > 0) * (_LONGEST_WAIT + 1) + max(_LONGEST_WAIT - int(path.waited), 0)
        push_on_heap(heap, place, (turn << _ENTITY_BITS) + identities[row].entity, row)
    for place in range(len(rows)):
        listed[place] = pop_from_heap(heap, len(rows) - 1 - place)


@kernel
def count_standing(rows: Ints, paths: Rows[PathState], listed: Ints) -> tuple[int, int]:
    """List those with no path at all. Returns how many, and the longest that one has waited."""
    count = longest = 0
    for row in rows:
        if paths[row].count == 0:
            listed[count], count, longest = row, count + 1, max(longest, int(paths[row].waited))
    return count, longest


def in_kinds(
    paths: Rows[PathState], rows: Ints, has_links: bool
) -> Iterator[tuple[Kind, Traveller, Ints]]:
    """Sort rows into those who search together, in the order of the first of each."""
    while len(rows):
        alike, others = np.empty(len(rows), np.int64), np.empty(len(rows), np.int64)
        count, kind, traveller = _split(rows, paths, has_links, alike, others)
        yield kind, traveller if has_links else ANYONE, alike[:count]
        rows = others[: len(rows) - count]


@kernel
def _split(
    rows: Ints, paths: Rows[PathState], has_links: bool, alike: Ints, others: Ints
) -> tuple[int, Kind, Traveller]:
    first, count = paths[rows[0]], 0
    kind = int(first.terrain_class), first.carries, first.search_radius
    for place, row in enumerate(rows):
        path = paths[row]
        is_alike = (int(path.terrain_class), path.carries, path.search_radius) == kind
        alike[count] = others[place - count] = row
        count += is_alike and (not has_links or traveller_of(path) == traveller_of(first))
    return count, kind, traveller_of(first)
