"""The way that a unit will take, worked out on copies so that the simulation never knows."""

from typing import Any

import numpy as np

from ecs_movement._geometry.plane import length
from ecs_movement._navigation.following import aims_at_end
from ecs_movement._navigation.guide import COLUMN_RECORDS, Columns, look, review
from ecs_movement._navigation.paths import PathPool
from ecs_movement._navigation.planner import Planner
from ecs_movement._navigation.search import MOST_STEPS
from ecs_movement._navigation.tables import DIRECT, LEAVING, LOST, NOTHING, ON_PATH, Way
from ecs_movement._navigation.terrain import Terrain, room_at, to_grid, to_world
from ecs_movement._store.columns import GAME_MOVED, LINEAR, STATION, Bulk, Unit
from ecs_movement._store.compiled import kernel
from ecs_movement._store.records import Points, Table
from ecs_movement._store.store import Store

_UNLIMITED = 4 * MOST_STEPS
_MOST_BATCHES, _MOST_LOOKS = 500, 100_000  # Far past any way that is worth drawing.
_ONLY_ROW = np.zeros(1, np.int64)


def preview(
    terrain: Terrain, store: Store, paths: PathPool, row: int, edited: bool
) -> Points | None:
    """The corners on the way to the goal, then the end. None if the way is straight."""
    bulk, unit = store.table(Bulk).rows[row], store.units.rows[row]
    radius = (0.0 if bulk.flying else bulk.radius) if bulk.radius else bulk.path_radius
    if not radius or unit.mover <= GAME_MOVED or unit.order < STATION:
        return None
    tables: dict[type, Table[Any]] = {record: Table(record, 1) for record in COLUMN_RECORDS}
    for record, table in tables.items():
        table.array[0] = store.table(record).array[row]
    pool, ghost, way = (
        PathPool(tables[Unit], tables[Way]),
        tables[Unit].rows[0],
        tables[Way].rows[0],
    )
    ghost.mover, ghost.acceleration, ghost.braking, ghost.minimum = LINEAR, np.inf, np.inf, 0.0
    way.mode, way.request, way.must_look = LOST, NOTHING, True
    count, way.count = 0 if edited or way.stale else way.count, 0
    if count:
        pool.add(_ONLY_ROW, np.array([count]), paths.points_of(np.array([row])))

    def columns() -> Columns:
        return Columns._make([*(table.rows for table in tables.values()), pool.corners.rows])

    points = np.empty((0, 2))
    for _ in range(2):  # Out of a wall, then on to the goal.
        if review(terrain, columns(), _ONLY_ROW, 1e-9, _ONLY_ROW.copy()):
            Planner(terrain, pool).work(terrain, _ONLY_ROW, _UNLIMITED)
        if way.mode != LEAVING:
            break
        points = terrain.cell * np.array([[way.aim_x, way.aim_y]]) + (terrain.left, terrain.bottom)
        ghost.x, ghost.y = points[0]
    if way.mode == DIRECT and not len(points):
        return None
    for _ in range(_MOST_BATCHES):
        corners = np.empty((1024, 2))
        found = _walk(terrain, columns(), corners)
        points = np.concatenate([points, corners[: abs(found)]])
        if found > 0:
            break
    return points


@kernel
def _walk(terrain: Terrain, columns: Columns, points: Points) -> int:
    """Walk the only unit to its end, noting where it turns.

    Returns how many points that gave: as a negative number, if they are full and more will follow.
    """
    unit, way = columns.units[0], columns.ways[0]
    count, along_x, along_y = 0, 0.0, 0.0
    for _ in range(0 if way.mode >= LEAVING else _MOST_LOOKS):
        look(terrain, unit, way, columns.courses[0], columns.flights[0], columns.corners)
        if way.mode != DIRECT and way.mode != ON_PATH:
            break
        x, y = to_grid(terrain, unit.x, unit.y)
        dx, dy = way.aim_x - x, way.aim_y - y
        distance = length(dx, dy)
        if distance > 1e-9:
            if abs(dx * along_y - dy * along_x) > 1e-6 * distance:
                points[count, 0], points[count, 1] = unit.x, unit.y
                count += 1
            along_x, along_y = dx / distance, dy / distance
        step = min(distance, max(0.5 * (room_at(terrain, x, y) - way.radius), 0.25))
        if way.mode == DIRECT:
            unit.x, unit.y = unit.goal_x, unit.goal_y
            break
        unit.x, unit.y = to_world(terrain, x + step * along_x, y + step * along_y)
        if step == distance and (aims_at_end(way) or distance <= 1e-9):
            break
        if count == len(points) - 1:
            return -count
    points[count, 0], points[count, 1] = unit.x, unit.y
    return count + 1
