"""The rest of a unit's path, pulled taut.

Pulling takes dozens of sight lines, and a game asks in every tick. So each path is pulled once
and kept, and the unit joins it at the leg that it is nearest to. What is kept follows from the path
and the map alone, so no answer depends on what was asked before.
"""

import math

from ecs_movement._geometry.plane import nearest_approach
from ecs_movement._kernels.compiled import helper
from ecs_movement._kernels.records import Points, Record, Rows, new_rows
from ecs_movement._map_queries.path_search import NO_ROOM, NO_WAY
from ecs_movement._maps.world_map import WorldMap
from ecs_movement._movers.polylines import Polylines, Vertex
from ecs_movement._navigation.tables import PathState
from ecs_movement._search.string_pulling import tighten
from ecs_movement._store.feature import Feature
from ecs_movement._walls.queries import detail_size, sees
from ecs_movement._walls.view import MapView

_ROOM = 2  # Corners kept for each vertex of the pool.
_NEARBY = 2.0  # In cells. A unit that has strayed further may have a better way.
_SLIM = 0.5  # The share of its radius that must have a clear line: it cuts corners finely.


class Corner(Record):
    x: float
    y: float
    count: int  # These two are in a path's first: how many it has,
    radius: float  # and for what body.


class TautPaths(Feature):
    _as_of: object = None

    def corners(self) -> Rows[Corner]:
        vertices = self.store.feature(Polylines).vertices  # Vertices move only to a new table.
        if (now := (vertices, self.store.feature(WorldMap).revision)) != self._as_of:
            self._as_of, self._corners = now, new_rows(Corner, _ROOM * len(vertices.array))
        return self._corners


@helper
def way_ahead(
    view: MapView,
    path: PathState,
    vertices: Rows[Vertex],
    kept: Rows[Corner],
    x: float,
    y: float,
    points: Points,
) -> int:
    """Write the points from (x, y) on. Returns how many, or NO_ROOM, or NO_WAY if it is lost."""
    first, end, radius = _ROOM * path.start, path.start + path.count, path.radius
    head, points[0, 0], points[0, 1] = kept[first], x, y
    if len(points) <= _ROOM * path.count:
        return NO_ROOM
    if head.radius != radius:
        head.x, head.y = vertices[path.start].x, vertices[path.start].y
        room = points[1 : _ROOM * path.count + 1]
        head.radius, head.count = (
            radius,
            tighten(view, head.x, head.y, head.x, head.y, vertices, path.start, end, radius, room),
        )
        for at in range(1, head.count + 1):
            kept[first + at].x, kept[first + at].y = points[at, 0], points[at, 1]

    nearest, least = 0, math.inf
    for at in range(1, head.count + 1):
        one, other = kept[first + at - 1], kept[first + at]
        gap = nearest_approach(one.x - x, one.y - y, other.x - x, other.y - y)
        if gap <= least:
            nearest, least = at, gap
    is_near, to = least <= _NEARBY * detail_size(view, radius), kept[first + nearest]
    if is_near and sees(view, x, y, to.x, to.y, _SLIM * radius):
        for at in range(nearest, head.count + 1):
            points[at - nearest + 1, 0] = kept[first + at].x
            points[at - nearest + 1, 1] = kept[first + at].y
        return head.count - nearest + 2
    aim_x, aim_y, index = path.aim_x, path.aim_y, path.start + path.index
    if not sees(view, x, y, aim_x, aim_y, _SLIM * radius):
        return NO_WAY
    count = tighten(view, x, y, aim_x, aim_y, vertices, index, end, radius, points[1:])
    return count and count + 1
