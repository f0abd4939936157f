"""Finds each body's nearest neighbours, by the gap between their edges.

A neighbour is one whole number, a key: the gap in the high bits and the place in the low ones. So
keys sort nearest first, and no two tie. They are small enough for a float to hold exactly.

Up to four bodies that stand together search at once. They start from the gaps that were enough on
the last tick, and widen the search if it finds too few. That guess changes the time taken and never
the result, so it is not saved.
"""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecs_movement._crowd.agents import is_within
from ecs_movement._crowd.tables import NEIGHBOURS, Agent, CrowdTables, Disc
from ecs_movement._crowd.tuning import FARTHEST_SIGHT
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.lanes import (
    Lanes,
    RowLanes,
    bits_of,
    greater,
    lane_numbers,
    lanes,
    least_of,
    lesser,
    load_four,
    most_of,
    put_four,
    root,
    where,
    whole_part,
)
from ecs_movement._kernels.prefetch import AHEAD, prefetch
from ecs_movement._kernels.records import Floats, IntGrid, Record, Rows, scratch
from ecs_movement._spatial.index import Grid, cell_of
from ecs_movement._store.identity import NOBODY
from ecs_movement._units.columns import CONTACT_RANGE, ContactFilter, meet

_MOST_PER_CELL = 48  # Only a heap of overlapping bodies has more. Each then looks at a sample.

_PLACE_BITS = 22
MOST_BODIES = 1 << _PLACE_BITS
_GAP_STEPS = 2.0**31  # To the edge of the farthest sight.
_STEPS_PER_RADIUS = _GAP_STEPS / (FARTHEST_SIGHT + 1.0)
_OUT_OF_SIGHT = 2.0**62

_MOST_CANDIDATES = 4 * _MOST_PER_CELL + 64  # With room for each seeker's sample of a full cell.
_FAR = 1e100  # In place of the squared distance to a body that does not count.
_SPARE, _WIDENING = 1.05, 1.4  # Times the last tick's reach, to start with; and then at each try.


@inlined
def place_of(key: int) -> int:
    """The place in a key. On a plain index, it spares the compiler's test for a negative one."""
    return key & (MOST_BODIES - 1)


@inlined
def key_at(radius: float, clearance: float) -> int:
    """No neighbour whose edge is this near to a body's centre has a greater key."""
    return int(min(clearance / radius * _STEPS_PER_RADIUS + 2.0, _GAP_STEPS - 1.0)) << _PLACE_BITS


class Among(NamedTuple):
    """The bodies of one grid."""

    grid: Grid
    first: int  # The place of its first.
    largest: float  # Of their radii.
    layers: int  # The bits that any of their layers may have,
    shared: tuple[int, int]  # and those that are in all their layers, and all their masks.
    discs: Rows[Disc]
    filters: Rows[ContactFilter]  # Empty if all bodies meet.


class _Seekers(NamedTuple):
    """The four bodies that search together. If they are fewer, the last fills the other lanes."""

    places: Lanes
    rows: Lanes
    x: Lanes
    y: Lanes
    scale: Lanes  # Steps of a key to a unit of length.
    edge: Lanes  # Of their sight, in steps.


class _Search(Record):
    """Lengths and keys come in fours: one for each seeker."""

    nearest: Annotated[NDArray[np.float64], (np.float64, 4 * NEIGHBOURS)]  # Keys, in order.
    places: Annotated[NDArray[np.int64], (np.int64, _MOST_CANDIDATES)]
    squares: Annotated[NDArray[np.float64], (np.float64, 4 * _MOST_CANDIDATES)]  # Of distances.


@kernel
def find_neighbours(
    start: int,
    stop: int,
    first_seeker: int,
    among: Among,
    agents: Rows[Agent],
    guesses: Floats,
    neighbours: IntGrid,
) -> None:
    """Merge one grid's bodies into the seekers' neighbours."""
    place, end = first_seeker + start, first_seeker + stop
    while place < end:
        disc, last = among.discs[place], place
        if _meets_any(disc, among):
            near = guesses[disc.row] + among.grid.cell_size
            while last < min(place + 3, end - 1):
                other = among.discs[last + 1]
                if max(0.5 * abs(other.x - disc.x), abs(other.y - disc.y)) > near:
                    break
                if not _meets_any(other, among):
                    break
                last += 1
            _find_for_group(place, last, among, agents, guesses, neighbours)
        place = last + 1


@inlined
def _meets_any(disc: Disc, among: Among) -> bool:
    if not len(among.filters):
        return True
    own = among.filters[disc.row]
    return own.mask & among.layers != 0 and own.layer != 0


@inlined
def _meet_all(rows: Lanes, among: Among) -> bool:
    if not len(among.filters):
        return True
    own = RowLanes(among.filters, (rows[0], rows[1], rows[2], rows[3]))
    layers, masks = among.shared
    return not bits_of((own.mask & layers == 0) | (own.layer & masks == 0) | (own.family != 0))


@inlined
def _find_for_group(
    first: int, last: int, among: Among, agents: Rows[Agent], guesses: Floats, neighbours: IntGrid
) -> None:
    """For the seekers from place `first` to `last`."""
    a, b, c, d = first, min(first + 1, last), min(first + 2, last), min(first + 3, last)
    discs, group = RowLanes(among.discs, (a, b, c, d)), RowLanes(agents, (a, b, c, d))
    rows, radius, counts, search = discs.row, discs.radius, group.count, scratch(_Search)
    limit, scale = radius + group.sight, _STEPS_PER_RADIUS / radius
    seekers = _Seekers(lanes(a, b, c, d), rows, discs.x, discs.y, scale, limit * scale)
    reach = lanes(guesses[rows[0]], guesses[rows[1]], guesses[rows[2]], guesses[rows[3]])
    reach = lesser(greater(reach, radius), limit)
    while True:
        for slot in range(NEIGHBOURS):
            put_four(search.nearest, slot, _OUT_OF_SIGHT)
        for slot in range(NEIGHBOURS if bits_of(counts > 0) else 0):  # From other grids.
            keys = neighbours[:, slot]
            known = lanes(float(keys[a]), keys[b], keys[c], keys[d])
            put_four(search.nearest, slot, where(counts > slot, known, _OUT_OF_SIGHT))
        _search(seekers, among, reach + among.largest, search)
        furthest = load_four(search.nearest, NEIGHBOURS - 1)
        enough = lesser((furthest / MOST_BODIES + 2.0) / scale, limit)
        if not bits_of(enough > reach):
            break
        reach = where(furthest < _OUT_OF_SIGHT, enough, lesser(_WIDENING * reach, limit))

    for lane in range(last - first + 1):
        place, count = place_of(first + lane), 0
        for slot in range(NEIGHBOURS):
            neighbours[place, slot] = key = int(search.nearest[4 * slot + lane])
            count += key < int(_OUT_OF_SIGHT)
        prefetch(agents, place + 4 * AHEAD)
        prefetch(guesses, among.discs[min(place + 4 * AHEAD, len(agents) - 1)].row)
        agents[place].count, guesses[rows[lane]] = count, _SPARE * enough[lane]


@inlined
def _search(seekers: _Seekers, among: Among, reach: Lanes, search: _Search) -> None:
    """Merge in the bodies whose centres are within reach, a row of cells at a time."""
    grid, size, count = among.grid, among.grid.cell_size, 0
    meet_all = _meet_all(seekers.rows, among)
    left, right = _cells_within(seekers.x, reach, size)
    bottom, top = _cells_within(seekers.y, reach, size)
    # Only then can two of its rows share a bucket, and a body be found twice.
    wraps = right - left >= grid.stride or (top - bottom + 1.0) * grid.stride > grid.mask
    if max(top - bottom, right - left) >= grid.count:  # Quicker to go through the whole table.
        left, right, bottom, top, wraps = 0, grid.mask, 0, 0, False
    for cell_y in range(bottom, top + 1):
        cell_x = left
        while cell_x <= right:
            bucket = (cell_x + cell_y * grid.stride) & grid.mask
            run = min(right - cell_x, grid.mask - bucket) + 1
            begin, end = int(grid.starts[bucket]), int(grid.starts[bucket + run])
            if end - begin > _MOST_PER_CELL:  # As many buckets as one cell may hold, or else one.
                run = 1
                while grid.starts[bucket + run + 1] - begin <= _MOST_PER_CELL:
                    run += 1
                end = int(grid.starts[bucket + run])
            cell_x += run
            if count + 4 * _MOST_PER_CELL >= _MOST_CANDIDATES:
                _keep_nearest(seekers, among, count, search)
                count = 0
            if end - begin > _MOST_PER_CELL or wraps or not meet_all:
                count = _sift(seekers, among, begin, end, cell_y, wraps, reach, count, search)
                continue
            for place in range(among.first + begin, among.first + end):
                squares = _squares_to(seekers, among.discs[place_of(place)])
                count = _add_candidate(place, squares, reach, count, search)
    _keep_nearest(seekers, among, count, search)


@inlined
def _cells_within(centres: Lanes, reach: Lanes, size: float) -> tuple[int, int]:
    """The first and the last, along one axis."""
    return cell_of(least_of(centres - reach), size), cell_of(most_of(centres + reach), size)


@inlined
def _squares_to(seekers: _Seekers, other: Disc) -> Lanes:
    dx, dy = other.x - seekers.x, other.y - seekers.y
    return dx * dx + dy * dy


@inlined
def _add_candidate(place: int, squares: Lanes, reach: Lanes, count: int, search: _Search) -> int:
    search.places[place_of(count)] = place  # Written anyway: a branch costs more.
    put_four(search.squares, count, squares)
    return count + (bits_of(squares <= reach * reach) != 0)


@helper
def _sift(
    seekers: _Seekers,
    among: Among,
    begin: int,
    end: int,
    cell_y: int,
    wraps: bool,
    reach: Lanes,
    count: int,
    search: _Search,
) -> int:
    """Add a span of the grid's bodies, where not every one counts for every seeker."""
    spare, filters, rows = max(end - begin - _MOST_PER_CELL, 0), among.filters, seekers.rows
    for lane in range(4 if spare else 1):
        own, first = seekers.places[lane] - among.first, begin
        if spare:
            first += (own - begin - _MOST_PER_CELL // 2) % (spare + 1)
        for member in range(first, first + end - begin - spare):
            other = among.discs[among.first + member]
            if wraps and cell_of(other.y, among.grid.cell_size) != cell_y:
                continue
            counts = (lane_numbers(rows) == lane) | (spare == 0)
            if len(filters):
                own_filters = RowLanes(filters, (rows[0], rows[1], rows[2], rows[3]))
                counts = counts & meet(own_filters, filters[other.row])
            squares = where(counts, _squares_to(seekers, other), _FAR)
            count = _add_candidate(among.first + member, squares, reach, count, search)
    return count


@helper
def _keep_nearest(seekers: _Seekers, among: Among, count: int, search: _Search) -> None:
    """Merge the candidates into each seeker's sorted keys. Two short loops run faster than one."""
    for index in range(count):
        place = place_of(search.places[index])
        # Bodies that cover a seeker's centre are all as near as each other.
        gap = greater(root(load_four(search.squares, index)) - among.discs[place].radius, 0.0)
        steps = gap * seekers.scale
        keys = whole_part(lesser(steps, _GAP_STEPS - 1.0)) * MOST_BODIES + place
        seen = (steps < seekers.edge) & (seekers.places != place)
        put_four(search.squares, index, where(seen, keys, _OUT_OF_SIGHT))
    for index in range(count):
        keys = load_four(search.squares, index)
        for slot in range(NEIGHBOURS):
            kept = load_four(search.nearest, slot)
            put_four(search.nearest, slot, lesser(kept, keys))
            keys = greater(kept, keys)


@kernel
def aim_at_chains(count: int, tables: CrowdTables) -> None:
    """Let a chaser catch its prey by touching any body that is attached to it."""
    for place in range(count):
        agent = tables.agents[place]
        family = tables.filters[agent.prey_row].family if agent.prey_row != NOBODY else 0
        for slot in range(agent.count if family else 0):
            other = tables.agents[place_of(tables.neighbours[place, slot])]
            if tables.filters[other.row].family == family:
                agent.prey_row = other.row
                tables.chases[agent.row].touches_chain = is_within(agent, other, CONTACT_RANGE)
                break
