"""A* or Dijkstra's search on a square lattice, among walls and chosen bodies. It needs no map.

A node that lies a little inside an obstacle is moved out to its surface. So the search finds gaps
that a body only just fits, wherever the lattice happens to lie.
"""

import math
from typing import NamedTuple

from ecs_movement._crowd.tables import Agent
from ecs_movement._geometry.plane import length, nearest_approach
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._kernels.records import Int8, Int32, Record, Rows, new_rows
from ecs_movement._movers.polylines import Vertex
from ecs_movement._store.identity import NOBODY
from ecs_movement._units.columns import CONTACT_RANGE, ON_TARGET
from ecs_movement._walls.queries import fits, nearest_wall, room_at, sees
from ecs_movement._walls.shapes import PlacedShape, gap_to_outline
from ecs_movement._walls.view import MapView

SIDE = 256  # Nodes.

# Node.state
_UNSEEN = 0
_BLOCKED = 1
_OPEN = 2
_CLOSED = 3

_SQUEEZE = 0.7  # Of its radius, along an edge. Both ends fit, and corners slide the body through.
_GRAZE = 0.97  # Of the reach: how near an edge may pass a body.


class Node(Record):
    x: float
    y: float
    cost: float
    search: Int32  # Which search last wrote the node. If an earlier one, the rest is stale.
    parent: Int32
    first: Int32  # The places of the two nearest bodies, or NOBODY.
    second: Int32
    state: Int8
    roomy: bool  # No wall is near any of its edges.


class Frontier(Record):
    key: float
    node: int


class Window(Record):
    search: int
    left: float
    bottom: float
    pitch: float
    radius: float  # Of the body that the search is for.
    walled: bool
    aim_x: float
    aim_y: float
    greed: float  # 1 leans the search towards the aim, as in A*. At 0 it spreads evenly.
    queued: int
    visited: int
    overflows: bool  # It came to the lattice's edge.


class Lattice(NamedTuple):
    window: Rows[Window]  # Just one.
    nodes: Rows[Node]
    heap: Rows[Frontier]
    agents: Rows[Agent]


def new_lattice() -> Lattice:
    """Its pages cost nothing until they are used."""
    nodes, heap = new_rows(Node, SIDE * SIDE), new_rows(Frontier, 2 * SIDE * SIDE)
    return Lattice(new_rows(Window, 1), nodes, heap, new_rows(Agent, 0))


@helper
def begin_search(
    lattice: Lattice, x: float, y: float, pitch: float, radius: float, walled: bool
) -> None:
    """Centre the lattice on a point."""
    window = lattice.window[0]
    window.search = window.search % 2_000_000_000 + 1
    window.left, window.bottom = x - SIDE // 2 * pitch, y - SIDE // 2 * pitch
    window.pitch, window.radius, window.walled, window.greed = pitch, radius, walled, 0.0
    window.queued, window.visited, window.overflows = 0, 0, False


@inlined
def nodes_round(window: Window, x: float, y: float, reach: float) -> tuple[int, int, int, int]:
    """The spans of columns and of rows that hold the nodes within reach of a point."""
    x, y = (x - window.left) / window.pitch, (y - window.bottom) / window.pitch
    reach /= window.pitch
    return (
        _index(x - reach + 1.0),
        _index(x + reach + 1.0),
        _index(y - reach + 1.0),
        _index(y + reach + 1.0),
    )


@inlined
def _index(coordinate: float) -> int:
    return int(min(max(coordinate, 0.0), SIDE))


@inlined
def _node_at(lattice: Lattice, index: int) -> Node:
    window, node = lattice.window[0], lattice.nodes[index]
    if node.search != window.search:
        node.search, node.state, node.first, node.second = window.search, _UNSEEN, NOBODY, NOBODY
        node.x = window.left + index % SIDE * window.pitch
        node.y = window.bottom + index // SIDE * window.pitch
    return node


@inlined
def _gap(lattice: Lattice, node: Node, place: int) -> float:
    if place == NOBODY:
        return math.inf
    body = lattice.agents[place]
    return length(node.x - body.x, node.y - body.y) - body.radius - lattice.window[0].radius


@helper
def add_obstacle(lattice: Lattice, place: int) -> None:
    window, body = lattice.window[0], lattice.agents[place]
    reach = body.radius + window.radius + window.pitch
    first, end, bottom, top = nodes_round(window, body.x, body.y, reach)
    for row in range(bottom, top):
        for column in range(first, end):
            node = _node_at(lattice, row * SIDE + column)
            gap = _gap(lattice, node, place)
            if gap < _gap(lattice, node, node.first):
                node.first, node.second = place, node.first
            elif gap < _gap(lattice, node, node.second):
                node.second = place


@helper
def is_free(view: MapView, lattice: Lattice, index: int) -> bool:
    """Whether the body can stand on a node, which is moved if that helps."""
    window, node = lattice.window[0], _node_at(lattice, index)
    if node.state == _UNSEEN:
        x, y, radius = node.x, node.y, window.radius
        node.roomy = not window.walled or room_at(view, x, y) > radius + 2.5 * window.pitch
        node.state, node.cost = _BLOCKED, math.inf
        for _ in range(4):
            if _nudge(view, lattice, node):
                if length(node.x - x, node.y - y) <= 0.7 * window.pitch:
                    node.state = _OPEN
                break
    return node.state != _BLOCKED


@inlined
def _nudge(view: MapView, lattice: Lattice, node: Node) -> bool:
    """Move a node out of what it overlaps. True if there was nothing."""
    radius, clear = lattice.window[0].radius, True
    for place in (node.first, node.second):
        gap = _gap(lattice, node, place)
        if gap < -0.01 * radius:
            body, clear = lattice.agents[place], False
            scale = -gap / max(gap + body.radius + radius, ON_TARGET)
            node.x, node.y = node.x + scale * (node.x - body.x), node.y + scale * (node.y - body.y)
    if node.roomy or fits(view, node.x, node.y, radius):
        return clear
    distance, dx, dy = nearest_wall(view, node.x, node.y, radius, 0.0, 0.0)
    scale = (radius - distance) / max(distance, ON_TARGET)
    node.x, node.y = node.x + scale * dx, node.y + scale * dy
    return False


@inlined
def _misses_bodies(
    lattice: Lattice, node: Node, x: float, y: float, to_x: float, to_y: float
) -> bool:
    for place in (node.first, node.second):
        if place != NOBODY:
            body = lattice.agents[place]
            nearest = nearest_approach(x - body.x, y - body.y, to_x - body.x, to_y - body.y)
            graze = _GRAZE * (body.radius + lattice.window[0].radius)
            if nearest < min(graze, 0.999 * length(x - body.x, y - body.y)):
                return False
    return True


@helper
def is_clear(
    view: MapView, lattice: Lattice, x: float, y: float, to_x: float, to_y: float, share: float
) -> bool:
    """Whether the body can go straight between two points. Walls test `share` of its radius."""
    window = lattice.window[0]
    if window.walled and not sees(view, x, y, to_x, to_y, share * window.radius):
        return False
    steps = int(min(length(to_x - x, to_y - y) / window.pitch, 2.0 * SIDE)) + 1
    for step in range(steps + 1):
        at_x, at_y = x + (to_x - x) * step / steps, y + (to_y - y) * step / steps
        column = min(_index((at_x - window.left) / window.pitch + 0.5), SIDE - 1)
        row = min(_index((at_y - window.bottom) / window.pitch + 0.5), SIDE - 1)
        if not _misses_bodies(lattice, _node_at(lattice, row * SIDE + column), x, y, to_x, to_y):
            return False
    return True


@helper
def offer(lattice: Lattice, index: int, cost: float, parent: int) -> None:
    """Queue a free node, if this is the cheapest way to it so far."""
    window, node, heap = lattice.window[0], lattice.nodes[index], lattice.heap
    if cost >= node.cost or window.queued == len(heap):
        return
    node.cost, node.parent = cost, parent
    key = cost + window.greed * length(node.x - window.aim_x, node.y - window.aim_y)
    at, window.queued = window.queued, window.queued + 1
    while at > 0 and heap[(at - 1) >> 1].key > key:
        heap[at], at = heap[(at - 1) >> 1], (at - 1) >> 1
    heap[at].key, heap[at].node = key, index


@helper
def take_nearest(lattice: Lattice) -> int:
    """Close the best node in the queue; NOBODY if there is none."""
    window, heap = lattice.window[0], lattice.heap
    while window.queued:
        index, at, last = heap[0].node, 0, window.queued - 1
        window.queued = last
        while 2 * at + 1 < last:
            child = 2 * at + 1
            child += child + 1 < last and heap[child + 1].key < heap[child].key
            if heap[child].key >= heap[last].key:
                break
            heap[at], at = heap[child], child
        heap[at] = heap[last]
        if lattice.nodes[index].state == _OPEN:
            lattice.nodes[index].state = _CLOSED
            window.visited += 1
            return index
    return NOBODY


@helper
def spread_from(view: MapView, lattice: Lattice, index: int) -> None:
    """Offer a node's eight neighbours."""
    window, node = lattice.window[0], lattice.nodes[index]
    if not (0 < index % SIDE < SIDE - 1 and 0 < index // SIDE < SIDE - 1):
        window.overflows = True
        return
    for step in (1, SIDE, -1, -SIDE, SIDE + 1, SIDE - 1, -SIDE - 1, -SIDE + 1):
        other = lattice.nodes[index + step]
        if not is_free(view, lattice, index + step) or other.state == _CLOSED:
            continue
        x, y, to_x, to_y = node.x, node.y, other.x, other.y
        cost = node.cost + length(to_x - x, to_y - y)
        if (
            cost < other.cost
            and _misses_bodies(lattice, node, x, y, to_x, to_y)
            and _misses_bodies(lattice, other, x, y, to_x, to_y)
            and (node.roomy or sees(view, x, y, to_x, to_y, _SQUEEZE * window.radius))
        ):
            offer(lattice, index + step, cost, index)


@helper
def offer_disc(
    view: MapView,
    lattice: Lattice,
    x: float,
    y: float,
    radius: float,
    in_sight: bool,
    slope: float,
) -> None:
    """Start from the free nodes within `radius` of a point, at `slope` times their distance.

    With `in_sight`, only from those that no wall hides from it.
    """
    window = lattice.window[0]
    first, end, bottom, top = nodes_round(window, x, y, radius + window.pitch)
    for row in range(bottom, top):
        for column in range(first, end):
            index = row * SIDE + column
            node = lattice.nodes[index]
            if not is_free(view, lattice, index):
                continue
            distance = length(node.x - x, node.y - y)
            hidden = in_sight and window.walled and distance <= radius
            if distance <= radius and not (
                hidden and not sees(view, node.x, node.y, x, y, 0.1 * window.radius)
            ):
                offer(lattice, index, slope * distance, NOBODY)
    window.visited += (end - first) * (top - bottom) // 4


@helper
def offer_outline(
    view: MapView, lattice: Lattice, outline: PlacedShape, vertices: Rows[Vertex], reach: float
) -> None:
    """Start from the free nodes within `reach` of an Obstacle, or against it."""
    window = lattice.window[0]
    reach = max(reach, CONTACT_RANGE * window.radius)
    first, end, bottom, top = nodes_round(
        window, outline.x, outline.y, outline.extent + reach + window.pitch
    )
    for row in range(bottom, top):
        for column in range(first, end):
            index = row * SIDE + column
            if is_free(view, lattice, index):
                node = lattice.nodes[index]
                if gap_to_outline(outline, vertices, node.x, node.y) <= reach:
                    offer(lattice, index, 0.0, NOBODY)
    window.visited += (end - first) * (top - bottom) // 4
