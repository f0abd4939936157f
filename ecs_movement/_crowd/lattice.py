"""A* or Dijkstra's search on a square lattice, among walls and chosen bodies. It needs no map.

A node that lies a little inside an obstacle is moved out to its surface. So the search finds gaps
that a body only just fits, wherever the lattice happens to lie.
"""

import math
from typing import NamedTuple

import numpy as np

from ecs_movement._crowd.tables import Disc
from ecs_movement._crowd.tuning import MARGIN
from ecs_movement._geometry.plane import length, nearest_approach
from ecs_movement._kernels.arithmetic import squared
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._kernels.records import Int8, Int32, IntGrid, Record, Rows, new_rows
from ecs_movement._movers.polylines import Vertex
from ecs_movement._navigation.tuning import SQUEEZE
from ecs_movement._search.heap import pop_from_heap, push_on_heap
from ecs_movement._store.identity import NOBODY
from ecs_movement._units.columns import CONTACT_RANGE, ON_TARGET
from ecs_movement._walls.queries import fits, line_cost, nearest_wall, room_at, sees, slide
from ecs_movement._walls.shapes import PlacedShape, gap_to_outline
from ecs_movement._walls.view import MapView

SIDE = 256  # Nodes.
FIRST_STEP = 2.5  # In pitches: how far a body may have to go to its first node, out of a nook.

# Node.state
_UNSEEN = 0
_BLOCKED = 1
_OPEN = 2
_CLOSED = 3

_KEYS_PER_PITCH = 1024.0
_GRAZE = 0.97  # Of the reach: how near an edge may pass a body,
_NO_NEARER = 0.999  # or of the distance at which it starts, if that is less.


class Node(Record):
    x: float
    y: float
    cost: float
    weight: float  # How many times as long as usual it takes to get past here.
    search: Int32  # Which search last wrote the node. If an earlier one, the rest is stale.
    parent: Int32
    first: Int32  # The two nearest obstacles, or NOBODY.
    second: Int32
    state: Int8
    roomy: bool  # No wall is near any of its edges.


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
    obstacles: int
    queued: int
    visited: int
    overflows: bool  # It came to the lattice's edge.


class Lattice(NamedTuple):
    window: Rows[Window]  # Just one.
    nodes: Rows[Node]
    heap: IntGrid
    discs: Rows[Disc]  # The obstacles.


def new_lattice() -> Lattice:
    """Its pages cost nothing until they are used."""
    nodes, heap = new_rows(Node, SIDE * SIDE), np.zeros((2 * SIDE * SIDE, 2), np.int64)
    return Lattice(new_rows(Window, 1), nodes, heap, new_rows(Disc, SIDE * SIDE))


@helper
def begin_search(
    lattice: Lattice, x: float, y: float, pitch: float, radius: float, walled: bool
) -> None:
    """Centre the lattice on a point."""
    window = lattice.window[0]
    window.search = window.search % 2_000_000_000 + 1
    window.left, window.bottom = x - SIDE // 2 * pitch, y - SIDE // 2 * pitch
    window.pitch, window.radius, window.walled, window.greed = pitch, radius, walled, 0.0
    window.obstacles, window.queued, window.visited, window.overflows = 0, 0, 0, False


@inlined
def nodes_round(window: Window, x: float, y: float, reach: float) -> tuple[int, int, int, int]:
    """The spans of columns and of rows that hold the nodes within reach of a point."""
    x, y = (x - window.left) / window.pitch, (y - window.bottom) / window.pitch
    reach /= window.pitch
    columns = _index(x - reach + 1.0), _index(x + reach + 1.0)
    return columns[0], columns[1], _index(y - reach + 1.0), _index(y + reach + 1.0)


@inlined
def _index(coordinate: float) -> int:
    return int(min(max(coordinate, 0.0), SIDE))


@inlined
def _node_at(lattice: Lattice, index: int) -> Node:
    window, node = lattice.window[0], lattice.nodes[index]
    if node.search != window.search:
        node.search, node.state, node.first, node.second = window.search, _UNSEEN, NOBODY, NOBODY
        node.weight, node.x = 1.0, window.left + index % SIDE * window.pitch
        node.y = window.bottom + index // SIDE * window.pitch
    return node


@inlined
def _gap(lattice: Lattice, node: Node, place: int) -> float:
    if place == NOBODY:
        return math.inf
    body = lattice.discs[place]
    return length(node.x - body.x, node.y - body.y) - body.radius - lattice.window[0].radius


@helper
def add_obstacle(lattice: Lattice, x: float, y: float, radius: float) -> None:
    window = lattice.window[0]
    # It is grown, so that an edge which grazes it still leaves the gap that avoidance keeps.
    radius += (MARGIN / _GRAZE - 1.0) * (radius + window.radius)
    first, end, bottom, top = nodes_round(window, x, y, radius + window.radius + window.pitch)
    if first == end or bottom == top or window.obstacles == len(lattice.discs):
        return
    place, window.obstacles = window.obstacles, window.obstacles + 1
    disc = lattice.discs[place]
    disc.x, disc.y, disc.radius = x, y, radius
    window.visited += 1
    for row in range(bottom, top):
        for column in range(first, end):
            node = _node_at(lattice, row * SIDE + column)
            gap, least = _gap(lattice, node, place), _gap(lattice, node, node.first)
            if gap < least:
                node.first, node.second = place, node.first
            elif least < gap < _gap(lattice, node, node.second):
                node.second = place


@helper
def add_slow_ground(lattice: Lattice, x: float, y: float, radius: float, weight: float) -> None:
    window, reach = lattice.window[0], radius + lattice.window[0].radius
    first, end, bottom, top = nodes_round(window, x, y, reach)
    window.visited += first < end and bottom < top
    for row in range(bottom, top):
        for column in range(first, end):
            node = _node_at(lattice, row * SIDE + column)
            if squared(node.x - x) + squared(node.y - y) < reach * reach:
                node.weight = max(node.weight, weight)


@helper
def is_free(view: MapView, lattice: Lattice, index: int) -> bool:
    """Whether the body can stand on a node, which is moved if that helps."""
    window, node = lattice.window[0], _node_at(lattice, index)
    if node.state == _UNSEEN:
        x, y, radius = node.x, node.y, window.radius
        node.roomy = not window.walled or room_at(view, x, y) > radius + FIRST_STEP * window.pitch
        node.state, node.cost = _BLOCKED, math.inf
        for _ in range(4):
            if _nudge(view, lattice, node):
                if length(node.x - x, node.y - y) <= math.sqrt(0.5) * window.pitch:
                    node.state = _OPEN
                break
    return node.state != _BLOCKED


@inlined
def _nudge(view: MapView, lattice: Lattice, node: Node) -> bool:
    """Move a node out of what it overlaps. True if there was nothing."""
    radius, clear = lattice.window[0].radius, True
    for place in (node.first, node.second):
        gap = _gap(lattice, node, place)
        if gap < (1.0 - MARGIN) * radius:
            body, clear = lattice.discs[place], False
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
            body = lattice.discs[place]
            nearest = nearest_approach(x - body.x, y - body.y, to_x - body.x, to_y - body.y)
            graze = _GRAZE * (body.radius + lattice.window[0].radius)
            if nearest < min(graze, _NO_NEARER * length(x - body.x, y - body.y)):
                return False
    return True


@helper
def _can_walk(view: MapView, x: float, y: float, to_x: float, to_y: float, radius: float) -> bool:
    """Whether a body gets along a short line, sliding round any corner that it brushes."""
    if sees(view, x, y, to_x, to_y, radius):
        return True
    if not sees(view, x, y, to_x, to_y, SQUEEZE * radius):
        return False
    x, y, _ = slide(view, x, y, to_x - x, to_y - y, radius, (0.0, 0.0))
    return sees(view, x, y, to_x, to_y, radius)


@helper
def cost_among_bodies(lattice: Lattice, x: float, y: float, to_x: float, to_y: float) -> float:
    """The weighted length of a line; inf if an obstacle is on it. It takes no note of walls."""
    window, run, weights = lattice.window[0], length(to_x - x, to_y - y), 0.0
    steps = int(min(run / window.pitch, 2.0 * SIDE)) + 1
    for step in range(steps + 1):
        at_x, at_y = x + (to_x - x) * step / steps, y + (to_y - y) * step / steps
        column = min(_index((at_x - window.left) / window.pitch + 0.5), SIDE - 1)
        row = min(_index((at_y - window.bottom) / window.pitch + 0.5), SIDE - 1)
        node = _node_at(lattice, row * SIDE + column)
        if not _misses_bodies(lattice, node, x, y, to_x, to_y):
            return math.inf
        weights += node.weight
    return run * weights / (steps + 1)


@helper
def settled_node_by(view: MapView, lattice: Lattice, x: float, y: float) -> int:
    """The best node that the search has closed and a body here can step to, or NOBODY."""
    window, best, least = lattice.window[0], NOBODY, math.inf
    first, end, bottom, top = nodes_round(window, x, y, FIRST_STEP * window.pitch)
    for row in range(bottom, top):
        for column in range(first, end):
            node = _node_at(lattice, row * SIDE + column)
            cost = node.cost + length(node.x - x, node.y - y)
            if (
                node.state == _CLOSED
                and cost < least
                and cost_among_bodies(lattice, x, y, node.x, node.y) < math.inf
                and (node.roomy or _can_walk(view, x, y, node.x, node.y, window.radius))
            ):
                best, least = row * SIDE + column, cost
    return best


@helper
def offer(lattice: Lattice, index: int, cost: float, parent: int) -> None:
    """Queue a free node, if this is the cheapest way to it so far."""
    window, node, heap = lattice.window[0], lattice.nodes[index], lattice.heap
    if cost >= node.cost or window.queued == len(heap):
        return
    node.cost, node.parent = cost, parent
    key = cost + window.greed * length(node.x - window.aim_x, node.y - window.aim_y)
    push_on_heap(heap, window.queued, int(min(key * _KEYS_PER_PITCH / window.pitch, 1e18)), index)
    window.queued += 1


@helper
def take_nearest(lattice: Lattice) -> int:
    """Close the best node in the queue; NOBODY if there is none."""
    window, heap = lattice.window[0], lattice.heap
    while window.queued:
        window.queued -= 1
        index = pop_from_heap(heap, window.queued)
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
    weighted = window.walled and view.weighted and window.greed > 0.0  # A flood measures room.
    for step in (1, SIDE, -1, -SIDE, SIDE + 1, SIDE - 1, -SIDE - 1, -SIDE + 1):
        other = lattice.nodes[index + step]
        if not is_free(view, lattice, index + step) or other.state == _CLOSED:
            continue
        x, y, to_x, to_y = node.x, node.y, other.x, other.y
        run = line_cost(view, x, y, to_x, to_y) if weighted else length(to_x - x, to_y - y)
        cost = node.cost + run * other.weight
        if (
            cost < other.cost
            and _misses_bodies(lattice, node, x, y, to_x, to_y)
            and _misses_bodies(lattice, other, x, y, to_x, to_y)
            and (node.roomy or _can_walk(view, x, y, to_x, to_y, window.radius))
        ):
            offer(lattice, index + step, cost, index)


@helper
def offer_disc(
    view: MapView, lattice: Lattice, x: float, y: float, radius: float, sight: float, slope: float
) -> None:
    """Start from the free nodes within `radius` of a point, at `slope` times their distance.

    Unless `sight` is 0, that share of the body must be able to go straight to the point.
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
            is_blind = sight == 0.0 or not window.walled
            width = sight * window.radius
            if distance <= radius and (is_blind or sees(view, node.x, node.y, x, y, width)):
                offer(lattice, index, slope * distance, NOBODY)
    window.visited += (end - first) * (top - bottom) // 4


@helper
def offer_outline(
    view: MapView, lattice: Lattice, outline: PlacedShape, vertices: Rows[Vertex], reach: float
) -> None:
    """Start from the free nodes within `reach` of an Obstacle, or against it."""
    window = lattice.window[0]
    reach = max(reach, CONTACT_RANGE * window.radius)
    extent = outline.extent + reach + window.pitch
    first, end, bottom, top = nodes_round(window, outline.x, outline.y, extent)
    for row in range(bottom, top):
        for column in range(first, end):
            index = row * SIDE + column
            if is_free(view, lattice, index):
                node = lattice.nodes[index]
                if gap_to_outline(outline, vertices, node.x, node.y) <= reach:
                    offer(lattice, index, 0.0, NOBODY)
    window.visited += (end - first) * (top - bottom) // 4
