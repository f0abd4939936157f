"""Answering the units that wait for a path, or for the way out of a wall."""

import math
from typing import NamedTuple

from ecs_movement._geometry.plane import length
from ecs_movement._kernels.arithmetic import squared
from ecs_movement._kernels.compiled import helper, inlined, kernel
from ecs_movement._kernels.records import IntGrid, Ints, Record, Rows
from ecs_movement._maps.links import LinkWay
from ecs_movement._movers.motion import arrival_radius
from ecs_movement._movers.polylines import PoolState, Vertex
from ecs_movement._navigation.exits import choose_exit
from ecs_movement._navigation.tables import (
    LONG,
    NO_LINK,
    SHORT,
    TARGET,
    PathState,
    is_circling,
    take_path,
    view_of_path,
)
from ecs_movement._navigation.targets import choose_target, ends_in_range
from ecs_movement._navigation.tuning import (
    COARSE_STEPS,
    EXACT_STEPS,
    FIELD_PATIENCE,
    GOAL_DRIFT,
    MOST_SHARERS,
)
from ecs_movement._search.coarse_jumps import coarse_jump
from ecs_movement._search.coarse_search import HASTE, coarse_path
from ecs_movement._search.descent import trace_field
from ecs_movement._search.flow_field import MOST_REACH, Field, expand, is_settled
from ecs_movement._search.graph import (
    NO_NODE,
    SPARE_CORNERS,
    Graph,
    component_of,
    has_node,
    number_in_cell,
    world_point_of,
)
from ecs_movement._search.heap import pop_from_heap, push_on_heap
from ecs_movement._search.joining import can_reach, join_graph
from ecs_movement._search.jumps import Jump, ends_for, mark_reach
from ecs_movement._store.identity import NOBODY
from ecs_movement._units.columns import Unit, goal_moves
from ecs_movement._walls.queries import edge_towards, is_in_wall, sees
from ecs_movement._walls.shapes import Shapes
from ecs_movement._walls.view import MapView

_OPENING_STEPS, _FIRST_LOOK_STEPS = 25, 50
_WORTH_COPYING = 100  # Steps. A target that took more to choose is given to the next in line too.


class Budget(Record):
    steps: int  # Left this tick.


class Requests(NamedTuple):
    """All that answering a request touches, besides the search."""

    budget: Rows[Budget]  # Just one.
    pool: Rows[PoolState]  # Just one.
    units: Rows[Unit]
    paths: Rows[PathState]
    vertices: Rows[Vertex]
    ways: Rows[LinkWay]
    jumps: Rows[Jump]  # These three are the Jumps of those who ask.
    reached: Ints
    jump_heap: IntGrid


@kernel
def answer_exits(map_view: MapView, requests: Requests, rows: Ints) -> None:
    budget = requests.budget[0]
    for row in rows:
        unit, path = requests.units[row], requests.paths[row]
        if budget.steps <= 0:
            return
        view = view_of_path(map_view, path)
        # Only a body that is right inside a wall may walk through it.
        budget.steps -= choose_exit(view, view, unit, path, not is_in_wall(view, unit.x, unit.y))


@kernel
def open_requests(
    view: MapView, walls: MapView, graph: Graph, prey: Shapes, requests: Requests, rows: Ints
) -> None:
    """Find each new request the node to search from, which the unit is sure to be able to reach."""
    budget = requests.budget[0]
    last, last_steps, last_component = requests.paths[rows[0]], 0, 0
    for row in rows:
        unit, path = requests.units[row], requests.paths[row]
        if path.request >= SHORT and path.target != NO_NODE and not _has_target(view, graph, path):
            path.request = TARGET  # The map has changed while it waited.
        if path.request != TARGET or budget.steps <= 0:
            continue
        path.request, path.asked_x, path.asked_y = SHORT, path.goal_x, path.goal_y
        node, _, _, steps = join_graph(view, graph, unit.x, unit.y, path.radius)
        component = component_of(graph, node)
        budget.steps -= steps + _OPENING_STEPS
        same = (path.goal_x, path.goal_y, path.radius) == (last.goal_x, last.goal_y, last.radius)
        same &= (path.sight_range, path.prey_range) == (last.sight_range, last.prey_range)
        if last_steps > _WORTH_COPYING and same and component == last_component != 0:
            path.target, path.via_x, path.via_y = last.target, last.via_x, last.via_y
            path.end_x, path.end_y = last.end_x, last.end_y
        else:
            mark_reach(requests.jumps, requests.reached, component)
            within = requests.reached, component
            steps = choose_target(view, walls, graph, within, unit, path, prey)
            budget.steps -= steps
            last, last_steps, last_component = path, steps, component
        path.ends_short = not ends_in_range(unit, path, prey)
        if path.target != NO_NODE:
            path.target_x, path.target_y = world_point_of(view, graph, path.target)


@inlined
def _has_target(view: MapView, graph: Graph, path: PathState) -> bool:
    known = has_node(graph, path.target)
    return known and world_point_of(view, graph, path.target) == (path.target_x, path.target_y)


@kernel
def choose_searches(
    view: MapView, requests: Requests, rows: Ints, kept: Ints, heap: IntGrid, chosen: IntGrid
) -> int:
    """Allow each request its steps of a search cell by cell, or else hand it to the hierarchy.

    `kept` are the targets that have a search already. Returns how many are allowed any, and fills
    `chosen` with their rows, how many share each one's target, and their steps.
    """
    paths, order, sharers, allowances = requests.paths, chosen[0], chosen[1], chosen[2]
    distinct = _sort_by_target(paths, rows, heap, order)
    start = 0
    while start < len(rows):
        target, stop, begun = paths[rows[order[start]]].target, start, False
        while stop < len(rows) and paths[rows[order[stop]]].target == target:
            stop += 1
        for key in kept:
            begun |= key == target
        allowance = (stop - start) * COARSE_STEPS + EXACT_STEPS // distinct
        for index in range(start, stop):
            place = order[index]
            unit, path = requests.units[rows[place]], paths[rows[place]]
            area = squared(length(unit.x - path.target_x, unit.y - path.target_y) / view.cell)
            worth = begun or 0.5 * min(area, view.height * view.cells.shape[1]) <= allowance
            if not worth or is_circling(path) or (path.waited > FIELD_PATIENCE and path.count == 0):
                path.request = LONG
            sharers[place], allowances[place] = stop - start, allowance
        start = stop
    count = 0
    for place, row in enumerate(rows):
        order[count], sharers[count], allowances[count] = row, sharers[place], allowances[place]
        count += paths[row].request != LONG
    return count


@inlined
def _sort_by_target(paths: Rows[PathState], rows: Ints, heap: IntGrid, order: Ints) -> int:
    """Fill `order` with places in `rows`, and return how many targets there are."""
    for place, row in enumerate(rows):
        push_on_heap(heap, place, paths[row].target, place)
    distinct = 1
    for index in range(len(rows)):
        order[index] = pop_from_heap(heap, len(rows) - 1 - index)
        before = order[max(index - 1, 0)]
        distinct += paths[rows[order[index]]].target != paths[rows[before]].target
    return distinct


@helper
def _set_out(
    view: MapView, graph: Graph, requests: Requests, unit: Unit, path: PathState
) -> tuple[int, int]:
    """A unit's node, and how many corners it has before that, which are put at the pool's end."""
    node, x, y, steps = join_graph(view, graph, unit.x, unit.y, path.radius)
    requests.budget[0].steps -= steps
    first = requests.vertices[requests.pool[0].end]
    first.x, first.y = x, y
    return node, int(x != unit.x or y != unit.y)


@kernel
def entry_node(view: MapView, graph: Graph, requests: Requests, row: int) -> tuple[int, int, int]:
    """`_set_out`, and the unit's reach. If it or its goal has no node, answers it instead."""
    unit, path = requests.units[row], requests.paths[row]
    node, count = _set_out(view, graph, requests, unit, path)
    if node == NO_NODE or path.target == NO_NODE:
        first = requests.vertices[requests.pool[0].end]
        first.x, first.y, path.target, path.ends_short = unit.x, unit.y, NO_NODE, True
        _give_path(view, requests, unit, path, 1, NOBODY)
        return NO_NODE, 0, 0
    return node, count, _reach_of(view, unit, path)


@helper
def _reach_of(view: MapView, unit: Unit, path: PathState) -> int:
    """How many cells from its target node a unit is sure to be in range of a fixed goal."""
    off_goal = length(path.target_x - path.asked_x, path.target_y - path.asked_y)
    off_centre = math.sqrt(2.0) * (number_in_cell(path.target) > 0)  # As a passage's node may be.
    spare = (arrival_radius(unit) - off_goal) / view.cell - off_centre
    return 0 if goal_moves(unit) else int(min(max(spare, 0.0), MOST_REACH))


@helper
def can_share(view: MapView, graph: Graph, field: Field, unit: Unit, path: PathState) -> bool:
    """Whether a search spreads from the unit's target, or near enough for a goal that moves."""
    state = field.state[0]
    if path.request != SHORT or state.reach != _reach_of(view, unit, path):
        return False
    if path.target == state.source:
        return True
    if not goal_moves(unit) or path.target == NO_NODE:
        return False
    if state.finished and not is_settled(field, path.target):
        return False
    (x, y), to_x, to_y = world_point_of(view, graph, state.source), path.target_x, path.target_y
    if length(to_x - x, to_y - y) > GOAL_DRIFT * length(to_x - unit.x, to_y - unit.y):
        return False
    return sees(view, x, y, to_x, to_y, path.radius)


@kernel
def can_use_field(view: MapView, graph: Graph, field: Field, requests: Requests, row: int) -> bool:
    return can_share(view, graph, field, requests.units[row], requests.paths[row])


@kernel
def answer(
    view: MapView,
    graph: Graph,
    field: Field,
    requests: Requests,
    rows: Ints,
    most_steps: int,
    sharers: int,
) -> int:
    """Give paths to those of `rows` that can share a search, taking it up to `most_steps`.

    Returns -1 when no more can be done. Otherwise the queue or the pool is full, and the call
    must be made again from that place in `rows`. Where that happens changes no result.
    """
    budget, state, pool = requests.budget[0], field.state[0], requests.pool[0]
    for place in range(len(rows)):
        unit, path = requests.units[rows[place]], requests.paths[rows[place]]
        if not can_share(view, graph, field, unit, path):
            continue
        if budget.steps <= 0 and place > 0:
            break
        if pool.end + 2 * SPARE_CORNERS > len(requests.vertices):
            pool.full = True
            return place
        left, before = budget.steps, state.steps
        node, first = _set_out(view, graph, requests, unit, path)
        if node == NO_NODE:
            continue
        limit = min(most_steps, before + max(left, 0))
        expand(view, graph, field, node, limit)
        steps, budget.steps = left - budget.steps, left - (state.steps - before)
        if is_settled(field, node):
            count, walked, jump = trace_field(
                view, graph, field, node, requests.vertices, pool.end + first
            )
            if count == 0:
                pool.full = True
                return place
            _give_path(view, requests, unit, path, first + count, jump)
            path.sharers = min(sharers - 1, MOST_SHARERS)
            steps += 16 + walked // 2
        elif state.steps < limit and not state.finished:
            return place
        elif state.finished or state.steps >= most_steps:
            path.request = LONG
        budget.steps -= steps
    return -1


@kernel
def answer_coarsely(
    view: MapView, graph: Graph, requests: Requests, rows: Ints, hurry: bool
) -> int:
    """Give these rows paths from the hierarchy. Returns -1, or the place where the pool filled."""
    budget, pool = requests.budget[0], requests.pool[0]
    for place, row in enumerate(rows):
        unit, path, left = requests.units[row], requests.paths[row], budget.steps
        if left <= 0:
            break
        if pool.end + 2 * SPARE_CORNERS > len(requests.vertices):
            return place
        node, first, reach = entry_node(view, graph, requests, row)
        if node == NO_NODE:
            continue
        component = component_of(graph, node)
        mark_reach(requests.jumps, requests.reached, component)
        if not can_reach(requests.reached, component, component_of(graph, path.target)):
            path.request = TARGET  # The map has changed while it waited.
            continue
        rough, to, jump = hurry and path.count == 0, path.target, NOBODY
        if len(requests.jumps):
            greed = 0.0 if is_circling(path) else HASTE if rough else 1.0
            jump, steps = coarse_jump(
                view, graph, requests.jumps, requests.jump_heap, node, to, greed
            )
            budget.steps -= steps
        if jump != NOBODY:
            to, reach = requests.jumps[jump].source, 0
        count, steps = coarse_path(
            view, graph, node, to, reach, rough, requests.vertices, pool.end + first
        )
        if count == 0:
            budget.steps = left
            return place
        _give_path(view, requests, unit, path, first + count, jump)
        path.stale |= rough
        budget.steps -= steps + _FIRST_LOOK_STEPS
    return -1


@helper
def _give_path(
    view: MapView, requests: Requests, unit: Unit, path: PathState, count: int, jump: int
) -> None:
    """Make the corners at the pool's end a unit's path, and lead it on to a jump or its goal."""
    vertices, start = requests.vertices, requests.pool[0].end
    x, y = vertices[start + count - 1].x, vertices[start + count - 1].y
    # A search with a reach, or a shared one, may end some way from this unit's own node.
    on_target = x == path.target_x and y == path.target_y
    path.link = NO_LINK
    if jump != NOBODY:
        taken = requests.jumps[jump]
        ends = ends_for(view, taken, requests.ways[taken.way], path.radius)
        path.link_x, path.link_y, path.far_x, path.far_y = ends
        for to_x, to_y in ((taken.via_x, taken.via_y), (taken.x, taken.y)):
            if (to_x != x or to_y != y) and (to_x != path.link_x or to_y != path.link_y):
                x, y = vertices[start + count].x, vertices[start + count].y = to_x, to_y
                count += 1
        x, y, path.link, path.cut_short = path.link_x, path.link_y, taken.way + 1, False
    elif path.target != NO_NODE and (
        on_target or sees(view, x, y, path.target_x, path.target_y, path.radius)
    ):
        for to_x, to_y in ((path.target_x, path.target_y), (path.via_x, path.via_y)):
            if (to_x != x or to_y != y) and (to_x != path.end_x or to_y != path.end_y):
                x, y = vertices[start + count].x, vertices[start + count].y = to_x, to_y
                count += 1
        x, y, path.cut_short = path.end_x, path.end_y, path.ends_short
    else:
        x, y = edge_towards(view, x, y, path.asked_x, path.asked_y, path.radius)
        path.cut_short = length(x - path.asked_x, y - path.asked_y) > arrival_radius(unit)
    vertices[start + count].x, vertices[start + count].y = x, y
    path.planned_x, path.planned_y = path.asked_x, path.asked_y
    take_path(path, vertices, requests.pool[0], count + 1)
