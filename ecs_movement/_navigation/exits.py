"""The way out for a body that is in a wall: straight to the nearest free place."""

import math

import numpy as np
from numpy.typing import NDArray

from ecs_movement._kernels.compiled import helper, kernel
from ecs_movement._kernels.records import Ints
from ecs_movement._maps.edits import whole
from ecs_movement._maps.world_map import WorldMap
from ecs_movement._navigation.tables import EXITING, NO_REQUEST, NavigationTables, PathState, forget
from ecs_movement._store.identity import NOBODY
from ecs_movement._units.columns import Unit
from ecs_movement._walls.queries import free_place, is_in_wall, solid_radius, view_to_move
from ecs_movement._walls.shapes import Shapes, shape_over
from ecs_movement._walls.view import MIXED, SOLID, MapView, view_for

_EXIT_RANGE, _EXIT_RADII = 32.0, 4.0  # In cells, plus radii: how far off a place in sight may be.


@helper
def choose_exit(view: MapView, walls: MapView, unit: Unit, path: PathState, in_sight: bool) -> int:
    """Aim at the nearest free place; with `in_sight`, that no `walls` hide. Returns the steps."""
    reach = _EXIT_RANGE * view.cell + _EXIT_RADII * path.radius if in_sight else math.inf
    x, y, steps = free_place(view, walls, unit.x, unit.y, path.radius, reach, in_sight)
    path.request = NO_REQUEST
    if not math.isnan(x):
        path.aim_x, path.aim_y, path.mode = x, y, EXITING
    return steps


def leave_new_walls(
    world_map: WorldMap, were_solid: NDArray[np.bool_] | None, tables: NavigationTables, rows: Ints
) -> None:
    """For bodies that something has gone up on. Their way out must not cross an older wall."""
    view, frame = world_map.view, world_map.frame
    assert frame is not None
    cells = np.full((frame.height, frame.width), MIXED if frame.is_open else SOLID, np.uint8)
    if were_solid is not None:
        cells[whole(were_solid.shape).shifted(frame.map_row, frame.map_column).cells] = ~were_solid
    _leave_new_walls(view, view._replace(cells=cells), *world_map.obstacles.shapes(), tables, rows)


@kernel
def _leave_new_walls(
    map_view: MapView,
    before: MapView,
    obstacles: Shapes,
    order: Ints,
    tables: NavigationTables,
    rows: Ints,
) -> None:
    for row in rows:
        unit, path, collider = tables.units[row], tables.paths[row], tables.colliders[row]
        cover = shape_over(obstacles, order, unit.x, unit.y)
        walls = view_for(before, 0, 0 if cover == NOBODY else obstacles.shapes[cover].owner)
        if not is_in_wall(walls, unit.x, unit.y):
            forget(path)
            path.radius, path.looked_x, path.looked_y = solid_radius(collider), unit.x, unit.y
            choose_exit(view_to_move(map_view, collider), walls, unit, path, True)
