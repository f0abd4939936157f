"""Answering the units that wait for a path, or for the way out of a wall."""

from typing import NamedTuple

from ecs_movement._geometry.plane import length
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

_PINPOINT = 1e-3  # The sight that finds the way out for a body whose centre is clear.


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
        unit, way = requests.units[row], requests.paths[row]
        if budget.steps <= keep:
            return
        x, y = to_grid(terrain, unit.x, unit.y)
        radius = grid_radius(terrain, way.radius)
        girth = way.girth = girth_of(radius)
        if way.request == EXIT:
            # Only a body that is right inside a wall may walk through it.
            buried = grid_room(terrain, x, y) < 0.0
            reach, sight = (ANY_DISTANCE, 0.0) if buried else (16.0 + 2 * girth, _PINPOINT)
            column, node_row, steps = nearest_node(terrain, x, y, girth, reach, sight, anywhere)
            budget.steps -= steps
            way.request = NO_REQUEST
            if column:
                node_x, node_y = node_point(girth, column, node_row)
                exit_x, exit_y = grid_edge_towards(terrain, node_x, node_y, x, y, radius)
                if not (buried or grid_sees(terrain, x, y, exit_x, exit_y, sight)):
                    exit_x, exit_y = node_x, node_y
                way.aim_x, way.aim_y = to_world(terrain, exit_x, exit_y)
                way.mode = EXITING
        elif way.request == TARGET:
            way.request, way.asked_x, way.asked_y = SHORT, way.goal_x, way.goal_y
            same_goal = way.goal_x == last.goal_x and way.goal_y == last.goal_y
            if last_steps > 100 and same_goal and way.girth == last.girth:
                way.target_column, way.target_row = last.target_column, last.target_row
                continue
            # Of two nodes equally near, take the one on the unit's side.
            goal_x, goal_y = to_grid(terrain, way.goal_x, way.goal_y)
            lean = 1e-6 / max(length(x - goal_x, y - goal_y), 1.0)
            x, y = goal_x + lean * (x - goal_x), goal_y + lean * (y - goal_y)
            column = node_row = steps = 0
            if grid_fits(terrain, goal_x, goal_y, radius):
                column, node_row, steps = _entry(terrain, field, way, way.goal_x, way.goal_y)
            if column == 0:
                column, node_row, steps = nearest_node(
                    terrain, x, y, girth, ANY_DISTANCE, 0.0, anywhere
                )
            way.target_column, way.target_row = column, node_row
            budget.steps -= steps
            last, last_steps = way, steps


@helper
def _entry(
    terrain: Terrain, field: Field, way: PathState, x: float, y: float
) -> tuple[int, int, int]:
    """The node by which a body at a free point joins the grid."""
    (x, y), girth, radius = to_grid(terrain, x, y), way.girth, grid_radius(terrain, way.radius)
    return nearest_node(terrain, x, y, girth, girth + 2.0, radius, field.labels[:0])


@kernel
def entry_node(terrain: Terrain, field: Field, requests: Requests, row: int) -> tuple[int, int]:
    """A unit's node. If it has none, or its goal has none, answers it and gives column 0."""
    unit, way = requests.units[row], requests.paths[row]
    column, node_row, _ = _entry(terrain, field, way, unit.x, unit.y)
    if column == 0 or way.target_column == 0:
        first = requests.vertices[requests.pool[0].end]
        first.x, first.y = unit.x, unit.y
        _hand_over(terrain, requests, way, 1)
        return 0, 0
    return column, node_row


@helper
def can_share(terrain: Terrain, field: Field, unit: Unit, way: PathState) -> bool:
    """Whether a search spreads from the unit's target, or near enough for a goal that moves."""
    state = field.state[0]
    if way.girth != state.girth or not SHORT <= way.request <= LONG:
        return False
    if way.target_column == state.column and way.target_row == state.row:
        return True
    if not goal_moves(unit) or way.target_column == 0:
        return False
    if state.finished and not is_settled(field, way.target_column, way.target_row):
        return False
    from_x, from_y = node_in_world(terrain, state.girth, state.column, state.row)
    to_x, to_y = node_in_world(terrain, state.girth, way.target_column, way.target_row)
    if length(to_x - from_x, to_y - from_y) > GOAL_DRIFT * length(to_x - unit.x, to_y - unit.y):
        return False
    return sees(terrain, from_x, from_y, to_x, to_y, way.radius)


@kernel
def is_of_use(terrain: Terrain, field: Field, requests: Requests, row: int) -> bool:
    return can_share(terrain, field, requests.units[row], requests.paths[row])


@kernel
def answer(terrain: Terrain, field: Field, requests: Requests, rows: Ints, most_steps: int) -> int:
    """Give paths to those of `rows` that can share a search, taking it up to `most_steps`.

    Returns -1 when no more can be done. Otherwise the queue or the pool is full, and the call
    must be made again from that place in `rows`. Where that happens changes no result.
    """
    budget, state = requests.budget[0], field.state[0]
    for place in range(len(rows)):
        unit, way = requests.units[rows[place]], requests.paths[rows[place]]
        if not can_share(terrain, field, unit, way):
            continue
        if budget.steps <= 0 and place > 0:
            break
        column, row, steps = _entry(terrain, field, way, unit.x, unit.y)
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
            _hand_over(terrain, requests, way, count)
            steps += 16 + walked // 2
        elif state.finished:
            way.request = REGION
            if state.steps >= MOST_STEPS:  # Too far to find: it stays where it is.
                way.target_column = 0
            budget.answered += 1
        elif state.steps < limit:
            return place
        elif state.steps >= most_steps:
            way.request = LONG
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
def _hand_over(terrain: Terrain, requests: Requests, way: PathState, count: int) -> None:
    """Make the corners at the pool's end a unit's path, with a last leg towards its goal."""
    budget = requests.budget[0]
    last, end = (
        requests.vertices[requests.pool[0].end + count - 1],
        requests.vertices[requests.pool[0].end + count],
    )
    if way.target_column:
        # A shared search may end a little way from this unit's own node.
        x, y = node_in_world(terrain, way.girth, way.target_column, way.target_row)
        if (x != last.x or y != last.y) and sees(terrain, last.x, last.y, x, y, way.radius):
            end.x, end.y = x, y
            count += 1
            last, end = end, requests.vertices[requests.pool[0].end + count]
    end.x, end.y = edge_towards(terrain, last.x, last.y, way.asked_x, way.asked_y, way.radius)
    way.cut_short = end.x != way.asked_x or end.y != way.asked_y
    way.start, way.count, way.index, way.short_of = requests.pool[0].end, count + 1, 0, 0.0
    way.planned_x, way.planned_y = way.asked_x, way.asked_y
    way.request, way.waited, way.must_look = NO_REQUEST, 0, True
    measure_polyline(requests.vertices, way.start, way.count)
    requests.pool[0].end += way.count
    budget.answered += 1


@kernel
def settle_for_less(terrain: Terrain, field: Field, requests: Requests, rows: Ints) -> None:
    """Send the units inside a finished search, whose goals are not, to its nearest nodes."""
    budget, girth = requests.budget[0], field.state[0].girth
    last, found = requests.paths[rows[0]], False
    for row in rows:
        unit, way = requests.units[row], requests.paths[row]
        if way.request != REGION or way.girth != girth or budget.steps <= 0:
            continue
        column, node_row, steps = _entry(terrain, field, way, unit.x, unit.y)
        if column and field.labels[node_row, column] > 0:
            if not (found and way.asked_x == last.asked_x and way.asked_y == last.asked_y):
                x, y = to_grid(terrain, way.asked_x, way.asked_y)
                way.target_column, way.target_row, steps = nearest_node(
                    terrain, x, y, girth, ANY_DISTANCE, 0.0, field.labels
                )
                last, found = way, True
            way.target_column, way.target_row = last.target_column, last.target_row
            way.request = LONG
            budget.answered += 1
        budget.steps -= steps
