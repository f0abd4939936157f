"""Answering the units that wait for a path, or for the way out of a wall."""

from typing import NamedTuple

from ecs_movement._geometry.plane import length
from ecs_movement._movers.motion import arrival_radius
from ecs_movement._movers.polylines import PoolState, Vertex, measure_polyline
from ecs_movement._navigation.nodes import (
    ANY_DISTANCE,
    girth_of,
    grid_edge_towards,
    nearest_node,
    node_in_world,
    node_point,
)
from ecs_movement._navigation.queries import edge_towards, sees
from ecs_movement._navigation.search import (
    MOST_REACH,
    MOST_STEPS,
    Field,
    direction,
    downhill,
    expand,
    is_settled,
)
from ecs_movement._navigation.sight import grid_fits, grid_sees
from ecs_movement._navigation.tables import (
    EXIT,
    EXITING,
    LONG,
    NO_REQUEST,
    REGION,
    SHORT,
    TARGET,
    PathState,
)
from ecs_movement._navigation.terrain import Terrain, grid_radius, grid_room, to_grid, to_world
from ecs_movement._navigation.tuning import GOAL_DRIFT
from ecs_movement._store.columns import Unit, goal_moves
from ecs_movement._store.compiled import helper, kernel
from ecs_movement._store.records import Ints, Record, Rows

_PINPOINT = 1e-3  # In cells. A body partly in a wall leaves by a line that so small a disc fits.


class Budget(Record):
    steps: int  # Left this tick.
    answered: int


class Requests(NamedTuple):
    """All that answering a request touches, besides the search."""

    budget: Rows[Budget]  # Just one.
    pool: Rows[PoolState]  # Just one.
    units: Rows[Unit]
    paths: Rows[PathState]
    vertices: Rows[Vertex]


@kernel
def open_requests(
    terrain: Terrain, field: Field, requests: Requests, rows: Ints, keep: int
) -> None:
    """Find each new request its node, until `keep` steps are left. Any `field` will do."""
    budget, anywhere = requests.budget[0], field.labels[:0]
    last, last_steps = requests.paths[rows[0]], 0
    for row in rows:
        unit, path = requests.units[row], requests.paths[row]
        if budget.steps <= keep:
            return
        x, y = to_grid(terrain, unit.x, unit.y)
        radius = grid_radius(terrain, path.radius)
        girth = path.girth = girth_of(radius)
        if path.request == EXIT:
            # Only a body that is right inside a wall may walk through it.
            buried = grid_room(terrain, x, y) < 0.0
            reach, sight = (ANY_DISTANCE, 0.0) if buried else (16.0 + 2 * girth, _PINPOINT)
            column, node_row, steps = nearest_node(terrain, x, y, girth, reach, sight, anywhere)
            budget.steps -= steps
            path.request = NO_REQUEST
            if column:
                node_x, node_y = node_point(girth, column, node_row)
                exit_x, exit_y = grid_edge_towards(terrain, node_x, node_y, x, y, radius)
                if not (buried or grid_sees(terrain, x, y, exit_x, exit_y, sight)):
                    exit_x, exit_y = node_x, node_y
                path.aim_x, path.aim_y = to_world(terrain, exit_x, exit_y)
                path.mode = EXITING
        elif path.request == TARGET:
            path.request, path.asked_x, path.asked_y = SHORT, path.goal_x, path.goal_y
            same_goal = path.goal_x == last.goal_x and path.goal_y == last.goal_y
            if last_steps > 100 and same_goal and path.girth == last.girth:
                path.target_column, path.target_row = last.target_column, last.target_row
                continue
            # Of two nodes equally near, take the one on the unit's side.
            goal_x, goal_y = to_grid(terrain, path.goal_x, path.goal_y)
            lean = 1e-6 / max(length(x - goal_x, y - goal_y), 1.0)
            x, y = goal_x + lean * (x - goal_x), goal_y + lean * (y - goal_y)
            column = node_row = steps = 0
            if grid_fits(terrain, goal_x, goal_y, radius):
                column, node_row, steps = _joining_node(
                    terrain, field, path, path.goal_x, path.goal_y
                )
            if column == 0:
                column, node_row, steps = nearest_node(
                    terrain, x, y, girth, ANY_DISTANCE, 0.0, anywhere
                )
            path.target_column, path.target_row = column, node_row
            budget.steps -= steps
            last, last_steps = path, steps


@helper
def _joining_node(
    terrain: Terrain, field: Field, path: PathState, x: float, y: float
) -> tuple[int, int, int]:
    """The node by which a body at a free point joins the grid."""
    (x, y), girth, radius = to_grid(terrain, x, y), path.girth, grid_radius(terrain, path.radius)
    return nearest_node(terrain, x, y, girth, girth + 2.0, radius, field.labels[:0])


@kernel
def entry_node(
    terrain: Terrain, field: Field, requests: Requests, row: int
) -> tuple[int, int, int]:
    """A unit's node and reach. If it or its goal has no node, answers it and gives column 0."""
    unit, path = requests.units[row], requests.paths[row]
    column, node_row, _ = _joining_node(terrain, field, path, unit.x, unit.y)
    if column == 0 or path.target_column == 0:
        first = requests.vertices[requests.pool[0].end]
        first.x, first.y = unit.x, unit.y
        _give_path(terrain, requests, unit, path, 1)
        return 0, 0, 0
    return column, node_row, _reach_of(terrain, unit, path)


@helper
def _reach_of(terrain: Terrain, unit: Unit, path: PathState) -> int:
    """How many cells from its target node a unit is sure to be in range of a fixed goal."""
    x, y = node_in_world(terrain, path.girth, path.target_column, path.target_row)
    spare = arrival_radius(unit) - length(x - path.asked_x, y - path.asked_y)
    return 0 if goal_moves(unit) else int(min(max(spare / terrain.cell, 0.0), MOST_REACH))


@helper
def can_share(terrain: Terrain, field: Field, unit: Unit, path: PathState) -> bool:
    """Whether a search spreads from the unit's target, or near enough for a goal that moves."""
    state = field.state[0]
    if path.girth != state.girth or not SHORT <= path.request <= LONG:
        return False
    if state.reach != _reach_of(terrain, unit, path):
        return False
    if path.target_column == state.column and path.target_row == state.row:
        return True
    if not goal_moves(unit) or path.target_column == 0:
        return False
    if state.finished and not is_settled(field, path.target_column, path.target_row):
        return False
    from_x, from_y = node_in_world(terrain, state.girth, state.column, state.row)
    to_x, to_y = node_in_world(terrain, state.girth, path.target_column, path.target_row)
    if length(to_x - from_x, to_y - from_y) > GOAL_DRIFT * length(to_x - unit.x, to_y - unit.y):
        return False
    return sees(terrain, from_x, from_y, to_x, to_y, path.radius)


@kernel
def can_use_field(terrain: Terrain, field: Field, requests: Requests, row: int) -> bool:
    return can_share(terrain, field, requests.units[row], requests.paths[row])


@kernel
def answer(terrain: Terrain, field: Field, requests: Requests, rows: Ints, most_steps: int) -> int:
    """Give paths to those of `rows` that can share a search, taking it up to `most_steps`.

    Returns -1 when no more can be done. Otherwise the queue or the pool is full, and the call
    must be made again from that place in `rows`. Where that happens changes no result.
    """
    budget, state = requests.budget[0], field.state[0]
    for place in range(len(rows)):
        unit, path = requests.units[rows[place]], requests.paths[rows[place]]
        if not can_share(terrain, field, unit, path):
            continue
        if budget.steps <= 0 and place > 0:
            break
        column, row, steps = _joining_node(terrain, field, path, unit.x, unit.y)
        if column == 0:
            continue
        before = state.steps
        limit = min(most_steps, before + max(budget.steps, 0))
        expand(terrain, field, column, row, limit)
        budget.steps -= state.steps - before
        if is_settled(field, column, row):
            count, walked = _trace(terrain, field, requests, column, row)
            if count == 0:
                requests.pool[0].full = True
                return place
            _give_path(terrain, requests, unit, path, count)
            steps += 16 + walked // 2
        elif state.finished:
            path.request = REGION
            if state.steps >= MOST_STEPS:  # Too far to find: it stays where it is.
                path.target_column = 0
            budget.answered += 1
        elif state.steps < limit:
            return place
        elif state.steps >= most_steps:
            path.request = LONG
        budget.steps -= steps
    return -1


@helper
def _trace(
    terrain: Terrain, field: Field, requests: Requests, column: int, row: int
) -> tuple[int, int]:
    """Write the corners of the way down a field at the pool's end. Returns how many, and steps.

    There are none if the pool is full.
    """
    start, girth = requests.pool[0].end, field.state[0].girth
    count, walked, last = 0, 0, -1
    while True:
        index = downhill(terrain, field, column, row, max(last, 0))
        if index != last or index < 0:
            if start + count + 3 > len(requests.vertices):
                return 0, walked
            corner = requests.vertices[start + count]
            corner.x, corner.y = node_in_world(terrain, girth, column, row)
            count += 1
        if index < 0:
            return count, walked
        across, up = direction(index)
        column, row, last, walked = column + across, row + up, index, walked + 1


@helper
def _give_path(
    terrain: Terrain, requests: Requests, unit: Unit, path: PathState, count: int
) -> None:
    """Make the corners at the pool's end a unit's path, with a last leg towards its goal."""
    vertices, start = requests.vertices, requests.pool[0].end
    last, end = vertices[start + count - 1], vertices[start + count]
    if path.target_column:
        # A shared search may end a little way from this unit's own node.
        x, y = node_in_world(terrain, path.girth, path.target_column, path.target_row)
        if (x != last.x or y != last.y) and sees(terrain, last.x, last.y, x, y, path.radius):
            end.x, end.y = x, y
            count += 1
            last, end = end, vertices[start + count]
    end.x, end.y = edge_towards(terrain, last.x, last.y, path.asked_x, path.asked_y, path.radius)
    path.cut_short = length(end.x - path.asked_x, end.y - path.asked_y) > arrival_radius(unit)
    path.start, path.count, path.index, path.short_of = start, count + 1, 0, 0.0
    path.planned_x, path.planned_y = path.asked_x, path.asked_y
    path.request, path.waited, path.must_look = NO_REQUEST, 0, True
    measure_polyline(vertices, start, path.count)
    requests.pool[0].end += path.count
    requests.budget[0].answered += 1


@kernel
def retarget_unreachable(terrain: Terrain, field: Field, requests: Requests, rows: Ints) -> None:
    """Give each unit that cannot reach its goal the nearest node of its own flooded region."""
    budget, girth = requests.budget[0], field.state[0].girth
    last, found = requests.paths[rows[0]], False
    for row in rows:
        unit, path = requests.units[row], requests.paths[row]
        if path.request != REGION or path.girth != girth or budget.steps <= 0:
            continue
        column, node_row, steps = _joining_node(terrain, field, path, unit.x, unit.y)
        if column and field.labels[node_row, column] > 0:
            if not (found and path.asked_x == last.asked_x and path.asked_y == last.asked_y):
                x, y = to_grid(terrain, path.asked_x, path.asked_y)
                path.target_column, path.target_row, steps = nearest_node(
                    terrain, x, y, girth, ANY_DISTANCE, 0.0, field.labels
                )
                last, found = path, True
            path.target_column, path.target_row = last.target_column, last.target_row
            path.request = LONG
            budget.answered += 1
        budget.steps -= steps
