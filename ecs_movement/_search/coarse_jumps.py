"""Which links a long way takes: A* from the goal back to the start, over entrances and jumps.

The straight line to the start is no estimate where links can beat it. So the estimate is the least
way there would be with no walls: straight from the start, or from a *lead*, which is a jump that
gets to its target sooner than walking could. Only the first few leads are kept, and any other
place is taken to be no further than the last of them.
"""

import math

from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._kernels.records import IntGrid, Rows
from ecs_movement._search.blocks import distance_at
from ecs_movement._search.coarse_search import KEYS_PER_CELL, flood_range, go_through
from ecs_movement._search.graph import (
    COSTS,
    ENTRANCES,
    Graph,
    block_of,
    octile,
    pair_index,
    point_of,
    span_of,
    spot_of,
)
from ecs_movement._search.heap import pop_from_heap, push_on_heap
from ecs_movement._search.jumps import Jump, jumps_to_block
from ecs_movement._store.identity import NOBODY
from ecs_movement._walls.view import MapView

_MOST_LEADS = 12
_DOOR = 5.0  # In cells. Among many jumps, one that saves less is left out of the estimate.
_JUMPS_PER_STEP = 12  # How many can be looked through in the time of one step.

Leads = tuple[int, float]  # The first of their chain, and the most that an estimate can be.


@helper
def coarse_jump(
    view: MapView,
    graph: Graph,
    jumps: Rows[Jump],
    heap: IntGrid,
    start: int,
    goal: int,
    greed: float,
) -> tuple[int, int]:
    """The way's first jump or NOBODY, and the steps taken. Each jump's `after` gives the next."""
    state, leads = graph.state[0], _find_leads(graph, jumps, start)
    state.visit += 1
    home, best, first, queued, waiting = block_of(state, start), math.inf, NOBODY, 0, 0
    steps = len(jumps) * min(len(jumps), _MOST_LEADS) // _JUMPS_PER_STEP
    node, cost, after, number = goal, 0.0, NOBODY, NOBODY  # `number` is its entrance, if it is one.
    while True:
        index = block_of(state, node)
        low, high = jumps_to_block(jumps, index)
        if number == NOBODY or index == home or _may_improve(graph, jumps, low, high, node, cost):
            steps += flood_range(view, graph, index, node, 0)
            if index == home and cost + distance_at(graph, spot_of(graph, start)) < best:
                best, first = cost + distance_at(graph, spot_of(graph, start)), after
            for place in range(low, high):
                jump = jumps[place]
                beyond = cost + distance_at(graph, spot_of(graph, jump.target))
                if beyond < jump.beyond and not jump.closed:
                    if jump.beyond == math.inf or waiting + len(jumps) < len(heap):
                        ahead = greed * _estimate(graph, jumps, leads, start, jump.source)
                        key = int((beyond + jump.cost + ahead) * KEYS_PER_CELL)
                        push_on_heap(heap, waiting, key, place)
                        waiting += 1
                    jump.beyond, jump.after = beyond, after

        block = graph.blocks[index]
        (begin, end), costs = span_of(block, ENTRANCES), int(block.starts[COSTS])
        steps += 1 + (end - begin) // 2
        for place in range(begin, end):
            other, within = graph.entrances[place], math.inf
            if number == NOBODY:
                within = distance_at(graph, other.spot)
            elif place != number:
                within = float(graph.costs[costs + pair_index(number - begin, place - begin)])
            twin = graph.entrances[other.twin]
            if cost + within + other.step < (twin.cost if twin.visit == state.visit else math.inf):
                ahead = greed * _estimate(graph, jumps, leads, start, other.other)
                queued = go_through(graph, queued, other, cost + within, after, ahead)

        is_stale = True
        while is_stale:
            by_foot = float(graph.heap[0, 0]) if queued else math.inf
            by_jump = float(heap[0, 0]) if waiting else math.inf
            if min(by_foot, by_jump) >= best * KEYS_PER_CELL:
                return first, steps
            if by_jump < by_foot:
                waiting -= 1
                after, number = pop_from_heap(heap, waiting), NOBODY
                jump = jumps[after]
                is_stale, jump.closed = jump.closed, True
                node, cost = jump.source, jump.beyond + jump.cost
            else:
                queued -= 1
                number = pop_from_heap(graph.heap, queued)
                entrance = graph.entrances[number]
                twin = graph.entrances[entrance.twin]
                is_stale = entrance.closed or (twin.visit == state.visit and twin.closed)
                entrance.closed |= not is_stale
                node, cost, after = entrance.node, entrance.cost, int(entrance.parent)


@inlined
def _apart(graph: Graph, node: int, other: int) -> float:
    (x, y), (to_x, to_y) = point_of(graph, node), point_of(graph, other)
    return octile(to_x - x, to_y - y)


@helper
def _find_leads(graph: Graph, jumps: Rows[Jump], start: int) -> Leads:
    """By Dijkstra's algorithm among the jumps alone. It also readies them for the search."""
    least_saving = _DOOR if len(jumps) > _MOST_LEADS else 0.0
    for index in range(len(jumps)):
        jump = jumps[index]
        jump.before = jump.beyond = jump.rival = math.inf
        jump.closed = False
        if _apart(graph, jump.source, jump.target) - jump.cost <= least_saving:
            jump.rival = 0.0
    node, cost, first = start, 0.0, NOBODY
    for _ in range(_MOST_LEADS):
        nearest, least = NOBODY, math.inf
        for index in range(len(jumps)):
            jump = jumps[index]
            if jump.rival > 0.0:
                jump.before = min(jump.before, cost + _apart(graph, node, jump.source) + jump.cost)
                jump.rival = min(jump.rival, cost + _apart(graph, node, jump.target))
                if jump.before < min(least, jump.rival):
                    nearest, least = index, jump.before
        if nearest == NOBODY:
            return first, math.inf
        jump = jumps[nearest]
        node, cost, jump.rival, jump.next_lead, first = jump.target, least, 0.0, first, nearest
    return first, cost


@helper
def _estimate(graph: Graph, jumps: Rows[Jump], leads: Leads, start: int, node: int) -> float:
    lead, least = leads[0], min(leads[1], _apart(graph, start, node))
    while lead != NOBODY:
        jump = jumps[lead]
        least, lead = min(least, jump.before + _apart(graph, jump.target, node)), jump.next_lead
    return least


@inlined
def _may_improve(
    graph: Graph, jumps: Rows[Jump], low: int, high: int, node: int, cost: float
) -> bool:
    may = False
    for place in range(low, high):
        jump = jumps[place]
        may |= not jump.closed and cost + _apart(graph, node, jump.target) < jump.beyond
    return may
