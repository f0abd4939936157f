"""Finds each body's nearest neighbours, by the gap between their edges.

A neighbour is one integer, a key: the gap in the high bits and the place in the low ones. So keys
sort nearest first, and no two tie.

The search starts from the gap that was enough on the last tick, and widens if it finds too few.
That guess changes the time taken and never the result, so it is not saved.
"""

from ecs_movement._crowd.tables import BODIES_PER_THREAD, NEIGHBOURS, Agent, IntGrid
from ecs_movement._geometry.plane import length
from ecs_movement._spatial.index import Grid, cell_of
from ecs_movement._store.compiled import helper, inlined, kernel
from ecs_movement._store.records import Floats, Ints, Rows

_MOST_PER_CELL = 48  # Only a heap of overlapping bodies has more. Each then looks at a sample.
_KEPT = 24  # Candidates are thinned out when there are more than this.
SCRATCH_WIDTH = 2 * (_KEPT + _MOST_PER_CELL)
_SPARE = SCRATCH_WIDTH // 2  # The second half is for sorting.

_PLACE_BITS = 31
_GAP_STEPS = 2.0**31


@inlined
def place_of(key: int) -> int:
    return key & ((1 << _PLACE_BITS) - 1)


@inlined
def _key(agent: Agent, other: Agent, place: int) -> int:
    """A body that covers this one's centre counts as no nearer than that."""
    clearance = max(length(other.x - agent.x, other.y - agent.y) - other.radius, 0.0)
    share = min(clearance / (agent.radius + agent.sight), 1.5)
    return int(share * _GAP_STEPS) << _PLACE_BITS | place


@inlined
def _clearance(agent: Agent, key: int) -> float:
    """From the agent's centre to the neighbour's edge, rounded up."""
    return ((key >> _PLACE_BITS) + 2) * (agent.radius + agent.sight) / _GAP_STEPS


@kernel
def find_neighbours(
    start: int,
    stop: int,
    first_seeker: int,
    first_member: int,
    largest: float,
    grid: Grid,
    agents: Rows[Agent],
    guesses: Floats,
    neighbours: IntGrid,
    scratch: IntGrid,
) -> None:
    """Merge one grid's bodies, of radius up to `largest`, into the seekers' neighbours."""
    found = scratch[start // BODIES_PER_THREAD]
    for place in range(first_seeker + start, first_seeker + stop):
        agent, keys = agents[place], neighbours[place]
        limit = agent.radius + agent.sight
        if agent.count == NEIGHBOURS:
            limit = min(limit, _clearance(agent, keys[NEIGHBOURS - 1]))
        reach = min(max(guesses[agent.row], agent.radius), limit)
        while True:
            for slot in range(agent.count):
                found[slot] = keys[slot]
            count = _search(place, agents, grid, first_member, reach + largest, found)
            count = _keep_nearest(found, count)
            enough = _clearance(agent, found[count - 1]) if count == NEIGHBOURS else 1.4 * reach
            if enough <= reach or reach >= limit:
                break
            reach = min(enough, limit)
        guesses[agent.row] = 1.06 * enough
        agent.count = 0
        for slot in range(count):
            keys[slot] = found[slot]
            agent.count += found[slot] >> _PLACE_BITS < _GAP_STEPS


@inlined
def _search(
    place: int, agents: Rows[Agent], grid: Grid, first: int, reach: float, found: Ints
) -> int:
    """Add the keys of the bodies whose centres are within reach, a row of cells at a time."""
    agent, size = agents[place], grid.cell_size
    x, y, count = agent.x, agent.y, int(agent.count)
    left, right = cell_of(x - reach, size), cell_of(x + reach, size)
    bottom, top = cell_of(y - reach, size), cell_of(y + reach, size)
    # A search wider than the population goes through the whole table once instead.
    everywhere = max(top - bottom, right - left) >= grid.count
    if everywhere:
        left, right, bottom, top = 0, grid.mask, 0, 0
    keyed = count
    for cell_y in range(bottom, top + 1):
        cell_x = left
        while cell_x <= right:
            bucket = (cell_x + cell_y * grid.stride) & grid.mask
            run = min(right - cell_x, grid.mask - bucket) + 1
            begin, end = grid.starts[bucket], grid.starts[bucket + run]
            if end - begin > _MOST_PER_CELL:
                run, begin, end = _shorter_run(grid, bucket, place - first)
            cell_x += run
            for member in range(begin, end):
                entry = grid.entries[member]
                dx, dy = entry.x - x, entry.y - y
                found[count] = first + member  # Written anyway, to spare the processor a guess.
                count += (
                    (dx * dx + dy * dy <= reach * reach)
                    & (everywhere | (entry.cell_y == cell_y))
                    & (first + member != place)
                )
            if count > _KEPT:
                _make_keys(agent, agents, found, keyed, count)
                keyed = count = _keep_nearest(found, count)
    _make_keys(agent, agents, found, keyed, count)
    return count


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
def _make_keys(agent: Agent, agents: Rows[Agent], found: Ints, start: int, stop: int) -> None:
    for slot in range(start, stop):
        found[slot] = _key(agent, agents[found[slot]], found[slot])


@inlined
def _keep_nearest(found: Ints, count: int) -> int:
    """Sort by counting the smaller keys, which has no branch to mispredict."""
    for slot in range(count):
        key, rank = found[slot], 0
        for other in range(count):
            rank += found[other] < key
        found[_SPARE + rank] = key
    count = min(count, NEIGHBOURS)
    for slot in range(count):
        found[slot] = found[_SPARE + slot]
    return count
