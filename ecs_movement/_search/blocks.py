"""Distances within one block of the hierarchy, by chamfer sweeps (Borgefors, 1986).

A block is small enough for sweeping all its nodes until nothing changes to beat a priority queue.
"""

import math

from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._search.graph import (
    BLOCK,
    EDGES,
    END,
    FIRST,
    NO_NODE,
    NODES,
    SHEET,
    STRIDE,
    Graph,
    Sweep,
    cell_of_node,
    corner_of,
    direction,
    first_edge,
    lattice_weight,
    node_at,
    span_of,
    spot_of,
)
from ecs_movement._walls.view import MapView

_DIAGONAL = math.sqrt(2.0)
_SETTLED = 1e-9  # A smaller gain is only rounding.


@helper
def load_block(view: MapView, graph: Graph, index: int) -> None:
    state, sweep, weights = graph.state[0], graph.sweep[0], graph.sweep[0].weights
    left, bottom = corner_of(state, index)
    for up in range(BLOCK):
        line, first = graph.labels[bottom + up, left : left + BLOCK], FIRST + up * STRIDE
        for across in range(BLOCK):
            weights[first + across] = 1.0 if line[across] else math.inf
        for across in range(BLOCK if view.weighted else 0):
            if line[across]:
                weights[first + across] = lattice_weight(view, state, left + across, bottom + up)
    for up in range(BLOCK):
        masks = graph.steps[bottom + up, left : left + BLOCK]
        for across in range(BLOCK):  # The padding's weight closes the steps out of the block.
            spot, mask = FIRST + up * STRIDE + across, masks[across]
            here, above = weights[spot], spot + STRIDE
            sweep.east[spot] = 0.5 * (here + weights[spot + 1]) if mask & 1 else math.inf
            sweep.north[spot] = 0.5 * (here + weights[above]) if mask & 2 else math.inf
            rightwards, leftwards = here + weights[above + 1], here + weights[above - 1]
            sweep.north_east[spot] = 0.5 * _DIAGONAL * rightwards if mask & 16 else math.inf
            sweep.north_west[spot] = 0.5 * _DIAGONAL * leftwards if mask & 32 else math.inf


@inlined
def distance_at(graph: Graph, spot: int) -> float:
    if spot < SHEET:
        return float(graph.sweep[0].distances[spot])
    return graph.nodes[spot - SHEET].distance


@inlined
def set_distance(graph: Graph, spot: int, distance: float) -> None:
    if spot < SHEET:
        graph.sweep[0].distances[spot] = distance
    else:
        graph.nodes[spot - SHEET].distance = distance


@inlined
def clear_distances(graph: Graph, index: int) -> None:
    for spot in range(FIRST, END):
        graph.sweep[0].distances[spot] = math.inf
    first, end = span_of(graph.blocks[index], NODES)
    for place in range(first, end):
        graph.nodes[place].distance = math.inf


@inlined
def _less(one: float, other: float) -> float:
    return one if one < other else other


@helper
def spread_distances(graph: Graph, index: int) -> int:
    """Through the block that is loaded, from the nodes whose distance is set. Counts the sweeps."""
    sweep, (first, end) = graph.sweep[0], span_of(graph.blocks[index], EDGES)
    sweeps = settled = 0
    while True:
        changed = _sweep_down(sweep) if sweeps & 1 else _sweep_up(sweep)
        for step in range(end - first):
            edge = graph.edges[end - 1 - step if sweeps & 1 else first + step]
            if edge.target_spot:
                through = distance_at(graph, edge.spot) + edge.cost
                if through < distance_at(graph, edge.target_spot) - _SETTLED:
                    set_distance(graph, edge.target_spot, through)
                    changed = True
        sweeps += 1
        settled = 0 if changed or sweeps == 1 else settled + 1
        # A sweep leaves nothing for itself to do, unless an edge changed something after it.
        if settled > (end > first):
            return sweeps + sweeps * (end - first) // (BLOCK * BLOCK)


@inlined
def _sweep_up(sweep: Sweep) -> bool:
    known, east, north = sweep.distances, sweep.east, sweep.north
    north_east, north_west, changed, last = sweep.north_east, sweep.north_west, False, math.inf
    for spot in range(FIRST, END):
        below = spot - STRIDE
        best = _less(
            known[below - 1] + north_east[below - 1], known[below + 1] + north_west[below + 1]
        )
        best = _less(_less(best, known[below] + north[below]), known[spot])
        last = _less(best, last + east[spot - 1])
        changed |= last < known[spot] - _SETTLED
        known[spot] = last
    return changed


@inlined
def _sweep_down(sweep: Sweep) -> bool:
    known, east, north = sweep.distances, sweep.east, sweep.north
    north_east, north_west, changed, last = sweep.north_east, sweep.north_west, False, math.inf
    for step in range(END - FIRST):
        spot = END - 1 - step
        above = spot + STRIDE
        best = _less(known[above + 1] + north_east[spot], known[above - 1] + north_west[spot])
        best = _less(_less(best, known[above] + north[spot]), known[spot])
        last = _less(best, last + east[spot])
        changed |= last < known[spot] - _SETTLED
        known[spot] = last
    return changed


@inlined
def step_down(graph: Graph, node: int, last: int) -> tuple[int, int]:
    """The next node towards a source, and its direction: `last` if that does, or -1 by an edge.

    At a source it gives NO_NODE.
    """
    sweep, spot, best = graph.sweep[0], spot_of(graph, node), math.inf
    (column, row), after, way = cell_of_node(node), NO_NODE, -1
    if distance_at(graph, spot) == 0.0:
        return NO_NODE, -1
    for forward, costs in (
        (0, sweep.east),
        (1, sweep.north),
        (4, sweep.north_east),
        (5, sweep.north_west),
    ):
        for back in range(2 if spot < SHEET else 0):
            index = forward + 2 * back
            across, up = direction(index)
            other = spot + up * STRIDE + across
            through = sweep.distances[other] + costs[other if back else spot]
            through -= 1e-7 if index == last else 0.0
            if through < best:
                best, after, way = through, node_at(column + across, row + up), index
    at = first_edge(graph, node)
    while graph.edges[at].source == node:
        edge, at = graph.edges[at], at + 1
        if edge.target_spot and distance_at(graph, edge.target_spot) + edge.cost < best:
            best, after, way = distance_at(graph, edge.target_spot) + edge.cost, edge.target, -1
    return after, way
