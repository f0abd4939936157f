"""Lanes round corners. A pack whose bodies all cut the same corner would pass it in single file.

o - - - - - - .
o - - - - .    `        So each body leaves room at the corner for those who walk between it
o - - .    `    |       and the wall. If the passage is narrower than the pack, it keeps its
#####  |    |   |       share of the width. It holds that distance until it is round.
"""

import math

from ecs_movement._geometry.plane import in_frame, length
from ecs_movement._kernels.compiled import helper, inlined
from ecs_movement._navigation.tables import PathState
from ecs_movement._navigation.tuning import LANE_LOOK, LEAST_LANE_ROOM, MOST_LANES, SQUEEZE
from ecs_movement._units.columns import ON_TARGET, Lane
from ecs_movement._walls.queries import cast, sees
from ecs_movement._walls.view import MapView

_ROOM_RAYS = 4  # The passage at a corner is measured in these directions, from abeam to ahead.
_SINE, _COSINE = 0.5, 0.5 * math.sqrt(3.0)  # Of the angle between them.
_TRIES = 3  # A lane that leads into a wall is halved up to this often.


@helper
def find_corner(
    view: MapView,
    path: PathState,
    lane: Lane,
    x: float,
    y: float,
    dx: float,
    dy: float,
    sight: float,
) -> None:
    """Note the corner that hides the offset (dx, dy) from (x, y), and the room beside it."""
    share, out_x, out_y, _ = cast(view, x, y, dx, dy, sight)
    side = 1.0 if dy * out_x - dx * out_y > 0.0 else -1.0
    if share == 1.0 or (lane.left if side > 0.0 else lane.right) == 0.0:
        return
    x, y, run = x + share * dx, y + share * dy, length(dx, dy)
    path.corner_x, path.corner_y = x - sight * out_x, y - sight * out_y
    path.corner_side, room = side, 2.0 * MOST_LANES * path.radius
    way_x, way_y = side * dy / run, -side * dx / run
    for _ in range(_ROOM_RAYS):
        room *= cast(view, x, y, room * way_x, room * way_y, SQUEEZE * path.radius)[0]
        way_x, way_y = (
            way_x * _COSINE - side * way_y * _SINE,
            way_y * _COSINE + side * way_x * _SINE,
        )
    room -= 2.0 * (1.0 - SQUEEZE) * path.radius
    path.corner_room = path.lane_limit = room if room > LEAST_LANE_ROOM * path.radius else 0.0


@inlined
def has_corner(path: PathState, x: float, y: float) -> bool:
    """Whether the corner that it noted is still on the way from a point to its aim."""
    dx, dy = path.aim_x - x, path.aim_y - y
    ahead, left = in_frame(path.corner_x - x, path.corner_y - y, dx, dy)
    run = length(dx, dy)  # Seen from far to one side, the corner is a little beyond the aim.
    return 0.0 < ahead < run * (run + LANE_LOOK * path.radius) and left * path.corner_side > 0.0


@helper
def check_lane(view: MapView, path: PathState, lane: Lane, x: float, y: float, way: float) -> None:
    """Let go of a corner that is passed, and narrow a lane that does not lead on."""
    if not has_corner(path, x, y):
        path.corner_side = 0.0
        return
    dx, dy = path.aim_x - x, path.aim_y - y
    apart = length(path.corner_x - x, path.corner_y - y)
    path.lane_limit = max(min(0.5 * (way - apart), lane_offset(path, lane) + path.radius), 0.0)
    for _ in range(_TRIES):
        way_x, way_y = along_lane(path, lane, x, y, dx, dy)
        scale = min(apart, LANE_LOOK * path.radius) / max(length(dx, dy), ON_TARGET)
        if sees(view, x, y, x + scale * way_x, y + scale * way_y, SQUEEZE * path.radius):
            return
        path.lane_limit *= 0.5
    path.lane_limit = 0.0


@inlined
def lane_offset(path: PathState, lane: Lane) -> float:
    """How much wider than a lone body it would take its corner."""
    inside = lane.left if path.corner_side > 0.0 else lane.right
    return inside * min(path.corner_room / max(lane.left + lane.right, ON_TARGET), 1.0)


@inlined
def along_lane(
    path: PathState, lane: Lane, x: float, y: float, dx: float, dy: float
) -> tuple[float, float]:
    """The offset to the aim, turned so as to pass the corner in the body's lane."""
    offset = min(lane_offset(path, lane), path.lane_limit)
    to_x, to_y, side = path.corner_x - x, path.corner_y - y, path.corner_side
    apart = max(length(to_x, to_y), ON_TARGET)
    sine = min((path.radius + offset) / apart, 1.0)
    cosine, scale = math.sqrt(1.0 - sine * sine), length(dx, dy) / apart
    way_x, way_y = to_x * cosine + side * to_y * sine, to_y * cosine - side * to_x * sine
    if offset == 0.0 or side * (way_x * dy - way_y * dx) <= 0.0:
        return dx, dy
    return way_x * scale, way_y * scale
