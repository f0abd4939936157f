"""Links as edges of a graph. They are kept apart from it, since who may use each one varies."""

import math
from typing import Any, NamedTuple

import numpy as np

from ecs_movement._geometry.plane import length
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.records import IntGrid, Ints, Record, Rows, new_rows
from ecs_movement._maps.links import LinkWay, Traveller, admits
from ecs_movement._search.graph import NO_NODE, Graph, block_of, component_of, world_point_of
from ecs_movement._search.joining import join_graph
from ecs_movement._walls.queries import edge_towards, free_place, is_in_wall
from ecs_movement._walls.view import MapView

# In cells.
_DEEPEST_END = 0.75  # How far into a wall an end may lie, as a door in the middle of its tile does.
_OFF_MIDDLE = 0.05  # How much further off the other side of that wall may be, and serve too.
_LEAST_COST = 0.25  # So that no way goes round and round through links for nothing.
_MOST_COST = 1e9

_SIDES = 2
_NODE_BITS = 40


class Jump(Record):
    """One direction of a link, between the nearest places to its ends that have room."""

    order: int  # A table is sorted by this: the block of its target, then that node.
    source: int  # Nodes.
    target: int
    component: int
    to_component: int
    cost: float  # In cells.
    way: int  # Its place among the LinkWays.
    via_x: float  # From the source, a body goes through this point,
    via_y: float
    x: float  # to the near place.
    y: float
    to_x: float  # The far place.
    to_y: float
    to_via_x: float  # From there, it goes through this point to the target.
    to_via_y: float

    # Scratch for `coarse_jumps.py`.
    before: float  # With no walls: from the start to its target by this jump,
    rival: float  # and by any other way. 0 once it is a lead, or if it cannot be.
    beyond: float  # From its target to the goal,
    after: int  # by this jump next, or NOBODY.
    next_lead: int
    closed: bool


class Jumps(NamedTuple):
    rows: Rows[Jump]
    reached: Ints  # For each component, one that leads to it. The first is the last that was asked.
    heap: IntGrid  # Scratch.


NO_JUMPS = Jumps(new_rows(Jump, 0), np.zeros(0, np.int64), np.zeros((0, 2), np.int64))


def jumps_for(view: MapView, graph: Graph, ways: Rows[LinkWay], traveller: Traveller) -> Jumps:
    rows: Any = new_rows(Jump, _SIDES * _SIDES * len(ways))
    rows = rows[: _join_ways(view, graph, ways, traveller, rows)]
    reached, heap = np.zeros(len(graph.roots), np.int64), np.zeros((4 * len(rows), 2), np.int64)
    return Jumps(rows[np.argsort(rows["order"], kind="stable")], reached, heap)


@kernel
def _join_ways(
    view: MapView, graph: Graph, ways: Rows[LinkWay], traveller: Traveller, jumps: Rows[Jump]
) -> int:
    count = 0
    for index in range(len(ways)):
        way = ways[index]
        if not admits(way, traveller):
            continue
        x, y, to_x, to_y = way.x, way.y, way.to_x, way.to_y
        nears = _join_end(view, graph, x, y, 0), _join_end(view, graph, x, y, 1)
        fars = _join_end(view, graph, to_x, to_y, 0), _join_end(view, graph, to_x, to_y, 1)
        for sides in range(_SIDES * _SIDES):
            jump, near, far = jumps[count], nears[sides % _SIDES], fars[sides // _SIDES]
            jump.source, jump.x, jump.y, jump.via_x, jump.via_y, before = near
            jump.target, jump.to_x, jump.to_y, jump.to_via_x, jump.to_via_y, after = far
            if jump.source != NO_NODE and jump.target != NO_NODE and jump.source != jump.target:
                cost = (before + way.duration * traveller[2] + after) / view.cell
                jump.cost, jump.way = min(cost + _LEAST_COST, _MOST_COST), index
                jump.order = order_of(graph, jump.target)
                jump.component = component_of(graph, jump.source)
                jump.to_component = component_of(graph, jump.target)
                count += 1
    return count


@helper
def _join_end(
    view: MapView, graph: Graph, end_x: float, end_y: float, side: int
) -> tuple[int, float, float, float, float, float]:
    """Its node or NO_NODE, its place, the point between them, and how far apart they are.

    Only an end in the very middle of a wall has a second side.
    """
    radius, buried = graph.state[0].radius * view.cell, is_in_wall(view, end_x, end_y)
    x = y = math.nan
    if buried or not side:
        reach = radius + _DEEPEST_END * view.cell
        x, y, _ = free_place(view, view, end_x, end_y, radius, reach, not buried)
    if side and not math.isnan(x):
        x, y = 2.0 * end_x - x, 2.0 * end_y - y
        x, y, _ = free_place(view, view, x, y, radius, _OFF_MIDDLE * view.cell, False)
    if math.isnan(x):
        return NO_NODE, 0.0, 0.0, 0.0, 0.0, 0.0
    node, via_x, via_y, _ = join_graph(view, graph, x, y, radius)
    node_x, node_y = world_point_of(view, graph, node)
    return node, x, y, via_x, via_y, length(node_x - x, node_y - y)


@helper
def ends_for(
    view: MapView, jump: Jump, way: LinkWay, radius: float
) -> tuple[float, float, float, float]:
    """Where one body enters and is set down. It may be slimmer than its graph allows for."""
    x, y = edge_towards(view, jump.x, jump.y, way.x, way.y, radius)
    to_x, to_y = edge_towards(view, jump.to_x, jump.to_y, way.to_x, way.to_y, radius)
    return x, y, to_x, to_y


@inlined
def order_of(graph: Graph, node: int) -> int:
    return block_of(graph.state[0], node) << _NODE_BITS | node


@inlined
def jumps_to_block(jumps: Rows[Jump], index: int) -> tuple[int, int]:
    return first_from(jumps, index << _NODE_BITS), first_from(jumps, index + 1 << _NODE_BITS)


@inlined
def first_from(jumps: Rows[Jump], order: int) -> int:
    low, high = 0, len(jumps)
    while low < high:
        middle = (low + high) >> 1
        if jumps[middle].order < order:
            low = middle + 1
        else:
            high = middle
    return low


@helper
def mark_reach(jumps: Rows[Jump], reached: Ints, component: int) -> None:
    """Make `can_reach` true for all that a component leads to."""
    if not len(jumps) or not component or reached[0] == component:
        return
    reached[0] = reached[component] = component
    grown = True
    while grown:
        grown = False
        for index in range(len(jumps)):
            jump = jumps[index]
            if reached[jump.component] == component != reached[jump.to_component]:
                reached[jump.to_component], grown = component, True
