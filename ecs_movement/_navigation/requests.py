"""Answering the units that wait for a path, or for the way out of a wall."""

from typing import NamedTuple

from ecs_movement._geometry.plane import length
from ecs_movement._navigation.nodes import ANY_DISTANCE, edge_towards, nearest_node, node_point
from ecs_movement._navigation.search import (
    MOST_STEPS,
    Field,
    direction,
    downhill,
    expand,
    is_settled,
)
from ecs_movement._navigation.sight import fits, sees
from ecs_movement._navigation.tables import (
    EXIT,
    LEAVING,
    LONG,
    NOTHING,
    REGION,
    SHORT,
    TARGET,
    Corner,
    Way,
)
from ecs_movement._navigation.terrain import Terrain, room_at, to_grid
from ecs_movement._store.columns import FOLLOW, STATION, Unit
from ecs_movement._store.compiled import helper, inlined, kernel
from ecs_movement._store.records import Ints, Record, Rows

NEAR_ENOUGH = 0.2  # A moving goal may stray from its path's end by this share of the distance.
_PINPOINT = 1e-3  # The sight that finds the way out for a body whose centre is clear.


class Tally(Record):
    budget: int  # Steps left this tick.
    pool_end: int
    pool_full: bool
    answered: int


class Desk(NamedTuple):
    """All that answering a request touches, besides the search."""

    tally: Rows[Tally]  # Just one.
    units: Rows[Unit]
    ways: Rows[Way]
    corners: Rows[Corner]


@inlined
def goal_moves(unit: Unit) -> bool:
    return unit.order == FOLLOW or unit.order == STATION


@kernel
def open_requests(terrain: Terrain, field: Field, desk: Desk, rows: Ints, keep: int) -> None:
    """Find each new request its node, until `keep` steps are left. Any `field` will do."""
    tally, anywhere = desk.tally[0], field.labels[:0]
    last, last_steps = desk.ways[rows[0]], 0
    for row in rows:
        unit, way = desk.units[row], desk.ways[row]
        if tally.budget <= keep:
            return
        x, y = to_grid(terrain, unit.x, unit.y)
        girth = way.girth
        if way.request == EXIT:
            # Only a body that is right inside a wall may walk through it.
            buried = room_at(terrain, x, y) < 0.0
            reach, sight = (ANY_DISTANCE, 0.0) if buried else (16.0 + 2 * girth, _PINPOINT)
            column, node_row, steps = nearest_node(terrain, x, y, girth, reach, sight, anywhere)
            tally.budget -= steps
            way.request = NOTHING
            if column:
                node_x, node_y = node_point(girth, column, node_row)
                way.aim_x, way.aim_y = edge_towards(terrain, node_x, node_y, x, y, way.radius)
                if not (buried or sees(terrain, x, y, way.aim_x, way.aim_y, sight)):
                    way.aim_x, way.aim_y = node_x, node_y
                way.mode = LEAVING
        elif way.request == TARGET:
            way.request, way.asked_x, way.asked_y = SHORT, way.goal_x, way.goal_y
            same_goal = way.goal_x == last.goal_x and way.goal_y == last.goal_y
            if last_steps > 100 and same_goal and way.girth == last.girth:
                way.target_column, way.target_row = last.target_column, last.target_row
                continue
            # Of two nodes equally near, take the one on the unit's side.
            lean = 1e-6 / max(length(x - way.goal_x, y - way.goal_y), 1.0)
            x, y = way.goal_x + lean * (x - way.goal_x), way.goal_y + lean * (y - way.goal_y)
            column = node_row = steps = 0
            if fits(terrain, way.goal_x, way.goal_y, way.radius):
                column, node_row, steps = _entry(terrain, field, way, way.goal_x, way.goal_y)
            if column == 0:
                column, node_row, steps = nearest_node(
                    terrain, x, y, girth, ANY_DISTANCE, 0.0, anywhere
                )
            way.target_column, way.target_row = column, node_row
            tally.budget -= steps
            last, last_steps = way, steps


@helper
def _entry(terrain: Terrain, field: Field, way: Way, x: float, y: float) -> tuple[int, int, int]:
    """The node by which a body at a free point joins the grid."""
    girth = way.girth
    return nearest_node(terrain, x, y, girth, girth + 2.0, way.radius, field.labels[:0])


@kernel
def entry_node(terrain: Terrain, field: Field, desk: Desk, row: int) -> tuple[int, int]:
    """A unit's node. If it has none, or its goal has none, answers it and gives column 0."""
    unit, way = desk.units[row], desk.ways[row]
    x, y = to_grid(terrain, unit.x, unit.y)
    column, node_row, _ = _entry(terrain, field, way, x, y)
    if column == 0 or way.target_column == 0:
        first = desk.corners[desk.tally[0].pool_end]
        first.x, first.y = x, y
        _hand_over(terrain, desk, way, 1)
        return 0, 0
    return column, node_row


@helper
def can_share(terrain: Terrain, field: Field, unit: Unit, way: Way) -> bool:
    """Whether a search spreads from the unit's target, or near enough for a goal that moves."""
    progress = field.progress[0]
    if way.girth != progress.girth or not SHORT <= way.request <= LONG:
        return False
    if way.target_column == progress.column and way.target_row == progress.row:
        return True
    if not goal_moves(unit) or way.target_column == 0:
        return False
    if progress.finished and not is_settled(field, way.target_column, way.target_row):
        return False
    x, y = to_grid(terrain, unit.x, unit.y)
    from_x, from_y = node_point(progress.girth, progress.column, progress.row)
    to_x, to_y = node_point(progress.girth, way.target_column, way.target_row)
    if length(to_x - from_x, to_y - from_y) > NEAR_ENOUGH * length(to_x - x, to_y - y):
        return False
    return sees(terrain, from_x, from_y, to_x, to_y, way.radius)


@kernel
def is_of_use(terrain: Terrain, field: Field, desk: Desk, row: int) -> bool:
    return can_share(terrain, field, desk.units[row], desk.ways[row])


@kernel
def answer(terrain: Terrain, field: Field, desk: Desk, rows: Ints, most_steps: int) -> int:
    """Give paths to those of `rows` that can share a search, taking it up to `most_steps`.

    Returns -1 when no more can be done. Otherwise the queue or the pool is full, and the call
    must be made again from that place in `rows`. Where that happens changes no result.
    """
    tally, progress = desk.tally[0], field.progress[0]
    for place in range(len(rows)):
        unit, way = desk.units[rows[place]], desk.ways[rows[place]]
        if not can_share(terrain, field, unit, way):
            continue
        if tally.budget <= 0 and place > 0:
            break
        x, y = to_grid(terrain, unit.x, unit.y)
        column, row, steps = _entry(terrain, field, way, x, y)
        if column == 0:
            continue
        before = progress.steps
        limit = min(most_steps, before + max(tally.budget, 0))
        expand(terrain, field, column, row, limit)
        tally.budget -= progress.steps - before
        if is_settled(field, column, row):
            count, walked = _trace(terrain, field, desk, column, row)
            if count == 0:
                tally.pool_full = True
                return place
            _hand_over(terrain, desk, way, count)
            steps += 16 + walked // 2
        elif progress.finished:
            way.request = REGION
            if progress.steps >= MOST_STEPS:  # Too far to find: it stays where it is.
                way.target_column = 0
            tally.answered += 1
        elif progress.steps < limit:
            return place
        elif progress.steps >= most_steps:
            way.request = LONG
        tally.budget -= steps
    return -1


@helper
def _trace(terrain: Terrain, field: Field, desk: Desk, column: int, row: int) -> tuple[int, int]:
    """Write the corners of the way down a field at the pool's end. Returns how many, and steps.

    There are none if the pool is full.
    """
    start, girth = desk.tally[0].pool_end, field.progress[0].girth
    count, walked, last = 0, 0, -1
    while True:
        index = downhill(terrain, field, column, row, max(last, 0))
        if index != last or index < 0:
            if start + count + 3 > len(desk.corners):
                return 0, walked
            corner = desk.corners[start + count]
            corner.x, corner.y = node_point(girth, column, row)
            count += 1
        if index < 0:
            return count, walked
        across, up = direction(index)
        column, row, last, walked = column + across, row + up, index, walked + 1


@helper
def _hand_over(terrain: Terrain, desk: Desk, way: Way, count: int) -> None:
    """Make the corners at the pool's end a unit's path, with a last leg towards its goal."""
    tally = desk.tally[0]
    last, end = desk.corners[tally.pool_end + count - 1], desk.corners[tally.pool_end + count]
    if way.target_column:
        # A shared search may end a little way from this unit's own node.
        x, y = node_point(way.girth, way.target_column, way.target_row)
        if (x != last.x or y != last.y) and sees(terrain, last.x, last.y, x, y, way.radius):
            end.x, end.y = x, y
            count += 1
            last, end = end, desk.corners[tally.pool_end + count]
    end.x, end.y = edge_towards(terrain, last.x, last.y, way.asked_x, way.asked_y, way.radius)
    way.cut_short = end.x != way.asked_x or end.y != way.asked_y
    way.start, way.count, way.index, way.short_of = tally.pool_end, count + 1, 0, 0.0
    way.planned_x, way.planned_y = way.asked_x, way.asked_y
    way.request, way.waited, way.must_look = NOTHING, 0, True
    measure_path(desk.corners, way.start, way.count)
    tally.pool_end += way.count
    tally.answered += 1


@kernel
def measure_path(corners: Rows[Corner], start: int, count: int) -> None:
    corners[start + count - 1].to_end = 0.0
    for place in range(start + count - 2, start - 1, -1):
        corner, after = corners[place], corners[place + 1]
        corner.to_end = after.to_end + length(after.x - corner.x, after.y - corner.y)


@kernel
def settle_for_less(terrain: Terrain, field: Field, desk: Desk, rows: Ints) -> None:
    """Send the units inside a finished search, whose goals are not, to its nearest nodes."""
    tally, girth = desk.tally[0], field.progress[0].girth
    last, found = desk.ways[rows[0]], False
    for row in rows:
        unit, way = desk.units[row], desk.ways[row]
        if way.request != REGION or way.girth != girth or tally.budget <= 0:
            continue
        x, y = to_grid(terrain, unit.x, unit.y)
        column, node_row, steps = _entry(terrain, field, way, x, y)
        if column and field.labels[node_row, column] > 0:
            if not (found and way.asked_x == last.asked_x and way.asked_y == last.asked_y):
                way.target_column, way.target_row, steps = nearest_node(
                    terrain, way.asked_x, way.asked_y, girth, ANY_DISTANCE, 0.0, field.labels
                )
                last, found = way, True
            way.target_column, way.target_row = last.target_column, last.target_row
            way.request = LONG
            tally.answered += 1
        tally.budget -= steps
