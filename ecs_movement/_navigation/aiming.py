"""A unit's aim: the furthest point of its path that is in plain sight.

So it walks the taut string, and not the grid's staircase. Shoved out of sight of its aim, it falls
back to an earlier point.
"""

import math

from ecs_movement._geometry.plane import length
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._kernels.records import Rows, scratch
from ecs_movement._movers.polylines import Vertex
from ecs_movement._navigation.lanes import find_corner, has_corner
from ecs_movement._navigation.tables import PathState
from ecs_movement._navigation.tuning import (
    AIM_STEP,
    AT_CORNER,
    CLOSE_AIM,
    CORNER_CLEARANCE,
    MOST_SIGHT_LINES,
    ON_END,
    PASSED_CORNER,
    SQUEEZE,
    SQUEEZE_RANGE,
    WORTH_QUEUEING,
)
from ecs_movement._search.string_pulling import (
    Pull,
    begin_pull,
    is_shortcut,
    judge_trial,
    next_trial,
)
from ecs_movement._units.columns import ON_TARGET, Lane, Unit
from ecs_movement._walls.queries import detail_size, edge_towards, nearest_wall, sees
from ecs_movement._walls.view import MapView

_BYPASS_STEP = 3.0  # In radii: from one node of its search to the next.


@inlined
def aims_at_end(path: PathState) -> bool:
    return path.count > 0 and path.index == path.count - 1 and path.short_of == 0.0


@inlined
def way_left(path: PathState, vertices: Rows[Vertex], x: float, y: float) -> float:
    after_aim = path.short_of + vertices[path.start + path.index].to_end + path.beyond
    return length(path.aim_x - x, path.aim_y - y) + after_aim


@inlined
def _leg(path: PathState, vertices: Rows[Vertex], index: int) -> float:
    place = path.start + index
    return vertices[place - 1].to_end - vertices[place].to_end if index > 0 else 0.0


@helper
def _point_at(
    path: PathState, vertices: Rows[Vertex], index: int, short_of: float
) -> tuple[float, float]:
    corner, leg = vertices[path.start + index], _leg(path, vertices, index)
    if short_of == 0.0 or leg <= 0.0:
        return corner.x, corner.y
    before, share = vertices[path.start + index - 1], min(short_of / leg, 1.0)
    return corner.x + share * (before.x - corner.x), corner.y + share * (before.y - corner.y)


@inlined
def _lane_width(view: MapView, radius: float) -> float:
    """The narrowest corridor of whole cells that a body fits."""
    return max(math.ceil(2.0 * radius / view.cell - 1e-10), 1) * view.cell


@helper
def take_aim(
    view: MapView,
    path: PathState,
    vertices: Rows[Vertex],
    x: float,
    y: float,
    off_line: bool,
    lane: Lane,
) -> bool:
    """Move the aim as far along the path as can be seen. False if the path is out of sight."""
    path.short_of *= path.index >= path.pinned  # It fell back from a corner, and tries that again.
    if not _fall_back(view, path, vertices, x, y, off_line):
        return False
    detail, pull, last = detail_size(view, path.radius), scratch(Pull), path.start + path.count - 1
    aim = path.aim_x, path.aim_y, path.start + path.index, path.short_of
    begin_pull(view, pull, x, y, aim, AIM_STEP * detail)
    if path.is_bypass:
        # It is taut, and its short legs brush corners, so only their ends are in plain sight. A
        # longer step could come into sight through the door that it avoids.
        pull.step = pull.longest_step = max(_BYPASS_STEP * path.radius, 2.0 * pull.step)
        radius = path.radius
    else:
        roomy = min(CORNER_CLEARANCE * path.radius, 0.5 * _lane_width(view, path.radius))
        radius = max(nearest_wall(view, x, y, roomy, 0.0, 0.0)[0], path.radius)
    abreast = lane.left + lane.right > 0.0
    for _ in range(MOST_SIGHT_LINES):
        if path.index < path.pinned or not next_trial(pull, vertices, last, 2 * AIM_STEP * detail):
            break
        close = length(pull.aim_x - x, pull.aim_y - y) < CLOSE_AIM * detail
        run = length(pull.to_x - x, pull.to_y - y)
        sight = path.radius if close or pull.to_index == last else radius  # It may end by a wall.
        if close and off_line and run < SQUEEZE_RANGE * detail:
            sight *= SQUEEZE
        will_do = is_shortcut(view, pull, sight)
        if pull.is_clear and not will_do:
            # A unit that is off its line cannot land exactly on its aim, so it may cut corners.
            will_do = close and off_line
            if abreast or run < path.sharers * 2.0 * path.radius:
                # A group merges onto a road by degrees, and walks beside it rather than queue.
                will_do |= pull.to_cost * pull.taken <= WORTH_QUEUEING * run * pull.step_cost
        judge_trial(pull, will_do)
    else:
        path.must_look = True
    path.aim_x, path.aim_y = pull.aim_x, pull.aim_y
    path.index, path.short_of = pull.index - path.start, pull.short_of
    if abreast and not (has_corner(path, x, y) or aims_at_end(path)):
        find_corner(view, path, lane, x, y, pull.hidden_x - x, pull.hidden_y - y, radius)
    return True


@inlined
def pass_pinned_corner(path: PathState, vertices: Rows[Vertex], unit: Unit, dt: float) -> None:
    """A corner round a body hides nothing, so the aim stays on it until the unit is by it."""
    aim, after = (
        vertices[path.start + path.index],
        vertices[path.start + min(path.index + 1, path.count - 1)],
    )
    past = (unit.x - aim.x) * (after.x - aim.x) + (unit.y - aim.y) * (after.y - aim.y) > 0.0
    near = (PASSED_CORNER if past else AT_CORNER) * path.radius + abs(unit.speed) * dt
    if path.index == path.count - 1:
        near = ON_END * path.radius
    if length(aim.x - unit.x, aim.y - unit.y) <= near:
        path.must_look = True
        if path.index + 1 == path.pinned:
            path.pinned = 0
        else:
            path.index += 1


@inlined
def _fall_back(
    view: MapView, path: PathState, vertices: Rows[Vertex], x: float, y: float, off_line: bool
) -> bool:
    detail = detail_size(view, path.radius)
    step = AIM_STEP * detail
    for _ in range(MOST_SIGHT_LINES // 2):
        path.aim_x, path.aim_y = _point_at(path, vertices, path.index, path.short_of)
        close = length(path.aim_x - x, path.aim_y - y) < SQUEEZE_RANGE * detail
        sight = path.radius * (SQUEEZE if off_line and close else 1.0)
        if sees(view, x, y, path.aim_x, path.aim_y, sight):
            return True
        if path.index == 0:
            break
        # On a long leg, a stride could otherwise pass the unit itself, and turn it back.
        just_ahead = _foot_on_leg(path, vertices, x, y) - detail
        passes = path.short_of < just_ahead < path.short_of + step
        path.short_of = just_ahead if passes else path.short_of + step
        if path.short_of >= _leg(path, vertices, path.index):
            path.index, path.short_of = path.index - 1, 0.0
        step *= 2.0
    return False


@inlined
def _foot_on_leg(path: PathState, vertices: Rows[Vertex], x: float, y: float) -> float:
    """How far short of the leg's end a point is, measured along the leg."""
    corner, before = vertices[path.start + path.index], vertices[path.start + path.index - 1]
    dx, dy = before.x - corner.x, before.y - corner.y
    return ((x - corner.x) * dx + (y - corner.y) * dy) / max(length(dx, dy), ON_TARGET)


@inlined
def shadow_goal(view: MapView, path: PathState, x: float, y: float) -> None:
    """At the end of a path that was cut short, keep as near as may be to a goal that moves."""
    end_x, end_y = edge_towards(view, x, y, path.goal_x, path.goal_y, path.radius)
    before = length(path.aim_x - path.goal_x, path.aim_y - path.goal_y)
    if length(end_x - path.goal_x, end_y - path.goal_y) < before:
        path.aim_x, path.aim_y = end_x, end_y
