"""Which links a long way takes: A* from the goal back to the start, over entrances and jumps.

The straight line to the start is no estimate where links can beat it. So the estimate is the least
way there would be with no walls: straight to the start, or to a *lead*, which is a jump that gets
to its target sooner than walking could. Most doors are not, so there are few to try.
"""

import math

from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._kernels.records import Rows
from ecs_movement._search.blocks import distance_at
from ecs_movement._search.coarse_search import KEYS_PER_CELL, flood_range, go_through
from ecs_movement._search.graph import (
    COSTS,
    ENTRANCES,
    Graph,
    block_of,
    component_of,
    octile,
    pair_index,
    point_of,
    span_of,
    spot_of,
)
from ecs_movement._search.heap import pop_from_heap
from ecs_movement._search.jumps import Jump, jumps_to_block
from ecs_movement._store.identity import NOBODY
from ecs_movement._walls.view import MapView

_JUMPS_PER_STEP = 24  # How many can be looked through in the time of one step.
_FAR = 1e12


@helper
def coarse_jump(
    view: MapView, graph: Graph, jumps: Rows[Jump], start: int, goal: int, greed: float
) -> tuple[int, float, int]:
    """The way's first jump or NOBODY, its cost, and the steps taken. `after` gives the rest."""
    state, own = graph.state[0], component_of(graph, start)
    state.visit += 1
    home, best, first, queued = block_of(state, start), math.inf, NOBODY, 0
    steps, listed, lead, waiting = _find_leads(graph, jumps, start), 0, NOBODY, NOBODY
    node, cost, after, number = goal, 0.0, NOBODY, NOBODY  # `number` is its entrance, if it is one.
    while True:
        index, component = block_of(state, node), component_of(graph, node)
        if component != listed:
            listed, lead = component, _list_leads(jumps, component)
        low, high = jumps_to_block(jumps, index)
        if number == NOBODY or index == home or _may_improve(graph, jumps, low, high, node, cost):
            steps += flood_range(view, graph, index, node, 0) + len(jumps) // _JUMPS_PER_STEP
            if index == home and cost + distance_at(graph, spot_of(graph, start)) < best:
                best, first = cost + distance_at(graph, spot_of(graph, start)), after
            for place in range(low, high):
                jump = jumps[place]
                beyond = cost + distance_at(graph, spot_of(graph, jump.target))
                if beyond < jump.beyond and not jump.closed:
                    jump.beyond, jump.after = beyond, after
            waiting = _most_promising(jumps, greed)

        block = graph.blocks[index]
        (begin, end), costs = span_of(block, ENTRANCES), int(block.starts[COSTS])
        steps += 1 + (end - begin) // 2
        for place in range(begin, end):
            other, within = graph.entrances[place], math.inf
            if number == NOBODY:
                within = distance_at(graph, other.spot)
            elif place != number:
                within = float(graph.costs[costs + pair_index(number - begin, place - begin)])
            if within < math.inf:
                ahead = _estimate(graph, jumps, lead, start, component == own, other.other)
                queued = go_through(graph, queued, other, cost + within, after, greed * ahead)

        jump_key = math.inf if waiting == NOBODY else _key_of(jumps[waiting], greed)
        number = NOBODY
        while (
            number == NOBODY and queued and graph.heap[0, 0] < min(best, jump_key) * KEYS_PER_CELL
        ):
            queued -= 1
            number = pop_from_heap(graph.heap, queued)
            entrance = graph.entrances[number]
            twin = graph.entrances[entrance.twin]
            if entrance.closed or (twin.visit == state.visit and twin.closed):
                number = NOBODY
            else:
                node, cost, after = entrance.node, entrance.cost, int(entrance.parent)
                entrance.closed = True
        if number == NOBODY:
            if jump_key >= best:
                return first, best, steps
            jump = jumps[waiting]
            node, cost, after, jump.closed = jump.source, jump.beyond + jump.cost, waiting, True


@inlined
def _apart(graph: Graph, node: int, other: int) -> float:
    (x, y), (to_x, to_y) = point_of(graph, node), point_of(graph, other)
    return octile(to_x - x, to_y - y)


@helper
def _find_leads(graph: Graph, jumps: Rows[Jump], start: int) -> int:
    """Set each `before`, by Dijkstra's algorithm among the jumps alone. Returns the steps taken."""
    own, rounds = component_of(graph, start), 1
    for index in range(len(jumps)):
        jump = jumps[index]
        jump.before, jump.beyond, jump.is_lead, jump.closed = math.inf, math.inf, False, False
    node, component, cost = start, own, 0.0
    while True:
        nearest, least = NOBODY, math.inf
        for index in range(len(jumps)):
            jump = jumps[index]
            if not jump.is_lead:
                if jump.component == component:
                    through = cost + _apart(graph, node, jump.source) + jump.cost
                    jump.before = min(jump.before, through)
                if jump.to_component == component:  # For now, `beyond` is its best rival.
                    jump.beyond = min(jump.beyond, cost + _apart(graph, node, jump.target))
                if jump.before < min(least, jump.beyond):
                    nearest, least = index, jump.before
        if nearest == NOBODY:
            break
        jump, rounds = jumps[nearest], rounds + 1
        node, component, cost, jump.is_lead = jump.target, jump.to_component, least, True
    for index in range(len(jumps)):
        jumps[index].beyond = math.inf
    return rounds * len(jumps) // _JUMPS_PER_STEP


@inlined
def _list_leads(jumps: Rows[Jump], component: int) -> int:
    """Chain together those that end in a component. Returns the first."""
    first = NOBODY
    for index in range(len(jumps)):
        if jumps[index].is_lead and jumps[index].to_component == component:
            jumps[index].next_lead, first = first, index
    return first


@inlined
def _estimate(
    graph: Graph, jumps: Rows[Jump], lead: int, start: int, can_walk: bool, node: int
) -> float:
    least = _apart(graph, start, node) if can_walk else _FAR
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
        may |= jump.before < math.inf and cost + _apart(graph, node, jump.target) < jump.beyond
    return may


@inlined
def _key_of(jump: Jump, greed: float) -> float:
    return math.inf if jump.closed else jump.beyond + greed * jump.before


@inlined
def _most_promising(jumps: Rows[Jump], greed: float) -> int:
    found, least = NOBODY, math.inf
    for index in range(len(jumps)):
        if _key_of(jumps[index], greed) < least:
            found, least = index, _key_of(jumps[index], greed)
    return found
