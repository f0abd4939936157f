"""Following a path: head for the furthest point of it that is in plain sight.

       aim
+-------x----------+      The line to that point grazes the next corner, so the unit walks the
|      /  ######   |      taut string and not the grid's staircase. Shoved out of sight of it,
|     /   ######          the unit falls back to an earlier point.
+----o    ######
"""

import math

from ecs_movement._geometry.plane import length
from ecs_movement._navigation.nodes import edge_towards
from ecs_movement._navigation.sight import cast, nearest_wall, sees
from ecs_movement._navigation.tables import Corner, Way
from ecs_movement._navigation.terrain import Terrain, line_cost
from ecs_movement._store import trig
from ecs_movement._store.compiled import helper, inlined
from ecs_movement._store.records import Rows

_LEAST_STEP = 0.125
_MOST_TRIES = 48  # Lines of sight in one look.
# A unit that cannot hold a line would never line up with a gap that it only just fits. So at close
# range it looks as if it were thinner, and the gap's corners slide it in.
_SQUEEZE, _SQUEEZE_RANGE = 0.8, 1.0
_CROWDED = 0.05
_WIDEST_LANE = 4.0  # In radii.
_ELBOW_ROOM = 1.25  # Corners are passed this many radii off, where there is room.


@inlined
def aims_at_end(way: Way) -> bool:
    return way.count > 0 and way.index == way.count - 1 and way.short_of == 0.0


@inlined
def way_left(way: Way, corners: Rows[Corner], x: float, y: float) -> float:
    beyond = way.short_of + corners[way.start + way.index].to_end
    return length(way.aim_x - x, way.aim_y - y) + beyond


@inlined
def _leg(way: Way, corners: Rows[Corner], index: int) -> float:
    place = way.start + index
    return corners[place - 1].to_end - corners[place].to_end if index > 0 else 0.0


@helper
def _point_at(way: Way, corners: Rows[Corner], index: int, short_of: float) -> tuple[float, float]:
    corner, leg = corners[way.start + index], _leg(way, corners, index)
    if short_of == 0.0 or leg <= 0.0:
        return corner.x, corner.y
    before, share = corners[way.start + index - 1], min(short_of / leg, 1.0)
    return corner.x + share * (before.x - corner.x), corner.y + share * (before.y - corner.y)


@helper
def take_aim(
    terrain: Terrain, way: Way, corners: Rows[Corner], x: float, y: float, astray: bool
) -> bool:
    """Move the aim as far along the path as can be seen. False if the path is out of sight."""
    if not _fall_back(terrain, way, corners, x, y, astray):
        return False
    roomy = min(_ELBOW_ROOM * way.radius, 0.5 * way.girth)
    radius = max(nearest_wall(terrain, x, y, roomy, 0.0, 0.0)[0], way.radius)
    weighted = len(terrain.weights) > 0
    cost = line_cost(terrain, x, y, way.aim_x, way.aim_y)
    step, growing = _LEAST_STEP, True
    hidden_x, hidden_y, way.veer = x, y, 0.0
    for _ in range(_MOST_TRIES):
        if step < _LEAST_STEP or aims_at_end(way):
            break
        index, short_of = way.index, way.short_of
        if short_of == 0.0:
            index += 1
            short_of = _leg(way, corners, index)
        taken = min(step, short_of)
        to_x, to_y = _point_at(way, corners, index, short_of - taken)
        close = length(way.aim_x - x, way.aim_y - y) < 0.5
        tight = close or index == way.count - 1  # The last leg may end against a wall.
        sight = way.radius if tight else radius
        if close and astray and length(to_x - x, to_y - y) < _SQUEEZE_RANGE:
            sight *= _SQUEEZE
        good = sees(terrain, x, y, to_x, to_y, sight)
        if good and weighted:
            shortcut = line_cost(terrain, x, y, to_x, to_y)
            by_path = cost + line_cost(terrain, way.aim_x, way.aim_y, to_x, to_y)
            # One that is off its line could never stand on the very aim, so it cuts the corner.
            good = (close and astray) or shortcut <= by_path * (1.0 + 1e-9)
            cost = shortcut if good else cost
        if good:
            way.index, way.short_of, way.aim_x, way.aim_y = index, short_of - taken, to_x, to_y
            step = min(4.0 * step, 1e4) if growing else step
        else:
            step, growing, hidden_x, hidden_y = 0.5 * taken, False, to_x, to_y
    else:
        way.must_look = True
    if way.crowding > _CROWDED and not aims_at_end(way):
        way.veer = _swing_wide(terrain, way, x, y, hidden_x - x, hidden_y - y, radius)
    return True


@inlined
def _swing_wide(
    terrain: Terrain, way: Way, x: float, y: float, dx: float, dy: float, radius: float
) -> float:
    """How far to turn away from the corner that hides the offset (dx, dy), in radians.

    A crowd that all cut the same corner would have to pass it in single file.
    """
    share, normal_x, normal_y = cast(terrain, x, y, dx, dy, radius)
    if share == 1.0:
        return 0.0
    apart = length(share * dx - radius * normal_x, share * dy - radius * normal_y)
    lane = radius + _WIDEST_LANE * way.radius * min(2.0 * way.crowding, 1.0)
    angle = trig.asin(min(lane / apart, 1.0)) - trig.asin(min(radius / apart, 1.0))
    angle = math.copysign(angle, dx * normal_y - dy * normal_x)
    bearing, run = trig.atan2(way.aim_y - y, way.aim_x - x), apart + 2.0 * way.radius
    for _ in range(3):
        # Twice the angle must be clear, which keeps to the middle of a narrow gap.
        wide = bearing + 2.0 * angle
        if sees(terrain, x, y, x + run * trig.cos(wide), y + run * trig.sin(wide), way.radius):
            return angle
        angle *= 0.5
    return 0.0


@inlined
def _fall_back(
    terrain: Terrain, way: Way, corners: Rows[Corner], x: float, y: float, astray: bool
) -> bool:
    step = _LEAST_STEP
    for _ in range(_MOST_TRIES // 2):
        way.aim_x, way.aim_y = _point_at(way, corners, way.index, way.short_of)
        squeezes = astray and length(way.aim_x - x, way.aim_y - y) < _SQUEEZE_RANGE
        if sees(terrain, x, y, way.aim_x, way.aim_y, way.radius * (_SQUEEZE if squeezes else 1.0)):
            return True
        if way.index == 0:
            break
        way.short_of += step
        if way.short_of >= _leg(way, corners, way.index):
            way.index, way.short_of = way.index - 1, 0.0
        step *= 2.0
    return False


@inlined
def shadow_goal(terrain: Terrain, way: Way, x: float, y: float) -> None:
    """At the end of a path that was cut short, keep as near as may be to a goal that moves."""
    end_x, end_y = edge_towards(terrain, x, y, way.goal_x, way.goal_y, way.radius)
    before = length(way.aim_x - way.goal_x, way.aim_y - way.goal_y)
    if length(end_x - way.goal_x, end_y - way.goal_y) < before:
        way.aim_x, way.aim_y = end_x, end_y
