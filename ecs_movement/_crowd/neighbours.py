"""Finds each body's nearest neighbours, by the gap between their edges.

A neighbour is one integer, a key: the gap in the high bits and the place in the low ones. So keys
sort nearest first, and no two tie.

The search starts from the gap that was enough on the last tick, and widens if it finds too few.
That guess changes the time taken and never the result, so it is not saved.
"""

from typing import NamedTuple

from ecs_movement._crowd.agents import is_within
from ecs_movement._crowd.tables import BODIES_PER_THREAD, NEIGHBOURS, Agent, CrowdTables, Disc
from ecs_movement._crowd.tuning import FARTHEST_SIGHT
from ecs_movement._geometry.plane import length
from ecs_movement._spatial.index import Grid, cell_of
from ecs_movement._store.columns import CONTACT_RANGE, NOBODY, ContactFilter, meet
from ecs_movement._store.compiled import helper, inlined, kernel
from ecs_movement._store.prefetch import AHEAD, prefetch
from ecs_movement._store.records import Floats, IntGrid, Ints, Rows

_MOST_PER_CELL = 48  # Only a heap of overlapping bodies has more. Each then looks at a sample.
_BATCH = 16  # Keys are compared this many at a time.
_KEPT = 2 * _BATCH  # Candidates are thinned out when there are more than this.
_SORTED = _KEPT + _MOST_PER_CELL + _BATCH  # Where the scratch for sorting begins.
SCRATCH_WIDTH = 2 * _SORTED

_PLACE_BITS = 31
_GAP_STEPS = 2.0**31  # To the edge of the farthest sight.
_STEPS_PER_RADIUS = _GAP_STEPS / (FARTHEST_SIGHT + 1.0)
_OUT_OF_SIGHT = 1 << 62


@inlined
def place_of(key: int) -> int:
    """On a plain index it tells the compiler that it is not negative, which saves a test."""
    return key & ((1 << _PLACE_BITS) - 1)


@inlined
def _clearance(agent: Agent, key: int) -> float:
    """From the agent's centre to the neighbour's edge, rounded up."""
    return ((key >> _PLACE_BITS) + 2) * agent.radius / _STEPS_PER_RADIUS


@inlined
def key_at(radius: float, clearance: float) -> int:
    """No neighbour whose edge is this near to a body's centre has a greater key."""
    return int(min(clearance / radius * _STEPS_PER_RADIUS + 2.0, _GAP_STEPS - 1.0)) << _PLACE_BITS


class Among(NamedTuple):
    """The bodies of one grid."""

    grid: Grid
    first: int  # The place of its first.
    largest: float  # Of their radii.
    layers: int
    discs: Rows[Disc]
    filters: Rows[ContactFilter]  # Empty if all bodies meet.


@kernel
def find_neighbours(
    start: int,
    stop: int,
    first_seeker: int,
    among: Among,
    agents: Rows[Agent],
    guesses: Floats,
    neighbours: IntGrid,
    scratch: IntGrid,
) -> None:
    """Merge one grid's bodies into the seekers' neighbours."""
    found = scratch[start // BODIES_PER_THREAD]
    for place in range(first_seeker + start, first_seeker + stop):
        prefetch(agents, place + 4 * AHEAD)
        prefetch(guesses, agents[min(place + AHEAD, first_seeker + stop - 1)].row)
        agent, keys = agents[place], neighbours[place]
        if len(among.filters):
            own = among.filters[agent.row]
            if own.mask & among.layers == 0 or own.layer == 0:
                continue
        limit = agent.radius + agent.sight
        if agent.count == NEIGHBOURS:
            limit = min(limit, _clearance(agent, keys[NEIGHBOURS - 1]))
        reach = min(max(guesses[agent.row], agent.radius), limit)
        while True:
            for slot in range(NEIGHBOURS):
                found[slot] = keys[slot] if slot < agent.count else _OUT_OF_SIGHT
            _search(place, agents, among, reach + among.largest, found)
            last = found[NEIGHBOURS - 1]
            enough = _clearance(agent, last) if last < _OUT_OF_SIGHT else 1.4 * reach
            if enough <= reach or reach >= limit:
                break
            reach = min(enough, limit)
        guesses[agent.row] = 1.04 * enough
        count = 0
        for slot in range(NEIGHBOURS):
            keys[slot] = found[slot]
            count += found[slot] < _OUT_OF_SIGHT
        agent.count = count


@inlined
def _search(
    place: int,
    agents: Rows[Agent],
    among: Among,
    reach: float,
    found: Ints,
) -> None:
    """Merge in the bodies whose centres are within reach, a row of cells at a time."""
    agent, grid, first, size = agents[place], among.grid, among.first, among.grid.cell_size
    x, y, count = agent.x, agent.y, int(agent.count)
    left, right = cell_of(x - reach, size), cell_of(x + reach, size)
    bottom, top = cell_of(y - reach, size), cell_of(y + reach, size)
    # Only then can two of its rows share a bucket, and a body be found twice.
    wraps = right - left >= grid.stride or (top - bottom + 1.0) * grid.stride > grid.mask
    if max(top - bottom, right - left) >= grid.count:  # Quicker to go through the whole table.
        left, right, bottom, top, wraps = 0, grid.mask, 0, 0, False
    keyed = count
    for cell_y in range(bottom, top + 1):
        cell_x = left
        while cell_x <= right:
            bucket = place_of((cell_x + cell_y * grid.stride) & grid.mask)
            run = min(right - cell_x, grid.mask - bucket) + 1
            begin, end = grid.starts[bucket], grid.starts[place_of(bucket + run)]
            if end - begin > _MOST_PER_CELL:
                run, begin, end = _shorter_run(grid, bucket, place - first)
            cell_x += run
            for member in range(begin, end):
                entry = grid.entries[place_of(member)]
                dx, dy = entry.x - x, entry.y - y
                found[place_of(count)] = first + member  # Written anyway: a branch costs more.
                near = dx * dx + dy * dy <= reach * reach
                count += near & (entry.cell_y == cell_y) if wraps else near
            if count > _KEPT:
                _keep_nearest(place, agents, among, found, keyed, count)
                keyed = count = NEIGHBOURS
    found[place_of(count)] = _OUT_OF_SIGHT
    if count > keyed:
        _keep_nearest(place, agents, among, found, keyed, count)


@helper
def _shorter_run(grid: Grid, bucket: int, own: int) -> tuple[int, int, int]:
    """As many buckets as fit in one go, or else a sample of one: how many, and their span."""
    begin, run = grid.starts[bucket], 1
    spare = grid.starts[bucket + 1] - begin - _MOST_PER_CELL
    if spare > 0:
        begin += (own - begin - _MOST_PER_CELL // 2) % (spare + 1)
        return 1, begin, begin + _MOST_PER_CELL
    while grid.starts[bucket + run + 1] - begin <= _MOST_PER_CELL:
        run += 1
    return run, begin, grid.starts[bucket + run]


@inlined
def _keep_nearest(
    place: int, agents: Rows[Agent], among: Among, found: Ints, keyed: int, count: int
) -> None:
    """Turn the places from `keyed` on into keys, and leave the smallest first, in order."""
    agent = agents[place]
    x, y, scale = agent.x, agent.y, _STEPS_PER_RADIUS / agent.radius
    edge = (agent.radius + agent.sight) * scale
    for slot in range(keyed, count):
        other_place = place_of(found[place_of(slot)])
        other = among.discs[other_place]
        # Bodies that cover this one's centre are all as near as each other.
        steps = min(max(length(other.x - x, other.y - y) - other.radius, 0.0) * scale, _GAP_STEPS)
        key = int(steps) << _PLACE_BITS | other_place
        found[place_of(slot)] = _OUT_OF_SIGHT if other_place == place or steps >= edge else key
    for slot in range(keyed, count if len(among.filters) else 0):
        other_row = among.discs[place_of(found[slot])].row  # Out of sight is place 0.
        if not meet(among.filters[agent.row], among.filters[other_row]):
            found[slot] = _OUT_OF_SIGHT
    for slot in range(_BATCH):
        found[place_of(count) + slot] = found[_SORTED + slot] = _OUT_OF_SIGHT
    # Sort by counting the smaller keys, which has no branch to mispredict.
    padded = (count + _BATCH - 1) & -_BATCH
    for slot in range(count):
        key, rank = found[slot], 0
        for other_slot in range(padded):
            rank += found[other_slot] < key
        found[_SORTED + place_of(rank)] = key
    for slot in range(NEIGHBOURS):
        found[slot] = found[_SORTED + slot]


@kernel
def aim_at_chains(count: int, tables: CrowdTables) -> None:
    """To a chaser, the nearest body of its prey's chain of attachments is the prey."""
    for place in range(count):
        agent = tables.agents[place]
        family = tables.filters[agent.prey_row].family if agent.prey_row != NOBODY else 0
        for slot in range(agent.count if family else 0):
            other = tables.agents[place_of(tables.neighbours[place, slot])]
            if tables.filters[other.row].family == family:
                agent.prey_row = other.row
                tables.chases[agent.row].touches_chain = is_within(agent, other, CONTACT_RANGE)
                break
