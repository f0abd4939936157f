"""The way that a unit will take, worked out on copies so that the simulation never knows."""

from typing import Any

import numpy as np

from ecs_movement._geometry.plane import length
from ecs_movement._movers.forecast import cut_corners
from ecs_movement._movers.polylines import Polylines, Pool
from ecs_movement._movers.tables import Course
from ecs_movement._navigation.path_following import look, update_paths
from ecs_movement._navigation.planner import Planner
from ecs_movement._navigation.queries import room_at
from ecs_movement._navigation.search import MOST_STEPS
from ecs_movement._navigation.string_pulling import aims_at_end
from ecs_movement._navigation.tables import (
    DIRECT,
    EXITING,
    LOST,
    NAVIGATION_RECORDS,
    NO_REQUEST,
    ON_PATH,
    NavigationTables,
    PathState,
)
from ecs_movement._navigation.terrain import Terrain
from ecs_movement._navigation.tuning import LOOK_INTERVAL
from ecs_movement._store.columns import MARCH, ROUTE, WAITING, Collider, Unit
from ecs_movement._store.compiled import kernel
from ecs_movement._store.records import Points, Table
from ecs_movement._store.store import Store

_MOST_BATCHES, _MOST_LOOKS = 500, 100_000  # Far past any way that is worth drawing.
_ONLY_ROW = np.zeros(1, np.int64)


def preview_path(terrain: Terrain, store: Store, row: int, edited: bool) -> Points | None:
    """The corners on the way to the goal, then the end. None if the way is straight."""
    collider = store.table(Collider).rows[row]
    obeys_map = not collider.flying if collider.radius else collider.path_radius
    if not obeys_map or (
        store.cells.order[row] < MARCH and not store.table(Course).cells.pause[row]
    ):
        return None
    copies: dict[type, Table[Any]] = {record: Table(record, 1) for record in NAVIGATION_RECORDS}
    for record, table in copies.items():
        table.array[0] = store.table(record).array[row]
    pool, unit, path = Pool(), copies[Unit].rows[0], copies[PathState].rows[0]
    pool.holders.append(copies[PathState])
    cut_corners(unit)
    unit.order = ROUTE if unit.order == WAITING else unit.order
    unit.acceleration, unit.braking, unit.minimum = np.inf, np.inf, 0.0
    path.mode, path.request, path.must_look = LOST, NO_REQUEST, True
    count, path.count = 0 if edited or path.stale else path.count, 0
    if count:
        points = store.feature(Polylines).points_of(store.table(PathState), np.array([row]))
        pool.add(copies[PathState], _ONLY_ROW, np.array([count]), points)

    def tables() -> NavigationTables:
        return NavigationTables._make(
            [*(each.rows for each in copies.values()), pool.vertices.rows]
        )

    points = np.empty((0, 2))
    for _ in range(2):  # Out of a wall, then on to the goal.
        if update_paths(terrain, tables(), _ONLY_ROW, 1e-9, _ONLY_ROW.copy()):
            planner = Planner(terrain, pool, copies[Unit], copies[PathState])
            planner.begin_tick(4 * MOST_STEPS)
            planner.work(terrain, _ONLY_ROW)
        if path.mode != EXITING:
            break
        unit.x, unit.y = path.aim_x, path.aim_y
        points = np.array([[unit.x, unit.y]])
    if path.mode == DIRECT and not len(points):
        return None
    for _ in range(_MOST_BATCHES):
        corners = np.empty((1024, 2))
        found = _walk(terrain, tables(), corners)
        points = np.concatenate([points, corners[: abs(found)]])
        if found > 0:
            break
    return points


@kernel
def _walk(terrain: Terrain, tables: NavigationTables, points: Points) -> int:
    """Walk the only unit to its end, noting where it turns.

    Returns how many points that gave: as a negative number, if they are full and more will follow.
    """
    unit, path, tiny = tables.units[0], tables.paths[0], 1e-9 * terrain.cell
    count, along_x, along_y = 0, 0.0, 0.0
    for _ in range(0 if path.mode >= EXITING else _MOST_LOOKS):
        look(terrain, tables, 0)
        if path.mode != DIRECT and path.mode != ON_PATH:
            break
        dx, dy = path.aim_x - unit.x, path.aim_y - unit.y
        distance = length(dx, dy)
        if distance > tiny:
            if abs(dx * along_y - dy * along_x) > 1e-6 * distance:
                points[count, 0], points[count, 1] = unit.x, unit.y
                count += 1
            along_x, along_y = dx / distance, dy / distance
        if path.mode == DIRECT:
            unit.x, unit.y = unit.goal_x, unit.goal_y
            break
        step = 0.5 * (room_at(terrain, unit.x, unit.y) - path.radius)
        step = min(distance, max(step, LOOK_INTERVAL * terrain.cell))
        unit.x, unit.y = unit.x + step * along_x, unit.y + step * along_y
        if step == distance and (aims_at_end(path) or distance <= tiny):
            break
        if count == len(points) - 1:
            return -count
    points[count, 0], points[count, 1] = unit.x, unit.y
    return count + 1
