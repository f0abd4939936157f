"""Answering the units that wait for a path, or for the way out of a wall."""

import math
from typing import NamedTuple

from ecs_movement._geometry.plane import TAU, length
from ecs_movement._kernels import trig
from ecs_movement._kernels.arithmetic import squared
from ecs_movement._kernels.compiled import helper, kernel
from ecs_movement._kernels.records import Ints, Record, Rows
from ecs_movement._movers.motion import arrival_radius
from ecs_movement._movers.polylines import PoolState, Vertex, measure_polyline
from ecs_movement._navigation.tables import (
    EXIT,
    EXITING,
    LONG,
    NO_REQUEST,
    SHORT,
    TARGET,
    PathState,
)
from ecs_movement._navigation.tuning import (
    COARSE_STEPS,
    EXACT_STEPS,
    FIELD_PATIENCE,
    GOAL_DRIFT,
    MOST_SHARERS,
)
from ecs_movement._search.coarse_search import coarse_path
from ecs_movement._search.flow_field import (
    MOST_REACH,
    Field,
    expand,
    is_settled,
    trace_field,
)
from ecs_movement._search.hierarchy import Graph, component_at, nearest_in_component
from ecs_movement._units.columns import Unit, goal_moves
from ecs_movement._walls.nodes import (
    ANY_DISTANCE,
    girth_of,
    grid_edge_towards,
    joining_node,
    nearest_node,
    node_in_world,
    node_point,
)
from ecs_movement._walls.queries import cast_ray, edge_towards, fits, room_at, sees
from ecs_movement._walls.sight import grid_sees
from ecs_movement._walls.view import MapView, grid_radius, to_grid, to_world

KEY_BASE = 1 << 15  # Above any girth, column or row.
_OPENING_STEPS, _FIRST_LOOK_STEPS = 25, 50
_VIEW_BEARINGS, _VIEW_RANGE = 128, 64.0  # The range is in cells.
_EXIT_RANGE = 32.0  # In cells.
_PINPOINT = 1e-3  # In cells. A body partly in a wall leaves by a line that so small a disc fits.


class Budget(Record):
    steps: int  # Left this tick.


class Requests(NamedTuple):
    """All that answering a request touches, besides the search."""

    budget: Rows[Budget]  # Just one.
    pool: Rows[PoolState]  # Just one.
    units: Rows[Unit]
    paths: Rows[PathState]
    vertices: Rows[Vertex]


@kernel
def open_requests(
    view: MapView, walls: MapView, graph: Graph, requests: Requests, rows: Ints
) -> None:
    """Find each new request the node to search from, which the unit is sure to be able to reach.

    `walls` are what stops a line of sight.
    """
    budget, girth = requests.budget[0], graph.state[0].girth
    last, last_steps, last_component = requests.paths[rows[0]], 0, 0
    for row in rows:
        unit, path = requests.units[row], requests.paths[row]
        if budget.steps <= 0:
            return
        if path.request == EXIT:
            # Only a body that is right inside a wall may walk through it.
            buried = room_at(view, unit.x, unit.y) < 0.0
            budget.steps -= choose_exit(view, view, unit, path, not buried)
        elif path.request == TARGET:
            path.request, path.asked_x, path.asked_y = SHORT, path.goal_x, path.goal_y
            column, node_row, steps = joining_node(view, unit.x, unit.y, path.radius)
            component = component_at(graph, column, node_row)
            budget.steps -= steps + _OPENING_STEPS
            same_goal = path.goal_x == last.goal_x and path.goal_y == last.goal_y
            same_goal &= path.sight_range == last.sight_range
            if last_steps > 100 and same_goal and component == last_component:
                path.target_column, path.target_row = last.target_column, last.target_row
                continue
            column = node_row = 0
            if component and fits(view, path.goal_x, path.goal_y, path.radius):
                column, node_row, steps = joining_node(view, path.goal_x, path.goal_y, path.radius)
            if component_at(graph, column, node_row) != component and path.sight_range > 0.0:
                column, node_row, steps = _viewpoint(view, walls, graph, component, unit, path)
            if component_at(graph, column, node_row) != component:
                # Of two nodes equally near, take the one on the unit's side.
                x, y = to_grid(view, unit.x, unit.y)
                goal_x, goal_y = to_grid(view, path.goal_x, path.goal_y)
                lean = 1e-6 / max(length(x - goal_x, y - goal_y), 1.0)
                x, y = goal_x + lean * (x - goal_x), goal_y + lean * (y - goal_y)
                column, node_row, steps = nearest_in_component(view, graph, component, x, y)
            path.target_column, path.target_row, path.girth = column, node_row, girth
            budget.steps -= steps
            last, last_steps, last_component = path, steps, component


@helper
def _viewpoint(
    view: MapView, walls: MapView, graph: Graph, component: int, unit: Unit, path: PathState
) -> tuple[int, int, int]:
    """For prey out of reach: the nearest node in range that sees it, or zeros, and the steps."""
    least, best_column, best_row, steps = math.inf, 0, 0, 0
    goal_x, goal_y = path.goal_x, path.goal_y
    reach = min(path.sight_range, _VIEW_RANGE * view.cell)
    for bearing in range(_VIEW_BEARINGS):
        sine, cosine = trig.sin_cos(TAU * bearing / _VIEW_BEARINGS)
        run = reach * cast_ray(walls, goal_x, goal_y, reach * cosine, reach * sine, 0.0)[0]
        while run > 0.0:
            x, y = goal_x + run * cosine, goal_y + run * sine
            run, steps = run - 0.5 * view.cell, steps + 1
            if length(x - unit.x, y - unit.y) >= least or not fits(view, x, y, path.radius):
                continue
            column, row, _ = joining_node(view, x, y, path.radius)
            x, y = node_in_world(view, graph.state[0].girth, column, row)
            near = component_at(graph, column, row) == component
            near &= length(goal_x - x, goal_y - y) <= path.sight_range
            if near and cast_ray(walls, x, y, goal_x - x, goal_y - y, 0.0)[0] == 1.0:
                least, best_column, best_row = length(x - unit.x, y - unit.y), column, row
    return best_column, best_row, steps


@kernel
def choose_searches(
    view: MapView,
    requests: Requests,
    rows: Ints,
    targets: Ints,
    order: Ints,
    kept: Ints,
    sharers: Ints,
    allowances: Ints,
) -> None:
    """Allow each request its steps of a search cell by cell, or hand it to the hierarchy with 0.

    `order` sorts the keys of their `targets`. `kept` are those that have a search already.
    """
    distinct = 1
    for index in range(1, len(rows)):
        distinct += targets[order[index]] != targets[order[index - 1]]
    start = 0
    while start < len(rows):
        target, stop, begun = targets[order[start]], start, False
        while stop < len(rows) and targets[order[stop]] == target:
            stop += 1
        for key in kept:
            begun |= key == target
        allowance = (stop - start) * COARSE_STEPS + EXACT_STEPS // distinct
        for index in range(start, stop):
            place = order[index]
            unit, path = requests.units[rows[place]], requests.paths[rows[place]]
            x, y = to_grid(view, unit.x, unit.y)
            area = squared(x - path.target_column) + squared(y - path.target_row)
            worth = begun or 0.5 * min(area, view.clearance.size) <= allowance
            if not worth or (path.waited > FIELD_PATIENCE and path.count == 0):
                path.request = LONG
            sharers[place], allowances[place] = stop - start, allowance * (path.request != LONG)
        start = stop


@helper
def choose_exit(view: MapView, walls: MapView, unit: Unit, path: PathState, in_sight: bool) -> int:
    """Aim at the nearest free place; with `in_sight`, that no `walls` hide. Returns the steps."""
    (x, y), radius = to_grid(view, unit.x, unit.y), grid_radius(view, path.radius)
    girth = girth_of(radius)
    reach, sight = (_EXIT_RANGE + 2 * girth, _PINPOINT) if in_sight else (ANY_DISTANCE, 0.0)
    column, row, steps = nearest_node(view, x, y, girth, reach, walls, sight)
    path.request = NO_REQUEST
    if column:
        node_x, node_y = node_point(girth, column, row)
        exit_x, exit_y = grid_edge_towards(view, node_x, node_y, x, y, radius)
        if in_sight and not grid_sees(walls, x, y, exit_x, exit_y, sight):
            exit_x, exit_y = node_x, node_y
        path.aim_x, path.aim_y = to_world(view, exit_x, exit_y)
        path.mode = EXITING
    return steps


@kernel
def entry_node(view: MapView, requests: Requests, row: int) -> tuple[int, int, int]:
    """A unit's node and reach. If it or its goal has no node, answers it and gives column 0."""
    unit, path = requests.units[row], requests.paths[row]
    column, node_row, _ = joining_node(view, unit.x, unit.y, path.radius)
    if column == 0 or path.target_column == 0:
        first = requests.vertices[requests.pool[0].end]
        first.x, first.y = unit.x, unit.y
        _give_path(view, requests, unit, path, 1)
        return 0, 0, 0
    return column, node_row, _reach_of(view, unit, path)


@helper
def _reach_of(view: MapView, unit: Unit, path: PathState) -> int:
    """How many cells from its target node a unit is sure to be in range of a fixed goal."""
    x, y = node_in_world(view, path.girth, path.target_column, path.target_row)
    spare = arrival_radius(unit) - length(x - path.asked_x, y - path.asked_y)
    return 0 if goal_moves(unit) else int(min(max(spare / view.cell, 0.0), MOST_REACH))


@helper
def can_share(view: MapView, field: Field, unit: Unit, path: PathState) -> bool:
    """Whether a search spreads from the unit's target, or near enough for a goal that moves."""
    state = field.state[0]
    if path.girth != state.girth or path.request != SHORT:
        return False
    if state.reach != _reach_of(view, unit, path):
        return False
    if path.target_column == state.column and path.target_row == state.row:
        return True
    if not goal_moves(unit) or path.target_column == 0:
        return False
    if state.finished and not is_settled(field, path.target_column, path.target_row):
        return False
    from_x, from_y = node_in_world(view, state.girth, state.column, state.row)
    to_x, to_y = node_in_world(view, state.girth, path.target_column, path.target_row)
    if length(to_x - from_x, to_y - from_y) > GOAL_DRIFT * length(to_x - unit.x, to_y - unit.y):
        return False
    return sees(view, from_x, from_y, to_x, to_y, path.radius)


@kernel
def can_use_field(view: MapView, field: Field, requests: Requests, row: int) -> bool:
    return can_share(view, field, requests.units[row], requests.paths[row])


@kernel
def answer(
    view: MapView, field: Field, requests: Requests, rows: Ints, most_steps: int, sharers: int
) -> int:
    """Give paths to those of `rows` that can share a search, taking it up to `most_steps`.

    Returns -1 when no more can be done. Otherwise the queue or the pool is full, and the call
    must be made again from that place in `rows`. Where that happens changes no result.
    """
    budget, state = requests.budget[0], field.state[0]
    for place in range(len(rows)):
        unit, path = requests.units[rows[place]], requests.paths[rows[place]]
        if not can_share(view, field, unit, path):
            continue
        if budget.steps <= 0 and place > 0:
            break
        column, row, steps = joining_node(view, unit.x, unit.y, path.radius)
        if column == 0:
            continue
        before = state.steps
        limit = min(most_steps, before + max(budget.steps, 0))
        expand(view, field, column, row, limit)
        budget.steps -= state.steps - before
        if is_settled(field, column, row):
            count, walked = trace_field(
                view, field, column, row, requests.vertices, requests.pool[0].end
            )
            if count == 0:
                requests.pool[0].full = True
                return place
            _give_path(view, requests, unit, path, count)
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
    budget = requests.budget[0]
    for place, row in enumerate(rows):
        unit, path = requests.units[row], requests.paths[row]
        if budget.steps <= 0:
            break
        column, node_row, reach = entry_node(view, requests, row)
        if column == 0:
            continue
        own = component_at(graph, column, node_row)
        if own != component_at(graph, path.target_column, path.target_row):
            path.request = TARGET  # The map has changed while it waited.
            continue
        leg = column, node_row, path.target_column, path.target_row
        rough = hurry and path.count == 0
        count, steps = coarse_path(
            view, graph, leg, reach, rough, requests.vertices, requests.pool[0].end
        )
        if count == 0:
            return place
        _give_path(view, requests, unit, path, count)
        path.stale |= rough
        budget.steps -= steps + _FIRST_LOOK_STEPS
    return -1


@helper
def _give_path(view: MapView, requests: Requests, unit: Unit, path: PathState, count: int) -> None:
    """Make the corners at the pool's end a unit's path, with a last leg towards its goal."""
    vertices, start = requests.vertices, requests.pool[0].end
    last, end = vertices[start + count - 1], vertices[start + count]
    if path.target_column:
        # A shared search may end a little way from this unit's own node.
        x, y = node_in_world(view, path.girth, path.target_column, path.target_row)
        if (x != last.x or y != last.y) and sees(view, last.x, last.y, x, y, path.radius):
            end.x, end.y = x, y
            count += 1
            last, end = end, vertices[start + count]
    end.x, end.y = edge_towards(view, last.x, last.y, path.asked_x, path.asked_y, path.radius)
    path.cut_short = length(end.x - path.asked_x, end.y - path.asked_y) > max(
        arrival_radius(unit), path.goal_extent
    )
    path.start, path.count, path.index, path.short_of = start, count + 1, 0, 0.0
    path.planned_x, path.planned_y = path.asked_x, path.asked_y
    path.request, path.waited, path.must_look, path.sharers = NO_REQUEST, 0, True, 0
    measure_polyline(vertices, start, path.count)
    requests.pool[0].end += path.count
