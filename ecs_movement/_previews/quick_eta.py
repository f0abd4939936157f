"""`eta` with no rehearsal, for a body that will walk just the taut string of its path."""

import math

import numpy as np

from ecs_movement._checks import SMALLEST
from ecs_movement._geometry.plane import length
from ecs_movement._kernels.compiled import inlined, kernel
from ecs_movement._kernels.records import Points, Rows
from ecs_movement._maps.terrain import TerrainClasses
from ecs_movement._maps.world_map import WorldMap
from ecs_movement._movers.abilities import is_nimble
from ecs_movement._movers.polylines import Polylines, Vertex
from ecs_movement._movers.throttle import cruise_speed
from ecs_movement._navigation.navigator import Navigator
from ecs_movement._navigation.tables import (
    DIRECT,
    NO_LINK,
    NO_REQUEST,
    ON_PATH,
    PathState,
    view_of_path,
)
from ecs_movement._search.string_pulling import tighten
from ecs_movement._store.feature import Feature
from ecs_movement._store.store import Store
from ecs_movement._units.columns import POINT, Unit
from ecs_movement._walls.queries import sees
from ecs_movement._walls.view import MOST_CLEARANCE, MapView


class QuickEta(Feature):
    """Only for a world that has a map."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._navigator, self._pool = store.feature(Navigator), store.feature(Polylines)
        self._points = np.empty((1024, 2))

    def seconds(self, row: int) -> float:
        """0 unless it has nothing to do but follow its path, at one speed, to the very goal."""
        store = self.store
        if self._navigator.is_edited or row in store.feature(TerrainClasses).members:
            return 0.0
        tables = store.table(Unit).rows, store.table(PathState).rows, self._pool.vertices.rows
        return _seconds(store.feature(WorldMap).view, *tables, row, self._points)


@kernel
def _seconds(
    map_view: MapView,
    units: Rows[Unit],
    paths: Rows[PathState],
    vertices: Rows[Vertex],
    row: int,
    points: Points,
) -> float:
    unit, path = units[row], paths[row]
    is_plain = unit.order == POINT and unit.goal_radius == 0.0 and not path.terrain_class
    is_steady = unit.speed_cap == math.inf and cruise_speed(unit) >= SMALLEST
    if not (is_nimble(unit) and is_plain and is_steady):
        return 0.0
    view = view_of_path(map_view, path)
    if not _knows_its_way(view, unit, path):
        return 0.0
    x, y, way = unit.x, unit.y, length(path.aim_x - unit.x, path.aim_y - unit.y)
    if path.mode == ON_PATH:
        first, end, way = path.start + path.index, path.start + path.count, 0.0
        aim_x, aim_y = path.aim_x, path.aim_y
        points[0, 0], points[0, 1] = aim_x, aim_y
        count = tighten(view, x, y, aim_x, aim_y, vertices, first, end, path.radius, points)
        for index in range(count):
            way += length(points[index, 0] - x, points[index, 1] - y)
            x, y = points[index, 0], points[index, 1]
    return way / cruise_speed(unit)


@inlined
def _knows_its_way(view: MapView, unit: Unit, path: PathState) -> bool:
    if path.stale or path.cut_short or path.request != NO_REQUEST or path.link != NO_LINK:
        return False
    if path.mode == DIRECT:
        at_goal = path.aim_x == unit.goal_x and path.aim_y == unit.goal_y
        return at_goal and sees(view, unit.x, unit.y, path.aim_x, path.aim_y, path.radius)
    same_goal = path.planned_x == unit.goal_x and path.planned_y == unit.goal_y
    moved = length(unit.x - path.looked_x, unit.y - path.looked_y)
    return path.mode == ON_PATH and same_goal and moved <= MOST_CLEARANCE * view.cell
